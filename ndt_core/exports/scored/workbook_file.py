"""Writes the scored file as an xlsx workbook."""

from collections.abc import Sequence
from typing import Any

from python_calamine import SheetVisibleEnum

from ndt_core.exports.scored.csv_cells import TEXT
from ndt_core.exports.scored.plain_table import are_plain_numbers, plain_table
from ndt_core.exports.scored.scoring import Scoring, whole
from ndt_core.exports.scored.sheet_patch import content_types, patched_workbook
from ndt_core.exports.spreadsheets import check_fits, safe_workbook
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.sheet import fill_down
from ndt_core.reading.formats.workbook import opened_workbook, read_sheet, sheet_rows, sheet_values
from ndt_core.reading.layout.layout import Layout
from ndt_core.tables.names import clean_name


def _new_cells(scoring: Scoring, layout: Layout) -> dict[int, Sequence[Any]]:
    """By row, with the header's."""
    values = zip(*(to_arrow(column).to_pylist() for _, column in scoring.added.items()), strict=True)
    cells: dict[int, Sequence[Any]] = dict(zip(scoring.grid.lines.tolist(), values, strict=True))
    return cells if layout.header is None else cells | {layout.start: list(scoring.added)}


def patched_in_place(scoring: Scoring) -> bytes | None:
    """An xlsx or xlsm workbook with the new columns, and all else as it was. None if it cannot be edited so."""
    layout, data, sheet = scoring.grid.origin.layout, scoring.content.data, str(scoring.grid.detected.sheet)
    if layout is None or scoring.order is not None or b"template" in content_types(data):
        return None
    patched = patched_workbook(data, sheet, layout.width, _new_cells(scoring, layout), _new_names(scoring, layout))
    if patched and layout.header is None:
        scoring.note_unnamed()
    return patched


def rebuilt_workbook(scoring: Scoring, layout: Layout) -> bytes:
    """A new workbook with the values of every sheet, and with the new columns in the one that was read."""
    grid, sheet = scoring.grid, str(scoring.grid.detected.sheet)
    new_cells, new_names = _new_cells(scoring, layout), _new_names(scoring, layout)
    if layout.header is None:
        scoring.note_unnamed()
    with opened_workbook(scoring.content.data) as book:
        own = read_sheet(book, scoring.content.data, sheet)
        sheets = {name: own.rows if name == sheet else sheet_rows(sheet_values(book, name)) for name in grid.sheets}
        hidden = {each.name for each in book.sheets_metadata if each.visible != SheetVisibleEnum.Visible}
    rows = own.rows
    fill_down(rows, own.facts.merges, layout.body)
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
        top = sheet_values(book, str(grid.detected.sheet)).to_python(skip_empty_area=False, nrows=layout.body)
    columns = {grid.origin.first_column + grid.names.index(name): name for name in scoring.renamed}
    return {
        (line, column + 1): scoring.renamed[name]
        for line, row in enumerate(top[layout.start - 1 : layout.body - 1], layout.start)
        for column, name in columns.items()
        if clean_name(str(row[column])) == name
    }
