"""Columns that are derived from others, each row from its own cells alone.

A `Derivation` says which columns it gives, which it reads for each, and how they are computed. A model keeps those
that its features need, so new rows need only the raw columns. The kinds differ in when they are computed:

| kind | a model has it in | it is computed | because |
|---|---|---|---|
| `Spectra` | `Encoder.derived` | By `Encoder.encode` | This is the usual way, and the one for any further kind |
| `ListItem` | The format of an input | By the reader | A table has a column for each item, and a new file may too |
| `DatePart` | The role of a feature | By `Columns`, on first use | A date has four parts, and a model reads few |

A cell's gap code or currency is a column too, which the reader takes from the cell by `ColumnFormat.part`. So is what
an analyst's formula gives, which the reader works out by `ColumnFormat.formulas`, as it may be the target or a weight.

The usual way needs nothing more of the encoder, of the reader of new rows or of the checks on a loaded model. A kind
that takes it also has a stored form in `models/stored_model.py`, and its SQL in `exports/sql/cleaning/derived.py`.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Role

_ANSWERS = ("no", "yes")


class Derivation(ABC):
    """How some columns are computed from others. One that has the name of a raw column takes its place."""

    reads_kinds: ClassVar[tuple[str, ...]]  # the kinds of the columns that it can be computed from

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """The names of the columns that it gives."""

    @abstractmethod
    def needed_for(self, column: str) -> tuple[str, ...]:
        """Return the columns that are read to give one of its `outputs`."""

    @abstractmethod
    def compute(self, arrays: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return the cells of each of its `outputs` for which `arrays` holds all that is needed."""

    def needed_for_all(self, columns: Iterable[str]) -> set[str]:
        """Return the columns that are read to give several of its `outputs`."""
        needed: set[str] = set()
        for column in columns:
            needed.update(self.needed_for(column))
        return needed

    def is_whole(self) -> bool:
        """Return whether its own fields fit together, as those from a damaged file may not."""
        return True


class _OneFromOne(Derivation):
    """Gives the column `name` from the column `source`."""

    name: str
    source: str

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.name,)

    def needed_for(self, column: str) -> tuple[str, ...]:
        return (self.source,)

    def compute(self, arrays: Mapping[str, Any]) -> Mapping[str, Any]:
        return {self.name: self.from_cells(arrays[self.source])}

    @abstractmethod
    def from_cells(self, cells: Any) -> Any:
        """Return the derived cells for those of the source."""


@dataclass(frozen=True)
class DatePart(_OneFromOne):
    """The day, month, weekday or hour of each date."""

    name: str
    source: str
    role: Role

    reads_kinds = ("date",)

    @classmethod
    def of(cls, source: str, role: Role) -> "DatePart":
        """Return the part that a feature with this role takes from the column `source`."""
        return cls(f"{role} of {source}", source, role)

    def from_cells(self, cells: Any) -> Floats:
        return date_part(cells, self.role)


def date_part(moments: Any, role: Role) -> Floats:
    """Return one of `DATE_ROLES` for each of an array of datetimes, and NaN for a gap."""
    # As an integer, a datetime counts its units from the start of 1970.
    days = moments.astype("datetime64[D]")
    if role == "month":
        part = days.astype("datetime64[M]").astype(np.int64) % 12 + 1
    elif role == "weekday":
        part = (days.astype(np.int64) + 3) % 7 + 1  # 1 January 1970 was a Thursday; Monday is 1
    elif role == "hour":
        part = moments.astype("datetime64[h]").astype(np.int64) % 24
    else:
        part = days.astype(np.int64)
    return np.where(np.isnat(moments), np.nan, part)


@dataclass(frozen=True)
class ListItem(_OneFromOne):
    """Says yes or no for whether a cell such as "Email, Chat" lists one item. A gap stays a gap."""

    name: str
    source: str
    item: str
    separators: str  # the signs between items

    reads_kinds = ("categorical",)

    @classmethod
    def of(cls, name: str, column_format: ColumnFormat | None) -> "ListItem | None":
        """Return how the column `name` is derived, or `None` if its format is not that of an item."""
        if column_format is None or not column_format.item:
            return None
        return cls(name, column_format.listed_in, column_format.item, column_format.separators)

    def from_cells(self, cells: pd.Categorical) -> pd.Categorical:
        wanted = item_key(self.item)
        answer_codes = []
        for label in cells.categories.tolist():
            items = split_items(label, self.separators)
            answer_codes.append(int(wanted in map(item_key, items)))
        answer_codes.append(-1)  # a gap's code is -1, which picks the last entry
        codes = np.array(answer_codes)[cells.codes]
        return pd.Categorical.from_codes(codes, pd.Index(_ANSWERS, dtype="str"))


def raw_name(name: str, column_format: ColumnFormat | None) -> str:
    """Return the name of the column of a file from which the column `name` is read."""
    if column_format is None:
        return name
    return column_format.listed_in or column_format.part_of or name


def item_key(item: str) -> str:
    """Return what the spellings of one item have in common."""
    return item.lower().replace(" ", "")


def split_items(label: str, separators: str) -> list[str]:
    """Return the items that a cell lists, trimmed."""
    parts = re.split(f"[{re.escape(separators)}]", label)
    return [item for item in map(str.strip, parts) if item]
