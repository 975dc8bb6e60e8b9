"""What the editors of a card and of a rate sheet share. Each change is kept with the run at once, and shows its cost.

An edit makes the text of a rules file, which the run keeps among its choices. Every button does so in a callback,
which Streamlit runs before the page, so that the page is drawn with the changed model. A callback reads the boxes from
the session's state, as what they returned belongs to the rerun before.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import streamlit as st

from ndt_core.decision.candidate import EDITED, POLICY, Candidate
from ndt_core.decision.own.edited_marks import with_mark_kept
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.runs.run import hashed
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import show_error, show_paragraphs, show_toast
from ndt_core.views.text import own_knowledge

_STALE = "The {noun} has been changed in another tab, so this change was not made. Here is the {noun} as it is now."

# Keys of the session's state.
_REFUSAL_KEY = "refused edit"
_LAST_PART_KEY = "edited question"
_LAST_CHANGED_KEY = "last changed model"
_JUST_CHANGED_KEY = "just changed the model"

_NO_PART = ""  # under `_LAST_PART_KEY`, once the part that was picked has been removed

DrawControls = Callable[[OpenRun, Candidate], None]


def show_edit_cost(opened: OpenRun) -> None:
    """Say what the owner's edits have cost."""
    # `app.css` styles the container by its key.
    with st.container(key="edit_cost"):
        show_paragraphs(own_knowledge.edit_cost(opened.result))


@dataclass(frozen=True, eq=False)
class ModelInEditor:
    """A card or a sheet as it was when the page was drawn, with its boxes' keys and its buttons' callbacks."""

    opened: OpenRun
    candidate: Candidate
    edited_text: str | None  # the rules file that the edits had made until then

    @property
    def refitter(self) -> Refitter:
        refitter = self.opened.handle.refitter()
        assert refitter is not None
        return refitter

    @cached_property
    def _fingerprint(self) -> str:
        event = self.candidate.model.decision_rule.event
        scale = self.candidate.model.description.score_scale
        return hashed(f"{self.opened.handle.link} {self.candidate.step} {self.edited_text} {event} {scale}")[:12]

    def key(self, name: object) -> str:
        """Return the key for one of the editor's widgets.

        A widget keeps its value for as long as it keeps its key. This key follows the model, so a box keeps what was
        typed until the model changes, and then starts afresh.
        """
        return f"edit {name} {self._fingerprint}"

    def entered(self, name: object) -> Any:
        """Return what the widget with the key for `name` holds."""
        return st.session_state[self.key(name)]

    def choices_callback(self, make_changes: Callable[[], dict[str, Any]]) -> Callable[[], None]:
        """Return a button's callback that applies what `make_changes` returns to the run's `Choices`."""

        def apply_changes() -> None:
            try:
                if self.opened.result.decision.choices.edit != self.edited_text:
                    if st.session_state.get(_LAST_CHANGED_KEY) == self._fingerprint:
                        return  # This is the second half of a double click.
                    raise InputError(_STALE.format(noun=self.candidate.model.description.paper_noun))
                self.opened.handle.set_choices(**make_changes())
            except InputError as error:
                # What a callback draws goes to the top of the page, so the error waits to be shown under the editor.
                st.session_state[_REFUSAL_KEY] = error
            else:
                st.session_state[_LAST_CHANGED_KEY] = self._fingerprint
                st.session_state[_JUST_CHANGED_KEY] = True
                choice.set_model_after_edit(self.opened, self.candidate)

        return apply_changes

    def edit_callback(self, make_text: Callable[[], str]) -> Callable[[], None]:
        """Return a button's callback that makes the rules file from `make_text` the run's edited model."""

        def make_changes() -> dict[str, Any]:
            choices = self.opened.result.decision.choices
            text = with_mark_kept(self.refitter.problem, make_text(), self.candidate.model, choices)
            return choices.changes_to_edit(text, self.candidate.step)

        return self.choices_callback(make_changes)


