"""Reads one sheet of an xlsx, xlsb, xls or ods workbook into a grid. The library calamine parses the cells."""

import io
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.formats.sheet import Worksheet, sheet_grid
from ndt_core.reading.formats.sheet_facts import MergedRange, read_sheet_facts
from ndt_core.reading.formats.workbook_limits import DAMAGED_WORKBOOK, check_zipped_workbook
from ndt_core.reading.grid import Grid
from ndt_core.reading.size_limits import check_sheet_area
from ndt_core.reading.source import file_format
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import quote, suggest

# An xlsx workbook with a password is wrapped in the container of an xls file, as a stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_FAIR_SIZE = 0.25  # of a sheet, as a share of the cells in the workbook's largest


@contextmanager
def opened_workbook(data: bytes) -> Iterator[CalamineWorkbook]:
    """Open a workbook within the limits, and turn any failure to read it into a plain message."""
    if data.startswith(b"PK"):
        check_zipped_workbook(data)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            yield book
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a class that cannot be imported and is no Exception.
        is_panic = type(error).__name__ == "PanicException"
        if not isinstance(error, CalamineError) and not is_panic:
            raise
        if isinstance(error, PasswordError) or _ENCRYPTED_STREAM in data:
            raise InputError("The workbook has a password. Save a copy without one.") from error
        raise InputError(DAMAGED_WORKBOOK) from error


def sheet_values(book: CalamineWorkbook, name: str) -> CalamineSheet:
    """Parse a sheet's values, without the extra pass that finds its merged cells."""
    return book.get_sheet_by_name(name, load_merged_cells=False)


def sheet_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """Return every cell from A1 to the last that is filled, with "" for an empty one."""
    if sheet.end is not None:
        last_row, last_column = sheet.end
        check_sheet_area(last_row * last_column)
    return sheet.to_python(skip_empty_area=False)


def _count_rows(sheet: CalamineSheet) -> int:
    """Count the rows from the top of a sheet to the last that is filled."""
    if sheet.end is None:
        return 0
    last_row, _ = sheet.end
    return last_row + 1


def read_sheet(book: CalamineWorkbook, data: bytes, name: str) -> Worksheet:
    """Read a sheet's cells, and what its workbook says about them. `data` are the bytes that `book` was opened from."""
    # calamine refuses to look for merged cells in an ods workbook. `read_sheet_facts` finds those.
    calamine_finds_merges = file_format(data) != "ods"
    # calamine releases the interpreter's lock while it parses, so the facts are gathered meanwhile.
    with ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(book.get_sheet_by_name, name, load_merged_cells=calamine_finds_merges)
        facts = read_sheet_facts(data, name, count_rows=lambda: _count_rows(parsing.result()))
    sheet = parsing.result()
    if calamine_finds_merges:
        for top_left, bottom_right in sheet.merged_cell_ranges:
            facts.merges.append(MergedRange(*top_left, *bottom_right))
    return Worksheet(sheet_rows(sheet), facts)


def read_workbook(data: bytes, options: ReadOptions, known_names: Collection[str] = ()) -> Grid:
    """Read the sheet that `options` names, or else the first that holds a table."""
    with opened_workbook(data) as book:
        entries = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        sheet_names = tuple(entry.name for entry in entries)
        if options.sheet is None:
            visible_names = tuple(entry.name for entry in entries if entry.visible == SheetVisibleEnum.Visible)
            sheet_name = _first_sheet_of_fair_size(book, visible_names or sheet_names)
        else:
            sheet_name = _match_sheet_name(options.sheet, sheet_names)
        sheet = read_sheet(book, data, sheet_name)
    if not sheet.rows:
        raise InputError(f"The sheet {quote(sheet_name)} is empty. Choose a sheet that holds a table.")

    grid = sheet_grid(sheet, options, known_names)
    notices = []
    if options.sheet is None and len(sheet_names) > 1:
        template = "Read the sheet $names[0]. The workbook also has <$quoted|other sheets>; set the sheet to switch."
        other_names = tuple(name for name in sheet_names if name != sheet_name)
        notices.append(Notice("sheets", template, quoted=other_names, names=(sheet_name,)))
    return replace(
        grid,
        notices=notices + grid.notices,
        detected=replace(grid.detected, sheet=sheet_name),
        sheets=sheet_names,
    )


def _match_sheet_name(wanted: str, sheet_names: tuple[str, ...]) -> str:
    """Return the sheet's name as the workbook spells it, whatever the letter case and outer spaces of `wanted`."""
    for name in sheet_names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    raise InputError(f"The workbook has no sheet {quote(wanted)}. {suggest(wanted, sheet_names, 'sheets')}")


def _first_sheet_of_fair_size(book: CalamineWorkbook, sheet_names: tuple[str, ...]) -> str:
    """Choose the first sheet that is not much smaller than the largest. That passes over a cover or a page of notes."""
    if not sheet_names:
        raise InputError("The workbook has no sheet of cells. Choose a file that holds a table.")
    if len(sheet_names) == 1:
        return sheet_names[0]
    n_cells = {}
    for name in sheet_names:
        sheet = sheet_values(book, name)
        n_cells[name] = sheet.height * sheet.width
    fewest_cells = _FAIR_SIZE * max(n_cells.values())
    return next(name for name in sheet_names if n_cells[name] >= fewest_cells)
