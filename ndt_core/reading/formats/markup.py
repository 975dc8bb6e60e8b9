"""Reads the table of a web page or of an Excel 2003 XML file, which many programs export under the name .xls."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from html.parser import HTMLParser
from typing import Any

from ndt_core.errors import InputError
from ndt_core.reading.formats.sheet import Sheet, sheet_grid
from ndt_core.reading.formats.sheet_facts import Merge, SheetFacts
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import SAVE_AS, check_cells, check_shape
from ndt_core.tables.read_options import ReadOptions

_SPANS = (("rowspan", "mergedown"), ("colspan", "mergeacross"))


class _Table:
    def __init__(self) -> None:
        self.rows, self.merges = list[list[Any]](), list[Merge]()
        self.open_merges = list[Merge]()
        self.width = 0


class _Tables(HTMLParser):
    """Collects every table's cells. Those that a merged cell covers are empty, as in a workbook."""

    def __init__(self) -> None:
        super().__init__()
        self.done, self._open = list[_Table](), list[_Table]()
        self._text: list[str] | None = None
        self._is_number, self._cells = False, 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, given = tag.rpartition(":")[2], {name.rpartition(":")[2]: value or "" for name, value in attrs}
        if tag in ("table", "tr", "row", "td", "th", "cell"):
            self._end_cell()
        if tag == "table":
            self._open.append(table := _Table())
            self.done.append(table)
        elif tag in ("tr", "row") and self._open:
            table = self._open[-1]
            table.open_merges = [each for each in table.open_merges if each.last_row >= len(table.rows)]
            table.rows.append([])
            check_shape(len(table.rows) - 100, 0)
        elif tag in ("td", "th", "cell") and self._open and self._open[-1].rows:
            self._start_cell(
                self._open[-1], {name: int(value[:9]) for name, value in given.items() if value.isdecimal()}
            )
        elif tag == "data":
            self._is_number = given.get("type") == "Number"
        elif tag == "br":
            self.handle_data(" ")

    def _start_cell(self, table: _Table, given: dict[str, int]) -> None:
        row, line = table.rows[-1], len(table.rows) - 1
        column = max(given.get("index", 0) - 1, len(row))
        for merge in sorted(table.open_merges, key=lambda each: each.column):
            column = merge.last_column + 1 if merge.column <= column <= merge.last_column else column
        down, across = (max(given.get(span, 1) - 1, given.get(merge, 0)) for span, merge in _SPANS)
        check_shape(0, column + across)
        self._cells += column + 1 - len(row)
        check_cells(self._cells)
        row += [""] * (column + 1 - len(row))
        table.width, self._text, self._is_number = max(table.width, len(row)), [], False
        if down or across:
            table.merges.append(merge := Merge(line, column, line + down, column + across))
            table.open_merges.append(merge)

    def _end_cell(self) -> None:
        if self._text is not None:
            row = self._open[-1].rows[-1]
            row[-1], self._text = " ".join("".join(self._text).split()), None
            with suppress(ValueError):
                row[-1] = float(row[-1]) if self._is_number else row[-1]

    def handle_endtag(self, tag: str) -> None:
        if (tag := tag.rpartition(":")[2]) in ("table", "td", "th", "cell"):
            self._end_cell()
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if self._text is not None:
            self._text.append(data)


def read_markup(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """The largest table is read, as pages use others for their layout."""
    parser = _Tables()
    with suppress(AssertionError):  # which the parser raises for a declaration that it does not know
        parser.feed(data.decode() + "</table>")
    table = max(parser.done, key=lambda each: len(each.rows) * each.width, default=_Table())
    if len(table.rows) < 2 or not table.width:
        raise InputError(f"The file is a web page or XML with no table of rows and columns in it. {SAVE_AS}")
    check_cells(len(table.rows) * table.width)
    rows = [row + [""] * (table.width - len(row)) for row in table.rows]
    grid = sheet_grid(Sheet(rows, SheetFacts(merges=table.merges)), options, known)
    return replace(grid, origin=replace(grid.origin, form="html"))
