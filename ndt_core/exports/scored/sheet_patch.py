"""Adds columns to one sheet of an xlsx workbook by editing that sheet's XML.

Every other part is copied, so formulas with their saved values, formats, charts and other sheets stay. A library
that loads and saves the whole workbook would lose some of those.

A sheet's XML has rows of cells, such as `<row r="2"><c r="B2" s="1"><v>3.5</v></c></row>`. There `r` is the
address, without which a row or a cell follows the one before, and `s` is a style. Every tag may have the prefix of a
namespace, as in `<x:row>`. Rows and columns count from 1.
"""

import io
import math
import re
import zipfile
from typing import Any
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name

from ndt_core.exports.scored.sheet_ranges import CellsByRow, widen_ranges
from ndt_core.exports.spreadsheets import LAST_COLUMN
from ndt_core.reading.formats.sheet_facts import sheet_part
from ndt_core.reading.formats.workbook_limits import column_number

NamesByCell = dict[tuple[int, int], str]  # the texts that replace the cells at a row and a column

# Whole elements, empty or not.
_ROW = re.compile(rb"<(?P<prefix>(?:\w+:)?)row\b(?P<attributes>[^>]*?)(?:/>|>(?P<cells>.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rb"<(?P<prefix>(?:\w+:)?)c\b(?P<attributes>[^>]*?)(?:/>|>.*?</\1c>)", re.DOTALL)
# Their attributes.
_ROW_NUMBER = re.compile(rb"""\sr=["'](?P<number>\d+)""")
_COLUMN_LETTERS = re.compile(rb"""\sr=["'](?P<letters>[A-Za-z]+)""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
# The column of a cell that holds something, and not just a style.
_FILLED_COLUMN = re.compile(rb"""[<:]c\s(?:[^>]*?\s)?r=["']([A-Za-z]+)\d+["'][^>/]*>\s*<[^/]""")
# The range that the sheet says it uses, up to its last column.
_DIMENSION = re.compile(rb"""(?P<start>dimension\s+ref=["'][A-Z]+\d+:)(?P<last_column>[A-Z]+)""")
# Excel writes a character that XML cannot hold as _x001F_. An underscore that would look like such an escape gets one.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

_CONTENT_TYPES = "[Content_Types].xml"


def patch_workbook(data: bytes, sheet: str, width: int, new_cells: CellsByRow, new_names: NamesByCell) -> bytes | None:
    """Return the workbook with `new_cells` to the right of all that is filled, or None if it cannot be edited so.

    `width` is the number of columns that were read.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        part = sheet_part(archive, sheet)
        if part is None:
            return None
        xml = archive.read(part)
        # An Excel table and its formulas hold the names as well, so its columns cannot be renamed in the cells alone.
        if new_names and b"tablePart" in xml:
            return None

        for letters in set(_FILLED_COLUMN.findall(xml)):
            width = max(width, column_number(letters))
        patched_xml = _patch_sheet(xml, width, new_cells, new_names)
        if patched_xml is None:
            return None
        changed_parts = widen_ranges(archive, part, patched_xml, width, new_cells)
        if changed_parts is None:
            return None
        return _copy_archive(archive, changed_parts)


def read_content_types(data: bytes) -> bytes:
    """Return the part that says whether a workbook has macros, or is a template."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if _CONTENT_TYPES not in archive.namelist():
            return b""
        return archive.read(_CONTENT_TYPES)


def _copy_archive(archive: zipfile.ZipFile, changed_parts: dict[str, bytes]) -> bytes:
    """Return a copy of the archive in which some parts have other content."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as copy:
        # An archive may list a name twice.
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, changed_parts.get(name) or archive.read(name))
    return output.getvalue()


def _patch_sheet(xml: bytes, width: int, new_cells: CellsByRow, new_names: NamesByCell) -> bytes | None:
    """Return the sheet's XML with the new cells after column `width`, or None if there is no place for some."""
    last_column = width + max(map(len, new_cells.values()))
    if last_column > LAST_COLUMN:
        return None

    patcher = _RowPatcher(width, new_cells, new_names)
    xml = _ROW.sub(patcher.patch_row, xml)
    if patcher.rows_not_met:
        return None

    def widen_dimension(dimension: re.Match[bytes]) -> bytes:
        widest = max(last_column, column_number(dimension["last_column"]))
        return dimension["start"] + xl_col_to_name(widest - 1).encode()

    return _DIMENSION.sub(widen_dimension, xml, count=1)


class _RowPatcher:
    """Rewrites the rows of a sheet. It must be given all of them in order, as a row need not state its number."""

    def __init__(self, width: int, new_cells: CellsByRow, new_names: NamesByCell) -> None:
        self._width = width
        self._new_cells = new_cells
        self._new_names = new_names
        self._header_row = min(new_cells)
        self._renamed_rows = {row for row, _ in new_names}
        self._last_row = 0
        self.rows_not_met = set(new_cells)

    def patch_row(self, element: re.Match[bytes]) -> bytes:
        """Return the XML of one row, with its new cells and new names."""
        address = _ROW_NUMBER.search(element["attributes"])
        row = int(address["number"]) if address else self._last_row + 1
        self._last_row = row
        if row not in self._new_cells and row not in self._renamed_rows:
            return element[0]
        self.rows_not_met.discard(row)

        # Most rows keep their cells untouched, which saves going through them one by one.
        prefix = element["prefix"]
        cells = element["cells"] or b""
        style = b""
        if row == self._header_row:
            # The new names look like the last of the old ones.
            cells, style = self._rewrite_cells(cells, row)
        elif row in self._renamed_rows or self._reaches_new_columns(cells, prefix):
            cells, _ = self._rewrite_cells(cells, row)

        for column, value in enumerate(self._new_cells.get(row, ()), self._width + 1):
            cells += _write_cell(prefix, row, column, value, style)
        # `spans` is an optional hint of which columns the row uses, and would be out of date.
        attributes = _SPANS.sub(b"", element["attributes"])
        return b"<%brow%b>%b</%brow>" % (prefix, attributes, cells, prefix)

    def _reaches_new_columns(self, cells: bytes, prefix: bytes) -> bool:
        """Tell whether a row's last cell lies beyond the width, as an empty cell with a style may."""
        last_cell_start = max(0, cells.rfind(b"<" + prefix + b"c "))
        address = _COLUMN_LETTERS.search(cells, last_cell_start)
        return address is not None and column_number(address["letters"]) > self._width

    def _rewrite_cells(self, cells: bytes, row: int) -> tuple[bytes, bytes]:
        """Return a row's cells, renamed and without the empty ones beyond the width, and the style of the last."""
        kept = []
        column = 0
        style = b""
        for cell in _CELL.finditer(cells):
            address = _COLUMN_LETTERS.search(cell["attributes"])
            column = column_number(address["letters"]) if address else column + 1
            if column > self._width:
                continue
            style_attribute = _STYLE.search(cell["attributes"])
            style = style_attribute[0] if style_attribute else b""
            new_name = self._new_names.get((row, column))
            if new_name:
                kept.append(_write_cell(cell["prefix"], row, column, new_name, style))
            else:
                kept.append(cell[0])
        return b"".join(kept), style


def _write_cell(prefix: bytes, row: int, column: int, value: Any, style: bytes) -> bytes:
    """Return the XML of a cell with a number or a text. A gap, which is None or NaN, gets no cell."""
    if value is None or value != value:
        return b""
    ns = prefix.decode()
    attributes = f'r="{xl_col_to_name(column - 1)}{row}"{style.decode()}'
    if type(value) in (int, float) and math.isfinite(value):
        return f"<{ns}c {attributes}><{ns}v>{value!r}</{ns}v></{ns}c>".encode()

    # An inline string is never a formula, and needs no entry among the workbook's shared strings.
    text = escape(_NEEDS_ESCAPE.sub(_escape_character, str(value)))
    string = f'<{ns}is><{ns}t xml:space="preserve">{text}</{ns}t></{ns}is>'
    return f'<{ns}c {attributes} t="inlineStr">{string}</{ns}c>'.encode()


def _escape_character(character: re.Match[str]) -> str:
    return f"_x{ord(character[0]):04X}_"
