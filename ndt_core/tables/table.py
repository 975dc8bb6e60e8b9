"""A typed table, and the choices that the analyst can make about reading one."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Kind = Literal["numeric", "categorical", "date", "text", "identifier", "constant", "empty"]
USABLE_KINDS: tuple[Kind, ...] = ("numeric", "categorical", "date")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader. `None` leaves a choice to detection."""

    separator: str | None = None  # " " stands for any run of spaces
    encoding: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()  # further texts that mean a gap
    keep: tuple[str, ...] = ()  # texts such as "NA" that are real levels
    kinds: dict[str, Kind] = field(default_factory=dict)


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
