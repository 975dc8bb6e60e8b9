"""A typed table."""

from dataclasses import dataclass, field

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
    missing: int
    reason: str = ""  # why it is left out, where it is
    format: ColumnFormat = field(default_factory=ColumnFormat, compare=False)  # a sheet and its CSV differ only here

    @property
    def used(self) -> bool:
        return self.kind in USABLE_KINDS


@dataclass(frozen=True, eq=False)
class Table:
    """Each column of `frame` is float64, datetime64[us] or a category of strings, by its kind.

    Columns that are left out take whichever of the three fits their cells. The index counts from 0.
    """

    frame: pd.DataFrame
    columns: tuple[Column, ...]
    notices: tuple[Notice, ...] = ()
    detected: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()


def find_column(table: Table, name: str) -> Column:
    """The column of that name, or an error that suggests the nearest names."""
    names = table.frame.columns
    for spelling in (name, clean_name(str(name))):
        if spelling in names:
            return table.columns[names.get_loc(spelling)]
    raise InputError(f"There is no column {quote(str(name))}. {suggest(str(name), names, 'columns')}")
