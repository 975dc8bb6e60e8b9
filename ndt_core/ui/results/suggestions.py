"""The button that looks for formulas, what it has found, and the buttons that accept them."""

from collections.abc import Sequence

import streamlit as st

from ndt_core.suggestions.suggestion import NamedFormula
from ndt_core.ui import launching
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors, heading
from ndt_core.views.text import suggestions

_SEARCH_HELP = "It needs no new run, and changes no model. What it finds is kept with this run."
_ACCEPT_HELP = "Starts a new run with the formula as a further column. Your goal, margin and other choices stay."


def _offer_search(opened: OpenRun) -> None:
    heading("Would a formula help?", suggestions.PURPOSE)
    if not st.button("Suggest formulas", icon=":material/function:", help=_SEARCH_HELP):
        return
    with friendly_errors():
        with st.spinner("Looking for formulas, and checking them on other rows", show_time=True):
            opened.handle.set_choices(suggest=True)
        st.rerun()


def _accept(opened: OpenRun, formulas: Sequence[NamedFormula]) -> None:
    with friendly_errors():
        launching.relaunch_deriving(opened.handle, *(formula.definition for formula in formulas))


def _show_formula(formula: NamedFormula, words: str) -> None:
    st.code(formula.formula, language=None, wrap_lines=True)
    st.markdown(escape_markdown(words))


def _show_section(opened: OpenRun, section: suggestions.Section) -> None:
    heading(suggestions.TITLE)
    st.markdown(escape_markdown(section.introduction))
    can_accept = opened.can_be_changed

    # A button's key holds its formula, so that a press in a stale tab never accepts another one.
    for suggestion, gain in section.gains:
        with st.container(border=True):
            _show_formula(suggestion, gain)
            key = f"accept {suggestion.definition}"
            if can_accept and st.button("Accept, and run again", key=key, help=_ACCEPT_HELP):
                _accept(opened, [suggestion])

    if section.together:
        st.markdown(escape_markdown(section.together))
        formulas = [suggestion for suggestion, _ in section.gains]
        key = f"accept all {[formula.definition for formula in formulas]}"
        if can_accept and st.button("Accept all, and run again", key=key, help=_ACCEPT_HELP):
            _accept(opened, formulas)

    for formula, reason in section.held_back:
        with st.container(border=True):
            _show_formula(formula, reason)


def show(opened: OpenRun) -> None:
    """Draw the run's suggestions for anybody, or else for its owner the button that looks for some."""
    section = suggestions.section(opened.result)
    if section is not None:
        _show_section(opened, section)
    elif opened.can_be_changed:
        _offer_search(opened)
