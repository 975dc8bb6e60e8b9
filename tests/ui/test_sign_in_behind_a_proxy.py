"""A provider that sends no `email_verified`, a proxy that does TLS, a sign-in that is refused, and signing out."""

import re
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from ndt_core.runs.store import Store
from ndt_core.tables.storage import table_bytes
from tests.runs.stubs import SECRET_CELL, private_result
from tests.ui.driver import Server, free_port, new_page, press, settle, verdict
from tests.ui.test_accounts import ANNS_BROWSER, SECRETS, provider, sees, sees_notice, sign_in  # noqa: F401


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "127.0.0.1")])
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1)).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    path.write_bytes(
        made.public_bytes(pem) + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return path


@contextmanager
def tls_proxy(port, to_port, pem):
    command = [sys.executable, Path(__file__).with_name("tls_proxy.py"), str(port), str(to_port), pem]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as proxy:
        try:
            assert proxy.stdout.readline()
            yield f"https://127.0.0.1:{port}"
        finally:
            proxy.kill()


def test_from_a_refused_sign_in_to_signing_out_in_another_tab(browser, provider, home):  # noqa: F811
    result, table = private_result()
    with closing((store := Store()).database):
        link = store.import_run(result, table_bytes(table), "Made earlier", ANNS_BROWSER).link
    port = free_port()
    (home / ".streamlit").mkdir()
    secrets = SECRETS.format(port=port, provider=provider).replace(
        f"http://127.0.0.1:{port}", f"https://127.0.0.1:{port}"
    )
    (home / ".streamlit/secrets.toml").write_text(f'TREE_OR_NOT_TRUSTED_ISSUERS = "{provider}"{secrets}', "utf-8")
    with (
        closing(Server(home)) as server,
        tls_proxy(port, server.port, self_signed(home / "key.pem")) as url,
        closing((ann := new_page(browser, ignore_https_errors=True)).context),
    ):
        ann.context.route(re.compile(r"^https://(?!127\.0\.0\.1)"), lambda route: route.abort())
        ann.context.add_cookies([{"name": "tree_or_not_owner", "value": ANNS_BROWSER, "url": url}])
        ann.goto(address := f"{url}/results?run={link}")
        sign_in(ann, "Deny")
        sees(ann, "The sign-in was refused")
        expect(ann).to_have_url(address)

        sign_in(ann, "okta")
        press(ann, "Claim them")
        sees_notice(ann, SECRET_CELL)
        other = ann.context.new_page()
        other.add_init_script("addEventListener('storage', (event) => event.stopImmediatePropagation())")  # no reload
        other.goto(address)
        expect(verdict(other)).to_be_visible()
        settle(other)
        other.get_by_test_id("stPopoverButton").filter(has_text="Download").click()

        press(ann, "Sign out")
        ann.get_by_role("button", name="End session").click()
        sees(ann, "Sign in to upload a table")
        press(other, "Run file, with the rows")
        sees(other, "The download failed. This run's rows are not shared")
        expect(other.get_by_role("button", name="Manage")).to_have_count(0)
        expect(other.get_by_text(SECRET_CELL)).to_have_count(0)
