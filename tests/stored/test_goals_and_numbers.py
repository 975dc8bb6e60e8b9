"""What a release stored of a run with a goal, and of a regression, still opens whole.

The folders `v2` and `v3` each have two more runs, made as `test_released.py` describes. `goal` is the worked
example's, and `number` predicts the penguins' body mass. Beside each model is what `predict` made of `rows.csv`.
In `v3`, `goal` has a direction, a policy, an edit and groups, `number` has weights, and cards have rules.
"""

import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from ndt_core.runs.run_file import read_run_file
from ndt_core.views.files.report import report_html
from tests import support

FOLDERS = sorted(file.parent for file in Path(__file__).parent.glob("v[23]/*/run.zip"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")


def check_scores(folder, name, model):
    written = pd.read_csv(folder / f"{name}.csv")
    done = support.call_command("predict", model, folder / "rows.csv")
    if (folder.parent.name, folder.name) == ("v2", "goal"):
        # These rows give in days what training had in months, which even so early a file can tell.
        assert re.search(r'"tenure" is about 3\d times larger', done.stderr)
        assert done.returncode == 2
        done = support.call_command("predict", model, folder / "rows.csv", "--no-strict")
    found = pd.read_csv(io.StringIO(done.stdout))
    assert ("event_probability" if folder.name == "goal" else "high") in written
    pd.testing.assert_frame_equal(found.drop(columns="action", errors="ignore"), written)


def test_models_score_as_they_did(folder):
    models = [file for file in folder.glob("*.json") if file.stem != "summary"]
    assert len(models) > 3
    for file in models:
        check_scores(folder, file.stem, file)


def test_a_run_file_keeps_its_answer_its_decision_and_its_models(folder, tmp_path):
    result = read_run_file((folder / "run.zip").read_bytes()).result
    found, written = result.summary(), json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    for key in ("scores", "sizes"):
        assert found[key] == pytest.approx(written[key])
    for key in ("answer", "price", "remedy"):
        assert found["verdict"][key] == pytest.approx(written["verdict"][key])
    assert written["verdict"]["model"].items() <= found["verdict"]["model"].items()
    for key in ("decision", "policy", "edited"):  # Later releases say more of these.
        assert written.get(key, {}).items() <= found.get(key, {}).items()
    for key in ("directions", "subgroups"):
        assert found.get(key) == written.get(key)
    assert written["target"] in report_html(result, written["target"])
    for name in (file.stem for file in folder.glob("*.csv") if file.stem != "rows"):
        result.model(name).save(tmp_path / "model.json")
        check_scores(folder, name, tmp_path / "model.json")
