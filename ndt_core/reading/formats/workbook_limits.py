"""Refuses a small workbook that would grow beyond the limits when it is opened."""

import io
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import IO, NamedTuple
from xml.parsers import expat

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.reading.formats import xlsb_parts
from ndt_core.reading.size_limits import MEGABYTE, check_sheet_area, check_unpacked_size
from ndt_core.reading.source import ZIP_ERRORS

DAMAGED_WORKBOOK = "The workbook is damaged or cut off. Open it in a spreadsheet program and save it again."
ODS_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")

_LONGEST_NUMBER = 10  # digits or letters
_LOWER_CASE_BIT = 32  # In ASCII, setting it makes a capital small and leaves a digit as it is.
_OVERLAP_BYTES = 100
_THREADS = 2


class _Numerals(NamedTuple):
    """A way to write numbers, with `base` digits that are neighbours in ASCII."""

    lowest_digit: str
    lowest_value: int
    base: int


_DECIMAL_DIGITS = _Numerals(lowest_digit="0", lowest_value=0, base=10)
_COLUMN_LETTERS = _Numerals(lowest_digit="a", lowest_value=1, base=26)


class _ScannedCells(NamedTuple):
    columns: Ints  # of each filled cell, counting from 1
    rows: Ints
    shared_texts: Ints  # for each cell that refers to one of the workbook's shared texts, that text's index


class _SheetExtent(NamedTuple):
    n_rows: int
    n_columns: int
    n_text_bytes: int


def column_number(letters: bytes) -> int:
    """Return the number of a sheet's column.

    >>> column_number(b"A"), column_number(b"AA")
    (1, 27)
    """
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def check_zipped_workbook(data: bytes) -> None:
    """Refuse an xlsx, xlsb or ods workbook that is too large once opened. Each is a zip archive."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_parts(archive)
    except InputError:  # It is a ValueError, which the next clause would reword.
        raise
    except (*ZIP_ERRORS, *xlsb_parts.DAMAGE_ERRORS, expat.ExpatError) as error:
        raise InputError(DAMAGED_WORKBOOK) from error


def _holds_shared_texts(part: zipfile.ZipInfo) -> bool:
    return "sharedStrings" in part.filename


def _check_parts(archive: zipfile.ZipFile) -> None:
    parts = archive.infolist()
    check_unpacked_size(sum(part.file_size for part in parts))
    if file_is_xlsb(archive):
        _check_xlsb_parts(archive)
        return

    # Reading each part to its end proves the size that it claims. The shared texts come first, as sheets refer to them.
    shared_text_lengths = np.zeros(0, dtype=int)
    for part in sorted(parts, key=_holds_shared_texts, reverse=True):
        with archive.open(part) as stream:
            if _holds_shared_texts(part):
                # Each text lies between <si> and </si>, so every other piece is one.
                shared_texts = stream.read(part.file_size + 1).split(b"si>")[1::2]
                shared_text_lengths = np.fromiter(map(len, shared_texts), int)
                del shared_texts  # They may be most of the workbook.
            elif part.filename == "content.xml":
                _OpenDocumentSize().check(stream)
            else:
                _check_xlsx_sheet(stream, shared_text_lengths)


def file_is_xlsb(archive: zipfile.ZipFile) -> bool:
    """Tell whether a zipped workbook has binary parts. One that claims both sorts is damaged."""
    names = archive.namelist()
    if "xl/workbook.bin" in names and ("xl/workbook.xml" in names or "content.xml" in names):
        raise InputError(DAMAGED_WORKBOOK)
    return "xl/workbook.bin" in names


def _check_xlsb_parts(archive: zipfile.ZipFile) -> None:
    """Refuse an xlsb workbook by the same measures as `_check_xlsx_sheet` has."""
    text_lengths: dict[int | None, int] = {}
    if "xl/sharedStrings.bin" in archive.namelist():
        text_lengths.update(enumerate(xlsb_parts.shared_text_lengths(archive.read("xl/sharedStrings.bin"))))
    for part in xlsb_parts.sheet_parts(archive).values():
        n_rows = 0
        n_columns = 0
        n_text_bytes = 0
        for cell in xlsb_parts.filled_cells(archive.read(part)):
            n_rows = max(n_rows, cell.row + 1)
            n_columns = max(n_columns, cell.column + 1)
            n_text_bytes += text_lengths.get(cell.shared_text, 0)
        check_sheet_area(n_rows * n_columns)
        check_unpacked_size(n_text_bytes)


def _check_xlsx_sheet(stream: IO[bytes], shared_text_lengths: Ints) -> None:
    """Refuse a sheet that is too large as a full rectangle, or with its shared texts spelt out in each cell.

    That is how a sheet is held. So one far-off cell, or one long text in many cells, costs as much as a huge table.
    """
    measure = partial(_measure_block, shared_text_lengths=shared_text_lengths)
    n_rows = 0
    n_columns = 0
    n_text_bytes = 0
    with ThreadPoolExecutor(_THREADS) as pool:  # NumPy releases the interpreter's lock.
        for extent in pool.map(measure, _overlapping_blocks(stream)):
            n_rows = max(n_rows, extent.n_rows)
            n_columns = max(n_columns, extent.n_columns)
            n_text_bytes += extent.n_text_bytes
            check_sheet_area(n_rows * n_columns)
            check_unpacked_size(n_text_bytes)


def _read_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(MEGABYTE), b"")


def _overlapping_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield blocks that start with the end of the one before, so that a cell across two is whole in the second."""
    overlap = b""
    for block in _read_blocks(stream):
        yield overlap + block
        overlap = block[-_OVERLAP_BYTES:]


