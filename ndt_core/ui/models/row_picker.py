"""One row to explain: from the table, or typed in."""

import math
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time
from functools import partial
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.models.words.values import day, format_of
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.runs.access import LoadedTable
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Cells, cells_of
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_rows
from ndt_core.views.charts.probes import fitted_rows
from ndt_core.wording import shorten

_MOST_COLUMNS_UNFOLDED = 32
_MOST_COLUMNS_TYPED = 200
_BOXES_IN_A_LINE = 4
_LONGEST_LABEL = 60  # characters
_MINUTES_IN_A_DAY = 24 * 60
_LAST_MOMENT = datetime(9999, 12, 31)  # which is a common gap code
_NUMERIC_ROLES = ("value", "date")

_FROM_TABLE = "From the table"
_TYPED = "Typed in"
_OTHER_LEVEL = "(any other)"


# A typed row


def _training_edges(model: Model, name: str) -> tuple[float, ...]:
    """Return the edges of the bands in which a model's summary of its training counts a column's values."""
    if model.training:
        for summary in (*model.training.columns, *model.formulas.parent_summaries):
            if summary.name == name and summary.role in _NUMERIC_ROLES:
                return summary.edges
    return ()


def _starting_value(model: Model, name: str) -> float | None:
    """Return a value from the middle of a column in training, or else what the model puts in for a gap."""
    # What the model knows of a corrected spectrum is not on the scale in which the analyst types.
    spectra = model.encoder.spectra
    if spectra and name in spectra.columns:
        return None

    edges = _training_edges(model, name)
    if edges:
        middle = median_low(edges)
        # Edges that all lie on or halfway between whole numbers suggest a column of whole numbers.
        if all(edge % 1 in (0, 0.5) for edge in edges):
            return float(math.floor(middle))
        return middle

    fills = [
        feature.fill for feature in model.form.features if feature.column == name and feature.role in _NUMERIC_ROLES
    ]
    if fills:
        return median_low(fills)
    return None


# Each of the next four functions draws one box, and returns its value as the cells of a single row. Streamlit does not
# let a visitor empty a box that was given a value, so the first value is set through the session's state instead.


def _level_box(label: str, key: str, levels: tuple[str, ...], level_label: Callable[[str], str]) -> pd.Categorical:
    labels: dict[str | None, str] = {level: level_label(level) for level in levels}
    labels[None] = "(missing)"
    level = st.selectbox(label, list(labels), format_func=labels.__getitem__, key=key, persist_state="session")
    return pd.Categorical([level], levels)


def _date_box(label: str, key: str, start: float | None, is_parent: bool) -> np.ndarray:
    first_moment = None
    if is_parent:  # Of a date that only a formula reads, the model knows no usual value.
        first_moment = datetime.combine(date.today(), time())
    if start is not None:
        first_moment = datetime.fromisoformat(day(start))
    st.session_state.setdefault(key, first_moment)
    moment = st.datetime_input(
        label,
        value=None,
        min_value=datetime(1, 1, 1),
        max_value=_LAST_MOMENT,
        key=key,
        persist_state="session",
    )
    return np.array([moment or "NaT"], "datetime64[us]")


