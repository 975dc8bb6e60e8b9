"""The term of a rate sheet: one line, which gives so much for each unit of a column, or an amount for each answer.

A line holds its *amounts* and *rates* as they are printed. On a sheet that adds they are in the target's units, and on
one that multiplies they are percentages. What one of them adds to the model's sum is its *effect*: the amount itself,
or the logarithm of the factor that the percentage stands for.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

LARGEST_EFFECT = 1e300


def effect_of(amount: float, multiplies: bool) -> float:
    """Return what a printed amount, or percentage, adds to the sum."""
    if multiplies:
        return math.log1p(amount / 100)
    return amount


def printed_amount(effect: float, multiplies: bool) -> float:
    """Return the amount, or the percentage, that has this effect."""
    if multiplies:
        return 100 * math.expm1(min(effect, math.log(LARGEST_EFFECT)))
    return effect


@dataclass(frozen=True)
class Stretch:
    """The `rate` counts once for each `unit` of a value that lies between `low` and `high`, as a tax's brackets do."""

    low: float
    high: float
    unit: float
    rate: float

    def feature(self, bands: Bands) -> Feature:
        """Return the line's column, held within this stretch. A gap counts as `low`, and so covers none of it."""
        return Feature(bands.column, bands.role, fill=self.low, low=self.low, high=self.high)

    def units_covered(self, bands: Bands, columns: Columns) -> Floats:
        """Return how many units of the stretch lie below each row's value."""
        return (columns.values(self.feature(bands)) - self.low) / self.unit


@dataclass(frozen=True)
class RateLine:
    """One line. A row gets the amount of its answer among the `bands`, and the rates of the `stretches` that it covers.

    A fitted line on a number has stretches, and its only answers are a known value and a gap. Any other fitted line
    has none. A row that fails any test in `only_if` gets nothing.
    """

    bands: Bands
    amounts: tuple[float, ...]  # for each answer
    stretches: tuple[Stretch, ...] = ()  # in rising order
    only_if: tuple[ColumnTest, ...] = ()
    multiplies: bool = False
    usual: float = 0.0  # the mean effect on the training rows

    @property
    def column(self) -> str:
        return self.bands.column

    @property
    def features(self) -> tuple[Feature, ...]:
        """What the line reads, first of its own column and then for its "only if"."""
        return (self.bands.feature, *(test.bands.feature for test in self.only_if))

    def adds_to(self, sum_index: int) -> bool:
        return True

    @cached_property
    def answer_effects(self) -> Floats:
        """The effect of each answer's amount."""
        return np.array([effect_of(amount, self.multiplies) for amount in self.amounts])

    def applies(self, columns: Columns) -> Mask:
        """Return whether each row passes the line's "only if"."""
        passes = np.ones(len(columns), bool)
        for test in self.only_if:
            passes &= test.holds(columns)
        return passes

    def effects(self, columns: Columns) -> Floats:
        """Return what the line adds to each row's sum."""
        effects = self.answer_effects[self.bands.answers(columns)]
        for stretch in self.stretches:
            effects += effect_of(stretch.rate, self.multiplies) * stretch.units_covered(self.bands, columns)
        if self.only_if:
            return np.where(self.applies(columns), effects, 0.0)
        return effects

    @cached_property
    def part_tests(self) -> tuple[ColumnTest, ...]:
        """The rows of each *part* of the line: those that end in each stretch, and then those that give each answer.

        A stretch also has the values between it and the next, and the first has those below it.
        """
        tests = []
        for place, stretch in enumerate(self.stretches):
            edges = []
            if place > 0:
                edges.append(self._first_above(stretch.low))
            passing = len(edges)
            if place < len(self.stretches) - 1:
                edges.append(self._first_above(self.stretches[place + 1].low))
            tests.append(ColumnTest.for_answer(Bands(self.column, self.bands.role, tuple(edges)), passing))
        tests += [ColumnTest.for_answer(self.bands, answer) for answer in range(len(self.bands))]
        return tuple(tests)

    def _first_above(self, value: float) -> float:
        if self.bands.role == "date":
            return value + 1
        return math.nextafter(value, math.inf)

    def is_whole(self) -> bool:
        """Tell whether the parts fit together and every effect is finite, which may not be so in a damaged file."""
        if len(self.amounts) != len(self.bands) or not self.bands.is_whole():
            return False
        if self.stretches and self.bands.role not in ("value", "date"):
            return False
        if self.multiplies and min(*self.amounts, *(stretch.rate for stretch in self.stretches)) <= -100:
            return False
        for test in self.only_if:
            if not test.bands.is_whole() or not test.passing or max(test.passing) >= len(test.bands):
                return False
        for stretch in self.stretches:
            if not stretch.low < stretch.high or not stretch.unit > 0:
                return False
            if not abs(stretch.rate * ((stretch.high - stretch.low) / stretch.unit)) < LARGEST_EFFECT:
                return False
        return max(map(abs, self.amounts)) < LARGEST_EFFECT


def lines_by_column(lines: Sequence[RateLine]) -> dict[str, list[RateLine]]:
    """Return the lines under the column that each is on, in the order of the sheet."""
    by_column: dict[str, list[RateLine]] = {}
    for line in lines:
        by_column.setdefault(line.column, []).append(line)
    return by_column


def count_questions(lines: Sequence[RateLine]) -> int:
    """Count the lines, and the columns that only an "only if" reads."""
    tested = {test.column for line in lines for test in line.only_if}
    return len(lines) + len(tested - {line.column for line in lines})
