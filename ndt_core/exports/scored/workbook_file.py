"""Writes the scored file as an xlsx workbook. Rows and columns count from 1, as in a sheet."""

from python_calamine import SheetVisibleEnum

from ndt_core.exports.hidden_lines import HiddenLines
from ndt_core.exports.scored.csv_cells import as_one_array
from ndt_core.exports.scored.plain_table import are_plain_numbers, numbers_held_as_text, plain_table
from ndt_core.exports.scored.scoring import Scoring
from ndt_core.exports.scored.sheet_patch import NamesByCell, patch_workbook, read_content_types
from ndt_core.exports.scored.sheet_ranges import CellsByRow
from ndt_core.exports.spreadsheets import check_fits_in_sheet, safe_workbook
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.merged_cells import fill_merged_cells
from ndt_core.reading.formats.workbook import opened_workbook, read_sheet, sheet_rows, sheet_values
from ndt_core.reading.layout.layout import Layout
from ndt_core.tables.names import clean_name


def extend_workbook(scoring: Scoring) -> bytes | None:
    """Return an xlsx or xlsm workbook with the new columns and all else as it was, or None if that cannot be done."""
    layout = scoring.grid.origin.layout
    data = scoring.content.data
    # A transposed table has no layout. Neither it nor a ranked one has its rows where the sheet has them.
    if layout is None or scoring.order is not None:
        return None
    if b"template" in read_content_types(data):
        return None

    patched = patch_workbook(
        data,
        sheet=str(scoring.grid.detected.sheet),
        width=layout.width,
        new_cells=_collect_new_cells(scoring, layout),
        new_names=_locate_renamed_cells(scoring, layout),
    )
    if patched is not None and layout.header is None:
        scoring.note_missing_header()
    return patched


def rebuild_workbook(scoring: Scoring, layout: Layout) -> bytes:
    """Return a new workbook with the values of every sheet, and with the new columns in the one that was read."""
    grid = scoring.grid
    scored_name = str(grid.detected.sheet)
    new_cells = _collect_new_cells(scoring, layout)
    new_names = _locate_renamed_cells(scoring, layout)
    if layout.header is None:
        scoring.note_missing_header()

    # Read the values of every sheet.
    with opened_workbook(scoring.content.data) as book:
        scored_sheet = read_sheet(book, scoring.content.data, scored_name)
        sheets = {}
        for name in grid.sheets:
            if name == scored_name:
                sheets[name] = scored_sheet.rows
            else:
                sheets[name] = sheet_rows(sheet_values(book, name))
        hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}

    hidden_lines = {name: HiddenLines.of(scoring.content.data, name, rows) for name, rows in sheets.items()}

    # Edit the scored sheet's rows in place. The new workbook merges no cells, so each gets the value that it shared.
    rows = scored_sheet.rows
    fill_merged_cells(rows, scored_sheet.facts.merges, layout.body)
    for (row, column), name in new_names.items():
        rows[row - 1][column - 1] = name
    for row, cells in new_cells.items():
        rows[row - 1].extend(cells)

    # In a ranked sheet the titles and the header stay on top, and whatever else was not scored comes last.
    if scoring.order is not None:
        unscored = [row for row in range(layout.body, len(rows) + 1) if row not in new_cells]
        places = [row - 1 for row in (*range(1, layout.body), *grid.lines[scoring.order].tolist(), *unscored)]
        rows[:] = [rows[place] for place in places]
        hidden_lines[scored_name] = hidden_lines[scored_name].reordered(places)

    scoring.note("The scored workbook has the values of every sheet, but not their formulas or formatting.")
    return safe_workbook(sheets, hidden=hidden - {scored_name}, hidden_lines=hidden_lines)


def write_table_as_workbook(scoring: Scoring) -> bytes:
    """Return the scored table as the one sheet of a new workbook, with true numbers in its numeric columns."""
    table = plain_table(scoring)
    check_fits_in_sheet(len(table) + 1, table.num_columns)
    columns = [cells.to_pylist() for cells in table.columns]

    # Each cell of a sheet has a type of its own, so a text among the numbers can stay a text.
    for index in numbers_held_as_text(scoring, table):
        cells = columns[index]
        for row, is_number in enumerate(are_plain_numbers(as_one_array(table[index])).to_pylist()):
            if is_number:
                cells[row] = float(cells[row])

    rows = zip(*columns, strict=True)
    return safe_workbook({"Scored": [table.column_names, *rows]})


def _collect_new_cells(scoring: Scoring, layout: Layout) -> CellsByRow:
    """Return the values to add to each row of the sheet, with the new names for the header if there is one."""
    columns = [to_arrow(column).to_pylist() for _, column in scoring.added.items()]
    rows = zip(*columns, strict=True)
    new_cells: CellsByRow = dict(zip(scoring.grid.lines.tolist(), rows, strict=True))
    if layout.header is not None:
        new_cells[layout.start] = list(scoring.added)
    return new_cells


def _locate_renamed_cells(scoring: Scoring, layout: Layout) -> NamesByCell:
    """Return the header's cells that hold a new column's name, each with the name that it gets."""
    if not scoring.renamed:
        return {}
    grid = scoring.grid
    with opened_workbook(scoring.content.data) as book:
        sheet = sheet_values(book, str(grid.detected.sheet))
        top_rows = sheet.to_python(skip_empty_area=False, nrows=layout.body)

    # A header may have several rows, and the name may stand in any of them.
    new_names = {}
    header_rows = top_rows[layout.start - 1 : layout.body - 1]
    for row, cells in enumerate(header_rows, layout.start):
        for old_name, new_name in scoring.renamed.items():
            column = grid.origin.first_column + grid.names.index(old_name) + 1
            if clean_name(str(cells[column - 1])) == old_name:
                new_names[row, column] = new_name
    return new_names
