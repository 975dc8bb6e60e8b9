"""Reads new rows for a saved model, in the way that its training table was read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Ints, Mask
from ndt_core.errors import InputError
from ndt_core.formulas.computing import compute_column
from ndt_core.notices import Notice, without_repeats
from ndt_core.reading.cell_types.as_trained import read_expected
from ndt_core.reading.cell_types.context import ColumnReading
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.cell_types.habits import find_context
from ndt_core.reading.cell_types.table_notices import gather_notices
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.formats.frames import read_frame
from ndt_core.reading.grid import Grid, name_columns
from ndt_core.reading.provenance import find_percent_columns
from ndt_core.reading.source import FileSource, read_bytes
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.column_format import Parent
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions, check_options, match_column_names
from ndt_core.wording import unquoted_listing

_DETECT = ReadOptions()
_DTYPE_OF_KIND = {"numeric": "float64", "date": "datetime64[us]", "categorical": "category"}
_MOST_ABSENT_NAMED = 8

# A column is compacted if it has more rows than this, and so many of them hold few different texts.
_MANY_ROWS = 10_000
_FEW_TEXTS = 1_000


@dataclass(frozen=True, eq=False)
class NewRows:
    """The typed cells of the columns that a model needs."""

    cells: dict[str, Any]  # by the model's names: an array of floats or datetimes, or a `pandas.Categorical`
    count: int  # of rows
    notices: tuple[Notice, ...]
    unread: dict[str, Mask]  # for a column with cells that could not be read, the rows that have one
    parents: dict[str, Any] = field(default_factory=dict, kw_only=True)  # the cells that formulas have read

    def take(self, rows: Ints) -> Self:
        """Return the cells of some rows alone. The notices stay as they are."""
        return replace(
            self,
            cells={name: cells[rows] for name, cells in self.cells.items()},
            count=len(rows),
            unread={name: is_unread[rows] for name, is_unread in self.unread.items()},
            parents={name: cells[rows] for name, cells in self.parents.items()},
        )


@dataclass(frozen=True, eq=False)
class NewFile(NewRows):
    """New rows, with all that is needed to write their file again."""

    data: bytes  # the file as it was given, packed or not
    grid: Grid  # every column, with its cells as the file wrote them
    decimal: Decimal  # the mark that the file's numbers have
    names: dict[str, str]  # the grid's name for each column that was read


def read_new_file(
    source: FileSource,
    expected: Sequence[ExpectedColumn],
    options: ReadOptions = _DETECT,
    optional: Sequence[ExpectedColumn] = (),
    keep_totals: bool = False,
) -> NewFile:
    """Read a file, and type only the expected columns, and the `optional` ones that it has.

    What `options` sets wins over the columns' formats. A derived column is worked out from those that it reads.
    """
    check_options(options)
    data = read_bytes(source)

    # Known names help to find the header. If the file spells them otherwise, it is read again with its own spellings.
    required = columns_of_the_file(expected)
    known_names = [column.name_in_files for column in required]
    grid = read_grid(data, options, known_names, keep_totals)
    matched_names = [grid.names[place] for place in _ColumnFinder(grid.names).require(required)]
    if matched_names != known_names:
        grid = read_grid(data, options, matched_names, keep_totals)
    pa.default_memory_pool().release_unused()

    finder = _ColumnFinder(grid.names)
    columns = finder.add_those_present(expected, optional)
    raw_columns = columns_of_the_file(columns)
    places = finder.require(raw_columns)
    rows, decimal = _read_columns(grid, places, columns, _options_for_new_rows(options, grid.names))
    if grid.origin.form == "text":
        _compact(grid.cells)
    return NewFile(
        cells=rows.cells,
        count=rows.count,
        notices=(*grid.notices, *rows.notices),
        unread=rows.unread,
        parents=rows.parents,
        data=data,
        grid=grid,
        decimal=decimal,
        names={column.name: grid.names[place] for column, place in zip(raw_columns, places, strict=True)},
    )


def read_new_frame(
    frame: pd.DataFrame,
    expected: Sequence[ExpectedColumn],
    optional: Sequence[ExpectedColumn] = (),
) -> NewRows:
    """Type the expected columns of a data frame, and the `optional` ones that it has."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame with named columns, not {type(frame).__name__}.")
    names = _names_in_a_table(frame.columns)
    finder = _ColumnFinder(names, aliases=[str(label) for label in frame.columns])
    columns = finder.add_those_present(expected, optional)
    raw_columns = columns_of_the_file(columns)
    places = finder.require(raw_columns)
    if not columns or frame.empty:
        no_cells = {column: _to_array(pd.Series(dtype=_DTYPE_OF_KIND[column.kind])) for column in raw_columns}
        return NewRows(_cells_by_name(columns, no_cells), count=len(frame), notices=(), unread={})

    # Only the columns that are needed go into the grid.
    needed = sorted(set(places))
    bare = pd.DataFrame(frame, copy=False)  # without `attrs`, which pandas would copy for every column
    narrowed = bare.iloc[:, needed].set_axis([names[place] for place in needed], axis=1)
    grid = read_frame(narrowed, _DETECT)
    places_in_grid = np.searchsorted(needed, places).tolist()

    percent_columns = find_percent_columns(frame.attrs)
    if percent_columns:
        grid = replace(grid, percents=percent_columns)
    rows, _ = _read_columns(grid, places_in_grid, columns, _options_for_new_rows(_DETECT, names))
    return rows


