"""Each column's kind, gaps and distribution, with a way to change its kind or leave it out."""

import secrets
from dataclasses import dataclass, field
from typing import Any, get_args

import pandas as pd
import streamlit as st

from ndt_core.tables.profile import describe, distribution
from ndt_core.tables.read_options import Kind
from ndt_core.tables.table import Column, Table
from ndt_core.ui.data.choices import SheetChoices
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.wording import unquoted_listing

_ROW_HEIGHT = 35
_Cells = dict[tuple[int, str], Any]  # by the row and the heading


@dataclass
class _Grid:
    """What the browser's grid holds in its editable cells: those it was `given`, and the `edits` laid over them.

    A grid scrolls to its top when its key changes, and loses a click on a cell that is changed from the server. So
    the key stays, and a cell that has been clicked is always given the same value.
    """

    columns: tuple[str, ...]  # the scope, and then the names
    given: _Cells
    edits: _Cells = field(default_factory=dict)
    key: str = field(default_factory=lambda: f"columns {secrets.token_hex(4)}")


def _editable_cells(table: Table, choices: SheetChoices) -> _Cells:
    dropped, cells = set(choices.dropped), _Cells()
    for row, column in enumerate(table.columns):
        cells[row, "Use"], cells[row, "Kind"] = column.used and column.name not in dropped, column.kind
    return cells


def _grid_for(scope: str, table: Table, choices: SheetChoices) -> _Grid:
    """The grid on screen, or a new one if its edits no longer agree with the choices."""
    columns, wanted = (scope, *table.frame.columns), _editable_cells(table, choices)
    grid: _Grid = st.session_state.setdefault("column grid", _Grid((), {}))
    on_screen = grid.columns == columns and grid.key in st.session_state
    if on_screen and all(wanted[cell] == value for cell, value in grid.edits.items()):
        grid.given = wanted | {cell: grid.given[cell] for cell in grid.edits}
    else:
        grid = st.session_state["column grid"] = _Grid(columns, wanted)
    return grid


def _take_edits(grid: _Grid, table: Table, choices: SheetChoices) -> None:
    """Apply each cell that has changed since the last call. The grid reports all of its edits every time."""
    rows = st.session_state[grid.key]["edited_rows"]
    reported = {(int(row), heading): value for row, cells in rows.items() for heading, value in cells.items()}
    edits = {cell: grid.given[cell] for cell in grid.edits} | reported  # an edit that was undone is not reported
    for (row, heading), value in edits.items():
        if value != grid.edits.get((row, heading), grid.given[row, heading]):
            if heading == "Use":
                _set_use(table, table.columns[row], bool(value), choices)
            elif value:
                choices.reading.kinds[table.columns[row].name] = value
    grid.edits = edits


def _set_use(table: Table, column: Column, use: bool, choices: SheetChoices) -> None:
    others = tuple(name for name in choices.dropped if name != column.name)
    choices.dropped = others if use else (*others, column.name)
    if not use and column.name == choices.target:
        choices.target = None
    if use and not column.used:
        stored_as = table.frame[column.name].dtype.kind
        kind: Kind = "numeric" if stored_as == "f" else "date" if stored_as == "M" else "categorical"
        choices.reading.kinds[column.name] = kind


def _profile(table: Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": column.name,
            "Gaps": column.missing,
            "Distribution": distribution(table, column.name),
            "Values": describe(table, column.name) if column.used else f"Left out. {column.reason}",
        }
        for column in table.columns
    )


def column_editor(scope: str, table: Table, choices: SheetChoices) -> None:
    grid, frame = _grid_for(scope, table, choices), remember("profile", table, lambda: _profile(table)).copy()
    for place, heading in ((0, "Use"), (2, "Kind")):
        frame.insert(place, heading, [grid.given[row, heading] for row in range(len(frame))])
    st.data_editor(
        frame,
        key=grid.key,
        on_change=_take_edits,
        args=(grid, table, choices),
        hide_index=True,
        height=min(3 + _ROW_HEIGHT * (len(frame) + 1), 318),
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
    # Below the grid, so that a longer list does not move the rows from under the pointer.
    dropped = set(choices.dropped)
    left_out = [column.name for column in table.columns if not column.used or column.name in dropped]
    leaving = f" Left out: {unquoted_listing(left_out, 6)}." if left_out else ""
    st.caption(escape_markdown(f"Untick a column to leave it out. Double-click a kind to change it.{leaving}"))
