"""The columns with which the model on screen goes both ways, each with buttons that give it a direction."""

from collections.abc import Iterable

import streamlit as st

from ndt_core.models.model import Model
from ndt_core.ui import launching
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors
from ndt_core.views.text import own_knowledge
from ndt_core.wording import count, shorten

_MOST_COLUMNS_LISTED = 12
_BUTTON_LABELS = {"increasing": "May only raise it", "decreasing": "May only lower it"}  # by the setting's name


def _direction_buttons(opened: OpenRun, model: Model, column: str) -> None:
    """Draw the two buttons that start a new run with a direction for one column."""
    settings = opened.result.plan.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape_markdown(shorten(column))}**", width=220)
        for setting, label in _BUTTON_LABELS.items():
            if st.button(label, key=f"{setting} {model.identity.name} {column}"):
                towards = opened.target_pages.directed_class(model, settings)
                directed_columns = (*getattr(settings, setting), column)
                launching.relaunch(opened.handle, towards=towards, **{setting: directed_columns})


def _offer_directions(opened: OpenRun, model: Model, columns: Iterable[str]) -> None:
    """Offer a direction for those of the columns that the run's models read, and that have none yet."""
    result = opened.result
    settings = result.plan.settings
    quantity = opened.target_pages.directed_quantity(model, settings)
    question = f"As a column rises, what may it do to {quantity}? A button starts a new run."
    if result.decision.edited:
        question += " Your edits stay with this run."
    st.caption(escape_markdown(question))

    directed = {*settings.increasing, *settings.decreasing}
    undirected = [column for column in columns if column in result.plan.columns and column not in directed]
    for column in undirected[:_MOST_COLUMNS_LISTED]:
        _direction_buttons(opened, model, column)


def _say_why_unchecked(model: Model) -> None:
    if len(model.classes) > 2 and model.decision_rule.event is None:
        st.caption("With more than two classes, directions and reversals are for an event. Name one under Decide.")
    else:
        st.caption("This model reads too many columns to be checked for reversals.")


def show_reversals(opened: OpenRun, model: Model) -> None:
    """Draw a fold with the columns with which a model goes both ways, if it has any."""
    if model.reversals is None:
        _say_why_unchecked(model)
        return
    if not model.reversals:
        return
    with st.expander(f"It goes both ways with {count(len(model.reversals), 'column')}"), friendly_errors():
        st.write(escape_markdown(own_knowledge.reversals(model)))
        if opened.can_be_changed and opened.result.verdict:
            _offer_directions(opened, model, model.reversals)