def pick_part(model: ModelInEditor, title: str, labels: list[str]) -> int | None:
    """Draw the box of a card's questions or a sheet's lines, and return the index of the one that is picked, if any."""
    # The box starts afresh after each edit, so the part that was being edited is remembered apart from it.
    last_label = st.session_state.get(_LAST_PART_KEY)
    start: int | None = labels.index(last_label) if last_label in labels else 0
    if last_label == _NO_PART:
        start = None
    label = st.selectbox(title, labels, index=start, key=model.key("question"), placeholder="Pick one to change it")
    if label is None:
        return None
    st.session_state[_LAST_PART_KEY] = label
    return labels.index(label)


def remove_button(model: ModelInEditor, make_text: Callable[[], str]) -> None:
    """Draw the button that removes the part that is picked. None is picked then, so a second click removes no other."""
    edit = model.edit_callback(make_text)

    def remove() -> None:
        edit()
        if _REFUSAL_KEY not in st.session_state:
            st.session_state[_LAST_PART_KEY] = _NO_PART

    st.button("Remove it", on_click=remove, key=model.key("remove"))


def undo_buttons(model: ModelInEditor) -> None:
    """Draw the buttons that take back the last change, and all edits."""
    choices = model.opened.result.decision.choices
    st.button(
        "Undo",
        icon=":material/undo:",
        on_click=model.choices_callback(choices.changes_to_undo),
        key=model.key("undo"),
        disabled=not choices.can_undo,
        help=None if choices.can_undo else "There is no change to take back.",
    )
    with st.popover("Discard all edits", disabled=not model.edited_text, key=model.key("discard menu")):
        st.write(f"Go back to the {model.candidate.model.description.paper_noun} as it was fitted?")
        discard = model.choices_callback(lambda: choices.changes_to_edit(None, model.candidate.step))
        st.button("Yes, discard them", on_click=discard, key=model.key("discard"), type="primary")
        st.caption("**Undo** brings them back.")


def text_form(model: ModelInEditor, label: str, write_text: Callable[[], str]) -> None:
    """Draw the fold in which the model is edited as a rules file."""
    fold = st.expander("Edit it as text", key="edit as text", on_change="rerun")
    if not fold.open:
        return
    with fold, st.form(model.key("as text"), border=False):
        st.text_area(label, write_text(), height=320, key=model.key("text"), persist_state="session")
        st.form_submit_button("Use this text", on_click=model.edit_callback(lambda: model.entered("text")))


def _offer_editing(opened: OpenRun, name: str, candidate: Candidate, draw_controls: DrawControls) -> None:
    # A run keeps one edited model, which an edit to any other would replace.
    edited = opened.result.decision.edited
    if name != EDITED and edited:
        noun = edited.model.description.paper_noun
        st.caption(f"You have an edited {noun}: pick it above to go on. To start from this one, discard its edits.")
        return
    if st.toggle(f"Edit this {candidate.model.description.paper_noun}", key="editing", persist_state="session"):
        with st.container(border=True):
            draw_controls(opened, candidate)


def editor_frame(opened: OpenRun, name: str, candidate: Candidate, draw_controls: DrawControls) -> None:
    """Draw the controls that edit a model for the run's owner, and what the edits cost for everyone."""
    if name != POLICY and opened.can_be_changed and opened.result.verdict:
        _offer_editing(opened, name, candidate, draw_controls)

    # The container is drawn even when it is empty, so that the model below keeps its position.
    with st.container():
        refusal = st.session_state.pop(_REFUSAL_KEY, None)
        if refusal:
            show_error(refusal)
        if name == EDITED:
            show_edit_cost(opened)

    # The controls may fill the screen, so what came of a press is also shown where no scrolling can hide it.
    has_just_changed = st.session_state.pop(_JUST_CHANGED_KEY, False)
    if refusal:
        show_toast(str(refusal))
    elif has_just_changed and name == EDITED:
        show_toast(" ".join(own_knowledge.edit_cost(opened.result)[:2]))  # which card it came from, and the cost
