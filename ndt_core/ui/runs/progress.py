"""A run that has not finished: its settings, its progress, and its answer and curves so far."""

import streamlit as st

from ndt_core.decision.verdict import provisional_verdict
from ndt_core.runs.access import AccessError, RunHandle
from ndt_core.runs.jobs.job import Progress
from ndt_core.runs.jobs.job_rows import FEWEST_TO_KEEP
from ndt_core.runs.run import Run
from ndt_core.setting import changed_settings, setting_in_words
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import Settings
from ndt_core.ui import links, services, turns
from ndt_core.ui.widgets import escape_markdown, friendly_errors, show_figure
from ndt_core.views.charts.curves import curves
from ndt_core.wording import count

UNDER_WAY = ("waiting", "running")  # the states in which a run goes on by itself

# The seconds between two looks at a run's progress.
_POLL_IN_THE_QUEUE = 2.0
_POLL_FOR_THE_FIRST_CURVE = 0.2
_POLL_AFTER_THE_FIRST_CURVE = 1.0

_SWITCH_TO_MINUTES = 90  # seconds
_SETTINGS_ALWAYS_NAMED = ("target", "repeats", "depth", "protocol", "seed")


def describe_settings(settings: Settings) -> str:
    """Return one line with the main settings, and any other that is not at its default."""
    repetitions = count(settings.most_repeats, "repetition")
    if settings.stops_when_settled:
        repetitions = f"up to {repetitions}"
    parts = [
        f"Predicting {settings.target}",
        repetitions,
        f"depth {settings.depth or 'chosen automatically'}",
        f"{settings.protocol} protocol",
        f"seed {settings.seed}",
    ]
    for setting, value in changed_settings(settings):
        if setting.name not in _SETTINGS_ALWAYS_NAMED:
            parts.append(setting_in_words(setting, value))
    return " · ".join(parts)


def _describe_time(seconds: float) -> str:
    whole_seconds = max(round(seconds), 1)
    if whole_seconds < _SWITCH_TO_MINUTES:
        return f"{whole_seconds} s"
    return f"{round(whole_seconds / 60)} min"


def _describe_progress(progress: Progress) -> str:
    """Return the words of the progress bar."""
    if progress.state == "waiting":
        return f"Waiting: number {progress.ahead} in the queue."
    if progress.done == progress.total:
        return "Fitting the models to draw…"
    if progress.seconds_left is None:
        return "Starting the first repetitions…"
    text = f"{progress.done} of {progress.total} repetitions done. About {_describe_time(progress.seconds_left)} left"
    if progress.total < progress.most:
        return f"{text}, if those settle the answer. If not, it goes on to at most {progress.most}."
    return f"{text}."


def _show_provisional_answer(handle: RunHandle, run: Run, board: Scoreboard, n_planned: int) -> None:
    """Draw the answer that stopping now would give, and offer the owner to stop."""
    # Repetitions end in any order. Stopping keeps those before the first that has not ended.
    records = [record for index, record in enumerate(board.records) if record.index == index]
    if not FEWEST_TO_KEEP <= len(records) < n_planned:
        return
    margin = links.margin(run)
    verdict = handle.cached_briefly(
        ("provisional verdict", len(records), margin),
        lambda: provisional_verdict(Scoreboard(board.plan, records), margin),
    )

    with st.container(border=True, key="provisional"):
        st.badge(f"Provisional: from {len(records)} of {n_planned} repetitions, and may change", color="orange")
        if verdict:
            st.subheader(escape_markdown(verdict.headline), anchor=False)
            st.write(escape_markdown(verdict.text))
        if run.owned and st.button("Stop here and keep it", icon=":material/flag:"):
            handle.store.stop_early(run, handle.visitor)
            services.queue().wake()
            st.rerun()


def _show_results_so_far(handle: RunHandle, run: Run, progress: Progress) -> None:
    """Draw the provisional answer and the curves, once there are any scores."""
    # Everyone who watches a run shares one scoreboard and one chart for each stage of its progress.
    stage = (progress.done, progress.has_curve, run.cancelled)
    margin = links.margin(run)
    board = handle.cached_briefly(("board so far", stage), handle.board_so_far)
    if not board:
        return
    # The container is drawn even when it is empty, so that the curves keep their position when an answer comes.
    with st.container():
        _show_provisional_answer(handle, run, board, progress.most)
    figure = handle.cached_briefly(("curves so far", stage, margin), lambda: curves(board, margin))
    show_figure(figure, key="live curves")


def _poll_seconds(progress: Progress) -> float:
    """Return the time until the next look at a run, which is short only while its first curve is due."""
    if progress.state == "waiting":
        return _POLL_IN_THE_QUEUE
    if progress.has_curve:
        return _POLL_AFTER_THE_FIRST_CURVE
    return _POLL_FOR_THE_FIRST_CURVE


def _show_hold_up() -> None:
    """Say what is keeping the queue from its work, if anything is."""
    hold_up = services.queue().hold_up
    if not hold_up:
        return
    if hold_up.is_fault:
        st.error(escape_markdown(hold_up.text))
    else:
        st.info(escape_markdown(hold_up.text))


def _watch(handle: RunHandle, job: str, poll_seconds: float) -> None:
    """Draw a run that is under way. This is a fragment, which Streamlit runs again every `poll_seconds`."""
    with turns.in_turn(), friendly_errors():
        try:
            run = handle.run()
            progress = handle.progress()
        except AccessError:
            st.rerun()  # The whole page then says why the link no longer opens.

        # A fragment can change neither its own interval nor the page around it, so these take a whole rerun.
        if progress.state not in UNDER_WAY or _poll_seconds(progress) != poll_seconds or run.job != job:
            turns.rerun_in_turn()

        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(progress.done / progress.total, _describe_progress(progress))
            if run.owned and st.button("Cancel", icon=":material/stop_circle:"):
                handle.store.cancel(run, handle.visitor)
                st.rerun()
        _show_hold_up()
        _show_results_so_far(handle, run, progress)


def _show_stopped(handle: RunHandle, run: Run, progress: Progress) -> None:
    """Draw a run that has failed or was cancelled, and offer its owner to resume it."""
    if progress.error:
        st.error(escape_markdown(progress.error))
    else:
        st.info(f"This run was cancelled after {progress.done} of {progress.most} repetitions, which are kept.")
    with friendly_errors():
        if run.owned and st.button("Resume", type="primary", icon=":material/play_arrow:"):
            handle.store.resume(run, handle.visitor)
            services.queue().wake()
            st.rerun()
    with friendly_errors():
        _show_results_so_far(handle, run, progress)


def show_progress(handle: RunHandle) -> None:
    """Draw a run that has not finished."""
    run = handle.run()
    progress = handle.progress()
    st.caption(escape_markdown(describe_settings(handle.settings())))
    if run.cancelled or progress.error:
        _show_stopped(handle, run, progress)
        return

    # Polling by a fragment spares the rest of the page its reruns.
    poll_seconds = _poll_seconds(progress)
    watch = st.fragment(_watch, run_every=poll_seconds)
    watch(handle, run.job, poll_seconds)
