"""Reads the table of a web page or of an Excel 2003 XML file, which many programs export under the name .xls."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser
from typing import Any

from ndt_core.errors import InputError
from ndt_core.reading.formats.sheet import Worksheet, sheet_grid
from ndt_core.reading.formats.sheet_facts import MergedRange, SheetFacts
from ndt_core.reading.grid import Grid
from ndt_core.reading.records import pad_or_cut
from ndt_core.reading.size_limits import SPARE_LINES, check_cell_count, check_column_count, check_row_count
from ndt_core.reading.source import SAVE_AS
from ndt_core.tables.read_options import ReadOptions

# The last of each is Excel's tag, and the others are HTML's.
_ROW_TAGS = ("tr", "row")
_CELL_TAGS = ("td", "th", "cell")
_MOST_DIGITS = 9  # that are read of a span or an index


@dataclass
class _MarkupTable:
    rows: list[list[Any]] = field(default_factory=list)  # each ends with its last cell, so they differ in length
    width: int = 0
    merges: list[MergedRange] = field(default_factory=list)
    open_merges: list[MergedRange] = field(default_factory=list)  # those that reach down to the last row

    def start_row(self) -> None:
        self.open_merges = [merge for merge in self.open_merges if merge.last_row >= len(self.rows)]
        self.rows.append([])
        check_row_count(len(self.rows) - SPARE_LINES)

    def first_free_column(self, earliest: int) -> int:
        """Return the first column, from `earliest` on, that the last row has not filled and no merged cell covers."""
        column = max(earliest, len(self.rows[-1]))
        for merge in sorted(self.open_merges, key=lambda merge: merge.column):
            if merge.column <= column <= merge.last_column:
                column = merge.last_column + 1
        return column


def _without_prefix(name: str) -> str:
    """Return the name of a tag or an attribute without a prefix such as Excel's "ss:"."""
    return name.rpartition(":")[2]


def _whole_number(attributes: dict[str, str], name: str, default: int) -> int:
    text = attributes.get(name, "")
    if not text.isdecimal():
        return default
    return int(text[:_MOST_DIGITS])


class _TableParser(HTMLParser):
    """Collects every table's cells. Those that a merged cell covers are empty, as in a workbook."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_MarkupTable] = []
        self._open_tables: list[_MarkupTable] = []  # A cell may hold a table. The innermost comes last.
        self._n_cells = 0
        self._cell_pieces: list[str] | None = None  # the open cell's text so far, or None between cells
        self._cell_is_number = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = _without_prefix(tag)
        attributes = {_without_prefix(name): value or "" for name, value in attrs}
        # HTML lets a cell's end tag be left out, so the start of a table, a row or a cell ends the open cell too.
        if tag == "table":
            self._end_cell()
            table = _MarkupTable()
            self.tables.append(table)
            self._open_tables.append(table)
        elif tag in _ROW_TAGS:
            self._end_cell()
            if self._open_tables:
                self._open_tables[-1].start_row()
        elif tag in _CELL_TAGS:
            self._end_cell()
            if self._open_tables and self._open_tables[-1].rows:
                self._start_cell(self._open_tables[-1], attributes)
        elif tag == "data":  # Excel puts a cell's value and type in this.
            self._cell_is_number = attributes.get("type") == "Number"
        elif tag == "br":
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = _without_prefix(tag)
        if tag in _CELL_TAGS:
            self._end_cell()
        elif tag == "table":
            self._end_cell()
            if self._open_tables:
                self._open_tables.pop()

    def handle_data(self, data: str) -> None:
        if self._cell_pieces is not None:
            self._cell_pieces.append(data)

    def _start_cell(self, table: _MarkupTable, attributes: dict[str, str]) -> None:
        # Excel leaves out empty cells, and gives the next one its column as an index from 1.
        column = table.first_free_column(_whole_number(attributes, "index", 1) - 1)
        # HTML counts all the rows or columns that a merged cell covers, and Excel only the further ones.
        n_further_rows = max(_whole_number(attributes, "rowspan", 1) - 1, _whole_number(attributes, "mergedown", 0))
        n_further_columns = max(
            _whole_number(attributes, "colspan", 1) - 1, _whole_number(attributes, "mergeacross", 0)
        )
        check_column_count(column + n_further_columns)

        # The row is lengthened up to the new cell, which gets its text when it ends.
        cells = table.rows[-1]
        n_new_cells = column + 1 - len(cells)
        self._n_cells += n_new_cells
        check_cell_count(self._n_cells)
        cells.extend([""] * n_new_cells)
        table.width = max(table.width, len(cells))
        self._cell_pieces = []
        self._cell_is_number = False

        if n_further_rows or n_further_columns:
            row = len(table.rows) - 1
            merge = MergedRange(row, column, row + n_further_rows, column + n_further_columns)
            table.merges.append(merge)
            table.open_merges.append(merge)

    def _end_cell(self) -> None:
        if self._cell_pieces is None:
            return
        words = "".join(self._cell_pieces).split()
        self._cell_pieces = None
        cells = self._open_tables[-1].rows[-1]
        cells[-1] = " ".join(words)
        if self._cell_is_number:
            with suppress(ValueError):
                cells[-1] = float(cells[-1])


def read_markup(data: bytes, options: ReadOptions, known_names: Collection[str] = ()) -> Grid:
    """Read the largest table in HTML or XML, as pages use others for their layout."""
    parser = _TableParser()
    with suppress(AssertionError):  # The parser raises it for a declaration that it does not know.
        parser.feed(data.decode() + "</table>")  # The added tag ends the last cell of a file that is cut off.
    table = max(parser.tables, key=lambda table: len(table.rows) * table.width, default=_MarkupTable())
    if len(table.rows) < 2 or not table.width:
        raise InputError(f"The file is a web page or XML with no table of rows and columns in it. {SAVE_AS}")

    check_cell_count(len(table.rows) * table.width)
    rows = [pad_or_cut(cells, table.width) for cells in table.rows]
    grid = sheet_grid(Worksheet(rows, SheetFacts(merges=table.merges)), options, known_names)
    return replace(grid, origin=replace(grid.origin, form="html"))
