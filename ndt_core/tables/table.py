"""A typed table."""

from dataclasses import dataclass, field

import pandas as pd

from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    missing: int
    reason: str = ""  # why it is left out, where it is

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
    notices: tuple[str, ...] = ()
    detected: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
