"""What the audit found, on the Data page: its repairs, its questions, and the warnings that are left."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from ndt_core.preparation.formula_steps import FILTER, FORMULA
from ndt_core.preparation.proposals import remedy_of
from ndt_core.preparation.repair import OpenQuestion, Repair
from ndt_core.study.problem import Problem
from ndt_core.ui.data.checks import Checked
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.widgets import bullets, escape_markdown
from ndt_core.views.text.repairs import left_out_sentences, repairs_title
from ndt_core.wording import count, quote

_MOST_COLUMNS_WITH_A_BUTTON = 4  # of one question


def show_repairs(repairs: Sequence[Repair], choices: SheetChoices, target: str) -> None:
    """Show each repair in a sentence, beside the button that undoes it."""
    if not repairs:
        return
    with st.container(border=True):
        st.markdown(f"**{repairs_title(repairs)}**")
        for repair in repairs:
            key = f"undo {repair.kind} {repair.columns}"
            _line_with_button(repair.text, "Undo", key, choices.accept, (repair.undoing_flags, target))


def _line_with_button(text: str, label: str, key: str, on_click: Any, arguments: tuple[Any, ...]) -> None:
    words_place, button_place = st.columns([6, 1], vertical_alignment="center")
    words_place.markdown(escape_markdown(text))
    button_place.button(label, key=key, on_click=on_click, args=arguments)


def show_questions(questions: Sequence[OpenQuestion], choices: SheetChoices, target: str) -> None:
    """Show each open question, with a button for each answer."""
    for question in questions:
        columns = question.columns
        answers = {"Yes, it is known": {"use": columns}, "No, leave it out": {"drop": columns}}
        if len(columns) > 1:
            answers = {"Yes, all are known": {"use": columns}, "No, leave them all out": {"drop": columns}}
        if 1 < len(columns) <= _MOST_COLUMNS_WITH_A_BUTTON:
            answers |= {f"Leave only {quote(name)} out": {"drop": (name,)} for name in columns}

        with st.container(border=True):
            st.warning(escape_markdown(question.text), icon=":material/help:")
            st.caption(
                "A column that is filled in only after the outcome makes every model look far better than it will be."
            )
            with st.container(horizontal=True):
                for label, flags in answers.items():
                    key = f"answer {columns} {label}"
                    st.button(escape_markdown(label), key=key, on_click=choices.accept, args=(flags, target))


def show_what_stands(problem: Problem, choices: SheetChoices) -> None:
    """Show the columns that are left out, and those that the analyst has vouched for, with a way to take that back."""
    settings = problem.settings
    for name in settings.use:
        text = f"You use {quote(name)} as it stands."
        _line_with_button(text, "Take back", f"take back {name}", choices.stop_using, (name,))
    if settings.split_copies:
        text = "You let the copies of a row fall on both sides of a split."
        _line_with_button(text, "Take back", "take back copies", setattr, (choices, "split_copies", False))
    if problem.left_out:
        with st.expander(f"{count(len(problem.left_out), 'column is', 'columns are')} left out", key="left out"):
            bullets(left_out_sentences(problem.left_out))


def show_notices(checked: Checked, choices: SheetChoices, target: str) -> None:
    """Show the warnings that are left, and the problem's notices."""
    for index, notice in enumerate((*checked.warnings, *checked.problem.notices)):
        if notice.kind in (FORMULA, FILTER):  # The box for formulas has said that already.
            continue
        remedy = remedy_of(notice)
        if remedy is None and notice not in checked.warnings:
            st.info(escape_markdown(notice.text), icon=":material/info:")
            continue
        st.warning(escape_markdown(notice.text), icon=":material/warning:")
        if remedy is not None:
            st.button(remedy.label, key=f"mend {index}", on_click=choices.accept, args=(remedy.flags, target))
