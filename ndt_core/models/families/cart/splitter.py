"""Holds the training rows as ranks and codes, and turns the best split of a node into a condition."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart import scan
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import measured_roles
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role


@dataclass(frozen=True, eq=False)
class Split:
    condition: Condition
    answers: Mask  # for the node's rows
    purity: float = -np.inf  # of the two sides, less any charge


def _flag(feature: Feature) -> Condition:
    return Condition((feature,), (1.0,), 0.5)


@dataclass(frozen=True, eq=False)
class _Ranked:
    """A number, a part of a date or an ordered category. `values` holds the value of each rank."""

    source: Input
    role: Role
    values: Floats

    def condition(self, rank: int, gaps_above: bool, most_above: bool) -> Condition:
        """The question whether a cell lies above this rank."""
        low, high = self.values[rank : rank + 2].tolist()
        if self.role == "set":
            above = self.source.levels[int(low + high) // 2 + 1 :]
            return _flag(Feature(self.source.name, "set", float(gaps_above), above, float(most_above)))
        # No known value may lie on the threshold, where a smooth unit could not tell its side.
        return Condition.above(self.source.name, self.role, round_between(low, high), gaps_above)


def _rank(values: Floats, ranks: Ints, order: Ints) -> Floats:
    """Fill `ranks` and `order`, in which gaps come first. Returns the distinct values."""
    distinct = np.empty(len(values))
    return distinct[: scan.rank(values, np.fmax(values, -np.inf).argsort(), ranks, order, distinct)].copy()


class Splitter:
    """A node is a stretch of `members`, from a start to a stop. `least` is the fewest rows in a leaf."""

    def __init__(self, columns: Columns, rows: scan.Rows, least: int, directions: Directions) -> None:
        self._rows, self._least, self._answers = rows, least, np.zeros(len(columns), bool)
        self._categories = [each for each in columns.inputs.values() if each.kind == "categorical" and not each.ordered]
        self.sizes = np.array([each.slots for each in self._categories], np.intp)
        self.codes = np.empty((len(self._categories), len(columns)), np.int32)
        for codes, source in zip(self.codes, self._categories, strict=True):
            codes[:] = columns.arrays[source.name] % source.slots

        ranked: list[tuple[Input, Role]] = [(each, "set") for each in columns.inputs.values() if each.ordered]
        ranked += [
            (each, role)
            for each in columns.inputs.values()
            if each.kind != "categorical"
            for role in measured_roles(each)
            if directions.allows(each.name, role)
        ]
        self._directions, self._signs = (
            directions,
            np.array([directions.sign(each.name) for each, _ in ranked], np.intp),
        )
        self.ranks, self._ranked = np.empty((len(ranked), len(columns)), np.int32), list[_Ranked]()
        self.orders = np.empty((len(ranked) + 1, len(columns)), np.int32)
        self.orders[-1] = np.arange(len(columns))
        self.members: Ints = self.orders[-1]
        for (source, role), ranks, order in zip(ranked, self.ranks, self.orders, strict=False):
            values = columns.measured(source.name, role)
            values = np.where(values < 0, np.nan, values) if role == "set" else values
            self._ranked.append(_Ranked(source, role, _rank(values, ranks, order)))

    def best_split(self, start: int, stop: int, whole: Floats, noise: float, bar: float) -> Split | None:
        """The node's best split, if its purity passes `bar`. `whole` and `noise` are as `scan.describe` gives them."""
        members, rows, least = self.members[start:stop], self._rows, self._least
        spare, event = np.empty((2, len(whole))), self._directions.output(len(whole) - 2)
        purity, column, rank, gaps_above = scan.best_cut(
            self.ranks, self.orders, start, stop, rows, whole, least, spare, self._signs, event
        )
        if self._categories:
            set_purity, category, inside = scan.best_set(self.codes, self.sizes, members, rows, whole, least, noise)
            if set_purity > max(purity, bar):
                return replace(self.set_split(category, inside, members), purity=set_purity)
        return replace(self.cut_split(column, rank, gaps_above, members), purity=purity) if purity > bar else None

    def set_split(self, category: int, inside: Mask, members: Ints) -> Split:
        """The split that asks whether a row's code is marked in `inside`."""
        source, codes = self._categories[category], self.codes[category][members]
        if inside[OTHER] and (codes == source.slots + OTHER).any():  # a set lists its levels, so it is the other side
            inside = ~inside & (np.bincount(codes, minlength=source.slots) > 0)
        levels = tuple(compress(source.levels, inside.tolist()))
        feature = Feature(source.name, "set", float(inside[GAP]), levels) if levels else Feature(source.name, "gap")
        return Split(_flag(feature), inside[codes])

    def cut_split(self, column: int, rank: int, gaps_above: bool, members: Ints) -> Split:
        """The split that asks whether a row lies above this rank, or for a rank of -1 whether it has a gap."""
        ranked, ranks = self._ranked[column], self.ranks[column][members]
        if rank < 0:
            return Split(_flag(Feature(ranked.source.name, "gap")), ranks < 0)
        answers = (ranks > rank) | (ranks < 0) if gaps_above else ranks > rank
        return Split(ranked.condition(rank, gaps_above, 2 * int(answers.sum()) > len(answers)), answers)

    def divide(self, start: int, stop: int, split: Split) -> int:
        """Put the node's rows that answer no first. Returns where the others start."""
        self._answers[self.members[start:stop]] = split.answers
        return scan.partition(self.orders, start, stop, self._answers)
