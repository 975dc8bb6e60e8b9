"""Refuses a small workbook that would grow beyond the limits when it is opened."""

import io
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO
from xml.parsers import expat

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.reading.source import MEGABYTE, ZIP_ERRORS, check_size

DAMAGED = "The workbook is damaged or cut off. Open it in a spreadsheet program and save it again."
_LONGEST_NUMBER = 10  # digits or letters
_THREADS = 2


def check_unpacked(data: bytes) -> None:
    """Checks an xlsx or ods workbook, each of which is a zip archive of XML."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(sum(item.file_size for item in archive.infolist()), unpacked=True)
            lengths = np.zeros(0, dtype=int)
            # Reading each part to its end proves the size that it claims. The shared texts come first.
            for item in sorted(archive.infolist(), key=lambda item: "sharedStrings" not in item.filename):
                with archive.open(item) as stream:
                    if "sharedStrings" in item.filename:
                        lengths = np.fromiter(map(len, stream.read(item.file_size + 1).split(b"si>")[1::2]), int)
                    elif item.filename == "content.xml":
                        _OpenDocumentSize().check(stream)
                    else:
                        _check_sheet(stream, lengths)
    except InputError:
        raise
    except (*ZIP_ERRORS, expat.ExpatError) as error:
        raise InputError(DAMAGED) from error


def _read_numbers(xml: Ints, places: Ints, first: str, count: int, start: int) -> tuple[Ints, Ints]:
    """The number at each place, and where it ends. Its `count` digits run on from `first`, which is worth `start`."""
    numbers = np.zeros(len(places), np.int64)
    for _ in range(_LONGEST_NUMBER):
        digits = (xml.take(places, mode="clip") | 32) - np.uint8(ord(first))  # the 32 makes a capital small
        if not (goes_on := digits < count).any():
            break
        numbers, places = np.where(goes_on, numbers * count + digits + start, numbers), places + goes_on
    return numbers, places


def _cells_in(block: bytes) -> tuple[Ints, Ints, Ints]:
    """The column and the row of each filled cell, as in `<c r="B7">`, and each shared text that a cell refers to.

    A regular expression would take three times as long as calamine takes to read the sheet.
    """
    xml = np.frombuffer(block, np.uint8)
    signs, ends = np.flatnonzero(xml[:-4] == ord("=")), np.flatnonzero(xml == ord(">"))
    names, closers = xml[signs - 1], np.append(xml[ends - 1], ord("/"))
    quoted = (xml[signs + 1] == ord('"')) | (xml[signs + 1] == ord("'"))
    addresses = signs[(names == ord("r")) & (xml[signs - 2] <= ord(" ")) & quoted]
    letters, middles = _read_numbers(xml, addresses + 2, "a", 26, 1)
    numbers = _read_numbers(xml, middles, "0", 10, 0)[0]
    filled = (letters > 0) & (numbers > 0) & (closers[ends.searchsorted(addresses)] != ord("/"))
    kinds = signs[names == ord("t")]
    kinds = kinds[(xml[kinds + 2] == ord("s")) & (xml[kinds + 3] == xml[kinds + 1])]  # t="s"
    values = ends[closers[:-1] == ord("v")]
    following = values.searchsorted(kinds)
    return (
        letters[filled],
        numbers[filled],
        _read_numbers(xml, values[following[following < len(values)]] + 1, "0", 10, 0)[0],
    )


def _overlapping_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """A cell that lies across two of them is whole in the second."""
    tail = b""
    while fresh := stream.read(MEGABYTE):
        yield tail + fresh
        tail = fresh[-100:]


def _check_sheet(stream: IO[bytes], lengths: Ints) -> None:
    """A sheet is held as a full rectangle, with its shared texts, of these lengths, spelt out in each cell.

    So one far-off cell, or one long text in many cells, costs as much as a huge table.
    """

    def measure(block: bytes) -> tuple[int, int, int]:
        letters, numbers, shared = _cells_in(block)
        spelt_out = int(lengths.take(shared, mode="clip").sum()) if len(lengths) else 0
        return int(numbers.max(initial=0)), int(letters.max(initial=0)), spelt_out

    rows = columns = text = 0
    with ThreadPoolExecutor(_THREADS) as pool:  # NumPy releases the interpreter's lock
        for last_row, last_column, spelt_out in pool.map(measure, _overlapping_blocks(stream)):
            rows, columns, text = max(rows, last_row), max(columns, last_column), text + spelt_out
            check_size(max(8 * rows * columns, text), unpacked=True)


def column_number(letters: bytes) -> int:
    """The number of a sheet's column: 1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


class _OpenDocumentSize:
    """Adds up the sheets of an ods workbook, in which one cell or row may stand for any number of copies."""

    def __init__(self) -> None:
        self.earlier_cells = self.text = 0
        self.rows = self.columns = 0  # the extent of the filled cells in this sheet
        self.row = self.column = 0
        self.row_copies = self.copies = 1

    def check(self, stream: IO[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = self._element, self._characters
        while block := stream.read(MEGABYTE):
            parser.Parse(block)
            check_size(max(8 * (self.earlier_cells + self.rows * self.columns), self.text), unpacked=True)

    def _element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self.column, self.copies = self.column + repeats, repeats * self.row_copies
            if "office:value-type" in attributes or "office:value" in attributes or "table:formula" in attributes:
                self.rows, self.columns = self.row, max(self.columns, self.column)
                self._characters(attributes.get("office:string-value", "") + attributes.get("table:formula", ""))
        elif tag == "table:table-row":
            self.row_copies = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row, self.column = self.row + self.row_copies, 0
        elif tag == "table:table":
            self.earlier_cells += self.rows * self.columns
            self.rows = self.columns = self.row = 0
        elif tag == "text:s":  # a run of spaces
            self.text += self.copies * abs(int(attributes.get("text:c", 1)))

    def _characters(self, text: str) -> None:
        self.text += self.copies * len(text.strip())
