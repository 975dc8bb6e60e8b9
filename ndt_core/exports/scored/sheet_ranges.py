"""Takes a sheet's new columns into its table and its filter, so that sorting keeps each row with its prediction."""

import posixpath
import re
import zipfile
from collections.abc import Sequence
from typing import Any
from xml.sax.saxutils import quoteattr

from xlsxwriter.utility import xl_col_to_name

from ndt_core.reading.formats.workbook_limits import column_number

_RANGE = re.compile(rb"""(<(?:\w+:)?(?:table|autoFilter|sortState)\b[^>]*?\sref=["'][A-Z]+(\d+):)([A-Z]+)(\d+)""")
_FILTER_NAME = rb"(_xlnm\._FilterDatabase[^>]*>[^<]*?!\$[A-Z]+\$%b:\$)%b(?=\$%b<)"
_COLUMNS = re.compile(rb"""(<((?:\w+:)?)tableColumns\b[^>]*?count=["'])(\d+)(.*)(</\2tableColumns>)""", re.DOTALL)
_COLUMN_STYLE = re.compile(rb"<(?:\w+:)?col\s[^>]*?(?:/>|></(?:\w+:)?col>)")
_HIDES = re.compile(rb"""\shidden=["'][1t]|\swidth=["']0(\.0*)?["']""")
_ENDS = re.compile(rb"""(\s(min|max)=["'])(\d+)""")


def _shown(xml: bytes, first: int, last: int) -> bytes:
    """Cuts these columns out of each run of hidden ones."""

    def cut(found: re.Match[bytes]) -> bytes:
        ends = {each[2]: int(each[3]) for each in _ENDS.finditer(found[0])}
        low, high = ends.get(b"min", 0), ends.get(b"max", 0)
        if not _HIDES.search(found[0]) or high < first or low > last:
            return found[0]
        runs = [{b"min": low, b"max": first - 1}] * (low < first) + [{b"min": last + 1, b"max": high}] * (high > last)
        pieces = [_ENDS.sub(lambda end, run=run: end[1] + b"%d" % run[end[2]], found[0]) for run in runs]  # type: ignore[misc]
        tag = found[0].split()[0]
        shown = b'%b min="%d" max="%d" width="14" customWidth="1"/>' % (tag, max(low, first), min(high, last))
        pieces.insert(low < first, shown)
        return b"".join(pieces)

    head, mark, rest = xml.partition(b"sheetData")
    return _COLUMN_STYLE.sub(cut, head) + mark + rest


def _tables(archive: zipfile.ZipFile, part: str) -> list[str]:
    folder, name = posixpath.split(part)
    links = f"{folder}/_rels/{name}.rels"
    targets = (
        re.findall(r"""Target=["']([^"']*table[^"'/]*\.xml)""", archive.read(links).decode())
        if links in archive.namelist()
        else []
    )
    paths = (posixpath.normpath(posixpath.join("/", folder, each)).lstrip("/") for each in targets)
    return [each for each in paths if each in archive.namelist()]


def widened_ranges(
    archive: zipfile.ZipFile, part: str, xml: bytes, width: int, new_cells: dict[int, Sequence[Any]]
) -> dict[str, bytes] | None:
    """The parts that change with the sheet's `xml`. None if a table over the rows does not end beside the new cells."""
    top, names = min(new_cells), new_cells[min(new_cells)]
    letters, filters = xl_col_to_name(width + len(names) - 1).encode(), list[re.Match[bytes]]()

    def has_the_rows(found: re.Match[bytes]) -> bool:
        return int(found[2]) <= max(new_cells) and int(found[4]) >= top

    def widen(found: re.Match[bytes]) -> bytes:
        filters.extend([found] * has_the_rows(found))
        return found[1] + letters + found[4] if has_the_rows(found) else found[0]

    rows, mark, rest = _shown(xml, width + 1, width + len(names)).rpartition(b"sheetData>")
    changed = {part: rows + mark + _RANGE.sub(widen, rest)}
    for found in filters[:1]:  # Excel keeps the filter's range a second time, as a name
        own = re.compile(_FILTER_NAME % (found[2], found[3], found[4]))
        changed["xl/workbook.xml"] = own.sub(rb"\g<1>" + letters, archive.read("xl/workbook.xml"), count=1)
    for path in _tables(archive, part):
        table = archive.read(path)
        if not (whole := _RANGE.search(table)) or not has_the_rows(whole):
            continue
        if column_number(whole[3]) != width or int(whole[2]) != top or not (listed := _COLUMNS.search(table)):
            return None
        ids = enumerate(names, max(map(int, re.findall(rb"""\sid=["'](\d+)""", listed[4])), default=0) + 1)
        added = b"".join(
            b'<%btableColumn id="%d" name=%b/>' % (listed[2], n, quoteattr(str(each)).encode()) for n, each in ids
        )
        columns = listed[1] + b"%d" % (int(listed[3]) + len(names)) + listed[4] + added + listed[5]
        changed[path] = _RANGE.sub(widen, table[: listed.start()] + columns + table[listed.end() :])
    return changed
