"""One pass through the pages in Chromium, against a real server."""

import re
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from ndt_core import analyze, load_model
from tests import support
from tests.ui.driver import Server, choose, go, new_page, press, save, settle, upload, verdict

REPEATS = 5
A4_PRINTED_WIDTH = 672  # in CSS pixels, inside margins of 16 mm
# In points, after any scaling of a drawing.
SMALLEST_TYPE = """Math.min(...[...document.querySelectorAll("body *")]
  .filter((each) => each.checkVisibility() && [...each.childNodes].some((n) => n.nodeType == 3 && n.data.trim()))
  .map((each) => {
    const scaling = each.getScreenCTM?.() ?? { a: 1, b: 0 };
    return 0.75 * parseFloat(getComputedStyle(each).fontSize) * Math.hypot(scaling.a, scaling.b);
  }))"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("home"))) as running:
        yield running


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "odd.csv"
    support.odd_names().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def launched(browser, server, file):
    page = new_page(browser)
    page.goto(server.url)
    upload(page, file)
    expect(page.get_by_text("Left out: secret")).to_be_visible()
    page.get_by_text("More settings").click()
    page.get_by_role("spinbutton", name="Repetitions").fill(str(REPEATS))
    page.keyboard.press("Enter")
    settle(page)
    press(page, "Launch")
    expect(verdict(page)).to_be_visible()
    return page, page.url


@pytest.fixture
def owner(launched):
    page, link = launched
    page.goto(link)
    expect(verdict(page)).to_be_visible()
    settle(page)
    yield page
    assert page.faults == []


def open_downloads(page):
    page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()


def open_fold(page, title):
    page.locator("summary").filter(has_text=title).click()


def test_results_give_the_verdict_curves_tables_and_boundaries(owner, file):
    expected = analyze(file, "y", repeats=REPEATS)
    open_fold(owner, "Why this answer")
    for paragraph in (*expected.verdict.summary, *expected.verdict.grounds):
        expect(verdict(owner)).to_contain_text(paragraph)
    expect(owner.get_by_text(f"Peak at gamma {expected.plan.gammas[expected.board.peak]:g}")).to_be_visible()
    expect(owner.get_by_text("Take this", exact=True)).to_be_visible()
    expect(owner.get_by_role("columnheader", name="Wilcoxon p")).to_be_visible()
    owner.get_by_role("slider").first.press("End")
    expect(verdict(owner)).to_contain_text(expected.at_margin(0.1).verdict.summary[1])
    sharpest = expected.board.sharpest_as_good(0.1)
    assert sharpest != expected.board.sharpest_as_good(0.02)
    expect(owner.get_by_text(f"Within the margin at {sharpest:g}", exact=True)).to_be_visible()
    open_fold(owner, "Boundaries")
    choose(owner, "Across", "![x](y)")
    choose(owner, "Up", "a:b")
    for name in ("![x](y)", "a:b"):
        expect(owner.locator("svg text").get_by_text(name, exact=True)).to_have_count(3)


def test_set_a_goal_and_score_a_file_with_its_cut_off(owner, file, tmp_path):
    go(owner, "Predict", "Predict y")
    owner.get_by_role("tab", name="Decide").click()
    choose(owner, "The event to act on", "=1+1")
    owner.get_by_role("textbox", name="Gain for each").fill("60")
    owner.get_by_role("textbox", name="Cost of acting").fill("12")
    press(owner, "Apply")
    expect(owner.get_by_text("So that pays from a chance of 20%")).to_be_visible()
    expect(owner.get_by_text("cut-off", exact=True)).to_have_count(2)
    expect(owner).to_have_url(re.compile("tab=Decide"))
    owner.get_by_role("tab", name="Export").click()
    model = load_model(save(owner, "JSON", tmp_path / "model.json"))
    owner.get_by_role("tab", name="Score a file").click()
    owner.locator("input[type=file]").first.set_input_files(file)
    scored = pd.read_csv(save(owner, "Download the scored file", tmp_path / "scored.csv")).sort_values("secret")
    assert scored["prediction"].tolist() == [label.replace("=", "'=") for label in model.predict(support.odd_names())]
    assert ((scored["prediction"] == "'=1+1") == (scored["event_probability"] >= 0.2)).all()


def test_the_report_draws_its_charts_offline(owner, browser, tmp_path):
    open_downloads(owner)
    report = save(owner, "Report (HTML)", tmp_path / "report.html")
    page, requests = new_page(browser, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".chart svg")).to_have_count(page.locator(".chart").count())
    assert page.locator(".chart").count() >= 5
    expect(page.locator("body")).to_contain_text("</script>")
    expect(page.locator(".chart").last).to_contain_text("<i>no</i>")
    assert (requests, page.faults) == ([report.as_uri()], [])
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_PRINTED_WIDTH, "height": 1000})
    assert page.evaluate(SMALLEST_TYPE) >= 7
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PRINTED_WIDTH


def answer_in_words(page):
    """The answer without what only an owner gets: a question, and a button for each column."""
    text = verdict(page).inner_text()
    for owners_words in ("Is each known when you decide?", "Not known in time"):
        text = text.replace(owners_words, "")
    return text.split()


def test_a_link_opens_cold_and_read_only_after_a_restart(owner, browser, server):
    press(owner, "Share")
    link, text = owner.get_by_test_id("stCode").inner_text().strip(), answer_in_words(owner)
    owner.goto("about:blank")
    server.close()
    server.start()
    guest, received = new_page(browser, color_scheme="dark"), []
    guest.on("websocket", lambda socket: socket.on("framereceived", lambda data: received.append(data)))
    guest.goto(link)
    expect(verdict(guest)).to_contain_text("This answer rests on")
    settle(guest)
    assert answer_in_words(guest) == text
    expect(guest.get_by_role("button", name="Manage")).to_have_count(0)
    open_fold(guest, "Boundaries")
    expect(guest.get_by_text("The rows themselves are not shared")).to_be_visible()
    for title, sign in (
        ("Trees", "Trees for"),
        ("Predict", "Predict y"),
        ("Method", "How it works"),
        ("Runs", "Your runs"),
    ):
        go(guest, title, sign)
        assert not guest.get_by_test_id("stDataFrame").count()
    expect(guest.get_by_text("You have no runs yet")).to_be_visible()
    assert not any(b"person-0" in data for data in received)

    owner.goto(link)
    press(owner, "Share")
    owner.get_by_text("Share the rows too").click()
    expect(owner.get_by_text("and your rows")).to_be_visible()
    go(guest, "Predict", "Predict y")
    assert any(b"person-0" in data for data in received)
    assert guest.faults == []


def test_import_compare_rename_revoke_and_delete(owner, browser, server, tmp_path):
    open_downloads(owner)
    run_file = save(owner, "Run file, without the rows", tmp_path / "run.zip")
    page = new_page(browser)
    with_rows = save(owner, "Run file, with the rows", tmp_path / "rows.zip")
    for file in (with_rows, run_file, run_file):
        page.goto(f"{server.url}/runs")
        page.get_by_role("tab", name="Import").click()
        settle(page)
        upload(page, file)
        page.get_by_test_id("stButton").get_by_role("button", name="Import").click()
        expect(verdict(page)).to_contain_text("This answer rests on")
        settle(page)
        assert answer_in_words(page) == answer_in_words(owner)
    expect(page.get_by_text("You had already imported this file")).to_be_visible()
    go(page, "Trees", "Trees for")
    go(page, "Predict", "Predict y")
    go(page, "Runs", "Your runs")
    expect(page.get_by_role("button", name="Open", exact=True)).to_have_count(2)
    page.get_by_role("tab", name="Compare two").click()
    expect(page).to_have_url(re.compile("&b="))
    page.reload()
    expect(page.get_by_role("columnheader", name="Run B")).to_be_visible()
    go(page, "Results", "y in odd.csv")

    old, name = page.url, "**Q3** a <= b :smile: www.example.com ![x](y) $x$"
    press(page, "Share")
    press(page, "Revoke this link")
    expect(page).not_to_have_url(old)
    page.reload()
    press(page, "Manage")
    page.get_by_role("textbox", name="Name").fill(name)
    press(page, "Rename")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    assert not page.locator("h1 a").count()
    new = page.url
    page.get_by_text("I want to delete").click()
    press(page, "Delete")
    expect(page.get_by_text("No run is open yet")).to_be_visible()
    for link in (old, new):
        page.goto(link)
        expect(page.get_by_text("This link is unknown here")).to_be_visible()
    assert page.faults == []
