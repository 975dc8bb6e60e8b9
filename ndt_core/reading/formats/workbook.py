"""Reads one sheet of an xlsx workbook into a grid."""

import io
import re
import zipfile
from collections.abc import Collection
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.reading.formats.records import Record
from ndt_core.reading.grid import Grid, tidy
from ndt_core.reading.layout.layout import find_layout
from ndt_core.reading.source import MEGABYTE, ZIP_ERRORS, check_shape, check_size
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.wording import listing, number_label, quote, suggest

_DAMAGED = "The workbook is damaged or cut off. Open it in a spreadsheet program and save it again."
_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^>]{0,200}\s)?r=["']([A-Za-z]{1,7})(\d{1,10})["'][^>/]{0,200}>""")
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^>]{0,200}>\s*<(?:\w+:)?v>(\d{1,9})<""")


def read_workbook(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    _check_unpacked(data)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = tuple(each.name for each in sheets)
            visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
            sheet = _choose_sheet(book, names, visible, options.sheet)
            rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(_DAMAGED) from error
    if not rows:
        raise InputError(f"The sheet {quote(sheet)} is empty. Choose a sheet that holds a table.")

    grid = _sheet_grid(rows, options, known)
    notices = []
    if options.sheet is None and len(names) > 1:
        others = listing([name for name in names if name != sheet])
        notices.append(f"Read the sheet {quote(sheet)}. The workbook also has {others}; set the sheet to switch.")
    return replace(grid, notices=notices + grid.notices, detected=replace(grid.detected, sheet=sheet), sheets=names)


def _check_unpacked(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(item.file_size for item in archive.infolist()), unpacked=True)
            lengths = np.zeros(0, dtype=int)
            # Reading each part to its end proves the size that it claims. The shared texts come first.
            for item in sorted(archive.infolist(), key=lambda item: "sharedStrings" not in item.filename):
                with archive.open(item) as stream:
                    if "sharedStrings" in item.filename:
                        lengths = np.fromiter(map(len, stream.read(item.file_size + 1).split(b"si>")[1::2]), int)
                    else:
                        _check_sheet(stream, lengths)
    except InputError:
        raise
    except ZIP_ERRORS as error:
        raise InputError(_DAMAGED) from error


def _check_sheet(stream: IO[bytes], lengths: Ints) -> None:
    """A sheet is held as a full rectangle, with its shared texts, of these lengths, spelt out in each cell.

    So one far-off cell, or one long text in many cells, costs as much as a huge table.
    """
    rows = columns = text = 0
    tail = b""
    while fresh := stream.read(MEGABYTE):
        block, tail = tail + fresh, fresh[-100:]  # an overlap, for a cell that lies across two blocks
        if cells := _FILLED_CELL.findall(block):
            letters, numbers = zip(*cells, strict=True)
            rows = max(rows, *map(int, set(numbers)))
            columns = max(columns, *map(_column_number, set(letters)))
        if len(lengths):
            text += int(lengths.take(list(map(int, _SHARED_TEXT.findall(block))), mode="clip").sum())
        check_size(max(8 * rows * columns, text), unpacked=True)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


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
    sizes = {name: (sheet := book.get_sheet_by_name(name)).height * sheet.width for name in choices}
    return next(name for name in choices if 4 * sizes[name] >= max(sizes.values()))


def _text(cell: Any) -> str:
    return number_label(cell) if isinstance(cell, float) else str(cell)


def _sheet_grid(rows: list[list[Any]], options: ReadOptions, known: Collection[str]) -> Grid:
    check_shape(len(rows) - 100, len(rows[0]) - 1)
    skipped = options.skip_lines or 0
    top = enumerate(rows[skipped : skipped + max(30, min(500, 100_000 // len(rows[0])))], skipped + 1)
    layout = find_layout([Record(line, list(map(_text, row))) for line, row in top], options, known)
    body = rows[layout.body - 1 :]
    cells = [_column([row[index] for row in body]) for index in range(layout.width)]
    detected = replace(
        options, separator=None, encoding=None, header=layout.header is not None, skip_lines=layout.start - 1
    )
    lines = np.arange(layout.body, layout.body + len(body))
    names = layout.header or [""] * layout.width
    grid = Grid(names, cells, lines, "row", layout.notices, detected, typed_names=layout.typed or names)
    return tidy(grid, layout.header is not None, known)


def _column(cells: list[Any]) -> pa.Array:
    """True numbers go on as numbers, where no decimal mark can be mistaken."""
    values = [None if cell == "" else cell for cell in cells]
    if set(map(type, values)) <= {int, float, type(None)}:
        return pa.array(np.array(values, dtype=float), from_pandas=True)
    return pa.array(list(map(_text, cells)), pa.string())
