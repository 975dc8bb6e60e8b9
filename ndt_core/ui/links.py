"""Which run is open, and any margin that this visitor is trying on it. Both live in the page's address.

Streamlit clears the query string at each switch of page. So the session's state holds a copy, and the shell writes it
back on every rerun. A run's *link* is the secret text after `?run=`.
"""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import streamlit as st

from ndt_core.ui.paths import page_file

if TYPE_CHECKING:
    from ndt_core.runs.run import Run

MARGINS = [0.5 * step for step in range(1, 21)]  # in points, each of which is 0.01 of the score
_MARGINS_BY_TEXT = {f"{points:g}": points for points in MARGINS}
_PARTS_NOT_ABOUT_A_MODEL = ("run", "margin", "tab", "a", "b")

# Keys of the session's state.
_LINK = "link"
_TRIED_POINTS = "tried margin"


def current() -> str | None:
    """Return the link of the run that is open in this tab, if any is."""
    return st.session_state.get(_LINK)


def _tried_points(link: str) -> float | None:
    """Return the margin, in points, that this visitor is trying on a run in place of the run's own."""
    if link != current():
        return None
    return st.session_state.get(_TRIED_POINTS)


def margin(run: "Run") -> float:
    """Return the run's own margin, unless the address gives another."""
    points = _tried_points(run.link)
    if points is None:
        return run.margin
    return points / 100


def _run_query(link: str) -> dict[str, str]:
    """Return the parts of a query string that open a run at the margin that this visitor sees."""
    query = {"run": link}
    points = _tried_points(link)
    if points is not None:
        query["margin"] = f"{points:g}"
    return query


def put_in_address(**parts: str | None) -> None:
    """Set or, with None, remove parts of the query string. All change at once, as one step of the history."""
    before = st.query_params.to_dict()
    after = {name: value for name, value in (before | parts).items() if value is not None}
    if after != before:
        st.query_params.from_dict(after)


def tabs_in_address(titles: tuple[str, ...], key: str) -> dict[str, Any]:
    """Draw tabs, and return them by title.

    The address names the open tab, so that a reload, a link and Back all return to it.
    """

    def note_open_tab() -> None:
        put_in_address(tab=st.session_state[key])

    open_title = st.query_params.get("tab")
    if open_title not in titles:
        open_title = titles[0]
    st.session_state[key] = open_title
    tabs = st.tabs(list(titles), key=key, on_change=note_open_tab)
    return dict(zip(titles, tabs, strict=True))


def _keep_in_session(link: str | None, tried_points: float | None) -> None:
    st.session_state[_LINK] = link
    st.session_state[_TRIED_POINTS] = tried_points


def set_current(link: str | None, tried_points: float | None = None) -> None:
    """Open a run in this tab, at its own margin or at one that holds for this visitor alone."""
    _keep_in_session(link, tried_points)
    parts: dict[str, str | None] = {"run": None, "margin": None}
    if link:
        parts.update(_run_query(link))
    put_in_address(**parts)


def model_address(link: str) -> dict[str, str]:
    """Return the parts of the address that give this tab's choice of model for a run.

    The dictionary is the session's own, so changes to it are kept. It is empty while the choice is the run's.
    """
    return st.session_state.setdefault(f"model address {link}", {})


def keep_run_in_address() -> None:
    """Open the run that the address names. If a switch of page has cleared the address, write the open run back."""
    link = st.query_params.get("run")
    if link:
        tried_points = _MARGINS_BY_TEXT.get(st.query_params.get("margin", ""))
        set_current(link, tried_points)
    else:
        set_current(current(), st.session_state.get(_TRIED_POINTS))


def keep_model_in_address() -> None:
    """Carry the choice of a model in the address of a page that shows none, so that it survives a reload."""
    link = current()
    if not link:
        return
    kept_parts = model_address(link)
    # A reload starts a fresh session, which has only the address to go by.
    if "model" in st.query_params and not kept_parts:
        for name in st.query_params:
            if name not in _PARTS_NOT_ABOUT_A_MODEL:
                kept_parts[name] = st.query_params[name]
    put_in_address(**kept_parts)


def go_to(page: str, link: str) -> None:
    """Switch to a page, with this run open at its own margin."""
    _keep_in_session(link, tried_points=None)
    st.switch_page(page_file(page), query_params={"run": link})


def results_url(link: str) -> str:
    """Return the whole URL of a run's Results page. Only that page may call this."""
    # Behind a proxy, the operator may have to name the address that visitors use.
    base_url = os.environ.get("TREE_OR_NOT_BASE_URL")
    if not base_url:
        # Streamlit gives the page's URL without its query, and none at all in a test without a browser.
        page_url = st.context.url or ""
        base_url = page_url.rstrip("/").removesuffix("/results")
    return f"{base_url.rstrip('/')}/results?{urlencode(_run_query(link))}"
