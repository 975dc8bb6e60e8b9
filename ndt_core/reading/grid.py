"""Named columns of untyped cells: what every format is read into."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.layout.header import is_value
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.layout.totals import total_rows
from ndt_core.reading.records import Dialect
from ndt_core.reading.source import Format, check_shape
from ndt_core.tables.names import BLANKS, clean_name
from ndt_core.tables.read_options import ReadOptions

_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"}


@dataclass(frozen=True)
class LeftOut:
    """Rows below the header that are not in the grid, with a cell for each of its columns."""

    lines: Ints
    cells: list[pa.Array | pa.ChunkedArray]


@dataclass(frozen=True)
class Origin:
    """How a grid lies in its file: what is needed to write that file again with more columns."""

    form: Format = "text"
    layout: Layout | None = None  # of a text file or a sheet, unless it was transposed
    dialect: Dialect | None = None
    even_lines: int = 0  # so many lines of text below the header are each one row of the right width
    first_column: int = 0  # the number of empty columns to the left of the table
    left_out: tuple[LeftOut, ...] = ()


@dataclass(frozen=True)
class Grid:
    names: list[str]
    cells: list[pa.Array | pa.ChunkedArray]  # strings, unless the format has types; null where empty
    lines: Ints  # where each row is in the file, counting from 1
    unit: str = "line"  # what `lines` counts
    notices: list[Notice] = field(default_factory=list)
    detected: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    labelled: frozenset[str] = frozenset()  # columns that the source declares to be categories
    typed_names: list[str] = field(default_factory=list)  # one for each of `names`, as the source has it; may be ""
    level_orders: dict[str, tuple[str, ...]] = field(default_factory=dict)  # declared by the source, lowest first
    origin: Origin = field(default_factory=Origin)
    # A sheet's true numbers, with NaN for its other cells, where they stand among texts or are shown as per cents.
    numbers: dict[str, Floats] = field(default_factory=dict)
    percents: frozenset[str] = frozenset()  # the columns whose numbers are read as 100 times what is stored
    codes: dict[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)  # each with its declared label
    stored: dict[str, pa.Array] = field(default_factory=dict)  # the codes or counts behind labels and dates

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]:,}"


def name_columns(header: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """Names that are all there and all different, and notices of those that had to be made up."""
    given = [clean_name(name) for name in header]
    taken, seen = set(given), set()
    names: list[str] = []
    blank: list[str] = []
    repeated: list[str] = []
    copies: dict[str, int] = {}
    for position, original in enumerate(given, 1):
        name = original
        if not name or name in seen:
            stem = name = original or f"column_{position}"
            while name in taken:
                copies[stem] = copies.get(stem, 1) + 1
                name = f"{stem}_{copies[stem]}"
            (repeated if original else blank).append(name)
        taken.add(name)
        seen.add(name)
        names.append(name)
    changes = {
        "Named $columns with a blank name by position: $names.": blank,
        "Renamed $columns with a repeated name: $names.": repeated,
    }
    return names, [
        Notice("column names", words, None, {"columns": len(new)}, names=tuple(new))
        for words, new in changes.items()
        if new
    ]


def tidy(grid: Grid, has_header: bool, known: Collection[str] = ()) -> Grid:
    """Leaves out what is in a text file or a sheet but not of its table, and settles the names."""
    grid = _drop_margins(grid, known)
    grid = _drop_rows(grid, _rows_where(grid, lambda _: ""), "blank_rows")
    if has_header:
        # Under a header of numbers, a row like it may be data.
        named = len(grid.names) > 1 and any(name[:1].isalpha() for name in grid.names)
        copies = _rows_where(grid, lambda index: grid.names[index]) & named
        grid = _drop_rows(grid, copies, "repeated_header_rows")
    grid = _drop_footer(grid)
    grid = _drop_rows(grid, total_rows(grid.cells), "total_rows")
    require_rows(len(grid.lines), len(grid.names))
    names, notices = name_columns(grid.names)
    return replace(grid, names=names, notices=grid.notices + notices * has_header)


def require_rows(rows: int, columns: int) -> None:
    """Refuses a table that is empty or over the limits."""
    if not rows or not columns:
        raise InputError(
            "The table has no rows of data. Choose a file with a header and rows below it, "
            "or say that this one has no header."
        )
    check_shape(rows, columns)


def _equals(cells: pa.Array | pa.ChunkedArray, text: str) -> Mask:
    if cells.type == pa.float64():  # a sheet's column of true numbers
        return np.asarray(cells.is_null()) & (not text)
    return np.asarray(pc.equal(pc.utf8_trim(cells, BLANKS), text.strip(BLANKS)).fill_null(not text))


def _drop_margins(grid: Grid, known: Collection[str]) -> Grid:
    """Nameless empty columns at either edge, as a separator at the end of every line leaves."""

    def is_margin(index: int) -> bool:
        cells = grid.cells[index]
        unnamed = not grid.names[index] and f"column_{index + 1}" not in known
        return unnamed and bool(_equals(cells[:50], "").all() and _equals(cells, "").all())

    first, last = 0, len(grid.names)
    while last > 1 and is_margin(last - 1):
        last -= 1
    # Without a header, position is all that names a column of a text file.
    while first < last - 1 and (any(grid.names) or grid.unit != "line") and is_margin(first):
        first += 1
    dropped = len(grid.names) - (last - first)
    left_out = tuple(LeftOut(rows.lines, rows.cells[first:last]) for rows in grid.origin.left_out)
    words = "Left out $empty_columns with no name at the edge of the table."
    notices = [Notice("empty columns", words, counts={"empty_columns": dropped})]
    return replace(
        grid,
        names=grid.names[first:last],
        typed_names=grid.typed_names[first:last],
        cells=grid.cells[first:last],
        origin=replace(grid.origin, first_column=first, left_out=left_out),
        notices=grid.notices + notices * bool(dropped),
    )


def _rows_where(grid: Grid, expected: Callable[[int], str]) -> Mask:
    """The rows in which every cell is the text expected for its column."""
    found = np.array(_equals(grid.cells[0], expected(0)))
    for index, cells in enumerate(grid.cells[1:], 1):
        if not found.any():
            break
        found[found] = _equals(cells.filter(found), expected(index))
    return found


def _drop_rows(grid: Grid, unwanted: Mask, noun: str, *example: str) -> Grid:
    if not unwanted.any():
        return grid
    number = int(unwanted.sum())
    where = f"{'the first ' * (number > 1)}on {grid.place(int(unwanted.argmax()))}"
    words = f"Left out ${noun}, {where}{': <$quoted|it> is a note or a total' * len(example)}."
    words += " A total is a row that adds up others." * (noun == "total_rows")
    dropped = LeftOut(grid.lines[unwanted], [cells.filter(unwanted) for cells in grid.cells])
    return replace(
        grid,
        origin=replace(grid.origin, left_out=(*grid.origin.left_out, dropped)),
        cells=[cells.filter(~unwanted) for cells in grid.cells],
        lines=grid.lines[~unwanted],
        notices=[*grid.notices, Notice("rows left out", words, None, {noun: number}, example)],
    )


def _drop_footer(grid: Grid) -> Grid:
    rows = end = len(grid.lines)
    while end > max(3, rows - 10) and _is_footer(grid, end - 1):
        end -= 1
    if end == rows:
        return grid
    text = " ".join(_row(grid, end))
    return _drop_rows(grid, np.arange(rows) >= end, "closing_rows", text)


def _row(grid: Grid, row: int) -> list[str]:
    return [str(cells[row].as_py()).strip() if cells[row].is_valid else "" for cells in grid.cells]


def _is_footer(grid: Grid, row: int) -> bool:
    cells = _row(grid, row)
    first = cells[0]
    is_note = len(cells) > 2 and not any(cells[1:]) and " " in first and not is_value(first)
    if not is_note and first.lower().rstrip(":") not in _TOTALS:
        return False
    return not _equals(grid.cells[0][:row], first).any()
