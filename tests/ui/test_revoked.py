"""A guest's tab stays open while the owner takes their rights away."""

import zipfile
from contextlib import closing

import pytest
from playwright.sync_api import expect

from ndt_core.runs.store import Store
from ndt_core.tables.storage import table_bytes
from tests.runs.stubs import SECRET_CELL, private_result
from tests.ui.driver import Server, choose, new_page, press, save, verdict


@pytest.fixture
def store(home):
    with closing((opened := Store()).database):
        yield opened


def test_an_open_tab_loses_the_rows_and_then_the_run(browser, store, home, tmp_path):
    result, table = private_result()
    run = store.import_run(result, table_bytes(table), "Private", "owner")
    store.share_rows(run, "owner", True)
    with closing(Server(home)) as server:
        guest, downloads = new_page(browser), []
        guest.on("download", lambda download: downloads.append(download))
        guest.goto(f"{server.url}/results?run={run.link}")
        expect(verdict(guest)).to_be_visible()
        expect(guest.get_by_text(SECRET_CELL)).to_have_count(1)
        guest.get_by_text("Boundaries over two columns").click()
        expect(guest.get_by_text("Dots are held-out rows")).to_be_visible()
        menu = guest.get_by_test_id("stPopoverButton").filter(has_text="Download")
        menu.click()
        assert "table.parquet" in zipfile.ZipFile(save(guest, "Run file, with the rows", tmp_path / "a")).namelist()

        store.share_rows(run, "owner", False)
        press(guest, "Run file, with the rows")
        expect(guest.get_by_text("The download failed. This run's rows are not shared")).to_be_visible()
        guest.keyboard.press("Escape")
        choose(guest, "Across", "d")
        choose(guest, "Up", "a")
        expect(guest.get_by_text("The rows themselves are not shared")).to_be_visible()

        store.revoke_link(run, "owner")
        choose(guest, "Up", "b")
        expect(guest.get_by_text("This link is unknown here")).to_be_visible()
        expect(guest.get_by_role("combobox", name="Across")).to_have_count(0)
        menu.click()
        press(guest, "Workbook")
        expect(guest.get_by_text("The download failed. This link is unknown here")).to_be_visible()
        assert len(downloads) == 1
