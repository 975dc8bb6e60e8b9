"""A run that has not finished: its place, its progress and its curves so far."""

import streamlit as st

from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.execution.jobs import Progress
from ndt_core.ui import identity, links, services
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors, remember
from ndt_core.views.charts.curves import curves

_QUICK, _CALM, _WAITING = 0.2, 1.0, 2.0  # seconds between looks


def _words(progress: Progress) -> str:
    if progress.state == "waiting":
        return f"Waiting: number {progress.ahead} in the queue."
    if progress.done == progress.total:
        return "Fitting the models to draw…"
    if progress.seconds_left is None:
        return "Starting the first repetitions…"
    seconds = max(round(progress.seconds_left), 1)
    left = f"{seconds} s" if seconds < 90 else f"{round(seconds / 60)} min"
    return f"{progress.done} of {progress.total} repetitions done. About {left} left."


def _draw_curves(handle: RunHandle, progress: Progress) -> None:
    board = remember("board", (handle.run().job, progress.done, progress.has_curve), handle.board_so_far)
    if board:
        draw(curves(board, links.margin()), key="live curves")


def _pace(progress: Progress) -> float:
    """Quick only while the first curve is due."""
    return _WAITING if progress.state == "waiting" else _CALM if progress.has_curve else _QUICK


def _live(handle: RunHandle, pace: float) -> None:
    with friendly_errors():
        try:
            run, progress = handle.run(), handle.progress()
        except AccessError:
            st.rerun()
        if run.cancelled or progress.state in ("done", "failed") or _pace(progress) != pace:
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(progress.done / progress.total, _words(progress))
            if run.owned and st.button("Cancel", icon=":material/stop_circle:"):
                services.store().cancel(run, identity.owner())
                st.rerun()
        if trouble := services.queue().trouble:
            st.error(escape_markdown(trouble))
        _draw_curves(handle, progress)


def show(handle: RunHandle) -> None:
    run, progress = handle.run(), handle.progress()
    if not (run.cancelled or progress.error):
        st.fragment(_live, run_every=_pace(progress))(handle, _pace(progress))
        return
    if progress.error:
        st.error(escape_markdown(progress.error))
    else:
        st.info(f"This run was cancelled after {progress.done} of {progress.total} repetitions, which are kept.")
    if run.owned and st.button("Resume", type="primary", icon=":material/play_arrow:"):
        services.store().resume(run, identity.owner())
        services.queue().wake()
        st.rerun()
    _draw_curves(handle, progress)
