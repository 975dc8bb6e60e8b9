"""A run of an earlier release shows the advice that it showed, whatever today's method and rule are."""

import json
import zipfile
from pathlib import Path

import pytest

from ndt_core import migrations
from ndt_core.decision import recommending
from ndt_core.runs.run_file import read_run_file
from ndt_core.study import plan

STORED = Path(__file__).parent
FILES = sorted(STORED.glob("v[123]/**/run.zip"))
by_folder = pytest.mark.parametrize("file", FILES, ids=lambda path: "-".join(path.relative_to(STORED).parts[:-1]))


def result_json(file):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read("result.json"))


@by_folder
def test_a_later_method_and_rule_change_nothing(file, monkeypatch):
    before = read_run_file(file.read_bytes()).result.summary()
    monkeypatch.setattr(plan, "METHOD", plan.METHOD + 1)
    monkeypatch.setattr(recommending, "recommend", None)
    assert read_run_file(file.read_bytes()).result.summary() == before


@pytest.mark.parametrize("folder", ["v3", "v3/goal", "v3/number"])
def test_a_run_of_0_3_gives_the_very_answer_and_model_that_it_printed(folder):
    summary = read_run_file((STORED / folder / "run.zip").read_bytes()).result.summary()
    printed = json.loads((STORED / folder / "summary.json").read_text(encoding="utf-8"))
    for key in ("answer", "recommended", "headline", "remedy"):
        assert summary["verdict"][key] == printed["verdict"][key]
    assert printed["verdict"]["model"].items() <= summary["verdict"]["model"].items()
    assert summary["notices"] == printed["notices"]


@pytest.mark.parametrize(("advice", "method"), [(1, 1), (2, 3), (3, 4)])
def test_a_run_that_0_3_exported_again_keeps_the_method_that_made_it(advice, method):
    content = result_json(STORED / "v3/run.zip")
    content["final"]["advice"] = advice
    assert migrations.upgrade_run_file(content, 3)["study"]["plan"]["method"] == method
