"""Launching or importing a run, and opening it."""

from typing import Any

import streamlit as st

from ndt_core.analysis.source import Source
from ndt_core.decision.choices import Choices
from ndt_core.runs.access import RunHandle
from ndt_core.runs.run import Run
from ndt_core.runs.run_file import read_run_file
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.problem import Problem
from ndt_core.tables.table import Table
from ndt_core.ui import identity, links, services

_REUSE_NOTES = "reuse note"  # In the session's state, this holds the note that is still to be shown, by run id.


def launch(
    table: Table, problem: Problem, source: Source, choices: Choices | None = None, test: HoldoutTable | None = None
) -> None:
    """Queue a run for this visitor, and switch to its Results page."""
    run = services.store().launch(table, problem, source, identity.owner(), choices, test)
    services.queue().wake()
    _go_to_results(
        run,
        "You had already run this table with these settings, so this is that result, and nothing was computed again. "
        "For other splits, launch it with another seed.",
    )


def relaunch(handle: RunHandle, **changes: Any) -> None:
    """Queue the owner's run again with these other settings, and switch to it."""
    _go_to_relaunched(handle.relaunch(**changes))


def relaunch_deriving(handle: RunHandle, *definitions: str) -> None:
    """Queue the owner's run again with these further formulas, and switch to it."""
    _go_to_relaunched(handle.relaunch_deriving(*definitions))


def relaunch_in_full(handle: RunHandle) -> None:
    """Queue the owner's run again with all its repetitions, and switch to it."""
    _go_to_relaunched(handle.relaunch_in_full())


def _go_to_relaunched(run: Run) -> None:
    services.queue().wake()
    _go_to_results(run, "You had already run this table with these settings, so this is that result.")


def import_file(data: bytes) -> None:
    """Add a run file to this visitor's runs, and switch to its Results page."""
    run_file = read_run_file(data)
    run = services.store().import_run(
        run_file.result, run_file.parquet, run_file.name, identity.owner(), run_file.test_parquet
    )
    _go_to_results(run, "You had already imported this file, so this is that run.")


def _go_to_results(run: Run, note_if_reused: str) -> None:
    """Switch to a run's Results page, and leave the note for that page if the store had the run already."""
    notes = {}
    if run.reused:
        notes[run.id] = note_if_reused
    st.session_state[_REUSE_NOTES] = notes
    links.go_to("results", run.link)


def say_if_reused(run: Run) -> None:
    """Say once that a launch or an import found this run already there."""
    # Streamlit draws an element anew when its position changes, so the note's place stays when the note has gone.
    with st.empty():
        note = st.session_state.get(_REUSE_NOTES, {}).pop(run.id, None)
        if note:
            st.info(note, icon=":material/history:")
