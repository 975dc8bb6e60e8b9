"""Named columns of untyped cells: what every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import Dialect
from ndt_core.reading.source import Format, check_shape
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions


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


def require_rows(rows: int, columns: int) -> None:
    """Refuses a table that is empty or over the limits."""
    if not rows or not columns:
        raise InputError(
            "The table has no rows of data. Choose a file with a header and rows below it, "
            "or say that this one has no header."
        )
    check_shape(rows, columns)
