"""Each column's kind, gaps and distribution, with a way to change its kind or leave it out."""

import secrets
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

import pandas as pd
import streamlit as st

from ndt_core.study.problem import Problem
from ndt_core.tables.profile import describe, distribution
from ndt_core.tables.read_options import Kind
from ndt_core.tables.table import Column, Table
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.wording import unquoted_listing

# In pixels.
_ROW_HEIGHT = 35
_BORDERS_HEIGHT = 3
MAX_GRID_HEIGHT = 318

_MOST_LEFT_OUT_NAMED = 6
_KIND_OF_DTYPE: dict[str, Kind] = {"f": "numeric", "M": "date"}
_ROLES = ("group", "time", "weight", "count")

# Keys of the session's state.
_GRID_SLOT = "column grid"
_SET_ASIDE_SLOT = "columns set aside"


class _GridCell(NamedTuple):
    """Where a cell lies in the grid, which has a row for each column of the table."""

    row: int
    heading: str


_GridValues = dict[_GridCell, Any]


@dataclass
class _EditorGrid:
    """What the browser's grid holds in its editable cells: those it was `given`, and the `edits` laid over them.

    A grid scrolls to its top when its key changes, and loses a click on a cell that is changed from the server. So
    the key stays, and a cell that has been clicked is always given the same value.
    """

    subject: tuple[str, ...]  # the scope, and then the names of the table's columns
    given: _GridValues
    edits: _GridValues = field(default_factory=dict)
    key: str = field(default_factory=lambda: f"columns {secrets.token_hex(4)}")


def _set_aside(scope: str) -> frozenset[str]:
    """Return the columns that a repair or a setting kept from being features, when the question was last checked."""
    its_scope, names = st.session_state.get(_SET_ASIDE_SLOT, (scope, frozenset()))
    return names if its_scope == scope else frozenset()


def follow_problem(scope: str, table: Table, choices: SheetChoices, problem: Problem) -> None:
    """Draw the page again if the grid has a tick for a column that the problem sets aside, such as its group.

    The grid is drawn before the question is checked, as that check can be slow.
    """
    ticked = {column.name for column in table.columns if column.used} - set(choices.dropped)
    names = frozenset(left_out.column for left_out in problem.left_out) & ticked
    if names != _set_aside(scope):
        st.session_state[_SET_ASIDE_SLOT] = (scope, names)
        st.rerun()


def _unticked(scope: str, table: Table, choices: SheetChoices) -> list[str]:
    """Return the names of the columns that are neither features nor the target."""
    no_features = {*choices.dropped, *_set_aside(scope)}
    return [column.name for column in table.columns if not column.used or column.name in no_features]


def column_editor(scope: str, table: Table, choices: SheetChoices) -> None:
    """Show the grid of the table's columns, and under it those that are left out."""
    grid = _grid_for(scope, table, choices)
    frame = remember("profile", table, lambda: _profile(table)).copy()
    rows = range(len(frame))
    frame.insert(0, "Use", [grid.given[_GridCell(row, "Use")] for row in rows])
    frame.insert(2, "Kind", [grid.given[_GridCell(row, "Kind")] for row in rows])

    full_height = _BORDERS_HEIGHT + _ROW_HEIGHT * (len(frame) + 1)  # with the row of headings
    st.data_editor(
        frame,
        key=grid.key,
        on_change=_take_edits,
        args=(grid, table, choices),
        hide_index=True,
        height=min(full_height, MAX_GRID_HEIGHT),
        row_height=_ROW_HEIGHT,
        disabled=["Column", "Gaps", "Distribution", "Values"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=70, pinned=True),
            "Kind": st.column_config.SelectboxColumn(options=get_args(Kind), required=True, width=110),
            "Gaps": st.column_config.NumberColumn(format="localized", width=60),
            "Distribution": st.column_config.BarChartColumn(y_min=0, color="blue", width=120),
            "Values": st.column_config.TextColumn(width="large"),
        },
    )

    # This goes below the grid, so that a longer list does not move the rows from under the pointer.
    caption = "Untick a column to leave it out. Double-click a kind to change it."
    left_out = _unticked(scope, table, choices)
    if left_out:
        caption += f" Left out: {unquoted_listing(left_out, _MOST_LEFT_OUT_NAMED)}."
    st.caption(escape_markdown(caption))


