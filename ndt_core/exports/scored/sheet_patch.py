"""Adds columns to one sheet of an xlsx workbook by editing that sheet's XML.

Every other part is copied, so formulas with their saved values, formats, charts and other sheets stay. A library
that loads and saves the whole workbook would lose some of those.
"""

import io
import math
import re
import zipfile
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name

from ndt_core.exports.scored.sheet_ranges import widened_ranges
from ndt_core.exports.spreadsheets import LAST_COLUMN
from ndt_core.reading.formats.sheet_facts import sheet_part
from ndt_core.reading.formats.workbook_limits import column_number

_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
_ROW_NUMBER = re.compile(rb"""\sr=["'](\d+)""")
_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]+)""")
_FILLED_COLUMN = re.compile(rb"""[<:]c\s(?:[^>]*?\s)?r=["']([A-Za-z]+)\d+["'][^>/]*>\s*<[^/]""")
_STYLE = re.compile(rb"""\ss=["']\d+["']""")
_SPANS = re.compile(rb"""\sspans=["'][^"']*["']""")
_DIMENSION = re.compile(rb"""(dimension\s+ref=["'][A-Z]+\d+:)([A-Z]+)""")
_TYPES = "[Content_Types].xml"
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def patched_workbook(
    data: bytes, sheet: str, width: int, new_cells: dict[int, Sequence[Any]], new_names: dict[tuple[int, int], str]
) -> bytes | None:
    """The workbook with `new_cells`, by row, to the right of all that is filled. None if it cannot be edited so.

    `width` is the number of columns that were read, and `new_names` replace the cells at a row and column.
    Rows and columns count from 1.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        part = sheet_part(archive, sheet)
        if part is None:
            return None
        xml = archive.read(part)
        if new_names and b"tablePart" in xml:  # an Excel table and its formulas hold the names as well
            return None
        width = max([width, *map(column_number, set(_FILLED_COLUMN.findall(xml)))])
        patched = _patched_sheet(xml, width, new_cells, new_names)
        changed = patched and widened_ranges(archive, part, patched, width, new_cells)
        if not changed:
            return None
        out = io.BytesIO()
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, changed.get(name) or archive.read(name))
    return out.getvalue()


def content_types(data: bytes) -> bytes:
    """The part that says whether a workbook has macros, or is a template."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read(_TYPES) if _TYPES in archive.namelist() else b""


def _patched_sheet(
    xml: bytes, width: int, new_cells: dict[int, Sequence[Any]], new_names: dict[tuple[int, int], str]
) -> bytes | None:
    last = width + max(map(len, new_cells.values()))
    if last > LAST_COLUMN:
        return None
    renamed_rows, header = {row for row, _ in new_names}, min(new_cells)
    number, waiting = 0, set(new_cells)

    def patch_row(row: re.Match[bytes]) -> bytes:
        nonlocal number
        prefix, attributes, cells = row[1], row[2], row[3] or b""
        number = int(found[1]) if (found := _ROW_NUMBER.search(attributes)) else number + 1
        if number not in new_cells and number not in renamed_rows:
            return row[0]
        waiting.discard(number)
        style = b""
        last_letters = _COLUMN.search(cells, max(0, cells.rfind(b"<" + prefix + b"c ")))
        if number == header or number in renamed_rows or (last_letters and column_number(last_letters[1]) > width):
            cells, style = _kept_cells(cells, number, width, new_names)
        style = style if number == header else b""
        values = enumerate(new_cells.get(number, ()), width + 1)
        added = b"".join(_cell(prefix, number, column, value, style) for column, value in values)
        return b"<%brow%b>%b%b</%brow>" % (prefix, _SPANS.sub(b"", attributes), cells, added, prefix)

    def widen(dimension: re.Match[bytes]) -> bytes:
        return dimension[1] + xl_col_to_name(max(last, column_number(dimension[2])) - 1).encode()

    xml = _DIMENSION.sub(widen, _ROW.sub(patch_row, xml), count=1)
    return None if waiting else xml


def _kept_cells(cells: bytes, row: int, width: int, new_names: dict[tuple[int, int], str]) -> tuple[bytes, bytes]:
    """A row's cells, renamed and without the empty ones beyond `width`, and the style of the last."""
    kept, column, style = [], 0, b""
    for cell in _CELL.finditer(cells):
        column = column_number(found[1]) if (found := _COLUMN.search(cell[2])) else column + 1
        if column <= width:
            style = found[0] if (found := _STYLE.search(cell[2])) else b""
            name = new_names.get((row, column))
            kept.append(_cell(cell[1], row, column, name, style) if name else cell[0])
    return b"".join(kept), style


def _cell(prefix: bytes, row: int, column: int, value: Any, style: bytes) -> bytes:
    if value is None or value != value:
        return b""
    tag = "<" + prefix.decode()
    end = "</" + prefix.decode()
    start = f'{tag}c r="{xl_col_to_name(column - 1)}{row}"{style.decode()}'
    if type(value) in (int, float) and math.isfinite(value):
        return f"{start}>{tag}v>{value!r}{end}v>{end}c>".encode()
    text = escape(_UNWRITABLE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", str(value)))
    return f'{start} t="inlineStr">{tag}is>{tag}t xml:space="preserve">{text}{end}t>{end}is>{end}c>'.encode()
