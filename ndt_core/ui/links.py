"""Which run is open, and any margin that this visitor is trying on it: both live in the address."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import streamlit as st

from ndt_core.ui.paths import page_file

if TYPE_CHECKING:
    from ndt_core.runs.run import Run

_OTHERS = ("run", "margin", "tab", "a", "b")  # the parts of an address that are not about a model
MARGINS = [0.5 * step for step in range(1, 21)]  # in points


def current() -> str | None:
    return st.session_state.get("link")


def _tried_points(link: str) -> float | None:
    return st.session_state.get("tried margin") if link == current() else None


def margin(run: "Run") -> float:
    """The run's own margin, unless the address gives another."""
    points = _tried_points(run.link)
    return run.margin if points is None else points / 100


def _query(link: str) -> dict[str, str]:
    points = _tried_points(link)
    return {"run": link} | ({} if points is None else {"margin": f"{points:g}"})


def put_in_address(**values: str | None) -> None:
    """Set or, with None, remove parts of the query string. All change at once, as one step of the history."""
    found = st.query_params.to_dict()
    wanted = {name: value for name, value in (found | values).items() if value is not None}
    if wanted != found:
        st.query_params.from_dict(wanted)


def tabs_in_address(titles: list[str], key: str) -> Sequence[Any]:
    """Tabs whose open one is named in the address, so that a reload, a link and Back all return to it."""
    asked = st.query_params.get("tab")
    st.session_state[key] = asked if asked in titles else titles[0]
    return st.tabs(titles, key=key, on_change=lambda: put_in_address(tab=st.session_state[key]))


def set_current(link: str | None, tried_points: float | None = None) -> None:
    """Open a run in this tab, at its own margin or at one that holds for this visitor alone."""
    st.session_state.update({"link": link, "tried margin": tried_points})
    put_in_address(**{"run": None, "margin": None} | (_query(link) if link else {}))


def model_address(link: str) -> dict[str, str]:
    """The model and size that this tab has chosen for a run, if they are not the run's own."""
    return st.session_state.setdefault(f"model address {link}", {})


def keep_in_address(with_model: bool) -> None:
    """Switching page clears the query string, so it is written back every time.

    `with_model` is for the pages that show no model, and must keep the choice of one through a reload all the same.
    """
    if link := st.query_params.get("run"):
        set_current(link, {f"{points:g}": points for points in MARGINS}.get(st.query_params.get("margin", "")))
    else:
        set_current(current(), st.session_state.get("tried margin"))
    if with_model and (link := current()):
        if "model" in st.query_params and not model_address(link):
            model_address(link).update({name: st.query_params[name] for name in st.query_params if name not in _OTHERS})
        put_in_address(**model_address(link))


def go_to(page: str, link: str) -> None:
    st.session_state.update({"link": link, "tried margin": None})
    st.switch_page(page_file(page), query_params={"run": link})


def address(link: str) -> str:
    """The whole address of a run. Call it on the Results page."""
    base = os.environ.get("TREE_OR_NOT_BASE_URL") or (st.context.url or "").rstrip("/").removesuffix("/results")
    return f"{base.rstrip('/')}/results?{urlencode(_query(link))}"
