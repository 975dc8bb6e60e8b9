"""Every press of a download button gives one file, whatever else the page or the server is doing."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from ndt_core.analysis.source import Source
from ndt_core.reading.reader import table_from_frame
from ndt_core.runs import schema
from ndt_core.runs.run_file import read_run_file
from ndt_core.runs.store import Store
from ndt_core.study.settings import Settings
from ndt_core.tables.storage import table_bytes
from ndt_core.ui.links import MARGINS
from tests import support
from tests.runs import quick
from tests.support import launch_on
from tests.ui.driver import Server, new_page, save

# Keeps each WebSocket at hand, so that a test can cut the connection.
NOTE_SOCKETS = """window.sockets = [];
window.WebSocket = class extends WebSocket { constructor(...given) { super(...given); sockets.push(this); } };"""
# Other visitors' pages rerun while the browser is about to fetch its file.
SLOW_FETCH = """const click = HTMLAnchorElement.prototype.click;
HTMLAnchorElement.prototype.click = function () { setTimeout(() => click.call(this), 1500); };"""


@pytest.fixture
def store(home):
    with closing((opened := Store()).database):
        yield opened


def test_no_press_is_lost_after_a_slider_a_reconnection_or_beside_a_watching_tab(browser, store, home, tmp_path):
    table = table_from_frame(support.plane())
    run = store.import_run(quick.real_result(), table_bytes(table), "Plane", "ann")
    waiting = launch_on(store, table, Settings("y", depth=2), Source(), "ann")
    with store.database.writing() as connection:  # Out of the queue, nobody works on it.
        connection.execute(schema.jobs.update().values(queued_at=None))
    with closing(Server(home)) as server:
        page, downloads = new_page(browser), []
        page.on("download", lambda download: downloads.append(download.suggested_filename))
        page.add_init_script(NOTE_SOCKETS + SLOW_FETCH)
        page.goto(f"{server.url}/results?run={run.link}")
        for points in [step for step in MARGINS if step > 2][:2]:
            page.get_by_role("slider").first.press("ArrowRight")
            expect(page).to_have_url(re.compile(f"margin={points:g}"))
            page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()
            run_file = save(page, "Run file, without the rows", tmp_path / "run.zip")
            assert read_run_file(run_file.read_bytes()).result.margin == pytest.approx(points / 100)
            page.keyboard.press("Escape")

        page.goto(f"{server.url}/predict?run={run.link}&model=tree")
        page.get_by_role("tab", name="Export").click()
        page.get_by_text("Add the probability").click()
        assert b"AS probability" in save(page, re.compile("SQL$"), tmp_path / "model.sql").read_bytes()

        page.evaluate("sockets.at(-1).close()")
        page.wait_for_function("sockets.length > 1 && sockets.at(-1).readyState == WebSocket.OPEN")
        assert b"SELECT" in save(page, "Warehouse query", tmp_path / "model.sql").read_bytes()

        for _ in range(2):
            watcher = new_page(browser)
            watcher.goto(f"{server.url}/results?run={waiting.link}")
            expect(watcher.get_by_role("progressbar").first).to_be_visible()
        for _ in range(3):
            assert b"<svg" in save(page, "SVG", tmp_path / "tree.svg").read_bytes()

        # On Trees the buttons are in a fragment, whose rerun leaves out the shell that hands files over.
        page.goto(f"{server.url}/trees?run={run.link}&model=tree")
        page.get_by_role("tab", name="Export").click()
        assert b"Rules for" in save(page, "Rules as text", tmp_path / "tree.txt").read_bytes()

        assert len(downloads) == 8, downloads
        assert page.faults == []
