"""Edits the card on screen. Each change is kept with the run at once, and shows what it costs.

An edit makes the text of a rules file, which the run keeps among its choices. Every button does so in a callback,
which Streamlit runs before the page, so that the page is drawn with the changed card. A callback reads the boxes from
the session's state, as what they returned belongs to the rerun before.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import streamlit as st

from ndt_core.decision.candidate import EDITED, POLICY, Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.reading import MOST_POINTS
from ndt_core.models.words.sheet import SheetQuestion, word_questions
from ndt_core.runs.run import hashed
from ndt_core.ui.models import choice
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_error, show_paragraphs
from ndt_core.views.text import own_knowledge
from ndt_core.wording import shorten

_STALE = "The card has been changed in another tab, so this change was not made. Here is the card as it is now."
_LONGEST_POINTS_LABEL = 34  # characters
_LONGEST_LINE_LABEL = 60

# Keys of the session's state.
_REFUSAL_KEY = "refused edit"
_LAST_QUESTION_KEY = "edited question"


def show_edit_cost(opened: OpenRun) -> None:
    """Say what the owner's edits to the card have cost."""
    # `app.css` styles the container by its key.
    with st.container(key="edit_cost"):
        show_paragraphs(own_knowledge.edit_cost(opened.result))


@dataclass(frozen=True, eq=False)
class _CardOnScreen:
    """The card as it was when the page was drawn, with the keys of its boxes and the callbacks of its buttons."""

    opened: OpenRun
    candidate: Candidate
    edited_text: str | None  # the rules file that the edits had made until then

    @property
    def refitter(self) -> Refitter:
        refitter = self.opened.handle.refitter()
        assert refitter is not None
        return refitter

    @cached_property
    def editor(self) -> CardEditor:
        encoder = encoder_for(self.refitter.problem, with_left_out=False)
        return CardEditor(self.candidate.model, encoder)

    @cached_property
    def _fingerprint(self) -> str:
        event = self.candidate.model.decision_rule.event
        return hashed(f"{self.opened.handle.link} {self.candidate.step} {self.edited_text} {event}")[:12]

    def key(self, name: object) -> str:
        """Return the key for one of the editor's widgets.

        A widget keeps its value for as long as it keeps its key. This key follows the card, so a box keeps what was
        typed until the card changes, and then starts afresh.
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
                    raise InputError(_STALE)
                self.opened.handle.set_choices(**make_changes())
            except InputError as error:
                # What a callback draws goes to the top of the page, so the error waits to be shown under the editor.
                st.session_state[_REFUSAL_KEY] = error
            else:
                choice.set_card_after_edit(self.opened, self.candidate.step)

        return apply_changes

    def edit_callback(self, make_text: Callable[[], str]) -> Callable[[], None]:
        """Return a button's callback that makes the rules file from `make_text` the run's edited card."""

        def make_changes() -> dict[str, Any]:
            return self.opened.result.decision.choices.changes_to_edit(make_text(), self.candidate.step)

        return self.choices_callback(make_changes)


# One question. Its `index` is its place on the card.


def _points_form(card: _CardOnScreen, index: int, question: SheetQuestion) -> None:
    """Draw a box for the points of each of a question's answers."""
    # A card for more than two classes has points for each class, and any other card has one set of points.
    classes = card.candidate.model.classes
    output = 0
    if len(classes) > 2:
        label = st.selectbox("Points for", classes, key="edit class", persist_state="session")
        output = classes.index(label)

    def with_typed_points() -> str:
        points = [list(line.points) for line in question.lines]
        for answer in range(len(points)):
            points[answer][output] = card.entered((index, answer, output))
        return card.editor.with_points(index, points)

    with st.form(card.key("points"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for answer, line in enumerate(question.lines):
            # Streamlit refuses a value outside a box's bounds, so they stretch to the points that the card has.
            bound = max(MOST_POINTS, abs(line.points[output]))
            st.number_input(
                escape_markdown(shorten(line.words, _LONGEST_POINTS_LABEL)),
                min_value=-bound,
                max_value=bound,
                value=line.points[output],
                key=card.key((index, answer, output)),
                width=150,
            )
        st.form_submit_button("Set the points", on_click=card.edit_callback(with_typed_points))


def _edges_form(card: _CardOnScreen, index: int) -> None:
    """Draw the box that moves the edges between a question's bands."""

    def with_typed_edges() -> str:
        return card.editor.with_edges(index, card.entered(("edges", index)))

    with st.form(card.key("edges"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Edges",
            card.editor.edges_text(index),
            key=card.key(("edges", index)),
            help="Each is the lowest value of a band. Put semicolons between them. A new band's points are fitted.",
        )
        st.form_submit_button("Move the edges", on_click=card.edit_callback(with_typed_edges))


def _merge_form(card: _CardOnScreen, index: int, question: SheetQuestion) -> None:
    """Draw the box that merges two neighbouring bands, if the question has two."""
    bands = question.lines[:-1]  # The last line is for gaps.
    pairs = [f"{lower.words} with {upper.words}" for lower, upper in pairwise(bands)]
    if not pairs:
        return

    def with_pair_merged() -> str:
        return card.editor.merged(index, card.entered(("pair", index)))

    with st.form(card.key("merge"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox("Two bands", range(len(pairs)), format_func=pairs.__getitem__, key=card.key(("pair", index)))
        st.form_submit_button("Merge them", on_click=card.edit_callback(with_pair_merged))


def _levels_form(card: _CardOnScreen, index: int, question: SheetQuestion, levels: tuple[str, ...]) -> None:
    """Draw the boxes that move some of a column's levels to another of the question's answers."""
    destinations: dict[int | None, str] = {None: "A line of their own"}
    for answer, line in enumerate(question.lines[:-1]):
        destinations[answer] = shorten(line.words, _LONGEST_LINE_LABEL)

    def with_levels_moved() -> str:
        return card.editor.regrouped(index, card.entered(("levels", index)), card.entered(("to", index)))

    with st.form(card.key("levels"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.multiselect("Levels to move", levels, key=card.key(("levels", index)))
        st.selectbox("Where to", list(destinations), format_func=destinations.__getitem__, key=card.key(("to", index)))
        st.form_submit_button("Regroup", on_click=card.edit_callback(with_levels_moved))


def _question_label(question: SheetQuestion) -> str:
    if question.only_if:
        return f"{question.title}, only if {' and '.join(question.only_if)}"
    return question.title


def _pick_question(card: _CardOnScreen, questions: list[SheetQuestion]) -> int:
    """Draw the box of the card's questions, and return the index of the one that is picked."""
    labels = [_question_label(question) for question in questions]
    # The box starts afresh after each edit, so the question that was being edited is remembered apart from it.
    last_label = st.session_state.get(_LAST_QUESTION_KEY)
    start = labels.index(last_label) if last_label in labels else 0
    label = st.selectbox("Question", labels, index=start, key=card.key("question"))
    st.session_state[_LAST_QUESTION_KEY] = label
    return labels.index(label)


def _question_controls(card: _CardOnScreen) -> None:
    """Draw the controls that pick one question and change it."""
    editor = card.editor
    questions = word_questions(editor.card.tables, card.candidate.model.words.encoder)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = _pick_question(card, questions)
        st.button("Refit its points", on_click=card.edit_callback(lambda: editor.refitted([index])))
        st.button("Remove it", on_click=card.edit_callback(lambda: editor.without(index)))

    question = questions[index]
    _points_form(card, index, question)
    bands = editor.card.blocks[index].bands
    if bands.role == "set":
        _levels_form(card, index, question, editor.encoder.by_name[bands.column].levels)
        return
    left, right = st.columns(2, gap="large")
    with left:
        _edges_form(card, index)
    with right:
        _merge_form(card, index, question)


# The whole card


def _add_question_form(card: _CardOnScreen) -> None:
    editor = card.editor

    def with_question_added() -> str:
        column = card.entered("column")
        if column is None:
            raise InputError("No column is chosen. Pick the one to ask about.")
        refitter = card.refitter.reading(editor.encoder.for_columns([column]))
        return editor.adding(column, refitter.fold.data)

    with st.form(card.key("add"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Also ask about", editor.columns_to_add(), index=None, key=card.key("column"), placeholder="Pick a column"
        )
        st.form_submit_button("Add the question", on_click=card.edit_callback(with_question_added))


def _whole_card_buttons(card: _CardOnScreen) -> None:
    editor = card.editor
    choices = card.opened.result.decision.choices
    refit_all = card.edit_callback(lambda: editor.refitted(range(len(editor.card.blocks))))
    undo = card.choices_callback(choices.changes_to_undo)
    discard = card.choices_callback(lambda: {"edit": None})

    is_unchanged = not card.edited_text
    why_disabled = "Nothing has been changed yet." if is_unchanged else None
    with st.container(horizontal=True):
        st.button("Refit all points", on_click=refit_all)
        st.button("Undo", icon=":material/undo:", on_click=undo, disabled=is_unchanged, help=why_disabled)
        st.button("Discard all edits", on_click=discard, disabled=is_unchanged, help=why_disabled)


def _text_form(card: _CardOnScreen) -> None:
    """Draw the fold in which the card is edited as a rules file."""
    fold = st.expander("Edit it as text", key="edit as text", on_change="rerun")
    if not fold.open:
        return
    with fold, st.form(card.key("as text"), border=False):
        label = "A line is a test, a colon and its points. With ? in place of its points, they are fitted."
        st.text_area(label, card.editor.text(), height=320, key=card.key("text"), persist_state="session")
        st.form_submit_button("Use this text", on_click=card.edit_callback(lambda: card.entered("text")))


def _offer_editing(opened: OpenRun, name: str, candidate: Candidate) -> None:
    decision = opened.result.decision
    # A run keeps one edited card, which an edit to any other card would replace.
    if name != EDITED and decision.edited:
        st.caption("You have an edited card: pick it above to go on. To start from this one, discard its edits.")
        return
    if not st.toggle("Edit this card", key="editing", persist_state="session"):
        return

    card = _CardOnScreen(opened, candidate, decision.choices.edit)
    with st.container(border=True):
        _question_controls(card)
        _add_question_form(card)
        _whole_card_buttons(card)
        _text_form(card)


def card_editor(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw the controls that edit a card for the run's owner, and what the edits cost for everyone."""
    if name != POLICY and opened.can_be_changed and opened.result.verdict:
        _offer_editing(opened, name, candidate)

    # The container is drawn even when it is empty, so that the card below keeps its position.
    with st.container():
        refusal = st.session_state.pop(_REFUSAL_KEY, None)
        if refusal:
            show_error(refusal)
        if name == EDITED:
            show_edit_cost(opened)
