"""Trees and Follow a row: the logic in process, and the viewer in Chromium, all on stored runs."""

import re
from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from ndt_core import load_model
from ndt_core.analysis.analyze import analyze_table
from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.runs.store import Store
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import table_bytes
from tests import support
from tests.support import with_choices
from tests.ui.driver import Server, choose, go, new_page, press, save, settle, text_of, verdict, visit


@cache
def stored(kind):
    """A result with its table: three classes, a number, or odd names."""
    frame = support.plane(240)
    frames = {
        "classes": frame.assign(y=np.array(["low", "mid", "top"])[pd.qcut(frame["a"] + frame["b"], 3, labels=False)]),
        "number": frame.assign(y=500 + 90 * frame["a"] + 40 * frame["b"]),
        "odd": support.odd_names(),
    }
    table = table_from_frame(frames[kind])
    return analyze_table(table, Settings("y", depth=2, repeats=2, as_is=True)), table_bytes(table)


def address(app):
    return {
        name: value if isinstance(value, str) else value[0] for name, value in app.query_params.items() if name != "run"
    }


def switch(app, page):
    """As the navigation does, this clears the address."""
    app.switch_page(f"pages/{page}.py").query_params.clear()
    return app.run()


def test_both_pages_open_on_the_model_to_take_and_keep_any_other_choice(app_store):
    result, rows = stored("classes")
    link = app_store.import_run(result, rows, "Three", "ann").link
    for page in ("trees", "predict"):
        app = visit(page, "ann", run=link)
        assert (address(app)["model"], "This is the model to take" in text_of(app)) == (
            result.decision.recommended.name,
            True,
        )

    app = visit("trees", "ann", run=link, model="sparse_adtree")
    app.slider(key="model rounds").set_value(17).run().slider(key="model terms").set_value(2).run()
    app.selectbox(key="model class").set_value(2).run()
    chosen = {"model": "sparse_adtree", "rounds": "17", "terms": "2", "class": "3"}
    assert address(app) == chosen == address(switch(app, "predict"))
    for tab in (app, visit("predict", "guest", run=link, **chosen)):
        assert "Sparse ADTree, 17 rounds, up to 2 terms" in text_of(tab)
        assert "in the tree of top add up to" in text_of(tab)
    app = visit("trees", "ann", run=link, model="tuned_tree", depth="1", rounds="3")
    assert (address(app), "Tuned tree, depth 1" in text_of(app)) == ({"model": "tuned_tree", "depth": "1"}, True)


@pytest.mark.parametrize("query", [{"model": "majority"}, {"model": "adtree", "rounds": "-4", "class": "9"}])
def test_a_choice_that_cannot_be_falls_back_to_the_runs_own(app_store, query):
    result, rows = stored("classes")
    found = address(visit("trees", "ann", run=app_store.import_run(result, rows, "Three", "ann").link, **query))
    name = "adtree" if "rounds" in query else result.decision.recommended.name
    assert (found["model"], "class" in found) == (name, False)
    assert found.get("rounds") in (None, str(result.decision.offered[name].step + 1))


@pytest.mark.parametrize("kind", ["classes", "number"])
def test_every_model_and_tab_is_drawn_and_a_typed_row_loads_no_table(app_store, monkeypatch, kind):
    result, rows = stored(kind)
    link = app_store.import_run(result, rows, kind, "ann").link
    app = visit("trees", "ann", run=link, model="adtree")
    for title in [tab.label for tab in app.tabs]:
        app.session_state["trees tab"] = title
        assert not app.run().error
        assert next(tab for tab in app.tabs if tab.label == title).children
    app.session_state["trees tab"] = "Score by size"
    app.run().button_group(key="model name").set_value("tree").run()
    assert app.tabs[0].children, "a tab that the next model lacks gives way to its first"
    monkeypatch.setattr(RunHandle, "_load_rows", lambda *_: pytest.fail("the table was loaded"))
    for name, final in result.decision.offered.items():
        assert visit("trees", "guest", run=link, model=name).tabs
        app = visit("predict", "guest", run=link, model=name)
        row = pd.DataFrame({box.label: [box.value] for box in app.number_input if box.label in "abcd"})
        (predicted,) = final.model.predict(row)
        assert (f"Predicted: {predicted}" if kind == "classes" else f"Predicted y: {predicted:.4g}") in text_of(app)


def test_a_resized_model_has_the_runs_cut_off(app_store):
    link = app_store.import_run(*stored("odd"), "Odd", "ann").link
    RunHandle(app_store, link, "ann").set_choices(goal=Goal("=1+1", gain=4, cost=1))
    assert "at least the cut-off" in text_of(visit("trees", "ann", run=link, model="adtree", rounds="2"))
    assert re.search(
        "(Flag|Do not flag): the chance of", text_of(visit("predict", "ann", run=link, model="tuned_tree", depth="1"))
    )


