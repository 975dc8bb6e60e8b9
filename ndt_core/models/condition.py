"""The question that a decision node asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ndt_core.arrays import Floats, Mask


@dataclass(frozen=True)
class Condition:
    """`sum(coefficient * feature) > threshold`, in the original units. The first coefficient is 1."""

    features: tuple[int, ...]
    coefficients: tuple[float, ...]
    threshold: float

    def project(self, matrix: Floats) -> Floats:
        # Term by term from the left, as SQL adds them, so that both round alike.
        total = self.coefficients[0] * matrix[:, self.features[0]]
        for feature, coefficient in zip(self.features[1:], self.coefficients[1:], strict=True):
            total += coefficient * matrix[:, feature]
        return total

    def holds(self, matrix: Floats) -> Mask:
        return self.project(matrix) > self.threshold

    def renumbered(self, places: Mapping[int, int]) -> "Condition":
        return replace(self, features=tuple(places[feature] for feature in self.features))


def round_between(low: float, high: float) -> float:
    """The number with the fewest digits near the middle, so that a threshold reads as it is applied."""
    middle, gap = low / 2 + high / 2, high - low
    first = -math.floor(math.log10(gap)) - 1
    for decimals in range(first, first + 4):
        rounded = round(middle, decimals)
        if abs(rounded - middle) <= gap / 6 and low < rounded < high:
            return rounded + 0.0  # never -0.0
    return low