def _measure_block(block: bytes, shared_text_lengths: Ints) -> _SheetExtent:
    cells = _scan_cells(block)
    n_text_bytes = 0
    if len(shared_text_lengths):
        n_text_bytes = int(shared_text_lengths.take(cells.shared_texts, mode="clip").sum())
    return _SheetExtent(
        n_rows=int(cells.rows.max(initial=0)),
        n_columns=int(cells.columns.max(initial=0)),
        n_text_bytes=n_text_bytes,
    )


def _scan_cells(block: bytes) -> _ScannedCells:
    """Find the filled cells in a block of a sheet's XML, and the shared texts that they refer to.

    `<c r="B7" t="s"><v>12</v></c>` is a cell in column 2 and row 7 that holds shared text 12. The bytes are searched
    with NumPy, as a regular expression would take three times as long as calamine takes to read the sheet.
    """
    xml = np.frombuffer(block, np.uint8)

    # An attribute is found by its "=", and told by the last letter of its name. The bytes after the "=" must be there.
    equals_signs = np.flatnonzero(xml[:-4] == ord("="))
    attribute_letters = xml[equals_signs - 1]
    # A tag is found by its ">", and told by the byte before that. One that the block cuts off counts as empty.
    tag_ends = np.flatnonzero(xml == ord(">"))
    last_bytes_of_tags = np.append(xml[tag_ends - 1], ord("/"))

    # An address is the quoted value of an attribute whose whole name is r.
    follows_white_space = xml[equals_signs - 2] <= ord(" ")
    is_quoted = (xml[equals_signs + 1] == ord('"')) | (xml[equals_signs + 1] == ord("'"))
    addresses = equals_signs[(attribute_letters == ord("r")) & follows_white_space & is_quoted]
    columns, ends_of_letters = _parse_numbers_at(xml, addresses + 2, _COLUMN_LETTERS)
    rows, _ = _parse_numbers_at(xml, ends_of_letters, _DECIMAL_DIGITS)
    # The address of a row has no letters, and the tag of an empty cell ends in "/>".
    has_content = last_bytes_of_tags[tag_ends.searchsorted(addresses)] != ord("/")
    is_filled = (columns > 0) & (rows > 0) & has_content

    # After t="s", the next <v> holds the index of a shared text.
    types = equals_signs[attribute_letters == ord("t")]
    is_shared = (xml[types + 2] == ord("s")) & (xml[types + 3] == xml[types + 1])
    value_tag_ends = tag_ends[last_bytes_of_tags[:-1] == ord("v")]
    next_value_tags = value_tag_ends.searchsorted(types[is_shared])
    next_value_tags = next_value_tags[next_value_tags < len(value_tag_ends)]
    shared_texts, _ = _parse_numbers_at(xml, value_tag_ends[next_value_tags] + 1, _DECIMAL_DIGITS)

    return _ScannedCells(columns[is_filled], rows[is_filled], shared_texts)


def _parse_numbers_at(xml: Ints, positions: Ints, numerals: _Numerals) -> tuple[Ints, Ints]:
    """Return the number that starts at each position, or 0 where none does, and the position after it."""
    numbers = np.zeros(len(positions), np.int64)
    # All numbers are read at once, a digit at a time. One that has ended stays at its position.
    for _ in range(_LONGEST_NUMBER):
        characters = xml.take(positions, mode="clip") | _LOWER_CASE_BIT
        # A character below the lowest digit wraps around to a large byte, so one comparison tests both ends.
        digits = characters - np.uint8(ord(numerals.lowest_digit))
        is_digit = digits < numerals.base
        if not is_digit.any():
            break
        numbers = np.where(is_digit, numbers * numerals.base + digits + numerals.lowest_value, numbers)
        positions = positions + is_digit
    return numbers, positions


class _OpenDocumentSize:
    """Adds up the sheets of an ods workbook, in which one cell or row may stand for any number of copies."""

    def __init__(self) -> None:
        self._n_cells_in_earlier_sheets = 0
        self._n_characters = 0
        # The extent of the filled cells in the current sheet.
        self._n_rows = 0
        self._n_columns = 0
        # The last row and column that the current cell covers, counting from 1.
        self._row = 0
        self._column = 0
        # How many rows the current row stands for, and how many cells the current cell.
        self._row_copies = 1
        self._cell_copies = 1

    def check(self, stream: IO[bytes]) -> None:
        """Parse a workbook's content.xml, and refuse it as soon as it is too large."""
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start_element
        parser.CharacterDataHandler = self._count_characters
        for block in _read_blocks(stream):
            parser.Parse(block)
            check_sheet_area(self._n_cells_in_earlier_sheets + self._n_rows * self._n_columns)
            check_unpacked_size(self._n_characters)

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ODS_CELL_TAGS:
            n_repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self._column += n_repeats
            self._cell_copies = n_repeats * self._row_copies
            is_filled = (
                "office:value-type" in attributes or "office:value" in attributes or "table:formula" in attributes
            )
            if is_filled:
                self._n_rows = self._row
                self._n_columns = max(self._n_columns, self._column)
                self._count_characters(attributes.get("office:string-value", "") + attributes.get("table:formula", ""))
        elif tag == "table:table-row":
            self._row_copies = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self._row += self._row_copies
            self._column = 0
        elif tag == "table:table":
            self._n_cells_in_earlier_sheets += self._n_rows * self._n_columns
            self._n_rows = 0
            self._n_columns = 0
            self._row = 0
        elif tag == "text:s":  # a run of spaces
            n_spaces = abs(int(attributes.get("text:c", 1)))
            self._n_characters += self._cell_copies * n_spaces

    def _count_characters(self, text: str) -> None:
        self._n_characters += self._cell_copies * len(text.strip())
