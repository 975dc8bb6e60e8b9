"""What a release stored still opens whole.

Each `v<N>` folder was written once by `tree-or-not run sample_data/penguins.csv --target species --depth 2
--repeats 2 --json --export . --run-file run.zip`, with its store and `predict`'s answers beside it.
"""

import gzip
import json
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from ndt_core import InputError, load_model
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.runs.run_file import read_run_file, write_run_file
from ndt_core.runs.store import Store
from ndt_core.study.problem import make_problem
from ndt_core.tables.storage import parse_table
from ndt_core.tasks.class_metrics import CLASS_METRICS
from ndt_core.views.files.report import report_html
from tests import support
from tests.support import with_choices

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)


def check(folder, result, table):
    found, written = result.summary(), json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    for key in ("scores", "gamma_star", "classes", "agreement"):
        assert found[key] == pytest.approx(written[key])
    assert found["verdict"]["answer"] in ("probably_yes", "probably_no")
    assert ("earlier release" in " ".join(found["notices"])) == (folder.name == "v1")
    assert ("worked out anew" in " ".join(found["notices"])) == (folder.name == "v1")
    if folder.name != "v1":
        assert written["verdict"]["model"].items() <= found["verdict"]["model"].items()
    for name in ("tree", "sparse_adtree", "ndt"):
        answers = pd.read_csv(folder / "predictions.csv")[name]
        assert result.model(name).predict(table.frame).tolist() == answers.tolist()
    assert read_run_file(write_run_file("again", result, table)).result.summary() == found
    assert table.frame.shape == (344, 8)
    assert "Gentoo" in report_html(result, "penguins")


def test_models(folder):
    frame, written = pd.read_csv(support.ROOT / "sample_data/penguins.csv"), pd.read_csv(folder / "predictions.csv")
    assert {"tree", "sparse_adtree", "ndt"} <= set(written)
    for name, answers in written.items():
        assert load_model(folder / f"{name}.json").predict(frame).tolist() == answers.tolist()


def test_run_file(folder):
    found = read_run_file((folder / "run.zip").read_bytes())
    check(folder, found.result, parse_table(found.parquet))


def test_store(folder, home):
    home.mkdir()
    (home / "runs.sqlite").write_bytes(gzip.decompress((folder / "runs.sqlite.gz").read_bytes()))
    with closing((store := Store()).database):
        (run,) = store.owned_by("command line")
        job = store.job(store.open(run.link, "a stranger"))
        check(folder, support.stored_result(store, run), job.table())


def test_a_later_metric_does_not_damage_a_run_file(folder, monkeypatch):
    monkeypatch.setitem(CLASS_METRICS, "later", CLASS_METRICS["accuracy"])
    assert "Gentoo" in report_html(read_run_file((folder / "run.zip").read_bytes()).result, "penguins")


def test_an_unknown_field_in_a_model_is_refused(folder, tmp_path):
    content = json.loads((folder / "tree.json").read_text(encoding="utf-8"))
    content["model"]["cutoff"] = 0.2
    (tmp_path / "later.json").write_text(json.dumps(content), encoding="utf-8")
    with pytest.raises(InputError, match='"cutoff"'):
        load_model(tmp_path / "later.json")


def test_a_goal_gives_the_stored_models_a_cutoff_and_the_first_releases_stay_as_they_are(folder):
    found = read_run_file((folder / "run.zip").read_bytes())
    result = found.result
    refitter = Refitter(make_problem(parse_table(found.parquet), result.plan.settings), result.plan)
    decided = with_choices(result, refitter, Choices(Goal("Adelie", 60, 30)))
    assert decided.summary()["decision"]["rows"] == result.decision.held_out_rows
    if folder.name == "v1":
        assert all(decided.model(name).form is result.model(name).form for name in result.decision.offered)


def test_a_capacity_on_an_old_run_takes_one_of_its_own_models_that_can_use_it(folder):
    found = read_run_file((folder / "run.zip").read_bytes())
    result = found.result
    refitter = Refitter(make_problem(parse_table(found.parquet), result.plan.settings), result.plan)
    decided = with_choices(result, refitter, Choices(Goal("Adelie", capacity=0.2), margin=0.3))
    assert decided.summary()["decision"]["share_acted_on"]["mean"] > 0.1
    if not result.plan.is_current:
        assert decided.model().form in [candidate.model.form for candidate in result.decision.candidates]
