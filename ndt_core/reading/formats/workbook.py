"""Reads one sheet of an xlsx, xls or ods workbook into a grid."""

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
from ndt_core.reading.formats.sheet import Sheet, sheet_grid
from ndt_core.reading.formats.sheet_facts import Merge, sheet_facts
from ndt_core.reading.formats.workbook_limits import DAMAGED, check_unpacked
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import check_size, file_format
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import quote, suggest


@contextmanager
def opened_workbook(data: bytes) -> Iterator[CalamineWorkbook]:
    """Opens a workbook within the limits, and turns any failure to read it into a plain message."""
    if data.startswith(b"PK"):
        check_unpacked(data)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            yield book
    except BaseException as error:
        # A panic in calamine's Rust code arrives as a class that cannot be imported and is no Exception.
        if not isinstance(error, CalamineError) and type(error).__name__ != "PanicException":
            raise
        if "EncryptedPackage".encode("utf-16-le") in data or isinstance(error, PasswordError):
            raise InputError("The workbook has a password. Save a copy without one.") from error
        raise InputError(DAMAGED) from error


def sheet_values(book: CalamineWorkbook, name: str) -> CalamineSheet:
    """Parse a sheet's values, without the extra pass that finds its merged cells."""
    return book.get_sheet_by_name(name, load_merged_cells=False)


def sheet_rows(sheet: CalamineSheet) -> list[list[Any]]:
    """Every cell from A1 to the last that is filled, with "" for an empty one."""
    last_row, last_column = sheet.end or (0, 0)
    check_size(8 * last_row * last_column, unpacked=True)
    return sheet.to_python(skip_empty_area=False)


def read_sheet(book: CalamineWorkbook, data: bytes, name: str) -> Sheet:
    """Read a sheet's cells, and what its workbook says about them."""
    # calamine refuses to look for merged cells in an ods workbook. `sheet_facts` finds those.
    calamine_finds_merges = file_format(data) != "ods"
    # calamine releases the interpreter's lock while it parses, so the facts are gathered meanwhile.
    with ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(book.get_sheet_by_name, name, load_merged_cells=calamine_finds_merges)
        facts = sheet_facts(data, name, lambda: (parsing.result().end or (-1, -1))[0] + 1)
    sheet = parsing.result()
    if calamine_finds_merges:
        facts.merges += [Merge(*first, *last) for first, last in sheet.merged_cell_ranges]
    return Sheet(sheet_rows(sheet), facts)


def read_workbook(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """Reads the sheet that `options` names, or else the first that holds a table."""
    with opened_workbook(data) as book:
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        names = tuple(each.name for each in sheets)
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        sheet = _choose_sheet(book, names, visible, options.sheet)
        chosen = read_sheet(book, data, sheet)
    if not chosen.rows:
        raise InputError(f"The sheet {quote(sheet)} is empty. Choose a sheet that holds a table.")

    grid = sheet_grid(chosen, options, known)
    notices = []
    if options.sheet is None and len(names) > 1:
        words = "Read the sheet $names[0]. The workbook also has <$quoted|other sheets>; set the sheet to switch."
        others = tuple(name for name in names if name != sheet)
        notices.append(Notice("sheets", words, quoted=others, names=(sheet,)))
    return replace(grid, notices=notices + grid.notices, detected=replace(grid.detected, sheet=sheet), sheets=names)


def _choose_sheet(book: CalamineWorkbook, names: tuple[str, ...], visible: list[str], wanted: str | None) -> str:
    if wanted is not None:
        for name in names:
            if name.strip().casefold() == wanted.strip().casefold():
                return name
        raise InputError(f"The workbook has no sheet {quote(wanted)}. {suggest(wanted, names, 'sheets')}")
    if not names:
        raise InputError("The workbook has no sheet of cells. Choose a file that holds a table.")
    choices = visible or list(names)
    if len(choices) == 1:
        return choices[0]
    # The first sheet of any size, which passes over a cover or a page of notes.
    sizes = {name: (sheet := sheet_values(book, name)).height * sheet.width for name in choices}
    return next(name for name in choices if 4 * sizes[name] >= max(sizes.values()))
