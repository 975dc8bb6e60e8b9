"""Says which of an earlier run's choices a new run keeps, such as its goal and its policy."""

from dataclasses import replace

import streamlit as st

from ndt_core.decision.carrying import carry_over
from ndt_core.decision.choices import Choices
from ndt_core.runs.codec import decode
from ndt_core.study.holdout.reading import HoldoutTable
from ndt_core.study.problem import Problem
from ndt_core.ui.data.choices import FileChoices
from ndt_core.ui.widgets import escape_markdown, remember


def carried_form(draft_choices: FileChoices, problem: Problem | None, test: HoldoutTable | None) -> Choices | None:
    """Return the choices that the run is to start with, or None if it comes from no run that had any."""
    stored = draft_choices.run_choices
    if stored is None or problem is None or problem.questions:
        return None
    test_file = test.file if test else None
    # No check depends on these settings, so to change one checks nothing again.
    settings = replace(problem.settings, depth=None, repeats=1, seed=0)
    carried = remember(
        "carried choices",
        (stored, settings, problem.left_out, test_file),
        lambda: carry_over(decode(Choices, stored), problem, test_file),
    )

    for label, reason in carried.left_behind.items():
        st.warning(escape_markdown(f"The earlier run keeps its {label}, which this run cannot have. {reason}"))
    if carried.kept:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.write(escape_markdown(f"This run takes over from the earlier one: {', '.join(carried.kept)}."))
            st.button("Start without", on_click=setattr, args=(draft_choices, "run_choices", None), type="tertiary")
    return carried.choices
