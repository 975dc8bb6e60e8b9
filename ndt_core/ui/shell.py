"""Navigation, and what every page shares."""

from contextvars import ContextVar
from typing import Any

import streamlit as st

import ndt_core.ui.loading  # noqa: F401 - it must come before the other imports
from ndt_core.ui import account, downloads, identity, links, services, turns
from ndt_core.ui.paths import asset, page_file
from ndt_core.ui.widgets import friendly_errors

_inside = ContextVar("inside", default=False)
_ICONS = {
    "data": "table",
    "results": "insights",
    "trees": "account_tree",
    "predict": "target",
    "runs": "history",
    "method": "menu_book",
}


def _pages() -> list[Any]:
    """Streamlit serves the first page at `/` alone, so a hidden one leads there from `/data`."""
    pages = [
        st.Page(
            page_file(name), title=name.title(), icon=f":material/{icon}:", url_path="start" if name == "data" else name
        )
        for name, icon in _ICONS.items()
    ]
    return [*pages, st.Page(lambda: st.switch_page(pages[0]), title="Data", url_path="data", visibility="hidden")]


def run() -> None:
    st.set_page_config("Tree or Not", page_icon="🌳", layout="wide")
    pages = _pages()
    page = st.navigation(pages, position="top")
    st.html(f"<style>{asset('app.css')}</style>")
    links.keep_in_address(page.title in ("Data", "Runs", "Method"))
    token = _inside.set(True)
    try:
        with turns.turn_if_unasked(), friendly_errors():
            with st.container(key="unseen"):
                identity.recognise()
                st.components.v2.component("mending", js=asset("mending.js"))(key="mending")
            services.queue()
            account.bar()
            if page is pages[0] and not identity.may_launch():
                st.title("Are plain if-then rules enough for your data?", anchor=False)
                account.ask_to_sign_in("Sign in to upload a table and launch a run.")
            else:
                page.run()
        with friendly_errors():
            downloads.hand_over()
    finally:
        _inside.reset(token)


def guard() -> None:
    """A link that is a server's first request runs its page without `app.py`. This runs the shell instead."""
    if not _inside.get():
        run()
        st.stop()
