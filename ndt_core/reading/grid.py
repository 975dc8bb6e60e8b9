"""Named columns of untyped cells: what every format is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import Dialect
from ndt_core.reading.size_limits import check_shape
from ndt_core.reading.source import Format
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions


@dataclass(frozen=True)
class LeftOut:
    """Rows below the header that are not in the grid, with a cell for each of the grid's columns."""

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
    """A table's cells as its file has them, before any column is given a kind."""

    names: list[str]
    cells: list[pa.Array | pa.ChunkedArray]  # by column: strings, unless the format has types; null where empty
    lines: Ints  # where each row is in the file, counting from 1
    unit: str = "line"  # what `lines` counts: "line", "row" or "column"
    notices: list[Notice] = field(default_factory=list)
    detected: ReadOptions = field(default_factory=ReadOptions)  # the options given, with what was detected filled in
    sheets: tuple[str, ...] = ()  # all those of the workbook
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
        """Say where a row is in the file, as in "line 1,204"."""
        return f"{self.unit} {self.lines[row]:,}"


def name_columns(header: Sequence[str]) -> tuple[list[str], list[Notice]]:
    """Return a different name for each column, and notices of the names that had to be made up.

    >>> name_columns(["size", "", "size"])[0]
    ['size', 'column_2', 'size_2']
    """
    given_names = [clean_name(name) for name in header]
    # A name that is made up must also differ from those that are given further to the right.
    taken = set(given_names)
    last_suffix: dict[str, int] = {}

    def make_up_name(stem: str) -> str:
        name = stem
        while name in taken:
            last_suffix[stem] = last_suffix.get(stem, 1) + 1
            name = f"{stem}_{last_suffix[stem]}"
        taken.add(name)
        return name

    names = []
    names_for_blanks = []
    names_for_repeats = []
    seen = set()
    for position, given_name in enumerate(given_names, 1):
        if not given_name:
            name = make_up_name(f"column_{position}")
            names_for_blanks.append(name)
        elif given_name in seen:
            name = make_up_name(given_name)
            names_for_repeats.append(name)
        else:
            name = given_name
        seen.add(name)
        names.append(name)

    notices = []
    if names_for_blanks:
        notices.append(_naming_notice("Named $columns with a blank name by position: $names.", names_for_blanks))
    if names_for_repeats:
        notices.append(_naming_notice("Renamed $columns with a repeated name: $names.", names_for_repeats))
    return names, notices


def _naming_notice(template: str, names: list[str]) -> Notice:
    return Notice("column names", template, counts={"columns": len(names)}, names=tuple(names))


def require_rows(rows: int, columns: int) -> None:
    """Refuse a table that is empty or over the limits, given its numbers of rows and columns."""
    if not rows or not columns:
        raise InputError(
            "The table has no rows of data. Choose a file with a header and rows below it, "
            "or say that this one has no header."
        )
    check_shape(rows, columns)
