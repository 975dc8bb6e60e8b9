"""The formulas of two columns that make sense."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.formulas.syntax import name_in_formula
from ndt_core.suggestions.operands import Operand, as_numbers
from ndt_core.tables.kinds import name_words
from ndt_core.wording import shorten

Operation = Literal["ratio", "product", "sum", "difference", "span"]

_FORMULAS = {
    "ratio": "{first} / {second}",
    "product": "{first} * {second}",
    "sum": "{first} + {second}",
    "difference": "{first} - {second}",
    "span": "days from {second} to {first}",
}
# No name holds a sign or a word of the grammar, so a rules file or a further formula can give it without quotes.
_NAMES = {
    "ratio": "{first} per {second}",
    "product": "{first} times {second}",
    "sum": "{first} plus {second}",
    "difference": "{first} minus {second}",
    "span": "Days after {second} until {first}",
}
_LONGEST_PART_OF_A_NAME = 36

_MOST_ZEROS_BELOW = 0.1  # as a share of the rows. A division by zero gives a gap
_LIKE_SPREAD = 4  # One standard deviation may be so many times the other, in a sum or a difference
_LIKE_SPREAD_IN_ONE_UNIT = 10  # and so many where both columns are known to measure the same
_LIKE_SIZE = 5  # Columns whose typical values are no further apart than this are taken for a part and its whole


@dataclass(frozen=True, eq=False)
class Pair:
    """Two columns, and what is done with them. A span is the days from the `second` to the `first`."""

    first: Operand
    operation: Operation
    second: Operand

    @property
    def columns(self) -> tuple[str, str]:
        return self.first.name, self.second.name

    @property
    def is_of_one_kind(self) -> bool:
        """Whether both columns are known to measure the same, as two dates or two sums of money do."""
        return _measure_the_same(self.first, self.second)

    @property
    def formula(self) -> str:
        """The text that `--derive` takes after the name."""
        first = name_in_formula(self.first.name)
        second = name_in_formula(self.second.name)
        return _FORMULAS[self.operation].format(first=first, second=second)

    @property
    def name(self) -> str:
        """A name for the new column, which says in words what it holds."""
        first, second = (shorten(name, _LONGEST_PART_OF_A_NAME) for name in self.columns)
        return _NAMES[self.operation].format(first=first, second=second)

    def values(self) -> Floats:
        """Return the formula's values in the search rows, for screening. A division by zero gives NaN."""
        calculate = {"ratio": np.divide, "product": np.multiply, "sum": np.add}.get(self.operation, np.subtract)
        with np.errstate(all="ignore"):
            values = calculate(self.first.values, self.second.values)
        return as_numbers(values)


def sensible_pairs(one: Operand, other: Operand) -> list[Pair]:
    """Return the formulas of two columns that an expert would not dismiss at sight.

    A card cuts a column into bands, so `a - b` serves it as `b - a` does. Only the one that reads better is listed.
    """
    if one.scale != other.scale:
        return []
    larger, smaller = sorted((one, other), key=lambda operand: -np.mean(operand.known))
    if one.scale == "date":
        return [Pair(larger, "span", smaller)]
    if one.scale != "amount":
        if _have_other_units(one, other):
            return []
        return [Pair(larger, "difference", smaller)]

    pairs = []
    if _can_be_added(one, other):
        pairs.append(Pair(larger, "sum", smaller))
        pairs.append(Pair(larger, "difference", smaller))
    if _can_be_multiplied(one, other):
        pairs.append(Pair(one, "product", other))
    return pairs + _ratios(one, other)[:1]


def _measure_the_same(one: Operand, other: Operand) -> bool:
    if one.scale != "amount":
        return one.scale == other.scale
    has_same_unit = bool(one.unit) and one.unit == other.unit
    has_same_quantity = bool(one.quantity) and one.quantity == other.quantity
    return has_same_unit or has_same_quantity


def _have_other_units(one: Operand, other: Operand) -> bool:
    return bool(one.unit and other.unit and one.unit != other.unit)


def _can_be_added(one: Operand, other: Operand) -> bool:
    """Return whether two amounts may well be in the same unit."""
    if _have_other_units(one, other):
        return False
    if one.quantity and other.quantity and one.quantity != other.quantity:
        return False
    measure_the_same = _measure_the_same(one, other)

    # Small counts may be added, as full and half baths are. Ratings and codes look the same, so the names must agree.
    share_a_word = not set(name_words(one.name)).isdisjoint(name_words(other.name))
    if (one.has_few_values or other.has_few_values) and not (share_a_word or measure_the_same):
        return False

    widest_ratio = _LIKE_SPREAD_IN_ONE_UNIT if measure_the_same else _LIKE_SPREAD
    return max(one.spread, other.spread) <= widest_ratio * min(one.spread, other.spread)


def _can_be_multiplied(one: Operand, other: Operand) -> bool:
    """Return whether two amounts may be such as a price and a quantity, or a length and a width."""
    if not (one.is_never_negative and other.is_never_negative):
        return False
    if one.has_few_values and other.has_few_values:
        return False
    # Of all things that are multiplied by their like, only lengths give something that has a meaning.
    return not one.quantity or one.quantity != other.quantity or one.quantity == "length"


def _ratios(one: Operand, other: Operand) -> list[Pair]:
    """Return the ratios of two amounts that can be worked out for nearly every row, with the more natural one first.

    A part goes above its whole, as a loan does above the price. Otherwise the larger goes above, as in price per area.
    """
    smaller, larger = sorted((one, other), key=lambda operand: operand.typical)
    ratios = [Pair(larger, "ratio", smaller), Pair(smaller, "ratio", larger)]
    if larger.typical <= _LIKE_SIZE * smaller.typical:
        ratios.reverse()
    # Whichever loses fewer rows to a division by zero comes first. The sort keeps the order of equals.
    ratios.sort(key=lambda ratio: round(ratio.second.share_of_zeros, 2))
    return [ratio for ratio in ratios if _can_be_divided(ratio.first, ratio.second)]


def _can_be_divided(above: Operand, below: Operand) -> bool:
    if above.has_few_values or not below.is_never_negative or below.share_of_zeros > _MOST_ZEROS_BELOW:
        return False
    # A small count can be divided by, as in income per person.
    return below.is_whole or not below.has_few_values
