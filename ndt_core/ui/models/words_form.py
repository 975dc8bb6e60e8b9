"""The fold in which a run's owner gives the words that its pages and files use. Anyone else can only read them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from ndt_core.decision.words_in_use import words_in_use
from ndt_core.errors import InputError
from ndt_core.models.words.own_words import ColumnWords, OwnWords
from ndt_core.models.words.words_file import MOST_MEGABYTES, on_one_line, words_in, words_text
from ndt_core.runs.run import hashed
from ndt_core.ui.downloads import download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_error

_SAVED = "Saved. Every page and file of this run now uses these words."
_BOXES = {
    "title": "Title",
    "currency": "Currency",
    "act": "From the cut-off on",
    "leave": "Below the cut-off",
    "refer": "In a zone for review",
}
_ACTIONS = ("act", "leave", "refer")
_MOST_ROWS_IN_VIEW = 8
_ROW_HEIGHT = 35  # pixels

# Keys of the session's state.
_OUTCOME_KEY = "words outcome"
_UPLOADS_KEY = "words uploads"


def _in_use(opened: OpenRun) -> OwnWords:
    result = opened.result
    return words_in_use(result.plan, result.decision)


def _column_grid(words: OwnWords) -> pd.DataFrame:
    rows = [(column.name, column.label, column.unit) for column in words.columns]
    return pd.DataFrame(rows, columns=["Column", "Label", "Unit"])


def _level_grid(words: OwnWords) -> pd.DataFrame:
    """Return a row for each level. The classes come first, as the levels of the target."""
    target = words.columns[0].name
    rows = [(target, name, label) for name, label in words.classes]
    for column in words.columns:
        rows += [(column.name, level, label) for level, label in column.levels]
    return pd.DataFrame(rows, columns=["Column", "Level", "Label"])


def _edited_cells(key: str) -> dict[int, dict[str, str]]:
    """Return the texts that were typed into a grid, by its row and its column. An emptied cell gives a blank."""
    edits = st.session_state.get(key, {}).get("edited_rows", {})
    return {int(row): {name: on_one_line(text or "") for name, text in cells.items()} for row, cells in edits.items()}


def _typed_words(opened: OpenRun, drawn: OwnWords, key: str) -> OwnWords:
    """Return the run's words with what was changed in the form, which was drawn with the words `drawn`.

    Only the changes count, so that words which another tab has saved since then stay.
    """
    words = _in_use(opened)
    texts: dict[str, Any] = {}
    for name in _BOXES:
        typed = on_one_line(st.session_state.get(f"{key} {name}", getattr(drawn, name)))
        if typed != getattr(drawn, name):
            texts[name] = typed

    columns = {column.name: column for column in words.columns}
    for row, cells in _edited_cells(f"{key} columns").items():
        name = drawn.columns[row].name
        column = columns.get(name, ColumnWords(name))
        columns[name] = replace(column, label=cells.get("Label", column.label), unit=cells.get("Unit", column.unit))

    classes = dict(words.classes)
    levels = _level_grid(drawn)
    for row, cells in _edited_cells(f"{key} levels").items():
        name, level, _ = levels.iloc[row]
        if row < len(drawn.classes):
            classes[level] = cells["Label"]
        else:
            column = columns.get(name, ColumnWords(name))
            labels = dict(column.levels) | {level: cells["Label"]}
            columns[name] = replace(column, levels=tuple(labels.items()))
    return replace(words, **texts, classes=tuple(classes.items()), columns=tuple(columns.values()))


def _save(opened: OpenRun, make_words: Callable[[], OwnWords]) -> None:
    """Keep words with the run. What a callback draws goes to the top of the page, so the outcome waits for the form."""
    try:
        opened.handle.set_choices(words=make_words())
    except InputError as error:
        st.session_state[_OUTCOME_KEY] = error
    else:
        st.session_state[_OUTCOME_KEY] = _SAVED


def _show_outcome() -> None:
    outcome = st.session_state.pop(_OUTCOME_KEY, None)
    # The container is drawn even when it is empty, so that what follows keeps its position.
    with st.container():
        if isinstance(outcome, InputError):
            show_error(outcome)
        elif outcome:
            st.success(outcome)


def _draw_grids(words: OwnWords, key: str, can_change: bool) -> None:
    grids = {"columns": _column_grid(words), "levels": _level_grid(words)}
    for area, (name, grid) in zip(st.columns(2), grids.items(), strict=True):
        if grid.empty:
            continue
        height = _ROW_HEIGHT * (min(len(grid), _MOST_ROWS_IN_VIEW) + 1) + 3
        disabled = ["Column", "Level"] if can_change else True
        area.data_editor(grid, key=f"{key} {name}", hide_index=True, disabled=disabled, height=height)


def _draw_form(opened: OpenRun, words: OwnWords) -> None:
    can_change = opened.can_be_changed
    # A box keeps its value for as long as it keeps its key. So what was typed outlasts a refusal, and not a change.
    key = f"words {hashed(f'{opened.handle.link} {words}')[:12]}"
    with st.form(key, border=False):
        with st.container(horizontal=True):
            for name, label in _BOXES.items():
                if words.classes or name not in _ACTIONS:
                    st.text_input(
                        label,
                        getattr(words, name),
                        key=f"{key} {name}",
                        disabled=not can_change,
                        width={"title": 320, "currency": 90}.get(name, 180),
                        persist_state="session",
                    )
        _draw_grids(words, key, can_change)
        st.form_submit_button(
            "Use these words",
            type="primary",
            on_click=_save,
            args=(opened, partial(_typed_words, opened, words, key)),
            disabled=not can_change,
        )


def _save_uploaded(opened: OpenRun, key: str) -> None:
    file = st.session_state[key]
    if file:
        _save(opened, partial(words_in, file.getvalue()))
        # The box gets a new key, and so is empty again and ready for the same file once that is mended.
        st.session_state[_UPLOADS_KEY] = st.session_state.get(_UPLOADS_KEY, 0) + 1


def words_download(opened: OpenRun) -> None:
    """Draw the button that gives the run's words as a file."""
    download(
        "Words file", opened.run.file_name("words.toml"), lambda: words_text(_in_use(opened), with_blanks=True).encode()
    )


def words_fold(opened: OpenRun) -> None:
    """Draw the fold with the run's words. They are listed only once it is opened."""
    fold = st.expander("Your own words: title, actions, labels and units", key="words fold", on_change="rerun")
    if not fold.open:
        return
    with fold:
        if opened.can_be_changed:
            st.caption("They change how the models read, and refit nothing. Empty a box to get the usual words back.")
        elif opened.run.owned:
            st.caption("This run was imported without its rows, so its words cannot be changed.")
        else:
            st.caption("Only the run's owner can change these words.")
        _draw_form(opened, _in_use(opened))
        _show_outcome()
        words_download(opened)
        if opened.can_be_changed:
            key = f"words file {st.session_state.get(_UPLOADS_KEY, 0)}"
            st.file_uploader(
                escape_markdown("Or a words file, which replaces all of the above"),
                key=key,
                on_change=_save_uploaded,
                args=(opened, key),
                max_upload_size=MOST_MEGABYTES,
            )
