import os
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from ndt_core.ui import services
from tests.ui.driver import PATIENCE

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    # The headless shell is the same engine without the browser's own windows, which cost as much as the pages.
    found = filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser")))
    if (path := next(found, None)) is None:
        (pytest.fail if os.environ.get("TEST_NEEDS_CHROMIUM") else pytest.skip)(
            "Chromium is not installed, so the browser pass is skipped"
        )
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-gpu"]
    brief = ["--js-flags=--no-turbofan --no-maglev"]  # no page lives long enough to repay optimising its scripts
    with sync_playwright() as playwright:
        yield (opened := playwright.chromium.launch(executable_path=path, args=quiet + brief))
        opened.close()


@pytest.fixture(autouse=True)
def close_tabs(request):
    """A tab that a test left open would go on asking the server for news."""
    opened = request.getfixturevalue("browser") if "browser" in request.fixturenames else None
    before = list(opened.contexts) if opened else []
    yield
    for context in opened.contexts if opened else ():
        if context not in before:
            context.close()


@pytest.fixture
def app_store(monkeypatch):
    """The store behind the pages that `driver.visit` opens. No worker runs, so a launched run stays as it is."""
    monkeypatch.setattr(services, "queue", lambda: SimpleNamespace(wake=lambda: None, hold_up=None))
    # Each AppTest would spend half a second looking through the installed packages for components, and finds none.
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
    yield services.store()
    services.close()
