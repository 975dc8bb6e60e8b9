"""The question that a tree's decision asks, as it is fitted and stored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns
from ndt_core.tables.encoding.features import Feature, Input, Role

_WIDEST_DISTANCE = 1e307  # between two values, whose real difference may overflow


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
        """Return the condition that a number is above a threshold.

        Its fill only marks the side that gaps take, and is no row's value.
        """
        fill = float(math.floor(threshold))
        if gaps_too:
            fill = max(fill + 1, math.nextafter(threshold, math.inf))  # adding 1 does not move a huge float
        return cls((Feature(column, role, fill),), (1.0,), threshold)

    def project(self, columns: Columns, rows: Ints | slice = ALL_ROWS) -> Floats:
        """Return the sum for each of `rows`. Terms are added from the left, as in SQL, so that both round alike."""
        total = self.coefficients[0] * columns.values(self.features[0], rows)
        for feature, coefficient in zip(self.features[1:], self.coefficients[1:], strict=True):
            total += coefficient * columns.values(feature, rows)
        return total

    def holds(self, columns: Columns, rows: Ints | slice = ALL_ROWS) -> Mask:
        """Return whether the answer is yes for each of `rows`."""
        if self.coefficients == (1.0,):
            return columns.exceeds(self.features[0], self.threshold, rows)
        return self.project(columns, rows) > self.threshold

    def size(self, inputs: Mapping[str, Input]) -> int:
        """Count the numbers and levels that a reader must take in: a threshold or some levels, and a sum's weights."""
        size = sum(_count_listed(feature, inputs[feature.column]) for feature in self.features)
        if len(self.features) > 1:  # a sum has its threshold besides
            size += 1
        return size


def _count_listed(feature: Feature, source: Input) -> int:
    """Count what is read for one term. A set is read by the shorter of its two sides, and ordered levels by an end."""
    if feature.role != "set" or source.ordered:
        return 1
    n_inside = len(feature.levels)
    n_outside = len(source.levels) - n_inside
    return max(min(n_inside, n_outside), 1)


def round_between(low: float, high: float) -> float:
    """Return the number with the fewest digits in the middle third of a range, or `low` if there is none.

    A threshold that is chosen so reads as it is applied.
    """
    middle = low / 2 + high / 2
    distance = min(high - low, _WIDEST_DISTANCE)
    fewest_decimals = -math.floor(math.log10(distance)) - 1
    for decimals in range(fewest_decimals, fewest_decimals + 4):
        rounded = round(middle, decimals)
        if abs(rounded - middle) <= distance / 6 and low < rounded < high:
            return rounded + 0.0  # never -0.0
    return low
