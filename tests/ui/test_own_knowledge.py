"""Directions, today's policy and edits on the pages: the logic in process, and one journey in Chromium."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from ndt_core import InputError, load_model
from ndt_core.decision.goal import Goal
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import write_run_file
from ndt_core.tables.storage import table_bytes
from tests.study.applicants import analysed, applicants, choosing
from tests.ui.driver import Server, choose, go, new_page, press, save, settle, text_of, upload, verdict, visit

TABLE = table_from_frame(applicants())


@pytest.fixture
def handle(app_store):
    return RunHandle(app_store, app_store.import_run(analysed()[0], table_bytes(TABLE), "Loans", "ann").link, "ann")


def by_label(widgets, start):
    return next(each for each in widgets if each.label.startswith(start))


def editing(handle):
    app = visit("trees", "ann", run=handle.link, model="edited" if handle.result(0.02).decision.edited else "scorecard")
    return by_label(app.toggle, "Edit this card").set_value(True).run()


def test_a_reversals_button_starts_a_run_with_that_direction_and_the_same_goal_and_policy(handle):
    handle.set_choices(goal=Goal("bad", 100, 30), policy="job is partime\n")
    assert "goes both ways with" in text_of(guest := visit("trees", "guest", run=handle.link, model="scorecard"))
    assert not any("May only" in each.label for each in guest.button)
    visit("trees", "ann", run=handle.link, model="scorecard").button(key="decreasing scorecard income").click().run()
    new = handle.store.owned_by("ann")[0]
    settings = handle.store.settings(new)
    assert (settings.decreasing, settings.towards, new.choices) == (("income",), "bad", handle.run().choices)


def test_a_model_that_breaks_a_direction_is_not_shown_at_any_address(app_store):
    result = analysed(2, increasing=("since",), decreasing=("income", "grade"), towards="bad")[0]
    link = app_store.import_run(result, table_bytes(TABLE), "Loans", "ann").link
    assert "the chance of bad never rises" in text_of(visit("results", "guest", run=link))
    assert "Gradient boosting" not in text_of(visit("predict", "ann", run=link, model="boosting"))
    for page in ("trees", "predict"):
        text = text_of(visit(page, "ann", run=link, model="adtree", rounds="30"))
        assert "ADTree, 30 rounds" not in text


def test_a_bad_policy_keeps_what_was_typed_and_a_good_one_reaches_guests(handle):
    app = visit("results", "ann", run=handle.link)

    def run(element):
        app.session_state["policy fold"] = True
        return element.run()

    run(by_label(run(app).text_area, "The rules").set_value("age < 25\nincme < 80"))
    run(by_label(app.button, "Compare").click())
    assert 'Line 2 of the rules: There is no column "incme"' in text_of(app)
    assert by_label(app.text_area, "The rules").value == "age < 25\nincme < 80"
    run(by_label(app.text_area, "The rules").set_value("age < 25"))
    run(by_label(app.selectbox, "Column").set_value("job"))
    run(by_label(app.multiselect, "Levels").set_value(["self employed", "partime"]))
    run(by_label(app.button, "Add this line").click())
    run(by_label(app.button, "Compare").click())
    policy = 'age < 25\njob is one of "self employed", partime: 1\npoints for bad\n'
    assert handle.result(0.02).decision.choices.policy == policy
    app.session_state["changed rows"] = True
    sides = handle.result(0.02).summary()["policy"]["sides"]
    assert [len(each.value) for each in app.run().dataframe] == [
        sides[name]["rows"] for name in ("only_model", "only_this")
    ]
    guest = visit("results", "guest", run=handle.link)
    assert "Today's policy scores" in text_of(guest) and "Who changes sides" in text_of(guest)
    assert not [each.label for each in guest.expander if "policy" in each.label or "sides" in each.label]
    for page in ("trees", "predict"):
        assert "These are your own rules" in text_of(visit(page, "guest", run=handle.link, model="policy"))


def test_a_guest_sees_the_edited_card_and_cannot_change_it_and_a_stale_tab_changes_nothing(handle):
    first, second = editing(handle), editing(handle)
    assert "the edits" in text_of(by_label(first.button, "Remove it").click().run())
    edit = handle.result(0.02).decision.choices.edit
    assert "changed in another tab" in text_of(by_label(second.button, "Refit all").click().run())
    guest = visit("trees", "guest", run=handle.link, model="edited")
    assert ("the edits" in text_of(guest), len(guest.toggle)) == (True, 0)
    with pytest.raises(InputError, match="Only"):
        RunHandle(handle.store, handle.link, "guest").set_choices(edit=None)
    assert handle.result(0.02).decision.choices.edit == edit
    by_label(first.button, "Undo").click().run()
    assert (handle.result(0.02).decision.edited, first.query_params["model"]) == (None, "scorecard")


def test_an_edit_lasts_through_a_reload_and_a_restart_and_reaches_the_list_and_the_sql(browser, tmp_path):
    result, new = choosing(goal=Goal("bad", 100, 30), questions=4), applicants(300, 3).drop(columns="y")
    (tmp_path / "run.zip").write_bytes(write_run_file("Loans", result, TABLE))
    new.to_csv(tmp_path / "new.csv", index=False)
    with closing(Server(tmp_path)) as server:
        page = new_page(browser)
        page.goto(f"{server.url}/runs")
        page.get_by_role("tab", name="Import").click()
        upload(page, tmp_path / "run.zip")
        press(page, "Import")
        expect(verdict(page)).to_be_visible()
        go(page, "Trees", "Trees for")
        page.get_by_role("radio", name="Scorecard").click()
        page.get_by_text("Edit this card").click()
        choose(page, "Question", "job")
        page.get_by_role("spinbutton", name="missing").fill("99")
        press(page, "Set the points")
        expect(page.get_by_test_id("stTabs").get_by_text("Against the unedited card")).to_be_visible()
        choose(page, "Question", "income")
        press(page, "Remove it")
        expect(page.get_by_text("Removed the question on income")).to_be_visible()
        press(page, "Undo")
        expect(page.get_by_text("Removed the question on income")).to_have_count(0)
        address = page.url
        page.goto("about:blank")
        server.close()
        server.start()
        page.goto(address)
        expect(page.get_by_text("Changed the points of job")).to_be_visible()
        go(page, "Predict", "Predict Loans")
        page.get_by_role("tab", name="Score a file").click()
        page.locator("input[type=file]").first.set_input_files(tmp_path / "new.csv")
        page.get_by_text("Rank by the chance").click()
        ranked = pd.read_csv(save(page, "Download the ranked list", tmp_path / "ranked.csv"))
        page.get_by_role("tab", name="Export").click()
        settle(page)
        query, model = (
            save(page, "SQL", tmp_path / "q.sql").read_text("utf-8"),
            load_model(save(page, "JSON", tmp_path / "m.json")),
        )
        assert page.faults == []
    gaps = new["job"].isna().sum()
    assert gaps > 3 and ranked["job"][:gaps].isna().all() and set(ranked["prediction"][:gaps]) == {"bad"}
    with closing(sqlite3.connect(":memory:")) as connection:
        new.to_sql("data", connection, index=False)
        found = [row[-1] for row in connection.execute(query)]
    assert found == model.predict(new).tolist() != result.model("scorecard").predict(new).tolist()