def _time_of_day_box(label: str, key: str, start_seconds: float | None) -> Floats:
    first_time = None
    if start_seconds is not None:
        minutes_since_midnight = int(start_seconds // 60) % _MINUTES_IN_A_DAY
        hour, minute = divmod(minutes_since_midnight, 60)
        first_time = time(hour, minute)
    st.session_state.setdefault(key, first_time)
    typed_time = st.time_input(label, value=None, step=60, key=key, persist_state="session")
    if typed_time is None:
        return np.array([np.nan])
    return np.array([3600 * typed_time.hour + 60 * typed_time.minute], float)


def _number_box(label: str, key: str, start: float | None) -> Floats:
    st.session_state.setdefault(key, start)
    value = st.number_input(label, value=None, format="%g", placeholder="missing", key=key, persist_state="session")
    if value is None:
        return np.array([np.nan])
    return np.array([value], float)


def _cell_box(model: Model, column: Input, key: str) -> Any:
    """Draw the box that suits a column, and return its value as the cells of a single row."""
    column_format = column.format or ColumnFormat()
    if column.name in model.encoder.by_name:
        column_format = format_of(column.name, model.encoder)
    unit = model.own_words.for_column(column.name).unit or column_format.unit
    if column_format.display == "duration":
        unit = "seconds"
    label = shorten(model.words.column_label(column.name), _LONGEST_LABEL)
    if unit and column.kind != "categorical":
        label += f" ({unit})"
    label = escape_markdown(label)

    if column.kind == "categorical":
        return _level_box(label, key, column.levels, partial(model.words.level_label, column.name))
    start = _starting_value(model, column.name)
    if column.kind == "date":
        return _date_box(label, key, start, is_parent=column.name not in model.encoder.by_name)
    if column_format.display == "time_of_day":
        return _time_of_day_box(label, key, start)
    return _number_box(label, key, start)


def _typed_row(opened: OpenRun, model: Model) -> Cells | None:
    """Draw a box for each column that a model reads, and return the row. The run's table is not loaded for this."""
    columns = _columns_to_type(model)
    if len(columns) > _MOST_COLUMNS_TYPED:
        st.info(f"This model reads {len(columns):,} columns, which is too many to type. Score a file instead.")
        return None
    st.caption("Only the columns that this model reads. Empty a box for a gap.")
    if model.formulas.where:
        st.caption(escape_markdown(f"It has learnt only from rows where {model.words.relabel(model.formulas.where)}."))
    is_folded = len(columns) > _MOST_COLUMNS_UNFOLDED
    area = st.expander(f"All {len(columns):,} columns") if is_folded else st.container()

    cells = {}
    with area:
        for first in range(0, len(columns), _BOXES_IN_A_LINE):
            slots = st.columns(_BOXES_IN_A_LINE, vertical_alignment="bottom")
            for slot, column in zip(slots, columns[first : first + _BOXES_IN_A_LINE], strict=False):
                # The key does not name the model, so the typed row stays when another model is picked.
                with slot:
                    cells[column.name] = _cell_box(model, column, f"typed {opened.handle.link} {column.name}")

    # A gap code that was typed means what it does in a file, and the derived columns are worked out as for one.
    to_read = [
        column for column in model.expected if column.format and (column.format.found_codes or column.is_derived)
    ]
    return cells | read_new_frame(pd.DataFrame(cells), to_read).cells


def _columns_to_type(model: Model) -> list[Input]:
    """Return the raw columns that a model reads. A gap code has no box, as it is typed in place of a value."""
    columns: dict[str, Input] = {}
    for column in (*model.raw_inputs, *model.formulas.parents):
        if column.format and column.format.is_of_codes:
            column = Input(column.format.part_of, column.format.kind_of_whole, format=column.format)
        first = columns.setdefault(column.name, column)
        # Each formula knows only the levels that it names.
        if first.kind == "categorical":
            columns[column.name] = replace(first, levels=tuple(dict.fromkeys((*first.levels, *column.levels))))

    watched = {source.name for source in model.formulas.parents}
    for name, column in columns.items():
        if column.kind == "categorical" and name not in model.encoder.by_name and name not in watched:
            columns[name] = replace(column, levels=(*column.levels, _OTHER_LEVEL))
    return list(columns.values())


# A row of the table


def _pick_row_index(opened: OpenRun, rows: LoadedTable) -> int:
    """Draw a box for a row's number, and return the row's index in the table. The box starts at a held-out row."""
    refitter = rows.refitter.untested
    first_held_out = int(refitter.problem.rows[refitter.fold.split.test[0]])
    row_number = st.number_input(
        "Row number",
        min_value=1,
        max_value=len(rows.table.frame),
        value=first_held_out + 1,
        key=f"row {opened.handle.link}",
        persist_state="session",
        width=160,
    )
    return row_number - 1


def _table_row(rows: LoadedTable, candidate: Candidate, row_index: int) -> Cells:
    """Draw one row of the table, say whether the model learnt from it, and return the cells that the model reads."""
    model = candidate.model
    read_columns = [column.name for column in model.encoder.inputs]
    table = rows.refitter.problem.preparation.mend_table(rows.table)
    row = table.frame.iloc[[row_index]]
    # The target and the columns that the model reads come first.
    shown_columns = list(dict.fromkeys([model.target, *read_columns, *row.columns]))
    show_rows(row[shown_columns], table.columns)

    learnt_rows = rows.refitter.problem.rows[fitted_rows(rows.refitter, candidate)]
    if row_index in learnt_rows:
        st.caption("The model learnt from this row, so getting it right proves little.")
    elif _is_outside_filter(model, row):
        st.warning("This row is outside the filter, so the model is not for it. In a file it would get no prediction.")
    else:
        st.caption("The model has not seen this row.")
    return cells_of(row, read_columns)


def _is_outside_filter(model: Model, row: pd.DataFrame) -> bool:
    answers = read_new_frame(row, [], optional=model.expected_tests)
    return bool(model.formulas.cover(answers).is_outside.any())


def pick_row(opened: OpenRun, candidate: Candidate) -> Cells | None:
    """Return the cells of the row that the visitor picks or types, or None after saying why there can be none."""
    run = opened.run
    if not (run.has_rows and run.shows_rows):
        reason = "are not shared with you" if run.has_rows else "were not imported"
        st.caption(f"This run's rows {reason}, so type one in.")
        return _typed_row(opened, candidate.model)

    controls = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with controls:
        source = st.radio("The row", [_FROM_TABLE, _TYPED], horizontal=True, key="row source", persist_state="session")
    rows = opened.handle.rows() if source == _FROM_TABLE else None
    if rows is None:
        return _typed_row(opened, candidate.model)
    with controls:
        row_index = _pick_row_index(opened, rows)
    return _table_row(rows, candidate, row_index)
