"""What the card must look like: how many bands, which columns, and whether it may have an "only if"."""

from dataclasses import replace

import streamlit as st

from ndt_core.study.problem import Problem
from ndt_core.study.settings import FEWEST_BANDS, MOST_BANDS_ASKED, Settings
from ndt_core.ui.data.binding import bound
from ndt_core.ui.data.choices import TargetChoices

_ABOUT = (
    "Say what your readers expect. The model to take is then a card of that shape, or for a number perhaps a rate "
    "sheet, and you are told what each demand costs."
)
_ABOUT_BANDS = 'The lines "missing" and "any other level" are not counted.'
_ABOUT_ONLY_IF = "Every row then answers every question."


def shape_form(scope: str, problem: Problem, settings: Settings, choices: TargetChoices) -> Settings:
    """Show the form, and return `settings` with the shape that is chosen."""
    st.caption(_ABOUT)
    bands_place, must_place, only_if_place = st.columns(3, vertical_alignment="bottom")
    with bands_place:
        bands = st.selectbox(
            "The most bands in a question",
            range(FEWEST_BANDS, MOST_BANDS_ASKED + 1),
            index=None,
            placeholder="As many as pay",
            help=_ABOUT_BANDS,
            **bound(scope, choices, "bands").clearable(),
        )
    with must_place:
        names = list(problem.cells)
        binding = bound(scope, choices, "must", shown=tuple(name for name in choices.must if name in names))
        must = st.multiselect("It must ask about", names, placeholder="Any columns", **binding.as_default())
    with only_if_place:
        no_only_if = st.checkbox('No "only if"', help=_ABOUT_ONLY_IF, **bound(scope, choices, "no_only_if").as_value())
    return replace(settings, bands=bands, must=tuple(must), no_only_if=no_only_if)
