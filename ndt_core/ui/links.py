"""Which run is open, and at what margin: both live in the address."""

import os
from urllib.parse import urlencode

import streamlit as st

from ndt_core.study.evidence.verdict import MARGIN
from ndt_core.ui.paths import page_file

MARGINS = [0.5 * step for step in range(1, 21)]  # in points


def current() -> str | None:
    return st.session_state.get("link")


def margin() -> float:
    return st.session_state.get("margin", 100 * MARGIN) / 100


def _query(link: str) -> dict[str, str]:
    return {"run": link} | ({} if margin() == MARGIN else {"margin": f"{100 * margin():g}"})


def set_current(link: str | None) -> None:
    st.session_state["link"] = link
    wanted = _query(link) if link else {}
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)


def keep_in_address() -> None:
    """Switching page clears the query string, so it is written back every time."""
    if "margin" not in st.session_state:
        asked = {f"{points:g}": points for points in MARGINS}.get(st.query_params.get("margin", ""))
        st.session_state["margin"] = asked or 100 * MARGIN
    set_current(st.query_params.get("run") or current())


def go_to(page: str, link: str) -> None:
    st.session_state["link"] = link
    st.switch_page(page_file(page), query_params=_query(link))


def address(link: str) -> str:
    """For the Results page, from which it is shared."""
    base = os.environ.get("TREE_OR_NOT_BASE_URL") or (st.context.url or "").rstrip("/").removesuffix("/results")
    return f"{base.rstrip('/')}/results?{urlencode(_query(link))}"
