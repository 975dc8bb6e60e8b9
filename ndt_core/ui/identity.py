"""Tells one browser from another, by a secret that it keeps."""

import re
import secrets
from typing import TYPE_CHECKING

import streamlit as st

from ndt_core.ui import services
from ndt_core.ui.paths import asset

if TYPE_CHECKING:
    from ndt_core.runs.access import RunHandle

_NAME = "tree_or_not_owner"


def _is_secret(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{48}", value) is not None


def owner() -> str:
    return st.session_state[_NAME]


def handle(link: str) -> "RunHandle":
    """This visitor's way into the run at `link`."""
    from ndt_core.runs.access import RunHandle  # slow to import, and the shell is drawn first

    return RunHandle(services.store(), link, owner())


def recognise() -> None:
    """By cookie, or else by local storage, as some hosts strip cookies. A stranger gets a new secret."""
    cookie, reported = st.context.cookies.get(_NAME), (st.session_state.get("identity") or {}).get("stored")
    if _NAME not in st.session_state:
        st.session_state[_NAME] = cookie if _is_secret(cookie) else secrets.token_hex(24)
    if _is_secret(reported):
        st.session_state[_NAME] = reported
    keeper = st.components.v2.component("identity", js=asset("identity.js"))
    data = {"name": _NAME, "secret": owner(), "known": _is_secret(cookie)}
    with st.container(key="unseen"):
        keeper(key="identity", data=data, on_stored_change=lambda: None)