def columns_of_the_file(columns: Sequence[ExpectedColumn]) -> list[ExpectedColumn]:
    """Return what must be read to give some columns: the plain ones, and then the parents of the derived ones."""
    plain = [column for column in columns if not column.is_derived]
    parents = [_expected_parent(parent) for column in columns if column.format for parent in column.format.raw_parents]
    return list(dict.fromkeys([*plain, *parents]))


def _expected_parent(parent: Parent) -> ExpectedColumn:
    return ExpectedColumn(parent.name, parent.kind, parent.levels, parent.format)


def _cells_by_name(columns: Sequence[ExpectedColumn], raw_cells: Mapping[ExpectedColumn, Any]) -> dict[str, Any]:
    """Return the cells of each column, given those of `columns_of_the_file`."""
    cells = {}
    for column in columns:
        if column.format and column.is_derived:
            formulas = column.format.formulas
            cells[column.name] = compute_column(formulas, lambda parent: raw_cells[_expected_parent(parent)])
        else:
            cells[column.name] = raw_cells[column]
    return cells


class _ColumnFinder:
    """Finds a model's columns among those of a table. Spacing and letter case may differ, but exact names win.

    `aliases` gives a second name for each of the table's columns.
    """

    def __init__(self, names: Sequence[str], aliases: Sequence[str] = ()) -> None:
        self._place_of_name = {alias: place for place, alias in enumerate(aliases)}
        self._place_of_name |= {name: place for place, name in enumerate(names)}
        self._place_of_key = {_name_key(name): place for name, place in self._place_of_name.items()}

    def find(self, column: ExpectedColumn) -> int | None:
        """Return a column's place in the table, or None."""
        for name in column.names_to_look_for:
            place = self._place_of_name.get(name)
            if place is None and not column.case_matters:
                place = self._place_of_key.get(_name_key(name))
            if place is not None:
                return place
        return None

    def require(self, columns: Sequence[ExpectedColumn]) -> list[int]:
        """Return the place of each column, or raise an error that names those which the table lacks."""
        places = []
        absent = []
        for column in columns:
            place = self.find(column)
            if place is None:
                absent.append(f'"{column.name_in_files}"')
            else:
                places.append(place)
        if absent:
            listed = unquoted_listing(
                list(dict.fromkeys(absent)), _MOST_ABSENT_NAMED
            )  # the items of a list share one name
            raise InputError(f"The model needs {listed}, which this table lacks. Add or rename the missing columns.")
        return places

    def add_those_present(
        self, expected: Sequence[ExpectedColumn], optional: Sequence[ExpectedColumn]
    ) -> list[ExpectedColumn]:
        """Return the expected columns, and each optional one that has a column of its own in the table."""
        # A part of a cell, such as its gap code, leaves the column free to be read as a whole too.
        whole = [column for column in expected if not (column.format and (column.format.part or column.is_derived))]
        taken = {self.find(column) for column in whole}
        columns = list(expected)
        for column in optional:
            if column.format and column.is_derived:
                if None not in map(self.find, columns_of_the_file([column])):
                    columns.append(column)
                    continue
                # Without its parents, a table may still have a derived target under its own name.
                column = replace(column, format=replace(column.format, formulas=()))
            place = self.find(column)
            if place is not None and place not in taken:
                # Such a column is a target or a weight, in which an infinity is of no use.
                columns.append(replace(column, must_be_finite=True))
        return columns


