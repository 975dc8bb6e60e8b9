"""No click, finishing run or deletion loses what the analyst has made, and each press shows what came of it."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run_file import write_run_file
from ndt_core.tables.storage import table_bytes
from tests import support
from tests.study.applicants import analysed, applicants, choosing
from tests.ui import test_data_page as data_page
from tests.ui.driver import Server, go, new_page, press, settle, text_of, upload, verdict, visit
from tests.ui.test_own_knowledge import TABLE

POLICY = "job is partime\npoints for bad\n"


@pytest.fixture
def handle(app_store):
    run = app_store.import_run(analysed()[0], table_bytes(TABLE), "Loans", "ann")
    handle = RunHandle(app_store, run.link, "ann")
    handle.set_choices(goal=Goal("bad", 100, 30), policy=POLICY, questions=4, by=("age",), margin=0.03)
    return handle


def started_again(handle):
    data_page.press(visit("results", "ann", run=handle.link), "Start a new run")
    return visit("data", "ann")


def test_a_new_run_from_an_old_one_keeps_its_goal_its_policy_and_all_else(handle):
    app = started_again(handle)
    assert "takes over from the earlier one: goal, questions, policy, groups, margin" in text_of(app)
    run, settings = data_page.launched(data_page.choose(app, "Seed", 7), handle.store)
    assert (run.choices, settings.seed) == (handle.run().choices, 7)


def test_a_choice_that_does_not_suit_the_new_run_stays_behind_and_says_why(handle):
    app = data_page.choose(started_again(handle), "Target", "income")
    assert "The earlier run keeps its goal, which this run cannot have" in text_of(app)
    run, _ = data_page.launched(app, handle.store)
    assert run.choices == Choices(questions=4, by=("age",), margin=0.03)
    assert handle.run().choices.policy == POLICY


def test_a_new_run_can_start_without_the_old_ones_choices(handle):
    app = data_page.press(started_again(handle), "Start without")
    run, _ = data_page.launched(app, handle.store)
    assert run.choices == Choices()


def delete(run):
    app = visit("results", "ann", run=run.link)
    data_page.press(data_page.choose(app, "I want to delete", True), "Delete")


def test_deleting_a_run_keeps_a_draft_that_has_changed_since_and_removes_one_that_has_not(app_store):
    run, _ = data_page.launched(data_page.opened(support.plane(80)), app_store)
    data_page.choose(visit("data", "ann"), "Seed", 3)
    delete(run)
    app = visit("data", "ann")
    assert data_page.widget(app, "Seed").value == 3

    run, _ = data_page.launched(app, app_store)
    delete(run)
    assert data_page.widget(visit("data", "ann"), "Launch") is None


def test_a_group_column_has_no_tick_as_a_feature(app_store):
    app = data_page.opened(applicants(300))
    app = data_page.choose(data_page.choose(app, "Target", "y"), "Group column", "age")
    grid = app.dataframe[0].value.set_index("Column")
    assert grid.index[~grid["Use"]].tolist() == ["age"]
    grid = data_page.choose(app, "Group column", None).dataframe[0].value
    assert grid["Use"].all()


def open_run_file(page, server, path):
    page.goto(f"{server.url}/runs")
    page.get_by_role("tab", name="Import").click()
    upload(page, path)
    press(page, "Import")
    expect(verdict(page)).to_be_visible()
    settle(page)


def test_presses_in_a_browser_lose_nothing_and_show_their_outcome(browser, tmp_path):
    result = choosing(goal=Goal("bad", 100, 30), questions=4)
    (tmp_path / "run.zip").write_bytes(write_run_file("Loans", result, TABLE))
    with closing(Server(tmp_path)) as server:
        page = new_page(browser)
        open_run_file(page, server, tmp_path / "run.zip")

        # A typed policy outlasts a reload, and its gain is shown in the window.
        page.get_by_text("Compare with today's policy").click()
        page.get_by_role("textbox", name="The rules that you use today").fill("job is partime")
        page.keyboard.press("Control+Enter")
        settle(page)
        page.reload()
        expect(page.get_by_role("textbox", name="The rules that you use today")).to_have_value("job is partime")
        press(page, "Compare")
        expect(page.get_by_test_id("stToast").filter(has_text="Today's policy scores")).to_be_in_viewport()

        # Another tab stops offering a link that has been revoked.
        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        press(other_tab, "Share")
        old_link = other_tab.get_by_test_id("stPopoverBody").locator("code").inner_text()
        press(page, "Share")
        press(page, "Revoke this link")
        expect(other_tab.get_by_text(old_link)).to_have_count(0)
        other_tab.close()
        page.keyboard.press("Escape")

        # Every model has something on screen, whichever tab was open for the one before.
        go(page, "Trees", "Trees for")
        for name in ("Scorecard", "Seed tree", "Logistic", "Scorecard"):
            page.get_by_role("radio", name=name).click()
            settle(page)
            expect(
                page.get_by_role("tabpanel").locator("svg:has(text), table").filter(visible=True).first
            ).to_be_visible()

        # A double click removes one question, and a discard asks first and can be undone.
        page.get_by_text("Edit this card").click()
        page.get_by_role("button", name="Remove it").dblclick()
        removals = page.get_by_role("tabpanel").get_by_text("Removed the question on")
        expect(page.get_by_test_id("stToast").filter(has_text="unedited card")).to_be_in_viewport()
        settle(page)
        assert "".join(removals.all_inner_texts()).count("Removed the question on") == 1
        press(page, "Discard all edits")
        press(page, "Yes, discard them")
        expect(removals).to_have_count(0)
        press(page, "Undo")
        expect(removals.first).to_be_visible()

        # A run that finishes leaves a half-typed name where it is.
        go(page, "Results", "Loans")
        press(page, "Manage")
        press(page, "Start a new run from this one")
        expect(page.get_by_text("This run takes over from the earlier one")).to_be_visible()
        press(page, "Launch")
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        press(page, "Manage")
        page.get_by_role("textbox", name="Name").fill("Half a na")
        expect(verdict(page)).to_be_visible()
        settle(page)
        expect(page.get_by_role("textbox", name="Name")).to_have_value("Half a na")
        assert page.faults == []
