"""A column's cells, parted into numbered answers: bands of a number, or groups of levels."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Role

# How a number's bands are worded. A count held only whole numbers from 0 up, and a flag only 0 and 1.
Manner = Literal["measure", "count", "flag"]

_LONGEST_NEEDLESS_LIST = 3  # levels. A longer list is not worth reading if any other level gets the same.


def just_below(edge: float) -> float | None:
    """Return the value that an edge lies just above, if the edge stands for "over" that value. Else return None.

    An edge is the lowest value of its band, so "over 2.5" is stored as the float after 2.5. Such an edge is known by
    taking far more digits to write than the float before it.

    >>> just_below(2.5000000000000004), just_below(2.5)
    (2.5, None)
    """
    below = math.nextafter(edge, -math.inf)
    if len(repr(below)) + 2 < len(repr(edge)):
        return below + 0.0  # never -0.0
    return None


@dataclass(frozen=True)
class Bands:
    """A question on one column. Every cell gets exactly one answer, and answers are numbered from 0.

    For a number or a part of a date, each of `edges` is the lowest value of a band, and the first band lies below them
    all. For a category, whose `role` is `set`, there is an answer for each of `groups`, and then one for any other
    level. The last answer is always that for a gap.
    """

    column: str
    role: Role
    edges: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    manner: Manner = "measure"

    def __len__(self) -> int:
        return len(self.edges) + len(self.groups) + 2

    @property
    def gap_answer(self) -> int:
        """The answer of a missing cell."""
        return len(self) - 1

    @property
    def other_answer(self) -> int:
        """For a category, the answer of a level that is in none of the groups."""
        return len(self.groups)

    @cached_property
    def feature(self) -> Feature:
        """The derived column that is asked about. For a category it lists every level that a group names."""
        levels = tuple(level for group in self.groups for level in group)
        return Feature(self.column, self.role, levels=levels)

    def answers_of_levels(self, levels: Sequence[str]) -> list[int]:
        """Return the answer that each of some levels gets."""
        answer_by_level: dict[str, int] = {}
        for answer, group in enumerate(self.groups):
            answer_by_level.update(dict.fromkeys(group, answer))
        return [answer_by_level.get(level, self.other_answer) for level in levels]

    def answers(self, columns: Columns) -> Ints:
        """Return each row's answer."""
        if self.role == "set":
            known = self.answers_of_levels(columns.inputs[self.column].levels)
            # The codes of an unseen level and of a gap are -2 and -1, so they index this table from its end.
            answer_by_code = np.array([*known, self.other_answer, self.gap_answer])
            return answer_by_code[columns.arrays[self.column]]
        values = columns.exact(self.column, self.role)
        return np.where(np.isnan(values), self.gap_answer, np.searchsorted(self.edges, values, "right"))

    def merged(self, kinds: Sequence[Hashable]) -> tuple["Bands", list[int]]:
        """Join the answers that have the same entry in `kinds`, where they can be read as one.

        Return the joined bands, and the number that each old answer has among them. The gap always stays apart.
        """
        if self.role == "set":
            return self._merge_groups(kinds)
        return self._merge_neighbours(kinds)

    def _merge_neighbours(self, kinds: Sequence[Hashable]) -> tuple["Bands", list[int]]:
        kept = [place for place in range(len(self.edges)) if kinds[place] != kinds[place + 1]]
        bands = replace(self, edges=tuple(self.edges[place] for place in kept))
        new_answers = np.searchsorted(kept, range(len(self.edges) + 1)).tolist()
        return bands, [*new_answers, bands.gap_answer]

    def _merge_groups(self, kinds: Sequence[Hashable]) -> tuple["Bands", list[int]]:
        group_kinds = kinds[: self.other_answer]
        other_kind = kinds[self.other_answer]
        levels_by_kind: dict[Hashable, tuple[str, ...]] = {}
        for kind, group in zip(group_kinds, self.groups, strict=True):
            levels_by_kind[kind] = levels_by_kind.get(kind, ()) + group
        if len(levels_by_kind.get(other_kind, ())) > _LONGEST_NEEDLESS_LIST:
            del levels_by_kind[other_kind]

        bands = replace(self, groups=tuple(levels_by_kind.values()))
        answer_by_kind = {kind: answer for answer, kind in enumerate(levels_by_kind)}
        new_answers = [answer_by_kind.get(kind, bands.other_answer) for kind in group_kinds]
        return bands, [*new_answers, bands.other_answer, bands.gap_answer]

    def size(self) -> int:
        """Count the edges, or the levels that must be read to tell the groups apart: all but those of the largest."""
        lengths = sorted(len(group) for group in self.groups)
        if len(lengths) > 1:
            lengths.pop()
        return max(len(self.edges) + sum(lengths), 1)

    def is_whole(self) -> bool:
        """Tell whether the edges rise and no level is in two groups, which may not be so in a damaged file."""
        if self.role == "set":
            levels = self.feature.levels
            return not self.edges and all(self.groups) and len(set(levels)) == len(levels)
        return not self.groups and sorted(set(self.edges)) == list(self.edges)
