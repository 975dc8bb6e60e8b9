"""The slider for a run's margin."""

import streamlit as st

from ndt_core.ui import links
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import friendly_errors

_KEY = "margin slider"


def _points(margin: float) -> float:
    return round(100 * margin, 10)


def _move(view: OpenRun) -> None:
    with friendly_errors():
        run, points = view.run, st.session_state[_KEY]
        if run.owned:
            view.handle.store.set_margin(run, view.handle.visitor, points / 100)
        links.set_current(run.link, None if run.owned or points == _points(run.margin) else points)


def margin_slider(view: OpenRun) -> None:
    """The owner's choice is stored with the run. A guest's holds for that guest alone."""
    run = view.run
    st.session_state[_KEY] = shown = _points(view.margin)
    keeps = "It is kept with this run." if run.owned else "It changes only what you see."
    st.select_slider(
        "Margin: the smallest gain worth having, in points",
        sorted({*links.MARGINS, _points(run.margin), shown}),
        key=_KEY,
        format_func="{:g}".format,
        on_change=_move,
        args=(view,),
        help=f"One point is 0.01 of the score. Moving it needs no new run. {keeps}",
    )
    if shown != _points(run.margin):
        st.caption(f"The run's own margin is {_points(run.margin):g}.")
