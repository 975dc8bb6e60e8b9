"""A run that has not finished: its settings, its progress, and its answer and curves so far."""

import streamlit as st

from ndt_core.decision.verdict import provisional_verdict
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.jobs.job import Progress
from ndt_core.runs.jobs.job_rows import FEWEST_TO_KEEP
from ndt_core.runs.run import Run
from ndt_core.setting import changed_settings
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import Settings
from ndt_core.ui import links, services, turns
from ndt_core.ui.widgets import draw, escape_markdown, friendly_errors
from ndt_core.views.charts.curves import curves
from ndt_core.wording import count, unquoted_listing

_QUICK, _CALM, _WAITING = 0.2, 1.0, 2.0  # seconds between looks
_ALWAYS_NAMED = ("target", "repeats", "depth", "protocol", "seed")


def describe_settings(settings: Settings) -> str:
    """The main settings, and any other that is not at its default, on one line."""
    parts = [
        f"Predicting {settings.target}",
        count(settings.repeats, "repetition"),
        f"depth {settings.depth or 'chosen automatically'}",
        f"{settings.protocol} protocol",
        f"seed {settings.seed}",
    ]
    for each, value in changed_settings(settings):
        if each.name not in _ALWAYS_NAMED:
            parts.append(
                each.label
                if value is True
                else f"{each.label}: {unquoted_listing(value, 6) if each.repeatable else value}"
            )
    return " · ".join(parts)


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


def _provisional_answer(handle: RunHandle, run: Run, board: Scoreboard, total: int) -> None:
    """It rests on the repetitions that stopping now would keep: those up to the first that has not ended."""
    records = [record for place, record in enumerate(board.records) if record.index == place]
    if not FEWEST_TO_KEEP <= len(records) < total:
        return
    margin = links.margin(run)
    key = ("provisional verdict", len(records), margin)
    verdict = handle.cached_briefly(key, lambda: provisional_verdict(Scoreboard(board.plan, records), margin))
    with st.container(border=True, key="provisional"):
        st.badge(f"Provisional: from {len(records)} of {total} repetitions, and may change", color="orange")
        if verdict:
            st.subheader(escape_markdown(verdict.headline), anchor=False)
            st.write(escape_markdown(verdict.text))
        if run.owned and st.button("Stop here and keep it", icon=":material/flag:"):
            handle.store.stop_early(run, handle.visitor)
            services.queue().wake()
            st.rerun()


def _so_far(handle: RunHandle, run: Run, progress: Progress) -> None:
    """Everyone who watches a run shares one scoreboard and one chart for each step of its progress."""
    step, margin = (progress.done, progress.has_curve, run.cancelled), links.margin(run)
    if board := handle.cached_briefly(("board so far", step), handle.board_so_far):
        with st.container():
            _provisional_answer(handle, run, board, progress.total)
        draw(handle.cached_briefly(("curves so far", step, margin), lambda: curves(board, margin)), key="live curves")


def _pace(progress: Progress) -> float:
    """Seconds between looks: few only while the first curve is due."""
    return _WAITING if progress.state == "waiting" else _CALM if progress.has_curve else _QUICK


def _live(handle: RunHandle, job: str, pace: float) -> None:
    with turns.in_turn(), friendly_errors():
        try:
            run, progress = handle.run(), handle.progress()
        except AccessError:
            st.rerun()
        if progress.state not in ("waiting", "running") or _pace(progress) != pace or run.job != job:
            turns.rerun_in_turn()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(progress.done / progress.total, _words(progress))
            if run.owned and st.button("Cancel", icon=":material/stop_circle:"):
                handle.store.cancel(run, handle.visitor)
                st.rerun()
        if hold_up := services.queue().hold_up:
            (st.error if hold_up.is_fault else st.info)(escape_markdown(hold_up.text))
        _so_far(handle, run, progress)


def show(handle: RunHandle) -> None:
    run, progress = handle.run(), handle.progress()
    st.caption(escape_markdown(describe_settings(handle.settings())))
    if not (run.cancelled or progress.error):
        st.fragment(_live, run_every=_pace(progress))(handle, run.job, _pace(progress))
        return
    if progress.error:
        st.error(escape_markdown(progress.error))
    else:
        st.info(f"This run was cancelled after {progress.done} of {progress.total} repetitions, which are kept.")
    with friendly_errors():
        if run.owned and st.button("Resume", type="primary", icon=":material/play_arrow:"):
            handle.store.resume(run, handle.visitor)
            services.queue().wake()
            st.rerun()
    with friendly_errors():
        _so_far(handle, run, progress)
