"""Which ways a sum of rules can move as one column rises, over every possible row. It is proved, and not sampled.

The thresholds part each column into a few *cells*, within which no test changes its answer. So the sum moves only where
a column passes from one cell to the next, and a search over the other columns' cells tells whether it can rise there.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.models.condition import Condition
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role

Ways = frozenset[int]  # of 1, if it may rise, and -1, if it may fall
BOTH: Ways = frozenset({1, -1})
_PATIENCE = 200_000  # rules looked at in one search, after which it gives up and answers "it may"

# For each variable, the cells that pass as the bits of a number; and the value that is added if all do.
_Box = tuple[dict[Hashable, int], float]


@dataclass(frozen=True, eq=False)
class Question:
    """A yes or no about one column, or one part of a date. The answer changes only at its `cuts`, or by level."""

    column: str
    role: Role
    cuts: tuple[float, ...]
    holds: Callable[[Columns], Mask]


# A decision on a sum is taken as a variable of its own, so more ways may be found than there are, but never fewer.
Part = tuple[Sequence[tuple[Question | Condition, bool]], float]


def _probes(source: Input, cuts: Iterable[float]) -> tuple[Columns, int]:
    """A value from each cell, and how many of them come first in rising order. The others are gaps or new levels."""
    if source.kind == "categorical":
        rising, rest = list[float](range(len(source.levels))), [OTHER, GAP]
    else:
        rising = sorted({math.nextafter(cut, to) for cut in cuts for to in (-math.inf, cut, math.inf)}) or [0.0]
        rest = [math.nan]  # type: ignore[list-item]
    values = np.array([*rising, *rest])
    return Columns({source.name: source}, {source.name: values}, len(values)), len(rising)


def _can_be_positive(boxes: list[_Box], cells: dict[Hashable, int]) -> bool | None:
    """Whether some row makes the sum positive, or None if the search takes too long."""
    waiting, looked_at = [(boxes, 0.0, cells)], 0
    while waiting:
        boxes, total, cells = waiting.pop()
        if (looked_at := looked_at + len(boxes)) > _PATIENCE:
            return None
        total, boxes = total + sum(value for tests, value in boxes if not tests), [each for each in boxes if each[0]]
        if total + sum(min(value, 0) for _, value in boxes) > 0:
            return True
        if total + sum(max(value, 0) for _, value in boxes) > 0:
            key, passing = next(iter(max(boxes, key=lambda box: box[1])[0].items()))
            for side in filter(None, (cells[key] & ~passing, cells[key] & passing)):
                left = [
                    ({k: v for k, v in tests.items() if k != key or side & ~v}, value)
                    for tests, value in boxes
                    if tests.get(key, side) & side
                ]
                waiting.append((left, total, cells | {key: side}))
    return False


class RuleSum:
    """The sum of the values of those `parts` whose every question gets the answer that is named."""

    def __init__(self, parts: Sequence[Part], inputs: Mapping[str, Input]) -> None:
        asked = dict.fromkeys(each for tests, _ in parts for each, _ in tests)
        self._inputs, self._sums = inputs, [each for each in asked if isinstance(each, Condition)]
        self._cells: dict[Hashable, int] = dict.fromkeys(self._sums, 0b11)
        self._rising, by_key = dict[tuple[str, Role], int](), dict[tuple[str, Role], list[Question]]()
        passing: dict[Hashable, tuple[Hashable, int]] = {each: (each, 0b10) for each in self._sums}
        for each in asked:
            if isinstance(each, Question):
                by_key.setdefault((each.column, each.role), []).append(each)
        for key, own in by_key.items():
            probes, self._rising[key] = _probes(inputs[key[0]], (cut for each in own for cut in each.cuts))
            self._cells[key] = 2 ** len(probes) - 1
            for each in own:
                passing[each] = key, int.from_bytes(np.packbits(each.holds(probes), bitorder="little"), "little")
        self._boxes = list[_Box]()
        for tests, value in parts:
            box = dict[Hashable, int]()
            for each, answer in tests:
                variable, bits = passing[each]
                box[variable] = box.get(variable, self._cells[variable]) & (bits if answer else ~bits)
            self._boxes += [(box, value)] if value and all(box.values()) else []
        self.is_exact = not self._sums

    def _moves(self, column: str) -> Iterable[tuple[Hashable, int, int]]:
        """Each change of a variable from one cell to another that can come with a rise of the column."""
        for (name, role), count in self._rising.items():
            for low, high in pairwise(range(count if name == column else 0)):
                yield (name, role), low, high
                if role in ("month", "weekday", "hour"):
                    yield (name, role), high, low
        for each in self._sums:
            for feature, weight in zip(each.features, each.coefficients, strict=True):
                if feature.column == column:
                    yield from ((each, way < 0, way > 0) for way in feature_ways([(feature, weight)], self._inputs))

    def ways(self, column: str) -> Ways:
        found = set[int]()
        for key, before, after in self._moves(column):
            changed = [
                ({k: v for k, v in tests.items() if k != key}, change * value)
                for tests, value in self._boxes
                if (change := (tests.get(key, 0) >> after & 1) - (tests.get(key, 0) >> before & 1))
            ]
            for way in BOTH - found if changed else ():
                can = _can_be_positive([(tests, way * value) for tests, value in changed], self._cells)
                self.is_exact &= can is not None
                found |= set() if can is False else {way}
        return frozenset(found)


def feature_ways(terms: Sequence[tuple[Feature, float]], inputs: Mapping[str, Input]) -> Ways:
    """Those of a weighted sum of features of one column."""
    terms = [(feature, weight) for feature, weight in terms if weight and feature.role != "gap"]
    if terms and (source := inputs[terms[0][0].column]).kind == "categorical":
        steps = np.diff(sum(weight * feature.level_values(source)[:OTHER] for feature, weight in terms))
        return frozenset(np.sign(steps[steps != 0]).astype(int).tolist())
    if any(feature.role not in ("value", "date") for feature, _ in terms):
        return BOTH
    return frozenset(1 if weight > 0 else -1 for _, weight in terms)


def question_of(condition: Condition, inputs: Mapping[str, Input]) -> Question | Condition:
    """A condition on one column as a question, and any other as it is."""
    if condition.coefficients != (1.0,):
        return condition
    (feature,), kind = condition.features, inputs[condition.features[0].column].kind
    plain: Role = "set" if kind == "categorical" else "date" if kind == "date" else "value"
    role = plain if kind == "categorical" or feature.role == "gap" else feature.role
    return Question(feature.column, role, (condition.threshold,), condition.holds)


@dataclass(frozen=True)
class Moves:
    """The ways in which a form may move with each column. Unless it `is_exact`, it may not really go all of them."""

    ways: dict[str, Ways]
    is_exact: bool

    @classmethod
    def of(cls, sums: Sequence[RuleSum], columns: Iterable[str]) -> "Moves":
        """For a prediction that rises wherever all of these sums do."""
        ways = {name: frozenset[int]().union(*(each.ways(name) for each in sums)) for name in columns}
        return cls(ways, len(sums) == 1 and sums[0].is_exact)
