"""Reads what calamine does not give of an xlsb workbook: a sheet's size before it is parsed, and its cells' formats.

Such a workbook is a zip archive as an xlsx one is, but its parts are series of binary records. Microsoft's [MS-XLSB]
describes them, and the names of the constants follow that.
"""

import posixpath
import struct
import zipfile
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

_ROW_HEADER = 0
_FILLED_CELLS = range(2, 12)  # a number, an error, a flag, a text, or a formula that gives one of those
_CELL_WITH_SHARED_TEXT = 7
_SHARED_TEXT = 19
_NUMBER_FORMAT = 44
_CELL_FORMAT = 47
_SHEET_ENTRY = 156
_BEGIN_CELL_FORMATS = 617
_END_CELL_FORMATS = 618

_ROW = struct.Struct("<I7xB")  # its number, and a byte of flags
_IS_HIDDEN = 0x10
_CELL = struct.Struct("<IH")  # its column and its style
_CELL_VALUE_START = 8
_LONG = struct.Struct("<I")
_SHORT = struct.Struct("<H")

DAMAGE_ERRORS = (struct.error, LookupError, ElementTree.ParseError)


class XlsbCell(NamedTuple):
    """A filled cell of a sheet. Rows and columns count from 0."""

    row: int
    column: int
    style: int
    shared_text: int | None  # the index of its text among the workbook's
    is_hidden: bool  # with its row


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the content of each record."""
    position = 0
    while position < len(part):
        record_type, position = _read_varying_number(part, position, most_bytes=2)
        size, position = _read_varying_number(part, position, most_bytes=4)
        yield record_type, part[position : position + size]
        position += size


def _read_varying_number(part: bytes, position: int, most_bytes: int) -> tuple[int, int]:
    """Return a number and the position after it. Each byte gives seven bits, and its top bit says that more follow."""
    number = part[position]
    if number < 0x80:
        return number, position + 1
    number = 0
    for index in range(most_bytes):
        byte = part[position + index]
        number |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            break
    return number, position + index + 1


def _read_text(content: bytes, position: int) -> tuple[str, int]:
    """Return a text, which is its length and then UTF-16, and the position after it."""
    (length,) = _LONG.unpack_from(content, position)
    start = position + _LONG.size
    end = start + 2 * length
    return content[start:end].decode("utf-16-le", "replace"), end


def filled_cells(sheet: bytes) -> Iterator[XlsbCell]:
    """Yield the cells of a sheet's part that hold a value."""
    row = 0
    row_flags = 0
    for record_type, content in _records(sheet):
        if record_type == _ROW_HEADER:
            row, row_flags = _ROW.unpack_from(content)
        elif record_type in _FILLED_CELLS:
            column, style = _CELL.unpack_from(content)
            shared_text = None
            if record_type == _CELL_WITH_SHARED_TEXT:
                (shared_text,) = _LONG.unpack_from(content, _CELL_VALUE_START)
            yield XlsbCell(row, column, style, shared_text, bool(row_flags & _IS_HIDDEN))


def shared_text_lengths(shared_texts: bytes) -> Sequence[int]:
    """Return about how many characters each of a workbook's shared texts has."""
    return [len(content) // 2 for record_type, content in _records(shared_texts) if record_type == _SHARED_TEXT]


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the name of the file that holds each sheet, by the sheet's name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.bin.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    parts = {}
    for record_type, content in _records(archive.read("xl/workbook.bin")):
        if record_type == _SHEET_ENTRY:
            link_id, position = _read_text(content, 8)  # after its visibility and its number
            name, _ = _read_text(content, position)
            # The target is either absolute or relative to the folder xl.
            parts[name] = posixpath.normpath(posixpath.join("/xl", targets[link_id])).lstrip("/")
    return parts


def number_formats(styles: bytes) -> tuple[list[int], dict[int, str]]:
    """Return the id of each cell style's number format, and the code of each format that is not built in."""
    format_ids: list[int] = []
    codes = {}
    is_among_cell_formats = False
    for record_type, content in _records(styles):
        if record_type == _NUMBER_FORMAT:
            (format_id,) = _SHORT.unpack_from(content)
            codes[format_id], _ = _read_text(content, _SHORT.size)
        elif record_type in (_BEGIN_CELL_FORMATS, _END_CELL_FORMATS):
            is_among_cell_formats = record_type == _BEGIN_CELL_FORMATS
        elif record_type == _CELL_FORMAT and is_among_cell_formats:
            format_ids += _SHORT.unpack_from(content, _SHORT.size)  # after the style that it is based on
    return format_ids, codes
