"""The control by which a run's owner asks for a checklist."""

from functools import partial

import streamlit as st

from ndt_core.decision.choices import MOST_BOXES
from ndt_core.errors import InputError
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bind_to_value, show_error
from ndt_core.wording import count

_NO_CHECKLIST = 0
_REFUSAL_KEY = "refused checklist"  # of the session's state


def _set_boxes(opened: OpenRun, most_boxes: int) -> None:
    try:
        opened.handle.set_choices(checklist=most_boxes or None)
    except InputError as error:
        # What a callback draws goes to the top of the page, so the error waits to be shown under the box.
        st.session_state[_REFUSAL_KEY] = error
    else:
        choice.reset(opened)


def _describe_boxes(most_boxes: int) -> str:
    if most_boxes == _NO_CHECKLIST:
        return "No checklist"
    return f"A checklist of {count(most_boxes, 'box', 'boxes')}"


def show(opened: OpenRun) -> None:
    """Draw the box that sets the checklist's length, if the visitor may change a run of two classes."""
    result = opened.result
    if not opened.can_be_changed or len(result.plan.classes) != 2:
        return
    most_boxes = result.decision.choices.checklist or _NO_CHECKLIST
    st.selectbox(
        "Do you want tick boxes instead?",
        range(MOST_BOXES + 1),
        format_func=_describe_boxes,
        help="Each box is worth one point, and you act from a count of ticks. It needs no new run.",
        width=320,
        **bind_to_value("checklist boxes", most_boxes, partial(_set_boxes, opened)),
    )
    refusal = st.session_state.pop(_REFUSAL_KEY, None)
    if refusal:
        show_error(refusal)
