"""The columns that may move the prediction only one way."""

from dataclasses import replace

import streamlit as st

from ndt_core.study.directing import can_rise
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.ui.data.binding import bound, if_among
from ndt_core.ui.data.choices import TargetChoices

_ABOUT = (
    "Say what you know, such as that more income never adds risk. Every model that you are offered then obeys it, for "
    "every possible row. Numbers, dates and ordered levels can have a direction."
)


def directions_form(scope: str, problem: Problem, choices: TargetChoices) -> Settings:
    """Show the form, and return the problem's settings with the directions that are chosen."""
    st.caption(_ABOUT)
    if problem.classes:
        event_place, increasing_place, decreasing_place = st.columns(3)
        with event_place:
            event = _pick_event(scope, problem.classes, choices)
        outcome = "that chance"
    else:
        increasing_place, decreasing_place = st.columns(2)
        event = None
        outcome = "the prediction"

    # A column that is no feature may still reach the models through a formula.
    read = set(problem.cells).union(*(problem.formats[name].ancestors for name in problem.cells))
    names = [name for name in sorted(read & problem.all_cells.keys()) if can_rise(problem.all_cells[name])]
    with increasing_place:
        increasing = _pick_columns(scope, choices, "increasing", names, effect=f"raise {outcome}")
    with decreasing_place:
        decreasing = _pick_columns(scope, choices, "decreasing", names, effect=f"lower {outcome}")

    if not increasing and not decreasing:
        event = None
    return replace(problem.settings, increasing=increasing, decreasing=decreasing, towards=event)


def _pick_event(scope: str, classes: tuple[str, ...], choices: TargetChoices) -> str | None:
    """Return the class that the directions are for. Of two, it is the second until another is picked."""
    shown = if_among(choices.towards, classes)
    if shown is None and len(classes) == 2:
        shown = classes[1]
    binding = bound(scope, choices, "towards", shown=shown)
    return st.selectbox("The chance of", placeholder="Pick the event", **binding.among(list(classes)))


def _pick_columns(scope: str, choices: TargetChoices, field: str, names: list[str], effect: str) -> tuple[str, ...]:
    """Return those of `names` that have the direction which `field` of the choices holds."""
    shown = tuple(name for name in getattr(choices, field) if name in names)
    binding = bound(scope, choices, field, shown=shown)
    picked = st.multiselect(f"As these rise, they may only {effect}", names, placeholder="None", **binding.as_default())
    return tuple(picked)
