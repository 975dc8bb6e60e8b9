"""Who the visitor is: an account that is allowed here, or else a browser, known by a secret that it keeps."""

import re
import secrets

import streamlit as st

from ndt_core.runs import accounts
from ndt_core.runs.access import RunHandle
from ndt_core.runs.sign_ins import sign_in_of
from ndt_core.ui import services
from ndt_core.ui.paths import asset

_NAME = "tree_or_not_owner"


def _is_secret(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{48}", value) is not None


def browser() -> str:
    return st.session_state[_NAME]


def _sign_in() -> str | None:
    """The one that this tab began with, which another tab may have ended since."""
    return sign_in_of(st.user.to_dict()) if st.user.get("is_logged_in") is True else None


def signed_in() -> bool:
    return (sign_in := _sign_in()) is not None and not services.store().sign_ins.has_ended(sign_in)


def sign_out() -> None:
    if sign_in := _sign_in():
        services.store().sign_ins.end(sign_in, browser())
    st.logout()


def reported(name: str) -> object:
    """What the script in the browser has told."""
    return (st.session_state.get("identity") or {}).get(name)


def owner() -> str:
    """What the store knows this visitor by. Someone signed in with an address that is not allowed stays a browser."""
    claims = st.user.to_dict()
    return accounts.owner_for(claims) if signed_in() and not accounts.refusal(claims) else browser()


def may_launch() -> bool:
    return accounts.is_account(owner()) or not services.sign_in_required()


def handle(link: str) -> RunHandle:
    """This visitor's way into the run at `link`."""
    return RunHandle(services.store(), link, owner(), _sign_in())


def recognise() -> None:
    """Find the browser's secret in a cookie, or in local storage where a host strips cookies, or make a new one."""
    cookie, stored = st.context.cookies.get(_NAME), reported("stored")
    if _NAME not in st.session_state:
        st.session_state[_NAME] = cookie if _is_secret(cookie) else secrets.token_hex(24)
    if _is_secret(stored):
        st.session_state[_NAME] = stored
    if (sign_in := _sign_in()) and st.session_state.get("noted sign-in") != sign_in:
        services.store().sign_ins.note(sign_in, browser())
        st.session_state["noted sign-in"] = sign_in
    keeper = st.components.v2.component("identity", js=asset("identity.js"))
    data = {"name": _NAME, "secret": browser(), "known": _is_secret(cookie), "signedIn": signed_in()}
    keeper(key="identity", data=data, on_stored_change=lambda: None, on_failed_change=lambda: None)
