"""Takes a sheet's new columns into its table and its filter, so that sorting keeps each row with its prediction.

Rows and columns count from 1.
"""

import posixpath
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.sax.saxutils import quoteattr

from xlsxwriter.utility import xl_col_to_name

from ndt_core.reading.formats.workbook_limits import column_number

CellsByRow = dict[int, Sequence[Any]]  # the values to add to each row. The top row's are the names, if it is a header

# The range of a table, a filter or a sort, as in <autoFilter ref="A1:D20". `start` reaches up to the colon.
_RANGE = re.compile(
    rb"""(?P<start><(?:\w+:)?(?:table|autoFilter|sortState)\b[^>]*?\sref=["'][A-Z]+(?P<top>\d+):)"""
    rb"(?P<last_column>[A-Z]+)(?P<bottom>\d+)"
)
# A pattern for the name that holds a filter's range, as in Sheet1!$A$1:$D$20, given its top, last column and bottom.
_FILTER_NAME = rb"(?P<start>_xlnm\._FilterDatabase[^>]*>[^<]*?!\$[A-Z]+\$%b:\$)%b(?=\$%b<)"
_WORKBOOK_PART = "xl/workbook.xml"

# A sheet links to its tables. A table lists its columns, each with an id, and says how many there are.
_TABLE_LINK = re.compile(r"""Target=["']([^"']*table[^"'/]*\.xml)""")
_TABLE_COLUMNS = re.compile(
    rb"""(?P<start><(?P<prefix>(?:\w+:)?)tableColumns\b[^>]*?count=["'])(?P<count>\d+)"""
    rb"(?P<columns>.*)(?P<end></(?P=prefix)tableColumns>)",
    re.DOTALL,
)
_TABLE_COLUMN_ID = re.compile(rb"""\sid=["'](\d+)""")

# A run of columns that share a style, as in <col min="5" max="9" hidden="1"/>. A width of 0 hides them too.
_COLUMN_RUN = re.compile(rb"<(?:\w+:)?col\s[^>]*?(?:/>|></(?:\w+:)?col>)")
_HIDDEN = re.compile(rb"""\shidden=["'][1t]|\swidth=["']0(\.0*)?["']""")
_RUN_END = re.compile(rb"""(?P<start>\s(?P<end>min|max)=["'])(?P<column>\d+)""")
_UNHIDDEN_WIDTH = 14  # characters


@dataclass(frozen=True)
class _NewColumns:
    """The rectangle of a sheet that the new cells fill."""

    top: int
    bottom: int
    first_column: int
    names: Sequence[Any]

    @property
    def last_column(self) -> int:
        return self.first_column + len(self.names) - 1

    @property
    def last_letters(self) -> bytes:
        return xl_col_to_name(self.last_column - 1).encode()

    def shares_rows_with(self, cell_range: re.Match[bytes]) -> bool:
        """Tell whether a match of `_RANGE` covers any row that has new cells."""
        return int(cell_range["top"]) <= self.bottom and int(cell_range["bottom"]) >= self.top

    def widen(self, cell_range: re.Match[bytes]) -> bytes:
        """Return a match of `_RANGE`, widened to the last new column if it covers any row that has new cells."""
        if not self.shares_rows_with(cell_range):
            return cell_range[0]
        return cell_range["start"] + self.last_letters + cell_range["bottom"]


def widen_ranges(
    archive: zipfile.ZipFile, part: str, xml: bytes, width: int, new_cells: CellsByRow
) -> dict[str, bytes] | None:
    """Return the parts of the workbook that change, by name, with the sheet's own `part` among them.

    `xml` is the sheet with `new_cells` after its first `width` columns. Return None if a table over their rows does
    not end beside them.
    """
    top = min(new_cells)
    new_columns = _NewColumns(top=top, bottom=max(new_cells), first_column=width + 1, names=new_cells[top])
    xml = _unhide_columns(xml, new_columns.first_column, new_columns.last_column)

    # The sheet's own filter and sort come after its cells, which therefore need no search.
    cells, end_of_cells, after_cells = xml.rpartition(b"sheetData>")
    changed_parts = {part: cells + end_of_cells + _RANGE.sub(new_columns.widen, after_cells)}

    # Excel keeps the filter's range a second time, as a name.
    for cell_range in _RANGE.finditer(after_cells):
        if new_columns.shares_rows_with(cell_range):
            changed_parts[_WORKBOOK_PART] = _widen_filter_name(archive.read(_WORKBOOK_PART), cell_range, new_columns)
            break

    # Each table is a part of its own.
    for table_part in _find_table_parts(archive, part):
        table = archive.read(table_part)
        table_range = _RANGE.search(table)
        if table_range is None or not new_columns.shares_rows_with(table_range):
            continue
        ends_beside = column_number(table_range["last_column"]) == width and int(table_range["top"]) == top
        listed_columns = _TABLE_COLUMNS.search(table)
        if not ends_beside or listed_columns is None:
            return None
        table = _list_new_columns(table, listed_columns, new_columns.names)
        changed_parts[table_part] = _RANGE.sub(new_columns.widen, table)
    return changed_parts


