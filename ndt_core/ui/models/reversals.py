"""The columns with which the model on screen goes both ways, each with buttons that give it a direction."""

import streamlit as st

from ndt_core.models.model import Model
from ndt_core.study.directing import event_of
from ndt_core.ui import launching
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, friendly_errors
from ndt_core.views.text import own_knowledge
from ndt_core.wording import count, shorten

_MOST_LISTED = 12


def _towards(view: OpenRun, model: Model) -> str | None:
    """The class that a further direction is for: that of the run's others, or else the one on screen."""
    settings, classes = view.result.plan.settings, model.classes
    if not classes:
        return None
    return classes[
        event_of(settings, classes) if settings.has_directions else model.decision.favoured(model.decision.event or 0)
    ]


def _buttons(view: OpenRun, model: Model, column: str) -> None:
    settings, towards = view.result.plan.settings, _towards(view, model)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{escape_markdown(shorten(column))}**", width=220)
        for name, label in (("increasing", "May only raise it"), ("decreasing", "May only lower it")):
            if st.button(label, key=f"{name} {model.identity.name} {column}"):
                launching.relaunch(view.handle, towards=towards, **{name: (*getattr(settings, name), column)})


def show_reversals(view: OpenRun, model: Model) -> None:
    plan, run = view.result.plan, view.run
    if model.reversals is None:
        no_event = len(model.classes) > 2 and model.decision.event is None
        st.caption(
            "With more than two classes, directions and reversals are for an event. Name one under Decide."
            if no_event
            else "This model reads too many columns to be checked for reversals."
        )
    if not model.reversals:
        return
    with st.expander(f"It goes both ways with {count(len(model.reversals), 'column')}"), friendly_errors():
        st.write(escape_markdown(own_knowledge.reversals(model)))
        if not (run.owned and run.has_rows and view.result.verdict):
            return
        towards = _towards(view, model)
        what = f"the chance of {towards}" if towards else f"the predicted {model.target}"
        edits = " Your edited card stays with this run." * bool(view.result.decision.edited)
        st.caption(escape_markdown(f"As a column rises, what may it do to {what}? A button starts a new run.{edits}"))
        taken = {*plan.settings.increasing, *plan.settings.decreasing}
        for column in [each for each in model.reversals if each in plan.columns and each not in taken][:_MOST_LISTED]:
            _buttons(view, model, column)