def _name_key(name: str) -> str:
    """Return what the spellings of one name have in common."""
    return " ".join(clean_name(name).casefold().split())


def _names_in_a_table(labels: pd.Index) -> list[str]:
    """Return the names that a frame's columns would have in a table."""
    if all(isinstance(label, str) for label in labels):
        names, _ = name_columns(labels.tolist())
        return names
    # Other labels, such as numbers or tuples, are named by the reader of frames, which needs a row to read.
    one_row = pd.DataFrame(np.zeros((1, len(labels))), columns=labels)
    return read_frame(one_row, _DETECT).names


def _options_for_new_rows(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    """Return the options for a table with these names, without the kinds and orders, which the model has fixed."""
    return match_column_names(replace(options, kinds={}, order={}), names)


def _read_columns(
    grid: Grid, places: list[int], columns: Sequence[ExpectedColumn], options: ReadOptions
) -> tuple[NewRows, Decimal]:
    """Return the typed rows, and the decimal mark: that of the columns if they agree on one, and else the file's.

    `places` are those of `columns_of_the_file`.
    """
    context = find_context(grid, options, guess_levels=False)
    raw_columns = columns_of_the_file(columns)
    readings = read_expected(grid, places, raw_columns, context)
    raw_cells = {}
    by_name: dict[str, ColumnReading] = {}
    for column, reading in zip(raw_columns, readings, strict=True):
        raw_cells[column] = _to_array(reading.values)
        by_name.setdefault(column.name, reading)
    parents = columns_of_the_file([column for column in columns if column.is_derived])
    rows = NewRows(
        cells=_cells_by_name(columns, raw_cells),
        count=len(grid.lines),
        notices=without_repeats(gather_notices(by_name)),
        unread={name: reading.unread for name, reading in by_name.items() if reading.unread is not None},
        parents={parent.name: raw_cells[parent] for parent in parents},
    )
    marks = {reading.format.decimal for reading in readings if reading.format.decimal}
    if len(marks) == 1:
        return rows, marks.pop()
    return rows, context.decimal


def _to_array(values: pd.Series) -> Any:
    """Return a column's values as `NewRows` holds them."""
    if values.dtype == "category":
        return values.array
    return values.to_numpy()


def _compact(columns: list[pa.Array | pa.ChunkedArray]) -> None:
    """Keep each repeated text once, in place. The cells wait beside the file's bytes until it is written again."""
    for place, cells in enumerate(columns):
        if len(cells) > _MANY_ROWS and len(cells[:_MANY_ROWS].unique()) < _FEW_TEXTS:
            columns[place] = cells.dictionary_encode()
            with suppress(pa.ArrowInvalid):  # the texts may be too many for short codes after all
                columns[place] = columns[place].cast(pa.dictionary(pa.int16(), cells.type))
    pa.default_memory_pool().release_unused()
