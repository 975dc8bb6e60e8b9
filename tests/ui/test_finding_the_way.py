"""Back, reload, a second tab, a link's last day and a wrong upload, in a browser."""

from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from ndt_core.reading.reader import table_from_frame
from ndt_core.runs.store import Store
from ndt_core.tables.storage import table_bytes
from tests import support
from tests.study.applicants import analysed, applicants
from tests.ui.driver import Server, choose, go, new_page, press, settle, upload, verdict

OWNER = "a" * 48


@pytest.fixture
def served(home):
    with closing((store := Store()).database), closing(Server(home)) as server:
        yield (
            server,
            store,
            store.import_run(analysed()[0], table_bytes(table_from_frame(applicants())), "Loans", OWNER),
        )


def owners_page(browser, server, path, **options):
    page = new_page(browser, **options)
    page.context.add_cookies([{"name": "tree_or_not_owner", "value": OWNER, "url": server.url}])
    page.goto(f"{server.url}/{path}")
    return page


def title_is(page, text):
    expect(page.get_by_role("heading", level=1)).to_contain_text(text)
    settle(page)


def test_back_takes_one_press_and_the_model_and_the_run_are_not_lost(browser, served):
    server, store, run = served
    page = owners_page(browser, server, "runs", timezone_id="America/New_York")
    page.get_by_role("button", name="Open", exact=True).click()
    expect(verdict(page)).to_be_visible()
    page.get_by_role("link", name="Read it").first.click()
    title_is(page, "Trees for")
    page.go_back()
    expect(verdict(page)).to_be_visible()
    settle(page)
    page.go_back()
    title_is(page, "Your runs")

    go(page, "Trees", "Trees for")
    page.get_by_role("radio", name="Seed tree").click()
    settle(page)
    go(page, "Runs", "Your runs")
    page.reload()
    title_is(page, "Your runs")
    go(page, "Trees", "Trees for")
    expect(page.get_by_role("radio", name="Seed tree")).to_be_checked()

    # A day in summer is typed and confirmed with Enter. For a guest in Tokyo it ends on the next.
    second = page.context.new_page()
    second.goto(f"{server.url}/results?run={run.link}")
    press(second, "Share")
    second.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    second.keyboard.type("20900704")
    second.keyboard.press("Enter")
    expect(second.get_by_text("It opens until the end of 04 Jul 2090")).to_be_visible()
    midnight = datetime(2090, 7, 5, tzinfo=ZoneInfo("America/New_York")).timestamp()
    assert store.open(run.link, OWNER).link_ends_at == midnight - 1
    guest = new_page(browser, timezone_id="Asia/Tokyo")
    guest.set_viewport_size({"width": 390, "height": 800})
    guest.goto(f"{server.url}/results?run={run.link}")
    press(guest, "Share")
    expect(guest.get_by_text("05 Jul 2090 at")).to_contain_text("12:59")
    guest.goto(f"{server.url}/trees?run={run.link}&model=tree")
    expect(guest.locator(".stage svg")).to_be_visible()
    assert guest.locator(".stage").evaluate("stage => stage.scrollWidth <= stage.clientWidth + 1")

    press(second, "Revoke this link")
    support.wait_until(lambda: store.open(run.link, OWNER).link != run.link)
    go(page, "Predict", "Predict Loans")
    assert store.open(run.link, OWNER).link in page.url
    assert page.faults == []


def test_removing_a_wrong_file_keeps_the_choices_for_an_earlier_one(browser, served, tmp_path):
    support.plane().to_csv(tmp_path / "right.csv", index=False)
    support.plane(1).to_csv(tmp_path / "wrong.csv", index=False)
    page = owners_page(browser, served[0], "")
    upload(page, tmp_path / "right.csv")
    choose(page, "Target", "b")
    page.reload()
    expect(page.get_by_role("heading", name="right.csv")).to_be_visible()
    upload(page, tmp_path / "wrong.csv")
    expect(page.get_by_text("A table of one row")).to_be_visible()
    page.get_by_role("button", name="Remove wrong.csv").click()
    expect(page.get_by_text("Your question")).to_have_count(0)
    page.reload()
    title_is(page, "Are plain")
    upload(page, tmp_path / "right.csv")
    expect(page.get_by_role("combobox", name="Target")).to_have_value("b")
