"""Navigation, and what every page shares."""

from contextvars import ContextVar
from typing import Any

import streamlit as st

import ndt_core.ui.loading  # noqa: F401 - it must come before the other imports
from ndt_core.ui import account, downloads, identity, links, services, turns
from ndt_core.ui.paths import asset, page_file
from ndt_core.ui.widgets import friendly_errors

# The pages in the order of the navigation. Each is named as its script is.
_PAGE_ICONS = {
    "data": "table",
    "results": "insights",
    "trees": "account_tree",
    "predict": "target",
    "runs": "history",
    "method": "menu_book",
}
_PAGES_WITHOUT_A_MODEL = ("Data", "Runs", "Method")

_is_inside_shell = ContextVar("inside", default=False)


def _make_pages() -> list[Any]:
    """Return the pages for `st.navigation`, with the Data page first."""
    pages = []
    for name, icon in _PAGE_ICONS.items():
        url_path = "start" if name == "data" else name
        pages.append(st.Page(page_file(name), title=name.title(), icon=f":material/{icon}:", url_path=url_path))

    # Streamlit serves the first page at `/` alone, so a hidden page takes the path `/data` and leads there.
    data_page = pages[0]
    pages.append(st.Page(lambda: st.switch_page(data_page), title="Data", url_path="data", visibility="hidden"))
    return pages


def _run_browser_scripts() -> None:
    """Run the scripts that every page needs. `app.css` hides their container, as they draw nothing."""
    with st.container(key="unseen"):
        identity.recognise()
        mend_browser = st.components.v2.component("mending", js=asset("mending.js"))
        mend_browser(key="mending")


def _draw_page(page: Any, is_data_page: bool) -> None:
    _run_browser_scripts()
    services.queue()  # Under `streamlit run app.py`, nothing else has started it.
    account.show_bar()
    if is_data_page and not identity.may_launch():
        st.title("Are plain if-then rules enough for your data?", anchor=False)
        account.ask_to_sign_in("Sign in to upload a table and launch a run.")
    else:
        page.run()


def run() -> None:
    """Draw the navigation and the page that the address names, and then hand over any files that were asked for."""
    st.set_page_config("Tree or Not", page_icon="🌳", layout="wide")
    pages = _make_pages()
    page = st.navigation(pages, position="top")
    st.html(f"<style>{asset('app.css')}</style>")

    links.keep_run_in_address()
    if page.title in _PAGES_WITHOUT_A_MODEL:
        links.keep_model_in_address()

    token = _is_inside_shell.set(True)
    try:
        with turns.turn_if_unasked(), friendly_errors():
            _draw_page(page, is_data_page=page is pages[0])
        with friendly_errors():
            downloads.hand_over()
    finally:
        _is_inside_shell.reset(token)


def guard() -> None:
    """Run the shell, and then stop, if a page's script was started without it. Every page's script calls this first.

    When a link to a page is a server's first request, Streamlit runs that page's script and skips `app.py`.
    """
    if not _is_inside_shell.get():
        run()
        st.stop()
