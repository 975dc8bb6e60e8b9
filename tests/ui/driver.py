"""A real server, and the steps of a visitor."""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress

from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

from tests import support

# Milliseconds. The server's worker yields to all other work, so beside another test a short run can take minutes.
PATIENCE = 240_000


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, home, command=(support.COMMAND,), port=None, **environment):
        self.port = port or free_port()
        self.url, self.home, self.command = f"http://127.0.0.1:{self.port}", home, command
        self.environment = (
            os.environ | {"TREE_OR_NOT_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"} | environment
        )
        self.start()

    def start(self):
        self.process = subprocess.Popen([*self.command, "--port", str(self.port)], cwd=self.home, env=self.environment)
        support.wait_until(self.answers)

    def answers(self):
        assert self.process.poll() is None, "the server stopped"
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/_stcore/health"):
            return True

    def close(self):
        self.process.kill()
        self.process.wait()


def visit(page, visitor, **query):
    """A page in process, with no browser. The test needs the `app_store` fixture."""
    app = AppTest.from_file(support.ROOT / "app.py", default_timeout=60)
    app.session_state["tree_or_not_owner"] = visitor
    app.switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    app.run()
    assert not app.exception
    assert not any("Something went wrong" in error.value for error in app.error)
    return app


def text_of(app):
    """All the words on a page that `visit` opened, without Markdown's escapes."""
    kinds = ("title", "header", "subheader", "markdown", "caption", "info", "warning", "error", "success")
    return "\n".join(element.value for kind in kinds for element in getattr(app, kind)).replace("\\", "")


def new_page(browser, **options):
    """A fresh browser, which notes each script error and each request that a user's text could cause."""
    page = browser.new_context(viewport={"width": 1360, "height": 1000}, reduced_motion="reduce", **options).new_page()
    page.set_default_timeout(PATIENCE)
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))

    def check(request):
        if request.url.endswith("/y") or not request.url.startswith(("http://127.0.0.1", "file:", "data:", "blob:")):
            page.faults.append(request.url)

    page.on("request", check)
    return page


def settle(page):
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert not page.get_by_test_id("stException").count()
    assert not page.get_by_text("Something went wrong").count()


def go(page, title, sign):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(sign)
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(200)  # a scroll that ends after the click would close the list
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name).last.click()


def upload(page, file):
    page.locator("input[type=file]").first.set_input_files(file)


def verdict(page):
    return page.locator(".st-key-verdict")


def save(page, name, path):
    with page.expect_download() as started:
        press(page, name)
    started.value.save_as(path)
    return path
