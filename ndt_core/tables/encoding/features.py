"""A column that a model reads, and the numbers that can be taken from it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.column_format import ColumnFormat

Role = Literal["value", "date", "month", "weekday", "hour", "gap", "set", "code", "score"]
DATE_ROLES: tuple[Role, ...] = ("date", "month", "weekday", "hour")
FLAG_ROLES: tuple[Role, ...] = ("gap", "set")
ROLES_OF_KIND: dict[str, tuple[Role, ...]] = {
    "numeric": ("value", "gap"),
    "date": (*DATE_ROLES, "gap"),
    "categorical": ("set", "code", "score", "gap"),
}
# The codes of a missing level and of one that is not among the levels, as some in training may be too.
# They index a table from its end.
GAP, OTHER = -1, -2

_YES, _NO = ("yes", "true", "y", "t", "1"), ("no", "false", "n", "f", "0")


@dataclass(frozen=True)
class Input:
    """A column that a model reads.

    `levels` are those seen in training, lowest first if `ordered`. `format` is how the training table was read; a
    model of file version 1 has none.
    """

    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: ColumnFormat | None = None

    @cached_property
    def case_matters(self) -> bool:
        """Whether two levels differ in letter case alone."""
        return len({level.lower() for level in self.levels}) < len(self.levels)

    @cached_property
    def is_yes_or_no(self) -> bool:
        lowered = {level.lower() for level in self.levels}
        return len(self.levels) == 2 and bool(lowered & set(_YES)) and bool(lowered & set(_NO))

    def spellings(self, level: str) -> tuple[str, ...]:
        """How a level may arrive. Databases turn Yes and No into booleans, and 1 into 1.0."""
        found = [level, f"{level}.0"] if level.lstrip("-").isdecimal() else [level]
        if self.is_yes_or_no:
            found += ("true", "1") if level.lower() in _YES else ("false", "0")
        return tuple(dict.fromkeys(found))

    @cached_property
    def _places(self) -> dict[str, int]:
        key = str if self.case_matters else str.lower
        places = {key(text): place for place, level in enumerate(self.levels) for text in self.spellings(level)}
        return places | {key(level): place for place, level in enumerate(self.levels)}

    @property
    def slots(self) -> int:
        """`codes % slots` numbers the levels, then `OTHER`, then `GAP`."""
        return len(self.levels) + 2

    def codes(self, cells: pd.Categorical, rows: Ints | slice) -> Ints:
        """Each row's place in `levels`, or `GAP` or `OTHER`."""
        key = str if self.case_matters else str.lower
        lookup = [self._places.get(key(label), OTHER) for label in cells.categories.tolist()]
        return np.array([*lookup, GAP], np.int32)[cells.codes[rows]]


@dataclass(frozen=True)
class Feature:
    """One number for each row, taken from one column.

    | role | the number |
    |---|---|
    | `value` | The cell itself, held between `low` and `high` where they are given |
    | `date`, `month`, `weekday`, `hour` | Days since 1970; 1 to 12; 1 for Monday to 7; 0 to 23 |
    | `gap` | 1 if the cell is missing, and else 0 |
    | `set` | 1 if the level is one of `levels`, and else 0 |
    | `code` | The level's place among the input's levels |
    | `score` | The level's entry in `scores`, which follow the input's levels |

    A missing cell gives `fill`, and a level that training did not see gives `other`.
    """

    column: str
    role: Role
    fill: float = 0.0
    levels: tuple[str, ...] = ()
    other: float = 0.0
    scores: tuple[float, ...] = ()
    low: float | None = None
    high: float | None = None

    def level_values(self, source: Input) -> Floats:
        """For a category: the number for each of its levels, then for an unseen level, then for a gap."""
        if self.role == "gap":
            return np.array([0.0] * (len(source.levels) + 1) + [1.0])
        if self.role == "set":
            members = set(self.levels)
            return np.array([*(level in members for level in source.levels), self.other, self.fill], float)
        known = range(len(source.levels)) if self.role == "code" else self.scores
        return np.array([*known, self.other, self.fill], float)


def date_part(moments: Any, role: Role) -> Floats:
    """One of `DATE_ROLES` for each moment, and NaN for a gap."""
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


def level_score_count(features: tuple[Feature, ...]) -> int:
    """The numbers in the features' own tables of levels, beyond one for each feature."""
    return sum(max(len(feature.scores) - 1, 0) for feature in features)
