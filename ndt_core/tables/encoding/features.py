"""A column that a model reads, and the numbers that can be taken from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.column_format import ColumnFormat

# What a feature takes from its column. `Feature` says what each role gives.
Role = Literal["value", "date", "month", "weekday", "hour", "gap", "set", "code", "score"]
DATE_ROLES: tuple[Role, ...] = ("date", "month", "weekday", "hour")
FLAG_ROLES: tuple[Role, ...] = ("gap", "set")
ROLES_OF_KIND: dict[str, tuple[Role, ...]] = {
    "numeric": ("value", "gap"),
    "date": (*DATE_ROLES, "gap"),
    "categorical": ("set", "code", "score", "gap"),
}

# The codes of cells that are no level. They are negative, so they pick the last two entries of an array that holds
# something for each level, then for `OTHER`, and then for `GAP`.
GAP = -1  # the cell is missing
OTHER = -2  # the cell is not among the levels, as some cells in training may be too

_YES = ("yes", "true", "y", "t", "1")
_NO = ("no", "false", "n", "f", "0")


@dataclass(frozen=True)
class Input:
    """A column that a model reads.

    `levels` are those seen in training, lowest first if `ordered`. `format` is how the training table was read.
    In a column with no format, only plain spellings are read. Of a date, a learner may use only the `date_parts`.
    Where the steps of a scale that are too rare to name all lie beside one level, `other_place` is that level's index,
    and learners count `OTHER` as it.
    """

    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: ColumnFormat | None = None
    date_parts: tuple[Role, ...] = DATE_ROLES
    other_place: int | None = None

    @cached_property
    def case_matters(self) -> bool:
        """Whether two levels differ in letter case alone."""
        return len({level.lower() for level in self.levels}) < len(self.levels)

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Whether there are two levels, of which one means yes and the other no."""
        if len(self.levels) != 2:
            return False
        lowered = {level.lower() for level in self.levels}
        return bool(lowered.intersection(_YES)) and bool(lowered.intersection(_NO))

    @property
    def n_codes(self) -> int:
        """The number of different codes. `codes % n_codes` numbers the levels, then `OTHER`, then `GAP`."""
        return len(self.levels) + 2

    def spellings(self, level: str) -> tuple[str, ...]:
        """Return the texts as which a level may arrive. Databases turn Yes and No into booleans, and 1 into 1.0."""
        spellings = [level]
        if level.lstrip("-").isdecimal():
            spellings.append(f"{level}.0")
        if self.is_yes_or_no:
            if level.lower() in _YES:
                spellings += ["true", "1"]
            else:
                spellings += ["false", "0"]
        return tuple(dict.fromkeys(spellings))

    def codes(self, cells: pd.Categorical, rows: Ints | slice) -> Ints:
        """Return the index in `levels` of the cell in each of `rows`, or `GAP` or `OTHER`."""
        to_key = self._choose_key_function()
        code_of_label = [self._code_of_key.get(to_key(label), OTHER) for label in cells.categories.tolist()]
        # The code of a gap in `cells` is -1, which picks the `GAP` at the end.
        recode = np.array([*code_of_label, GAP], np.int32)
        return recode[cells.codes[rows]]

    def on_scale(self, codes: Ints) -> Ints:
        """Return the codes with `OTHER` in its place on the scale, if it has one."""
        if self.other_place is None:
            return codes
        return np.where(codes == OTHER, self.other_place, codes)

    def _choose_key_function(self) -> Callable[[str], str]:
        """Return the function that gives the key by which a text is matched with a level."""
        return str if self.case_matters else str.lower

    @cached_property
    def _code_of_key(self) -> dict[str, int]:
        """The index in `levels` for the key of every spelling of a level."""
        to_key = self._choose_key_function()
        codes = {}
        for code, level in enumerate(self.levels):
            for spelling in self.spellings(level):
                codes[to_key(spelling)] = code
        # A level's own text wins over another level's further spelling.
        for code, level in enumerate(self.levels):
            codes[to_key(level)] = code
        return codes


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
        """Return the feature's number for each level of the category `source`, then for `OTHER`, then for `GAP`."""
        if self.role == "gap":
            values = np.zeros(source.n_codes)
            values[GAP] = 1.0
            return values
        if self.role == "set":
            members = set(self.levels)
            is_member = [level in members for level in source.levels]
            return np.array([*is_member, self.other, self.fill], float)
        if self.role == "code":
            return np.array([*range(len(source.levels)), self.other, self.fill], float)
        return np.array([*self.scores, self.other, self.fill], float)


def level_score_count(features: tuple[Feature, ...]) -> int:
    """Return how many level scores the features hold, beyond one for each feature."""
    return sum(max(len(feature.scores) - 1, 0) for feature in features)
