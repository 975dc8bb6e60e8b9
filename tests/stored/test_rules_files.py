"""A rules file that release 0.3 exported still gives each row the points that its model did."""

from pathlib import Path

import pandas as pd
import pytest

from ndt_core import read_table
from ndt_core.decision.choices import Choices
from ndt_core.decision.refitter import Refitter
from ndt_core.runs.run_file import read_run_file
from ndt_core.study.problem import make_problem
from ndt_core.tables.storage import parse_table
from tests.support import with_choices

FILES = sorted(Path(__file__).parent.glob("v3/*/*.rules"))


@pytest.mark.parametrize("file", FILES, ids=lambda path: "-".join(path.parts[-3:]))
def test_as_a_policy_it_predicts_as_its_model_did(file):
    found = read_run_file(file.with_name("run.zip").read_bytes())
    result, table = found.result, parse_table(found.parquet)
    refitter = Refitter(make_problem(table, result.plan.settings), result.plan)
    choices = Choices(result.decision.choices.goal, policy=file.read_text(encoding="utf-8"))
    policy = with_choices(result, refitter, choices).model("policy")
    written = pd.read_csv(file.with_suffix(".csv"))["prediction"]
    assert written.nunique() > 1
    assert policy.predict(read_table(file.with_name("rows.csv"))).tolist() == pytest.approx(written.tolist())
