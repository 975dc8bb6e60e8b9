"""Edits the rate sheet on screen. `editor_frame.py` says how a change is kept."""

from functools import cached_property

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.own.columns import encoder_for
from ndt_core.errors import InputError
from ndt_core.models.rules_file.sheet_editing import SheetEditor
from ndt_core.models.rules_file.sheet_syntax import OPEN
from ndt_core.models.words.rate_sheet_wording import WordedLine, word_lines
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

_LONGEST_LABEL = 44  # characters
_BOX_WIDTH = 210
_NUMBER_FORMAT = "%.12g"
_TEXT_HELP = "An entry is a test and its amount, or a stretch and its rate. With ? in place of a number, it is fitted."


class _SheetOnScreen(ModelInEditor):
    @cached_property
    def editor(self) -> SheetEditor:
        return SheetEditor(self.candidate.model, encoder_for(self.refitter.problem, with_left_out=False))


def _numbers_form(sheet: _SheetOnScreen, index: int, line: WordedLine) -> None:
    """Draw a box for each rate and amount of one line."""
    numbers = sheet.editor.numbers(index)
    unit = " (%)" if sheet.editor.sheet.multiplies else ""

    def with_typed_numbers() -> str:
        typed = list(numbers)
        for part in line.parts:
            typed[part.place] = sheet.entered((index, part.place))
        return sheet.editor.with_numbers(index, typed)

    with st.form(sheet.key("numbers"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        for part in line.parts:
            label = escape_markdown(shorten(part.words, _LONGEST_LABEL) + unit)
            key = sheet.key((index, part.place))
            st.number_input(
                label, value=numbers[part.place], step=1.0, format=_NUMBER_FORMAT, key=key, width=_BOX_WIDTH
            )
        st.form_submit_button("Set the amounts", on_click=sheet.edit_callback(with_typed_numbers))


def _line_controls(sheet: _SheetOnScreen) -> None:
    """Draw the controls that pick one line and change it."""
    editor = sheet.editor
    lines = word_lines(editor.sheet.lines, sheet.candidate.model.words.encoder)
    if not lines:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        index = pick_part(sheet, "Line", [line.heading for line in lines])
        if index is None:
            return
        st.button("Refit its amounts", on_click=sheet.edit_callback(lambda: editor.refitted([index])))
        remove_button(sheet, lambda: editor.without(index))
    _numbers_form(sheet, index, lines[index])


def _start_form(sheet: _SheetOnScreen) -> None:
    editor = sheet.editor
    with st.form(sheet.key("start form"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Start", value=editor.sheet.start, step=1.0, format=_NUMBER_FORMAT, key=sheet.key("start"), width=_BOX_WIDTH
        )
        set_start = sheet.edit_callback(lambda: editor.with_start(sheet.entered("start")))
        st.form_submit_button("Set the start", on_click=set_start)
        st.form_submit_button(
            "Refit the start",
            on_click=sheet.edit_callback(lambda: editor.with_start(OPEN)),
            help="After you change an amount, this makes the mean prediction right again.",
        )


def _add_line_form(sheet: _SheetOnScreen) -> None:
    def with_line_added() -> str:
        column = sheet.entered("column")
        if column is None:
            raise InputError("No column is chosen. Pick the one for the new line.")
        return sheet.editor.adding(column, sheet.refitter.reading(sheet.editor.encoder).fold.data)

    with st.form(sheet.key("add"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        columns = sheet.editor.columns_to_add()
        st.selectbox(
            "Add a column",
            columns,
            index=None,
            format_func=sheet.candidate.model.words.column_label,
            key=sheet.key("column"),
            placeholder="Pick a column",
        )
        st.form_submit_button("Add the line", on_click=sheet.edit_callback(with_line_added))


def _draw_controls(opened: OpenRun, candidate: Candidate) -> None:
    sheet = _SheetOnScreen(opened, candidate, opened.result.decision.choices.edit)
    editor = sheet.editor
    _line_controls(sheet)
    _start_form(sheet)
    _add_line_form(sheet)
    with st.container(horizontal=True):
        refit_all = sheet.edit_callback(lambda: editor.refitted(range(len(editor.sheet.lines))))
        st.button("Refit all amounts", on_click=refit_all)
        undo_buttons(sheet)
    text_form(sheet, _TEXT_HELP, editor.text)


def sheet_editor(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw the controls that edit a rate sheet for the run's owner, and what the edits cost for everyone."""
    editor_frame(opened, name, candidate, _draw_controls)