def _widen_filter_name(workbook: bytes, filter_range: re.Match[bytes], new_columns: _NewColumns) -> bytes:
    """Return the workbook's XML, in which the name for the filter's old range reaches the last new column."""
    pattern = _FILTER_NAME % (filter_range["top"], filter_range["last_column"], filter_range["bottom"])
    return re.sub(pattern, rb"\g<start>" + new_columns.last_letters, workbook, count=1)


def _find_table_parts(archive: zipfile.ZipFile, sheet_part: str) -> list[str]:
    """Return the names of the parts that hold the sheet's tables."""
    folder, name = posixpath.split(sheet_part)
    links_part = f"{folder}/_rels/{name}.rels"
    parts = archive.namelist()
    if links_part not in parts:
        return []

    table_parts = []
    for link in _TABLE_LINK.findall(archive.read(links_part).decode()):
        # A link starts either from the sheet's folder or from the root of the archive.
        table_part = posixpath.normpath(posixpath.join("/", folder, link)).lstrip("/")
        if table_part in parts:
            table_parts.append(table_part)
    return table_parts


def _list_new_columns(table: bytes, listed: re.Match[bytes], names: Sequence[Any]) -> bytes:
    """Return a table's XML with more columns in its list, which is the match `listed` of `_TABLE_COLUMNS`."""
    columns = listed["columns"]
    last_id = max(map(int, _TABLE_COLUMN_ID.findall(columns)), default=0)
    for column_id, name in enumerate(names, last_id + 1):
        quoted_name = quoteattr(str(name)).encode()
        columns += b'<%btableColumn id="%d" name=%b/>' % (listed["prefix"], column_id, quoted_name)

    n_columns = int(listed["count"]) + len(names)
    new_list = listed["start"] + b"%d" % n_columns + columns + listed["end"]
    return table[: listed.start()] + new_list + table[listed.end() :]


def _unhide_columns(xml: bytes, first: int, last: int) -> bytes:
    """Return the sheet's XML, with the columns from `first` to `last` cut out of each run of hidden ones."""
    # The runs come before the cells, which therefore need no search.
    before_cells, start_of_cells, cells = xml.partition(b"sheetData")
    before_cells = _COLUMN_RUN.sub(lambda run: _unhide_in_run(run[0], first, last), before_cells)
    return before_cells + start_of_cells + cells


def _unhide_in_run(run: bytes, first: int, last: int) -> bytes:
    """Return a run of columns as up to three: those before `first`, those up to `last` in view, and those after."""
    ends = {match["end"]: int(match["column"]) for match in _RUN_END.finditer(run)}
    low = ends.get(b"min", 0)
    high = ends.get(b"max", 0)
    if not _HIDDEN.search(run) or high < first or low > last:
        return run

    tag = run.split()[0]
    shown_ends = b'min="%d" max="%d"' % (max(low, first), min(high, last))
    runs = b'%b %b width="%d" customWidth="1"/>' % (tag, shown_ends, _UNHIDDEN_WIDTH)
    if low < first:
        runs = _move_run(run, low, first - 1) + runs
    if high > last:
        runs += _move_run(run, last + 1, high)
    return runs


def _move_run(run: bytes, low: int, high: int) -> bytes:
    """Return a run with the same style, for the columns from `low` to `high`."""
    ends = {b"min": low, b"max": high}
    return _RUN_END.sub(lambda match: match["start"] + b"%d" % ends[match["end"]], run)