def test_a_model_that_learnt_from_all_rows_claims_no_held_out_score(app_store):
    result, rows = stored("classes")
    handle = RunHandle(app_store, app_store.import_run(result, rows, "Three", "ann").link, "ann")
    whole = with_choices(result, handle.refitter(), Choices(refit_all=True))
    text = text_of(
        visit("predict", "ann", run=app_store.import_run(whole, rows, "All", "ann").link, model="adtree", rounds="29")
    )
    assert "no held-out score" in text and "learnt from this row" in text
    assert "on them" not in text and "taken at its word" not in text


@pytest.fixture(scope="module")
def addresses(browser, tmp_path_factory):
    """Where a real server shows each stored run, with `{}` for the page. The rows are shared."""
    home, links = tmp_path_factory.mktemp("home"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TREE_OR_NOT_HOME", str(home))
        with closing((store := Store()).database):
            for kind in ("odd", "classes"):
                store.share_rows(run := store.import_run(*stored(kind), kind, "ann"), "ann", True)
                links[kind] = run.link
    with closing(Server(home)) as server:
        yield {kind: f"{server.url}/{{}}?run={link}" for kind, link in links.items()}


@pytest.fixture
def page(browser):
    page = new_page(browser)
    page.set_viewport_size({"width": 1280, "height": 800})
    yield page
    assert page.faults == []
    page.context.close()


def test_click_a_node_then_fold_zoom_and_go_back(page, addresses):
    page.goto(addresses["odd"].format("trees") + "&model=adtree&rounds=20")
    node = page.locator(".decision[data-key=d2]")
    expect(page.locator(".node[data-key=p0]")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Most terms in a decision")).to_have_count(0)
    for name in support.ODD_NAMES:
        expect(page.locator(".sheet")).to_contain_text(name)
    question = node.locator("title").text_content()
    node.click()
    expect(page.get_by_role("dialog")).to_contain_text(f"It answers yes where {question}")
    expect(page.get_by_role("dialog").get_by_text("Decision 3")).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_contain_text("It is reached by")
    page.keyboard.press("Escape")
    width = node.bounding_box()["width"]
    press(page, "Zoom in")
    assert node.bounding_box()["width"] == pytest.approx(1.3 * width, rel=0.02)
    press(page, "Fit")
    page.locator(".fold[data-key=p0]").click()
    expect(page.locator(".node")).to_have_count(1)
    page.locator(".fold[data-key=p0]").click()
    expect(node).to_be_visible()
    page.get_by_role("slider").first.press("Home")
    expect(page.locator(".node")).to_have_count(4)
    page.go_back()
    expect(page.get_by_text("One-column ADTree, 20 rounds")).to_be_visible()
    page.get_by_role("tab", name="Rules").click()
    for name in support.ODD_NAMES:
        expect(page.locator(".model-table")).to_contain_text(name)


def test_follow_a_row_on_a_phone(page, addresses):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(addresses["odd"].format("predict") + "&model=sparse_adtree")
    for _ in ("from the table", "typed in"):
        expect(page.locator(".waterfall")).to_be_visible()
        settle(page)
        expect(page.locator(".lit .value").first).to_be_attached()  # the drawing loads after the page
        lit = [float(text.replace("−", "-")) for text in page.locator(".lit .value").all_text_contents()]
        total = re.search(r"add up to (\S+)\.", verdict(page).inner_text())[1].replace("−", "-")
        assert len(lit) > 1
        assert sum(lit) == pytest.approx(float(total), abs=0.0051 * (len(lit) + 1))
        expect(verdict(page)).to_contain_text("=1+1" if float(total) > 0 else "<i>no</i>")
        assert max(bar.bounding_box()["width"] for bar in page.locator(".waterfall .bar").all()) > 60
        page.get_by_text("Typed in").click()
        expect(page.get_by_test_id("stWidgetLabel").get_by_text("![x](y)", exact=True)).to_be_visible()


def test_the_export_is_the_model_and_class_followed(page, addresses, tmp_path):
    page.goto(addresses["classes"].format("trees") + "&model=adtree&rounds=30")
    expect(page.locator(".node").first).to_be_visible()
    go(page, "Predict", "Predict")
    choose(page, "Class shown", "top")
    page.get_by_role("tab", name="Evaluate").click()
    expect(page).to_have_url(re.compile("tab=Evaluate"))
    page.reload()
    expect(page.get_by_role("tab", name="Evaluate")).to_have_attribute("aria-selected", "true")
    page.get_by_role("tab", name="Follow a row").click()
    expect(verdict(page)).to_contain_text("in the tree of top")
    expect(page.locator(".lit").first).to_be_visible()
    values = page.locator(".sheet .value").all_text_contents()
    page.get_by_role("tab", name="Export").click()
    with page.expect_download() as started:
        press(page, "SVG")
    assert started.value.suggested_filename.endswith("_adtree_rounds_30_class_3.svg")
    assert re.findall(r'class="ink value"[^>]*>([^<]*)', started.value.path().read_text()) == values
    assert len(load_model(save(page, "JSON", tmp_path / "model.json")).form.trees[2].values) == len(values)
