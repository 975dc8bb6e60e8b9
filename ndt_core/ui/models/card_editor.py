"""Edits the card on screen. `editor_frame.py` says how a change is kept."""

from functools import cached_property, partial
from itertools import pairwise

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.errors import InputError
from ndt_core.models.rules_file.editing import CardEditor
from ndt_core.models.rules_file.reading import MOST_POINTS
from ndt_core.models.words.sheet import SheetQuestion, word_questions
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.models.editor_frame import (
    ModelInEditor,
    editor_frame,
    pick_part,
    remove_button,
    text_form,
    undo_buttons,
)
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown
from ndt_core.wording import shorten

_LONGEST_POINTS_LABEL = 34  # characters
_LONGEST_LINE_LABEL = 60


class _CardOnScreen(ModelInEditor):
    @cached_property
    def editor(self) -> CardEditor:
        encoder = encoder_for(self.refitter.problem, with_left_out=False)
        return CardEditor(self.candidate.model, encoder)


# One question. Its `index` is its place on the card.


def _points_form(card: _CardOnScreen, index: int, question: SheetQuestion) -> None:
    """Draw a box for the points of each of a question's answers."""
    # A card for more than two classes has points for each class, and any other card has one set of points.
    classes = card.candidate.model.words.class_labels
    output = 0
    if len(classes) > 2:
        label = st.selectbox("Points for", classes, key=f"edit class {classes}", persist_state="session")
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


def _levels_form(card: _CardOnScreen, index: int, question: SheetQuestion, column: Input) -> None:
    """Draw the boxes that move some of a column's levels to another of the question's answers."""
    destinations: dict[int | None, str] = {None: "A line of their own"}
    for answer, line in enumerate(question.lines[:-1]):
        destinations[answer] = shorten(line.words, _LONGEST_LINE_LABEL)

    def with_levels_moved() -> str:
        return card.editor.regrouped(index, card.entered(("levels", index)), card.entered(("to", index)))

    with st.form(card.key("levels"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        level_label = partial(card.candidate.model.words.level_label, column.name)
        st.multiselect("Levels to move", column.levels, format_func=level_label, key=card.key(("levels", index)))
        st.selectbox("Where to", list(destinations), format_func=destinations.__getitem__, key=card.key(("to", index)))
        st.form_submit_button("Regroup", on_click=card.edit_callback(with_levels_moved))


def _question_label(question: SheetQuestion) -> str:
    if question.only_if:
        return f"{question.title}, only if {' and '.join(question.only_if)}"
    return question.title


def _question_controls(card: _CardOnScreen) -> None:
    """Draw the controls that pick one question and change it."""
    editor = card.editor
    questions = word_questions(editor.card.tables, card.candidate.model.words.encoder)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = pick_part(card, "Question", [_question_label(question) for question in questions])
        if index is None:
            return
        st.button("Refit its points", on_click=card.edit_callback(lambda: editor.refitted([index])))
        remove_button(card, lambda: editor.without(index))

    question = questions[index]
    _points_form(card, index, question)
    bands = editor.card.blocks[index].bands
    if bands.role == "set":
        _levels_form(card, index, question, editor.encoder.by_name[bands.column])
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
            "Also ask about",
            editor.columns_to_add(),
            index=None,
            format_func=card.candidate.model.words.column_label,
            key=card.key("column"),
            placeholder="Pick a column",
        )
        st.form_submit_button("Add the question", on_click=card.edit_callback(with_question_added))


def _draw_controls(opened: OpenRun, candidate: Candidate) -> None:
    card = _CardOnScreen(opened, candidate, opened.result.decision.choices.edit)
    editor = card.editor
    _question_controls(card)
    _add_question_form(card)
    with st.container(horizontal=True):
        refit_all = card.edit_callback(lambda: editor.refitted(range(len(editor.card.blocks))))
        st.button("Refit all points", on_click=refit_all)
        undo_buttons(card)
    label = "A line is a test, a colon and its points. With ? in place of its points, they are fitted."
    text_form(card, label, editor.text)


def card_editor(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw the controls that edit a card for the run's owner, and what the edits cost for everyone."""
    editor_frame(opened, name, candidate, _draw_controls)
