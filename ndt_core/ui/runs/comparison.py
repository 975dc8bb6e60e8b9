"""Two of the visitor's finished runs, side by side."""

from functools import partial

import streamlit as st

from ndt_core.analysis.result import Result
from ndt_core.runs.run import Run
from ndt_core.ui import identity, links, services
from ndt_core.ui.runs.clock import start_time_text
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_figure, text_table
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.price import gains
from ndt_core.views.text import listings
from ndt_core.views.text.differences import differences
from ndt_core.wording import listing

_SIDES = ("a", "b")  # as the address names them


def _finished_runs() -> dict[str, Run]:
    """Return the visitor's finished runs by id, newest first."""
    runs = {}
    for run in services.store().owned_by(identity.owner()):
        if identity.handle(run.link).progress().state == "done":
            runs[run.id] = run
    return runs


def _pick_two(runs: dict[str, Run]) -> list[Run]:
    """Draw a box for each side, and return the two runs that are picked.

    The address holds the ids of the two, and not their links. An id opens nothing for anyone but the run's owner.
    """
    run_ids = list(runs)
    labels = {}
    for index, run in enumerate(runs.values()):
        labels[run.id] = f"{len(runs) - index}. {run.name} ({start_time_text(run)})"

    picked_ids = {}
    columns = st.columns(2, gap="large")
    for index, side in enumerate(_SIDES):
        key = f"compared {side}"
        # A box that has no run yet, or whose run has been deleted, takes the address's run, or else a recent one.
        if st.session_state.get(key) not in runs:
            asked_id = st.query_params.get(side)
            st.session_state[key] = asked_id if asked_id in runs else run_ids[index]
        label = f"Run {side.upper()}"
        picked_ids[side] = columns[index].selectbox(label, run_ids, format_func=labels.__getitem__, key=key)
    links.put_in_address(**picked_ids)
    return [runs[run_id] for run_id in picked_ids.values()]


def _warn_of_differences(first: Result, second: Result) -> None:
    """Say what keeps the scores or the verdicts of two runs from being compared as they stand."""
    if first.plan.settings.target != second.plan.settings.target:
        targets = listing([first.plan.settings.target, second.plan.settings.target])
        st.warning(escape_markdown(f"These runs predict different columns, {targets}, so their scores do not compare."))
    elif first.plan.metric != second.plan.metric or first.plan.task != second.plan.task:
        st.warning("These runs differ in their metric, rows or classes, so their scores do not compare directly.")
    if first.margin != second.margin:
        st.caption(f"Each verdict is at its run's own margin: {100 * first.margin:g} and {100 * second.margin:g}.")


def show() -> None:
    """Draw the comparison of two runs that the visitor picks."""
    runs = _finished_runs()
    if len(runs) < 2:
        st.info("Finish two runs to compare them.")
        return
    pair = [OpenRun(identity.handle(run.link), run.margin) for run in _pick_two(runs)]
    first = pair[0].result
    second = pair[1].result
    _warn_of_differences(first, second)
    differing = differences(first, second)
    if differing.empty:
        st.caption("These runs have the same file, settings and choices.")
    else:
        text_table(differing)
    text_table(listings.side_by_side(first, second))

    for chart_name, make_chart in (("gains", gains), ("curves", curves)):
        for side, column, opened in zip(_SIDES, st.columns(2, gap="large"), pair, strict=True):
            result = opened.result
            with column:
                figure = opened.cached((chart_name, result.margin), partial(make_chart, result.board, result.margin))
                show_figure(figure, small=True, key=f"{chart_name} {side.upper()}")
