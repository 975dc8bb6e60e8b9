"""One pass through the pages in Chromium, against a real server."""

import re
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from ndt_core import analyze, load_model
from tests import support
from tests.ui.driver import Server, choose, go, new_page, press, save, settle, upload, verdict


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


def test_results_give_the_verdict_curves_tables_and_boundaries(owner, file):
    expected = analyze(file, "y")
    expect(verdict(owner)).to_contain_text(expected.summary()["verdict"]["text"])
    expect(owner.get_by_text(f"gamma* = {expected.summary()['gamma_star']:g}")).to_be_visible()
    expect(owner.get_by_role("columnheader", name="Wilcoxon p")).to_be_visible()
    owner.get_by_role("slider").first.press("End")
    expect(verdict(owner)).to_contain_text(expected.summary(margin=0.1)["verdict"]["text"])
    sharpest = expected.board.sharpest_as_good(0.1)
    assert sharpest != expected.board.sharpest_as_good(0.02)
    expect(owner.get_by_text(f"sharpest as good = {sharpest:g}", exact=True)).to_be_visible()
    owner.get_by_text("Draw the boundaries").click()
    choose(owner, "Across", "![x](y)")
    choose(owner, "Up", "a:b")
    for name in ("![x](y)", "a:b"):
        expect(owner.locator("svg text").get_by_text(name, exact=True)).to_have_count(3)


def test_click_a_node_then_fold_and_zoom(owner):
    go(owner, "Trees", "Trees for")
    owner.get_by_role("radio", name="One-column ADTree").click()
    expect(owner.get_by_text("Most terms in a decision")).to_have_count(0)
    settle(owner)
    node = owner.locator(".decision[data-key=d2]")
    question = node.locator("title").text_content()
    node.click()
    expect(owner.get_by_role("heading", name="Decision 3:")).to_have_text(f"Decision 3: {question}")
    for name in support.ODD_NAMES:
        expect(owner.locator(".sheet")).to_contain_text(name)
        expect(owner.get_by_test_id("stTable").last).to_contain_text(name)
    width = node.bounding_box()["width"]
    press(owner, "Zoom in")
    assert node.bounding_box()["width"] == pytest.approx(1.3 * width, rel=0.02)
    press(owner, "Fit")
    owner.locator(".fold[data-key=p0]").click()
    expect(owner.locator(".node")).to_have_count(1)
    owner.get_by_role("slider").first.press("Home")
    expect(owner.locator(".node")).to_have_count(4)


def test_follow_a_row_and_score_a_file(owner, file, tmp_path):
    go(owner, "Predict", "Predict y")
    expect(owner.get_by_text("The verdict recommends this model")).to_be_visible()
    owner.get_by_role("radio", name="Sparse ADTree").click()
    expect(verdict(owner)).to_contain_text("add up to")
    settle(owner)
    for _ in ("from the table", "typed in"):
        lit = [float(text.replace("−", "-")) for text in owner.locator(".lit .value").all_text_contents()]
        total = re.search(r"add up to (\S+)\.", verdict(owner).inner_text())[1].replace("−", "-")
        assert len(lit) > 1
        assert sum(lit) == pytest.approx(float(total), abs=0.0051 * (len(lit) + 1))
        expect(verdict(owner)).to_contain_text("=1+1" if float(total) > 0 else "<i>no</i>")
        owner.get_by_text("Typed in").click()
        expect(owner.get_by_text("![x](y)", exact=True).first).to_be_visible()
        settle(owner)
    owner.get_by_role("tab", name="Export").click()
    model = load_model(save(owner, "JSON", tmp_path / "model.json"))
    owner.get_by_role("tab", name="Score a file").click()
    upload(owner, file)
    scored = pd.read_csv(save(owner, "Download the scored file", tmp_path / "scored.csv"))
    assert scored["prediction"].tolist() == [label.replace("=", "'=") for label in model.predict(support.odd_names())]


def test_the_report_draws_its_charts_offline(owner, browser, tmp_path):
    open_downloads(owner)
    report = save(owner, "Report (HTML)", tmp_path / "report.html")
    page, requests = new_page(browser, offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    expect(page.locator(".chart svg")).to_have_count(5)
    expect(page.locator("body")).to_contain_text("</script>")
    expect(page.locator(".chart").last).to_contain_text("<i>no</i>")
    assert (requests, page.faults) == ([report.as_uri()], [])


def test_a_link_opens_cold_and_read_only_after_a_restart(owner, browser, server):
    press(owner, "Share")
    link, text = owner.get_by_test_id("stCode").inner_text().strip(), verdict(owner).inner_text()
    owner.goto("about:blank")
    server.close()
    server.start()
    guest, received = new_page(browser, color_scheme="dark"), []
    guest.on("websocket", lambda socket: socket.on("framereceived", lambda data: received.append(data)))
    guest.goto(link)
    expect(verdict(guest)).to_have_text(text, use_inner_text=True)
    expect(guest.get_by_role("button", name="Manage")).to_have_count(0)
    guest.get_by_text("Draw the boundaries").click()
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
        expect(verdict(page)).to_have_text(verdict(owner).inner_text(), use_inner_text=True)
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


def test_bad_input_keeps_the_upload_and_a_run_can_be_watched_and_cancelled(browser, server, tmp_path):
    frame = support.plane(3000)
    frame.loc[0, "y"] = "lonely"
    frame.to_csv(tmp_path / "plane.csv", index=False)
    (tmp_path / "empty.csv").touch()
    page = new_page(browser)
    page.goto(f"{server.url}/data")
    upload(page, tmp_path / "empty.csv")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("empty")
    upload(page, tmp_path / "plane.csv")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("lonely")
    press(page, "Drop it")
    page.get_by_role("slider").press("End")
    settle(page)
    page.get_by_text("More settings").click()
    page.get_by_role("spinbutton", name="Repetitions").fill("200")
    page.keyboard.press("Enter")
    settle(page)
    go(page, "Method", "How it works")
    go(page, "Data", "Are plain")
    press(page, "Launch")
    expect(page.get_by_text(re.compile(r"of 200 repetitions done\. About"))).to_be_visible()
    guest = new_page(browser)
    guest.goto(page.url)
    expect(guest.get_by_text("gamma* =")).to_be_visible()
    expect(guest.get_by_role("button", name="Cancel")).to_have_count(0)
    press(page, "Cancel")
    expect(guest.get_by_text("This run was cancelled")).to_be_visible()
    assert page.faults == []
