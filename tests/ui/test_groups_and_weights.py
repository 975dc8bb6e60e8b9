"""Results by group, the brief and a weight that is found, in a browser."""

from contextlib import closing

from playwright.sync_api import expect

from tests.study.test_row_weights import survey
from tests.ui.driver import Server, choose, go, new_page, press, save, settle, upload, verdict


def test_a_weight_is_applied_and_groups_last_through_a_reload_and_reach_the_brief(browser, tmp_path):
    frame = survey().rename(columns={"w": "sample_weight"}).assign(ward=["east", "west", "north"] * 300)
    frame[["ward", "a", "b", "sample_weight", "y"]].to_csv(tmp_path / "survey.csv", index=False)
    with closing(Server(tmp_path)) as server:
        page = new_page(browser)
        page.goto(server.url)
        upload(page, tmp_path / "survey.csv")
        expect(page.get_by_text("looks like a survey's weight").first).to_be_visible()
        page.get_by_text("More settings").click()
        page.get_by_role("spinbutton", name="Repetitions").fill("2")
        page.keyboard.press("Enter")
        settle(page)
        press(page, "Launch")
        expect(verdict(page)).to_be_visible()
        go(page, "Predict", "Predict")
        page.get_by_role("tab", name="Groups").click()
        choose(page, "Give the results for each level", "ward")
        page.reload()
        expect(page.get_by_role("heading", name="Results by ward")).to_be_visible()
        page.get_by_test_id("stTopNavLink").filter(has_text="Results").click()
        expect(verdict(page)).to_be_visible()
        settle(page)
        page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()
        brief = save(page, "Brief", tmp_path / "brief.html").read_text("utf-8")
        assert page.faults == []
    assert "Results by ward" in brief
    assert "Each row counts by its weight" in brief
