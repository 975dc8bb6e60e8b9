"""One journey through the Data page in Chromium, against a real server."""

import re
from contextlib import closing

from playwright.sync_api import expect

from tests import support
from tests.ui.driver import Server, choose, go, new_page, press, settle, upload

ROW_HEIGHT = 35


def untick_from_the_bottom(page, rows, pause):
    """Click the boxes of rows counted from the end of the grid, without looking whether it has moved."""
    box = page.get_by_test_id("stDataFrame").first.bounding_box()
    for row in rows:
        page.mouse.click(box["x"] + 35, box["y"] + box["height"] - ROW_HEIGHT * (row + 0.5), delay=30)
        page.wait_for_timeout(pause)


def test_bad_input_keeps_the_upload_the_draft_lasts_and_a_run_can_be_watched_and_cancelled(browser, tmp_path):
    frame = support.plane(1500)
    frame.loc[0, "y"] = "lonely"
    frame = frame.assign(**{f"x{number}": frame["a"].to_numpy()[::-1] + number for number in range(12)})
    frame.to_csv(tmp_path / "plane.csv", index=False)
    (tmp_path / "empty.csv").touch()
    with closing(Server(tmp_path)) as server:
        page = new_page(browser)
        page.goto(f"{server.url}/data")
        upload(page, tmp_path / "empty.csv")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("empty")
        choose(page, "Or try a sample", "Penguins")
        expect(page.get_by_role("heading", name="penguins.csv")).to_be_visible()
        upload(page, tmp_path / "plane.csv")
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("lonely")
        press(page, 'Drop "lonely"')
        page.get_by_role("slider").press("End")
        settle(page)

        page.get_by_test_id("stDataFrame").first.hover()
        page.locator(".dvn-scroller").first.evaluate("grid => grid.scrollTo(0, grid.scrollHeight)")
        page.wait_for_timeout(300)
        untick_from_the_bottom(page, [0, 2], pause=700)
        untick_from_the_bottom(page, [3, 4, 2, 5], pause=80)
        left_out = page.get_by_text("Left out: x6, x7, x8, x11.")
        expect(left_out).to_be_visible()

        page.get_by_text("More settings").click()
        page.get_by_role("spinbutton", name="Repetitions").fill("200")
        page.keyboard.press("Enter")
        settle(page)
        go(page, "Method", "How it works")
        go(page, "Data", "Are plain")
        upload(page, tmp_path / "plane.csv")
        settle(page)
        page.reload()
        expect(left_out).to_be_visible()
        expect(page.get_by_text("Cross-validation suggests")).to_be_visible()
        press(page, "Launch")
        expect(page.get_by_text(re.compile(r"of 200 repetitions done\. About"))).to_be_visible()
        guest = new_page(browser)
        guest.goto(page.url)
        expect(guest.get_by_text("gamma* =")).to_be_visible()
        expect(guest.get_by_role("button", name="Cancel")).to_have_count(0)
        press(page, "Cancel")
        expect(guest.get_by_text("This run was cancelled")).to_be_visible()
        assert page.faults == []
