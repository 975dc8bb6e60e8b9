"""Who the visitor is: an account that is allowed here, or else a browser, known by a secret that it keeps."""

import re
import secrets

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.runs.access import RunHandle
from ndt_core.ui import services
from ndt_core.ui.paths import asset

_NAME = "tree_or_not_owner"


def _is_secret(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{48}", value) is not None


def browser() -> str:
    return st.session_state[_NAME]


def signed_in() -> bool:
    return st.user.get("is_logged_in") is True


def owner() -> str:
    """What the store knows this visitor by. Someone signed in with an address that is not allowed stays a browser."""
    claims = st.user.to_dict()
    return accounts.owner_for(claims) if signed_in() and not accounts.refusal(claims) else browser()


def may_launch() -> bool:
    return accounts.is_account(owner()) or not services.sign_in_required()


def handle(link: str) -> RunHandle:
    """This visitor's way into the run at `link`."""
    return RunHandle(services.store(), link, owner())


def recognise() -> None:
    """Find the browser's secret in a cookie, or in local storage where a host strips cookies, or make a new one."""
    cookie, reported = st.context.cookies.get(_NAME), (st.session_state.get("identity") or {}).get("stored")
    if _NAME not in st.session_state:
        st.session_state[_NAME] = cookie if _is_secret(cookie) else secrets.token_hex(24)
    if _is_secret(reported):
        st.session_state[_NAME] = reported
    keeper = st.components.v2.component("identity", js=asset("identity.js"))
    data = {"name": _NAME, "secret": browser(), "known": _is_secret(cookie), "signedIn": signed_in()}
    with st.container(key="unseen"):
        keeper(key="identity", data=data, on_stored_change=lambda: None)
