"""The one type for a test on one column, whether a card, a tree or a rules file makes it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Input, Role


@dataclass(frozen=True)
class ColumnTest:
    """The test that a cell gets one of the `passing` answers among some bands.

    It is true or false for every cell, since a gap and an unseen level each have an answer.
    """

    bands: Bands
    passing: frozenset[int]

    @classmethod
    def for_answer(cls, bands: Bands, answer: int) -> Self:
        """Return the test that a cell gets exactly this answer."""
        return cls(bands, frozenset([answer]))

    @classmethod
    def between(cls, column: str, role: Role, low: float, high: float, *, passes_gap: bool) -> Self:
        """Return the test that a value is above `low` and at most `high`. Either end may be infinite."""
        edges: list[float] = []
        passing: set[int] = set()
        if low < high:
            # An edge is the lowest value of its band, so it is the float after the end.
            edges = [math.nextafter(end, math.inf) for end in (low, high) if math.isfinite(end)]
            passing.add(1 if math.isfinite(low) else 0)
        bands = Bands(column, role, tuple(edges))
        if passes_gap:
            passing.add(bands.gap_answer)
        return cls(bands, frozenset(passing))

    @property
    def column(self) -> str:
        return self.bands.column

    @property
    def role(self) -> Role:
        return self.bands.role

    @property
    def passes_gap(self) -> bool:
        """Whether a missing cell passes."""
        return self.bands.gap_answer in self.passing

    @property
    def passes_other_levels(self) -> bool:
        """Whether a level passes that no group names, such as one that training did not see."""
        return self.role == "set" and self.bands.other_answer in self.passing

    @property
    def known_answers(self) -> list[int]:
        """The passing answers apart from the gap's, in rising order."""
        return sorted(self.passing - {self.bands.gap_answer})

    @property
    def interval(self) -> tuple[float, float]:
        """The ends that `between` takes, for a test of which at most one band passes. With none, `low > high`."""
        if not self.known_answers:
            return math.inf, -math.inf
        (answer,) = self.known_answers
        ends = [-math.inf, *(math.nextafter(edge, -math.inf) for edge in self.bands.edges), math.inf]
        return ends[answer], ends[answer + 1]

    def with_gap(self, passes_gap: bool) -> "ColumnTest":
        """Return the same test on known values, with a gap passing or failing as given."""
        gap = {self.bands.gap_answer}
        return ColumnTest(self.bands, self.passing | gap if passes_gap else self.passing - gap)

    def holds(self, columns: Columns) -> Mask:
        """Return whether each row passes."""
        return np.isin(self.bands.answers(columns), list(self.passing))


def column_test_of(condition: Condition, inputs: Mapping[str, Input], answer: bool = True) -> ColumnTest | None:
    """Return the test that a tree's condition gets this answer, or None if it is a sum that is no test on one column.

    Fills and limits are worked into the test, so it is made on the cell as it stands. For a category, each of the
    input's levels is a group of its own. For a number or a date at most one band passes, and the role is `gap` if the
    condition asks only whether the cell is missing.
    """
    source = inputs[condition.features[0].column]
    if any(feature.column != source.name for feature in condition.features):
        return None
    if source.kind == "categorical":
        return _level_test(condition, source, answer)
    if condition.coefficients == (1.0,):
        return _threshold_test(condition, answer)
    return None


def _level_test(condition: Condition, source: Input, answer: bool) -> ColumnTest:
    # `level_values` lists the levels, an unseen level and a gap, which is the order of the answers.
    terms = zip(condition.coefficients, condition.features, strict=True)
    sums = np.asarray(sum(weight * feature.level_values(source) for weight, feature in terms))
    passing = np.flatnonzero((sums > condition.threshold) == answer)
    bands = Bands(source.name, "set", groups=tuple((level,) for level in source.levels))
    return ColumnTest(bands, frozenset(passing.tolist()))


def _threshold_test(condition: Condition, answer: bool) -> ColumnTest:
    (feature,) = condition.features
    threshold = condition.threshold
    gap_value = feature.fill
    lowest = feature.low
    highest = feature.high
    if feature.role == "gap":
        gap_value = 1.0
        lowest = highest = 0.0
    passes_gap = (gap_value > threshold) == answer

    # Known values are held within the feature's limits, so a threshold outside them is passed by none or by all.
    if highest is not None and threshold >= highest:
        threshold = math.inf
    elif lowest is not None and threshold < lowest:
        threshold = -math.inf

    if answer:
        return ColumnTest.between(feature.column, feature.role, threshold, math.inf, passes_gap=passes_gap)
    return ColumnTest.between(feature.column, feature.role, -math.inf, threshold, passes_gap=passes_gap)
