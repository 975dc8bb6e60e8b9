"""A typed table."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions
from ndt_core.wording import quote, suggest


@dataclass(frozen=True)
class Column:
    """What is known of one column, apart from its cells."""

    name: str
    kind: Kind
    missing: int  # the number of its gaps
    reason: str = ""  # why it is left out, where it is
    format: ColumnFormat = field(default_factory=ColumnFormat, compare=False)  # a sheet and its CSV differ only here
    is_chosen: bool = field(default=False, compare=False)  # whether its kind or order was set, which no repair changes

    @property
    def used(self) -> bool:
        """Whether the column is of a kind that can be a feature."""
        return self.kind in USABLE_KINDS


@dataclass(frozen=True, eq=False)
class Table:
    """The typed cells of a table, with what is known of its columns and of how it was read.

    Each column of `frame` is float64, datetime64[us] or a category of strings, by its kind. Columns that are left out
    take whichever of the three fits their cells. The index counts from 0.
    """

    frame: pd.DataFrame
    columns: tuple[Column, ...]
    notices: tuple[Notice, ...] = ()
    detected: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()


def find_column(table: Table, name: str) -> Column:
    """Return the column called `name`, or raise an `InputError` that suggests the nearest names."""
    names = table.frame.columns
    return table.columns[names.get_loc(match_name(name, names))]


def match_name(name: str, names: Collection[str]) -> str:
    """Return a typed name as it is spelt among the `names` of a table's columns, or refuse it as `find_column` does."""
    for spelling in (name, clean_name(str(name))):
        if spelling in names:
            return spelling
    raise InputError(f"There is no column {quote(str(name))}. {suggest(str(name), names, 'columns')}")


def with_column(table: Table, column: Column, values: pd.Series) -> Table:
    """Return the table with these cells in `column`, which is added if it is new. Its gaps are counted afresh."""
    frame = table.frame.copy(deep=False)
    frame[column.name] = values
    by_name = {other.name: other for other in table.columns}
    by_name[column.name] = replace(column, missing=int(values.isna().sum()))
    return replace(table, frame=frame, columns=tuple(by_name.values()))


def dates_to_numbers(cells: np.ndarray, unit: np.timedelta64) -> np.ndarray:
    """Return dates as the time since 1970 in `unit`, with NaN for a gap. Other cells are returned as they are."""
    if cells.dtype.kind != "M":
        return cells
    return (cells - np.datetime64(0, "s")) / unit
