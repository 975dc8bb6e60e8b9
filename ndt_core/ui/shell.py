"""Navigation, and what every page shares."""

from contextvars import ContextVar

import streamlit as st

from ndt_core.ui import identity, links, services
from ndt_core.ui.paths import asset, page_file
from ndt_core.ui.widgets import plain_errors

_inside = ContextVar("inside", default=False)
_ICONS = {
    "data": "table",
    "results": "insights",
    "trees": "account_tree",
    "predict": "target",
    "runs": "history",
    "method": "menu_book",
}


def run() -> None:
    st.set_page_config("Tree or Not", page_icon="🌳", layout="wide")
    pages = [st.Page(page_file(name), title=name.title(), icon=f":material/{icon}:") for name, icon in _ICONS.items()]
    page = st.navigation(pages, position="top")
    st.html(f"<style>{asset('app.css')}</style>")
    identity.recognise()
    links.keep_in_address()
    token = _inside.set(True)
    try:
        with plain_errors():
            services.queue()
            page.run()
    finally:
        _inside.reset(token)


def guard() -> None:
    """A link that is a server's first request runs its page without `app.py`. This runs the shell instead."""
    if not _inside.get():
        run()
        st.stop()