def _profile(table: Table) -> pd.DataFrame:
    """Return the cells of the grid that cannot be edited."""
    rows = []
    for column in table.columns:
        values = describe(table, column.name) if column.used else f"Left out. {column.reason}"
        bars = distribution(table, column.name)
        rows.append({"Column": column.name, "Gaps": column.missing, "Distribution": bars, "Values": values})
    return pd.DataFrame(rows)


def _chosen_values(scope: str, table: Table, choices: SheetChoices) -> _GridValues:
    """Return what the editable cells should show."""
    unticked = set(_unticked(scope, table, choices))
    values: _GridValues = {}
    for row, column in enumerate(table.columns):
        values[_GridCell(row, "Use")] = column.name not in unticked
        values[_GridCell(row, "Kind")] = column.kind
    return values


def _grid_for(scope: str, table: Table, choices: SheetChoices) -> _EditorGrid:
    """Return the grid that is on screen, or a new one if its edits no longer agree with the choices."""
    subject = (scope, *table.frame.columns)
    chosen = _chosen_values(scope, table, choices)

    grid: _EditorGrid | None = st.session_state.get(_GRID_SLOT)
    if grid is not None and grid.subject == subject and grid.key in st.session_state:
        edits_agree = all(chosen[cell] == value for cell, value in grid.edits.items())
        if edits_agree:
            grid.given = chosen | {cell: grid.given[cell] for cell in grid.edits}
            return grid

    grid = _EditorGrid(subject, given=chosen)
    st.session_state[_GRID_SLOT] = grid
    return grid


def _take_edits(grid: _EditorGrid, table: Table, choices: SheetChoices) -> None:
    """Apply each cell that has changed since the last call."""
    # The grid reports all of its edits every time, but not one that was undone. That cell is as it was given.
    edits = {cell: grid.given[cell] for cell in grid.edits}
    for row, values in st.session_state[grid.key]["edited_rows"].items():
        for heading, value in values.items():
            edits[_GridCell(int(row), heading)] = value

    for cell, value in edits.items():
        value_before = grid.edits.get(cell, grid.given[cell])
        if value == value_before:
            continue
        column = table.columns[cell.row]
        if cell.heading == "Kind":
            if value:
                choices.reading.kinds[column.name] = value
        elif value:
            _include_column(table, column, choices)
            if column.name in _set_aside(grid.subject[0]):
                _end_other_use(column, choices)
        else:
            _leave_column_out(column, choices)
    grid.edits = edits


def _include_column(table: Table, column: Column, choices: SheetChoices) -> None:
    """Make a column a feature. One of a kind that is never used gets the kind that suits its cells."""
    choices.undrop(column.name)
    if not column.used:
        dtype_kind = table.frame[column.name].dtype.kind
        choices.reading.kinds[column.name] = _KIND_OF_DTYPE.get(dtype_kind, "categorical")


def _end_other_use(column: Column, choices: SheetChoices) -> None:
    """Make a feature of a column that splits or weights the rows, whether the analyst or a repair set it to."""
    for role in _ROLES:
        if getattr(choices, role) == column.name:
            setattr(choices, role, None)
    for target_choices in choices.targets.values():
        if target_choices.exposure == column.name:
            target_choices.exposure = None
    choices.use = tuple(dict.fromkeys((*choices.use, column.name)))


def _leave_column_out(column: Column, choices: SheetChoices) -> None:
    choices.undrop(column.name)  # so that it is listed once
    choices.dropped += (column.name,)
    if column.name == choices.target:
        choices.target = None
