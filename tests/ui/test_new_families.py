"""A new family is one file and one entry in the registry. The two in `tests/new_families` get nothing more."""

import ast
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from ndt_core import InputError, load_model
from ndt_core.decision.goal import Goal
from ndt_core.migrations import MODEL_VERSION
from ndt_core.models.registry import FAMILIES
from ndt_core.models.stored_forms import StoredForm
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import read_run_file
from ndt_core.views.files.report import report_html
from tests import support
from tests.new_families import opaque, readable
from tests.ui.driver import text_of, visit

FRAME, NEW = support.plane(), {each.FAMILY.name: each.FAMILY for each in (opaque, readable)}


@pytest.fixture
def registered(monkeypatch):
    for name, family in NEW.items():
        monkeypatch.setitem(FAMILIES, name, family)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """All that the command writes for a table whose class is the sign of its total."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("families"))
        for name, family in NEW.items():
            patch.setitem(FAMILIES, name, family)
        FRAME.to_csv("plane.csv", index=False)
        flags = "--target y --depth 2 --repeats 4 --export . --report r.html --scores s.csv --run-file run.zip --json"
        done = support.call_command("run", "plane.csv", *flags.split(), TREE_OR_NOT_HOME="home")
        Path("summary.json").write_text(done.stdout, encoding="utf-8")
    return folder


def adopted(store, folder):
    found = read_run_file((folder / "run.zip").read_bytes())
    return store.import_run(found.result, found.parquet, "Plane", "ann").link


def html_of(app):
    return " ".join(each.proto.body for each in app.get("html"))


def test_both_are_scored_and_reported(folder):
    found = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    assert (found["scores"]["total"], found["sizes"]["total"], found["sizes"]["centres"]) == (1, 4, 8)
    assert found["scores"]["centres"] > 0.9
    assert (found["verdict"]["price"]["rival"], found["verdict"]["recommended"]) == ("total", "total")
    assert "Take the plain total (4 addends, 4 questions)" in found["verdict"]["text"]
    report = (folder / "r.html").read_text(encoding="utf-8")
    assert all(words in report for words in ("Nearest centre", "The model to take: the plain total", "for each 1 of d"))
    assert set(NEW) <= set(pd.read_csv(folder / "s.csv")["contender"])


def test_each_is_exported_as_what_it_can_be(folder):
    files = {path.name for name in NEW for path in folder.glob(f"{name}*")}
    assert files == {"centres.json", "total.json", "total.sql", "total_typed.sql", "total.txt"}
    assert (load_model(folder / "centres.json").predict(FRAME) == FRAME["y"]).mean() > 0.9
    with closing(sqlite3.connect(":memory:")) as connection:
        FRAME.to_sql("data", connection)
        assert [row[-1] for row in connection.execute((folder / "total.sql").read_text())] == FRAME["y"].tolist()
    explained, unexplained = (
        support.call_command("predict", folder / f"{name}.json", folder / "plane.csv", "--explain")
        for name in ("total", "centres")
    )
    scored = pd.read_csv(io.StringIO(explained.stdout))
    assert scored["prediction"].equals(scored["y"]) and scored["reasons"].str.match("[abcd] is ").all()
    assert "black box" in unexplained.stderr
    assert pd.read_csv(io.StringIO(unexplained.stdout)).columns[-3:].tolist() == ["prediction", "probability", "check"]
    assert load_model(folder / "total.json").evaluate(FRAME)["scores"]["accuracy"]["mean"] == 1


def test_both_are_on_the_pages(app_store, folder, registered):
    link = adopted(app_store, folder)
    results = visit("results", "ann", run=link)
    assert "The model to take: Plain total, 4 addends" in text_of(results) and "for each 1 of d" in html_of(results)
    results.session_state["fold Every contender"] = True
    assert {"Plain total", "Nearest centre"} <= {
        cell for table in results.run().table for cell in table.value.iloc[:, 0]
    }

    trees = visit("trees", "ann", run=link)
    assert [tab.label for tab in trees.tabs] == ["Terms", "Score by size", "Stable columns", "Export"]
    trees.slider(key="model addends").set_value(2).run()
    assert "Plain total, 2 addends" in text_of(trees)
    assert "for each 1 of b" in html_of(trees) and "for each 1 of c" not in html_of(trees)
    assert "This row's terms for up against down add up to" in text_of(visit("predict", "ann", run=link))

    for page in ("trees", "predict"):
        app = visit(page, "ann", run=link, model="centres")
        assert "Nearest centre." in text_of(app) and "black box, so it has no rules" in text_of(app)
    assert [button.label for button in app.button if (button.key or "").startswith("download")] == ["JSON"]


def test_an_installation_without_them_reads_the_same_answer_and_refuses_only_to_fit(app_store, folder):
    assert not set(NEW) & set(FAMILIES)
    result = read_run_file((folder / "run.zip").read_bytes()).result
    assert result.summary() == json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    assert "Nearest centre" in report_html(result, "Plane")
    trees = visit("trees", "ann", run=(link := adopted(app_store, folder)))
    assert "Plain total, 4 addends" in text_of(trees) and not trees.slider
    with pytest.raises(InputError, match="which this installation cannot fit"):
        RunHandle(app_store, link, "ann").set_choices(goal=Goal("up", 60, 30))


def test_an_installation_without_a_form_refuses_its_files_and_still_lists_its_runs(app_store, folder, monkeypatch):
    link = adopted(app_store, folder)
    monkeypatch.delitem(StoredForm.by_name, "centres")
    for read in (lambda: load_model(folder / "centres.json"), lambda: read_run_file((folder / "run.zip").read_bytes())):
        with pytest.raises(InputError, match=r"does not know.*Upgrade"):
            read()
    assert "does not know. Upgrade" in text_of(visit("results", "ann", run=link))
    runs = visit("runs", "ann")
    assert "does not know. Upgrade" in text_of(runs) and "Delete" in [button.label for button in runs.button]


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_an_early_run_is_read_without_the_registry_and_refused_with_a_strange_contender(release, monkeypatch):
    data = (support.ROOT / "tests/stored" / release / "run.zip").read_bytes()
    before = read_run_file(data).result.summary()
    for name in list(FAMILIES):
        monkeypatch.delitem(FAMILIES, name)
    assert read_run_file(data).result.summary() == before
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed := io.BytesIO(), "w") as new:
        new.writestr("about.json", old.read("about.json"))
        new.writestr("result.json", old.read("result.json").replace(b'"boosting"', b'"forest"'))
    with pytest.raises(InputError, match='the contender "forest"'):
        read_run_file(changed.getvalue())


def test_a_form_of_the_product_itself_needs_a_new_version_of_the_model_file():
    own = {name for name, stored in StoredForm.by_name.items() if stored.__module__.startswith("ndt_core")}
    assert (MODEL_VERSION, own) == (4, {"rules", "linear", "network", "card", "checklist", "rate_sheet", "boosting"})


def test_no_page_view_or_verdict_names_a_family():
    names = set(FAMILIES) - {"mean", "linear", "network", "rate_sheet"}  # also a field, a kind, a role and a layout
    verdict = ("study/answer.py", "decision/recommending.py", "decision/sentences.py", "decision/verdict.py")
    for part in ("ui/**/*.py", "views/**/*.py", "exports/**/*.py", *verdict):
        files = list((support.ROOT / "ndt_core").glob(part))
        assert files, part
        for file in files:
            nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
            found = {node.id for node in nodes if isinstance(node, ast.Name)} & {"SEED_TREE", "NDT"}
            found |= {node.value for node in nodes if isinstance(node, ast.Constant)} & names
            assert not found, file
