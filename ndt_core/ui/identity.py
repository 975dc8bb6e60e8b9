"""Who the visitor is: an account that is allowed here, or else a browser, known by a secret that it keeps.

Streamlit can read cookies but cannot set them, so the script `identity.js` stores the secret in the browser.
"""

import re
import secrets

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.runs.access import RunHandle
from ndt_core.runs.sign_ins import sign_in_of
from ndt_core.ui import services
from ndt_core.ui.paths import asset

_SECRET_NAME = "tree_or_not_owner"  # in the cookie, in local storage and in the session's state
_SECRET_BYTES = 24
_SECRET_PATTERN = re.compile("[0-9a-f]{48}")  # two digits for each byte, as in `identity.js`
_SCRIPT_KEY = "identity"
_NOTED_SIGN_IN = "noted sign-in"


def _is_secret(value: object) -> bool:
    return isinstance(value, str) and _SECRET_PATTERN.fullmatch(value) is not None


def _reported_by_script(name: str) -> object:
    """Return a value that `identity.js` has sent from the browser, or None if it has sent none."""
    reports = st.session_state.get(_SCRIPT_KEY) or {}
    return reports.get(name)


def browser_secret() -> str:
    """Return the secret by which the store knows this browser."""
    return st.session_state[_SECRET_NAME]


def _sign_in_of_tab() -> str | None:
    """Return the id of the sign-in that this tab began with. Another tab may have ended that sign-in since."""
    if st.user.get("is_logged_in") is not True:
        return None
    return sign_in_of(st.user.to_dict())


def signed_in() -> bool:
    """Return whether the visitor has signed in, and has not signed out in any tab."""
    sign_in = _sign_in_of_tab()
    return sign_in is not None and not services.store().sign_ins.has_ended(sign_in)


def sign_in_failed() -> bool:
    """Return whether the browser has just come back from a sign-in that did not work."""
    return bool(_reported_by_script("failed"))


def sign_out() -> None:
    """Sign the visitor out in every tab."""
    # Other tabs keep the `st.user` that they began with, so the store must record the end for them.
    sign_in = _sign_in_of_tab()
    if sign_in:
        services.store().sign_ins.end(sign_in, browser_secret())
    st.logout()


def owner() -> str:
    """Return what the store knows this visitor by: their account, or else their browser's secret.

    Someone who has signed in with an address that is not allowed here stays a browser.
    """
    claims = st.user.to_dict()
    if signed_in() and not accounts.refusal(claims):
        return accounts.owner_for(claims)
    return browser_secret()


def may_launch() -> bool:
    """Return whether this visitor may launch and import runs."""
    return accounts.is_account(owner()) or not services.sign_in_required()


def handle(link: str) -> RunHandle:
    """Return this visitor's way into the run at `link`."""
    return RunHandle(services.store(), link, owner(), _sign_in_of_tab())


def _settle_secret(cookie: str | None) -> None:
    """Put the browser's secret into the session's state."""
    if _SECRET_NAME not in st.session_state:
        if _is_secret(cookie):
            st.session_state[_SECRET_NAME] = cookie
        else:
            st.session_state[_SECRET_NAME] = secrets.token_hex(_SECRET_BYTES)

    # Where a host strips cookies, the script finds the secret in local storage and reports it on a later rerun.
    stored_secret = _reported_by_script("stored")
    if _is_secret(stored_secret):
        st.session_state[_SECRET_NAME] = stored_secret


def _note_sign_in() -> None:
    """Tell the store, once in a session, which browser the sign-in belongs to."""
    sign_in = _sign_in_of_tab()
    if sign_in and st.session_state.get(_NOTED_SIGN_IN) != sign_in:
        services.store().sign_ins.note(sign_in, browser_secret())
        st.session_state[_NOTED_SIGN_IN] = sign_in


def recognise() -> None:
    """Find the browser's secret in a cookie or in local storage, or make a new one, and have the browser keep it."""
    cookie = st.context.cookies.get(_SECRET_NAME)
    _settle_secret(cookie)
    _note_sign_in()

    run_script = st.components.v2.component("identity", js=asset("identity.js"))
    data = {"name": _SECRET_NAME, "secret": browser_secret(), "known": _is_secret(cookie), "signedIn": signed_in()}
    # The callbacks do nothing. They declare the two values that the script may report.
    run_script(key=_SCRIPT_KEY, data=data, on_stored_change=lambda: None, on_failed_change=lambda: None)
