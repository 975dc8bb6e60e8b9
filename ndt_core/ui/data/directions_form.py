"""The columns that may move the prediction only one way."""

from dataclasses import replace

import streamlit as st

from ndt_core.study.directing import can_rise
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.ui.data.binding import bound
from ndt_core.ui.data.choices import TargetChoices

_ABOUT = (
    "Say what you know, such as that more income never adds risk. Every model that you are offered then obeys it, for "
    "every possible row. Numbers, dates and ordered levels can have a direction."
)


def directions_form(scope: str, problem: Problem, choices: TargetChoices) -> Settings:
    """The problem's settings with the directions that are chosen."""
    names, classes = [name for name, cells in problem.cells.items() if can_rise(cells)], list(problem.classes)
    st.caption(_ABOUT)
    places, label = st.columns(3 if classes else 2), None
    what = "that chance" if classes else "the prediction"
    if classes:
        shown = choices.towards if choices.towards in classes else classes[1] if len(classes) == 2 else None
        label = places[0].selectbox(
            "The chance of",
            placeholder="Pick the event",
            **bound(scope, choices, "towards", shown=shown).among(classes),
        )
    found = {}
    for place, (name, verb) in zip(places[-2:], {"increasing": "raise", "decreasing": "lower"}.items(), strict=True):
        own = tuple(each for each in getattr(choices, name) if each in names)
        box = bound(scope, choices, name, shown=own).as_default()
        found[name] = tuple(
            place.multiselect(f"As these rise, they may only {verb} {what}", names, placeholder="None", **box)
        )
    return replace(problem.settings, **found, towards=label if any(found.values()) else None)  # type: ignore[arg-type]
