"""Two accounts and a guest in Chromium, against a real OpenID provider: the table in docs/hosting.md."""

import json
import re
import subprocess
import sys
import urllib.request
from contextlib import closing, suppress

import pytest
from playwright.sync_api import expect

from ndt_core.runs.store import Store
from ndt_core.tables.storage import table_bytes
from tests import support
from tests.runs.stubs import SECRET_CELL, private_result
from tests.ui.driver import Server, free_port, go, new_page, press, settle, upload, verdict

PEOPLE = {
    "ann": ("ann@example.org", True),
    "bob": ("bob@partner.org", True),
    "eve": ("eve@partner.org", True),
    "new": ("new@example.org", False),
    "okta": ("ann@example.org", None),
}
SECRETS = """
TREE_OR_NOT_ALLOWED = "example.org, bob@partner.org"

[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "only for this test, and long enough to sign with"
client_id = "tree-or-not"
client_secret = "any"
server_metadata_url = "{provider}/.well-known/openid-configuration"
"""
ANNS_BROWSER = "a" * 48


@pytest.fixture
def provider():
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "oidc_provider_mock", "--port", str(port)]
    for name, (address, verified) in PEOPLE.items():
        claims = {"sub": name, "email": address} | ({} if verified is None else {"email_verified": verified})
        command += ["--user-claims", json.dumps(claims)]

    def answers():
        assert process.poll() is None, "the provider stopped"
        with suppress(OSError), urllib.request.urlopen(f"{url}/.well-known/openid-configuration"):
            return True

    with subprocess.Popen(command) as process:
        try:
            support.wait_until(answers)
            yield url
        finally:
            process.kill()


@pytest.fixture
def server(browser, provider, home):
    """Its store holds a run that Ann's browser made before the server had sign-in."""
    result, table = private_result()
    with closing((store := Store()).database):
        store.import_run(result, table_bytes(table), "Made earlier", ANNS_BROWSER)
    port = free_port()
    (home / ".streamlit").mkdir()
    (home / ".streamlit/secrets.toml").write_text(SECRETS.format(port=port, provider=provider), encoding="utf-8")
    with closing(Server(home, port=port)) as running:
        yield running


def visitor(browser, address, cookie=None):
    page = new_page(browser)
    page.route(re.compile("^https:"), lambda route: route.abort())  # the provider's form names a style sheet online
    if cookie:
        page.context.add_cookies([{"name": "tree_or_not_owner", "value": cookie, "url": address}])
    page.goto(address)
    return page


def sign_in(page, name):
    expect(page.get_by_role("button", name="Sign in").first).to_be_visible()
    settle(page)
    press(page, "Sign in")
    page.get_by_role("button", name=name, exact=True).first.click()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def sees_notice(page, text):
    page.get_by_text("Before you act").click()
    sees(page, text)


def cannot_upload(page, reason):
    sees(page, reason)
    settle(page)
    assert not page.locator("input[type=file]").count()


def only_reads(page):
    expect(verdict(page)).to_be_visible()
    sees_notice(page, "is numeric except for 1 cell on")
    settle(page)
    assert not page.get_by_text(SECRET_CELL).count()
    assert not page.get_by_role("button", name="Manage").count()


def test_each_visitor_sees_and_does_only_what_the_manual_says(browser, server, tmp_path):
    # Ann claims her browser's earlier run, and launches another.
    ann = visitor(browser, server.url, ANNS_BROWSER)
    cannot_upload(ann, "Sign in to upload a table")
    sign_in(ann, "ann")
    sees(ann, "ann@example.org")
    support.plane(120).to_csv(tmp_path / "fresh.csv", index=False)
    upload(ann, tmp_path / "fresh.csv")
    press(ann, "Launch")
    expect(ann.get_by_role("heading", level=1)).to_have_text("y in fresh.csv")
    go(ann, "Runs", "Your runs")
    press(ann, "Claim them")
    expect(ann.get_by_role("button", name="Open", exact=True)).to_have_count(2)
    ann.context.close()

    # Both follow her to another browser.
    ann = visitor(browser, f"{server.url}/runs")
    sees(ann, "You have no runs yet")
    sign_in(ann, "ann")
    sees(ann, "Made earlier")
    expect(ann.get_by_role("button", name="Manage")).to_have_count(2)
    press(ann, "Open")
    sees_notice(ann, SECRET_CELL)
    link = ann.url

    # A guest reads it until she asks for a sign-in. That takes an address that is allowed and verified.
    guest = visitor(browser, link)
    only_reads(guest)
    press(ann, "Share")
    ann.get_by_text("Only for those signed in").click()
    sees(ann, "Anyone who has this link and is signed in")
    go(guest, "Trees", "Trees")
    sees(guest, "This link opens only for those who are signed in")
    guest.goto(link)
    for name, reason in (("eve", "is not allowed here"), ("new", "is not verified")):
        sign_in(guest, name)
        expect(guest).to_have_url(link)
        sees(guest, reason)
        assert not verdict(guest).count()
        go(guest, "Data", "Are plain")
        cannot_upload(guest, reason)
        press(guest, "Sign out")
        guest.get_by_role("button", name="End session").click()
        sees(guest, "Sign in to upload a table")
        guest.goto(link)

    # Bob is led back to the link, reads it and changes nothing. He has no runs, and may launch his own.
    sign_in(bob := guest, "bob")
    only_reads(bob)
    go(bob, "Runs", "Your runs")
    sees(bob, "You have no runs yet")
    go(bob, "Data", "Are plain")
    expect(bob.locator("input[type=file]")).to_have_count(1)

    # After its last day, the link opens for Ann alone.
    ann.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    ann.keyboard.type("20210304")
    ann.get_by_text("Anyone who has this link").click()
    sees(ann, "This link is past its last day")
    go(bob, "Results", "Results")
    sees(bob, "past its end date")
    expect(verdict(ann)).to_be_visible()
