"""Reads new rows for a saved model, in the way that its training table was read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Mask
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.columns import folded_notes, gap_notices
from ndt_core.reading.cell_types.expected import ExpectedColumn, read_expected
from ndt_core.reading.cell_types.habits import find_context
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.formats.frames import read_frame
from ndt_core.reading.grid import Grid, name_columns
from ndt_core.reading.provenance import formats_in
from ndt_core.reading.source import Source, read_bytes
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions, check_options, for_columns
from ndt_core.wording import some

_DETECT = ReadOptions()
_MANY_ROWS = 10_000
_EMPTY_TYPES = {"numeric": "float64", "date": "datetime64[us]", "categorical": "category"}


@dataclass(frozen=True, eq=False)
class NewRows:
    """The typed cells of the columns that a model needs."""

    cells: dict[str, Any]  # by the model's names: an array of floats or datetimes, or a `pandas.Categorical`
    count: int  # of rows
    notices: tuple[Notice, ...]
    unread: dict[str, Mask]  # for a column with cells that could not be read, the rows that have one


@dataclass(frozen=True, eq=False)
class NewFile(NewRows):
    """New rows, with all that is needed to write their file again."""

    data: bytes  # the file as it was given, packed or not
    grid: Grid  # every column, with its cells as the file wrote them
    decimal: Decimal  # the mark that the file's numbers have
    names: dict[str, str]  # the grid's name for each of the model's columns


def read_new_file(
    source: Source,
    expected: Sequence[ExpectedColumn],
    options: ReadOptions = _DETECT,
    optional: Sequence[ExpectedColumn] = (),
    keep_totals: bool = False,
) -> NewFile:
    """Reads a file, and types only the expected columns, and the `optional` ones that it has.

    What `options` sets wins over their formats.
    """
    check_options(options)
    data, wanted = read_bytes(source), [column.in_files for column in expected]
    grid = read_grid(data, options, wanted, keep_totals)
    if (found := [grid.names[place] for place in match_columns(expected, grid.names)]) != wanted:
        grid = read_grid(data, options, found, keep_totals)  # known names help to find the header
    pa.default_memory_pool().release_unused()
    expected = _with_those_present(expected, optional, grid.names)
    places = match_columns(expected, grid.names)
    options = for_columns(replace(options, kinds={}, order={}), grid.names)
    rows, decimal = _read_grid_columns(grid, places, expected, options)
    names = {column.name: grid.names[place] for column, place in zip(expected, places, strict=True)}
    if grid.origin.form == "text":
        _compact(grid.cells)
    return NewFile(rows.cells, rows.count, (*grid.notices, *rows.notices), rows.unread, data, grid, decimal, names)


def _compact(columns: list[pa.Array | pa.ChunkedArray]) -> None:
    """Texts that repeat are kept once each, since the cells wait beside the file's bytes until it is written again."""
    for place, cells in enumerate(columns):
        if len(cells) > _MANY_ROWS and len(cells[:_MANY_ROWS].unique()) < _MANY_ROWS / 10:
            columns[place] = cells.dictionary_encode()
            with suppress(pa.ArrowInvalid):  # unless they are too many after all
                columns[place] = columns[place].cast(pa.dictionary(pa.int16(), cells.type))
    pa.default_memory_pool().release_unused()


def read_new_frame(
    frame: pd.DataFrame,
    expected: Sequence[ExpectedColumn],
    options: ReadOptions = _DETECT,
    optional: Sequence[ExpectedColumn] = (),
) -> NewRows:
    """As `read_new_file`, for a data frame."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame with named columns, not {type(frame).__name__}.")
    check_options(options)
    names, labels = _frame_names(frame.columns), list(map(str, frame.columns))
    expected = _with_those_present(expected, optional, names, labels)
    places = match_columns(expected, names, labels)
    if not expected or frame.empty:
        empty = {column.name: _bare(pd.Series(dtype=_EMPTY_TYPES[column.kind])) for column in expected}
        return NewRows(empty, len(frame), (), {})
    bare = pd.DataFrame(frame, copy=False)  # without `attrs`, which pandas would copy for every column
    needed = sorted(set(places))
    grid = read_frame(bare.iloc[:, needed].set_axis([names[place] for place in needed], axis=1), options)
    if "percent cells" in str(frame.attrs.get("reading")):
        grid = replace(
            grid, percents=frozenset(k for k, v in formats_in(frame.attrs).items() if v.notation == "percent cells")
        )
    options = for_columns(replace(options, kinds={}, order={}), names)
    return _read_grid_columns(grid, np.searchsorted(needed, places).tolist(), expected, options)[0]


def _frame_names(labels: pd.Index) -> list[str]:
    """The names that a frame's columns have in a table."""
    if all(isinstance(label, str) for label in labels):
        return name_columns(labels.tolist())[0]
    return read_frame(pd.DataFrame(np.zeros((1, len(labels))), columns=labels), _DETECT).names


def _find_columns(expected: Sequence[ExpectedColumn], names: Sequence[str], aliases: Sequence[str]) -> list[int | None]:
    exact = {name: place for spellings in (aliases, names) for place, name in enumerate(spellings)}
    loose = {_name_key(name): place for name, place in exact.items()}

    def place(name: str, case_matters: bool) -> int | None:
        return exact.get(name, None if case_matters else loose.get(_name_key(name)))

    found = ((place(each.in_files, each.case_matters), each) for each in expected)
    return [place(each.name, each.case_matters) if own is None else own for own, each in found]


def _with_those_present(
    expected: Sequence[ExpectedColumn],
    optional: Sequence[ExpectedColumn],
    names: Sequence[str],
    aliases: Sequence[str] = (),
) -> list[ExpectedColumn]:
    """The expected columns, and each optional one that has a column of its own among `names`."""
    taken = {None, *_find_columns(expected, names, aliases)}
    found = zip(optional, _find_columns(optional, names, aliases), strict=True)
    return [*expected, *(column for column, place in found if place not in taken)]


def match_columns(expected: Sequence[ExpectedColumn], names: Sequence[str], aliases: Sequence[str] = ()) -> list[int]:
    """The place among `names` of each expected column. Spacing and letter case may differ, but exact names win."""
    places = _find_columns(expected, names, aliases)
    if absent := list(
        dict.fromkeys(f'"{each.in_files}"' for each, place in zip(expected, places, strict=True) if place is None)
    ):
        raise InputError(
            f"The model needs {some(absent, 8)}, which this table lacks. Add or rename the missing columns."
        )
    return [place for place in places if place is not None]


def _name_key(name: str) -> str:
    return " ".join(clean_name(name).casefold().split())


def _read_grid_columns(
    grid: Grid, places: list[int], expected: Sequence[ExpectedColumn], options: ReadOptions
) -> tuple[NewRows, Decimal]:
    context = find_context(grid, options, guess_levels=False)
    readings = read_expected(grid, places, expected, context)
    by_name = {column.name: reading for column, reading in zip(expected, readings, strict=True)}
    cells = {name: _bare(reading.values) for name, reading in by_name.items()}
    notices = (*gap_notices(by_name), *folded_notes(by_name))
    marks = {reading.format.decimal for reading in readings} - {None}
    unread = {name: each.unread for name, each in by_name.items() if each.unread is not None}
    return NewRows(cells, len(grid.lines), notices, unread), (
        marks.pop() if len(marks) == 1 else None
    ) or context.decimal


def _bare(values: pd.Series) -> Any:
    return values.array if values.dtype == "category" else values.to_numpy()
