"""The question that a decision asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns
from ndt_core.tables.encoding.features import DATE_ROLES, Feature, Input, Role


@dataclass(frozen=True)
class Condition:
    """`sum(coefficient * feature) > threshold`, in the original units.

    Each feature says what a gap counts as, so a condition also says where gaps go. A condition on one column has a
    coefficient of 1, and a threshold of 0.5 if its feature is a flag.
    """

    features: tuple[Feature, ...]
    coefficients: tuple[float, ...]
    threshold: float

    @classmethod
    def above(cls, column: str, role: Role, threshold: float, gaps_too: bool) -> Self:
        """Whether a number is above a threshold. Its fill only marks the side that gaps take, and is no row's value."""
        below = float(math.floor(threshold))
        fill = max(below + 1, math.nextafter(threshold, math.inf)) if gaps_too else below
        return cls((Feature(column, role, fill),), (1.0,), threshold)

    def without_cells(self) -> Self:
        """The same question. Earlier releases marked the side of the gaps with one of the column's own values."""
        first = self.features[0]
        if (
            self.coefficients != (1.0,)
            or first.role not in ("value", *DATE_ROLES)
            or (first.low, first.high) != (None, None)
        ):
            return self
        return self.above(first.column, first.role, self.threshold, first.fill > self.threshold)

    def project(self, columns: Columns, rows: Ints | slice = ALL_ROWS) -> Floats:
        """The sum for each of `rows`. It is added term by term from the left, as in SQL, so that both round alike."""
        total = self.coefficients[0] * columns.values(self.features[0], rows)
        for feature, coefficient in zip(self.features[1:], self.coefficients[1:], strict=True):
            total += coefficient * columns.values(feature, rows)
        return total

    def holds(self, columns: Columns, rows: Ints | slice = ALL_ROWS) -> Mask:
        if self.coefficients == (1.0,):
            return columns.exceeds(self.features[0], self.threshold, rows)
        return self.project(columns, rows) > self.threshold

    def size(self, inputs: Mapping[str, Input]) -> int:
        """The numbers and levels that a reader must take in: a threshold or a list of levels, and a sum's weights."""
        listed = [_levels_listed(feature, inputs[feature.column]) for feature in self.features]
        return sum(listed) + (len(listed) > 1)


def _levels_listed(feature: Feature, source: Input) -> int:
    """A set is read by the shorter of its two sides, and a stretch of ordered levels by its end."""
    if feature.role != "set" or source.ordered:
        return 1
    return max(min(len(feature.levels), len(source.levels) - len(feature.levels)), 1)


def round_between(low: float, high: float) -> float:
    """The number with the fewest digits near the middle, so that a threshold reads as it is applied."""
    middle, gap = low / 2 + high / 2, min(high - low, 1e307)  # the difference may overflow
    first = -math.floor(math.log10(gap)) - 1
    for decimals in range(first, first + 4):
        rounded = round(middle, decimals)
        if abs(rounded - middle) <= gap / 6 and low < rounded < high:
            return rounded + 0.0  # never -0.0
    return low
