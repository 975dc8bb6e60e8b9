"""Writes the scored file as an xlsx workbook."""

from collections.abc import Sequence
from typing import Any

from python_calamine import SheetVisibleEnum

from ndt_core.exports.scored.csv_cells import TEXT
from ndt_core.exports.scored.plain_table import are_plain_numbers, plain_table
from ndt_core.exports.scored.scoring import Scoring, whole
from ndt_core.exports.scored.sheet_patch import patched_workbook
from ndt_core.exports.spreadsheets import check_fits, safe_workbook
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.workbook import opened_workbook, sheet_rows
from ndt_core.reading.layout.layout import Layout
from ndt_core.tables.names import clean_name


def extended_workbook(scoring: Scoring, layout: Layout) -> bytes:
    """The workbook with the new columns in the sheet that was read, and with all its other sheets."""
    grid, sheet = scoring.grid, str(scoring.grid.detected.sheet)
    values = zip(*(to_arrow(column).to_pylist() for _, column in scoring.added.items()), strict=True)
    new_cells: dict[int, Sequence[Any]] = dict(zip(grid.lines.tolist(), values, strict=True))
    if layout.header is None:
        scoring.note_unnamed()
    else:
        new_cells[layout.start] = list(scoring.added)
    new_names = _new_names(scoring, layout)
    if scoring.content.form == "xlsx" and scoring.order is None:
        patched = patched_workbook(scoring.content.data, sheet, layout.width, new_cells, new_names)
        if patched is not None:
            return patched

    with opened_workbook(scoring.content.data) as book:
        sheets = {name: sheet_rows(book.get_sheet_by_name(name)) for name in grid.sheets}
        hidden = {each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible}
    rows = sheets[sheet]
    for (row, column), name in new_names.items():
        rows[row - 1][column - 1] = name
    for row, cells in new_cells.items():
        rows[row - 1].extend(cells)
    if scoring.order is not None:
        rest = [row for line, row in enumerate(rows, 1) if line >= layout.body and line not in new_cells]
        rows[layout.body - 1 :] = [rows[line - 1] for line in grid.lines[scoring.order]] + rest
    scoring.note("The scored workbook has the values of every sheet, but not their formulas or formatting.")
    return safe_workbook(sheets, hidden - {sheet})


def table_workbook(scoring: Scoring) -> bytes:
    """The scored table as the one sheet of a new workbook, with true numbers in its numeric columns."""
    table = plain_table(scoring)
    check_fits(len(table) + 1, table.num_columns)
    columns = [cells.to_pylist() for cells in table.columns]
    for index, name in enumerate(scoring.grid.names):
        if name in scoring.numeric and table[index].type == TEXT:
            numbers = are_plain_numbers(whole(table[index])).to_pylist()
            columns[index] = [
                float(cell) if plain else cell for cell, plain in zip(columns[index], numbers, strict=True)
            ]
    return safe_workbook({"Scored": [table.column_names, *zip(*columns, strict=True)]})


def _new_names(scoring: Scoring, layout: Layout) -> dict[tuple[int, int], str]:
    """The header cells that must be renamed, by row and column."""
    if not scoring.renamed:
        return {}
    grid = scoring.grid
    with opened_workbook(scoring.content.data) as book:
        top = book.get_sheet_by_name(str(grid.detected.sheet)).to_python(skip_empty_area=False, nrows=layout.body)
    columns = {grid.origin.first_column + grid.names.index(name): name for name in scoring.renamed}
    return {
        (line, column + 1): scoring.renamed[name]
        for line, row in enumerate(top[layout.start - 1 : layout.body - 1], layout.start)
        for column, name in columns.items()
        if clean_name(str(row[column])) == name
    }
