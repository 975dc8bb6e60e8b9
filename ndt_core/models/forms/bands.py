"""The answers to one question of a card: bands of a number, or sets of levels."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np

from ndt_core import sql
from ndt_core.arrays import Ints, Mask
from ndt_core.models.forms.form import SqlInputs
from ndt_core.models.words.values import CALENDAR, day, either, enclosed, item_words, one_of, subject, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Role

# How a number's bands are worded. A count held only whole numbers from 0 up, and a flag only 0 and 1.
Manner = Literal["measure", "count", "flag"]
MISSING, OTHER_LEVEL = "missing", "any other level"


def just_below(edge: float) -> float | None:
    """The value that an edge lies just above, if it stands for "over" that value and not for "at least" itself."""
    below = math.nextafter(edge, -math.inf)
    return below + 0.0 if len(repr(below)) + 2 < len(repr(edge)) else None


@dataclass(frozen=True)
class Bands:
    """Every cell gets exactly one answer, and answers are numbered from 0.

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

    @cached_property
    def feature(self) -> Feature:
        return Feature(self.column, self.role, levels=tuple(level for group in self.groups for level in group))

    def answers(self, columns: Columns) -> Ints:
        """Each row's answer."""
        if self.role == "set":
            other, places = len(self.groups), {level: n for n, group in enumerate(self.groups) for level in group}
            by_code = [places.get(level, other) for level in columns.inputs[self.column].levels]
            return np.array([*by_code, other, other + 1])[columns.arrays[self.column]]
        values = columns.measured(self.column, self.role)
        return np.where(np.isnan(values), len(self) - 1, np.searchsorted(self.edges, values, "right"))

    def merged(self, kinds: list[object]) -> tuple["Bands", list[int]]:
        """Join the answers that are of one kind, where they can be read as one. Also gives each answer's new number."""
        if self.role != "set":
            starts = [place for place in range(len(self.edges)) if kinds[place] != kinds[place + 1]]
            numbers = [*np.searchsorted(starts, range(len(self.edges) + 1)).tolist(), len(starts) + 1]
            return replace(self, edges=tuple(self.edges[place] for place in starts)), numbers
        joined = dict[object, tuple[str, ...]]()
        for kind, group in zip(kinds, self.groups, strict=False):
            joined[kind] = joined.get(kind, ()) + group
        if len(joined.get(kinds[-2], ())) > 3:  # a long list is not worth reading if any other level gets the same
            del joined[kinds[-2]]
        places = {kind: place for place, kind in enumerate(joined)}
        numbers = [places.get(kind, len(joined)) for kind in kinds[:-2]]
        return replace(self, groups=tuple(joined.values())), [*numbers, len(joined), len(joined) + 1]

    def size(self) -> int:
        """The edges, or the levels that must be read to tell the groups apart: all but those of the largest."""
        lengths = sorted(map(len, self.groups))
        return max(len(self.edges) + sum(lengths[:-1] or lengths), 1)

    def title(self, encoder: Encoder) -> str:
        name = subject(self.column, encoder)
        return f"{self.role} of {name}" if self.role in ("month", "weekday", "hour") else name

    def words(self, encoder: Encoder) -> list[str]:
        """Each answer as it stands on the card."""
        if self.role == "set":
            return [*(self._level_words(group, encoder) for group in self.groups), OTHER_LEVEL, MISSING]
        return [*(self._band_words(place, place, encoder) for place in range(len(self.edges) + 1)), MISSING]

    def phrase(self, answers: Collection[int], encoder: Encoder) -> str:
        """That a cell gets one of these answers, such as "tenure is 3 or more"."""
        parts, known = list[str](), sorted(each for each in answers if each < len(self) - 1)
        source = encoder.by_name[self.column]
        if source.format and source.format.item and len(answers) == 1 and known and known[0] < len(self.groups):
            return " or ".join(item_words(source, each) for each in self.groups[known[0]])
        if self.role != "set":
            runs = ([n for _, n in run] for _, run in groupby(enumerate(known), lambda pair: pair[1] - pair[0]))
            parts = [self._band_words(run[0], run[-1], encoder) for run in runs]
        elif known:
            has_others = known[-1] == len(self.groups)
            named = [level for n, group in enumerate(self.groups) if (n in known) != has_others for level in group]
            listed = self._level_words(tuple(named), encoder, enclosed if has_others else one_of) if named else ""
            parts = [(f"any level but {listed}" if named else "any level") if has_others else listed]
        first, *others = parts + [MISSING] * (len(self) - 1 in answers) or [""]
        return f"{self.title(encoder)} is {first}" + f" (or {', or '.join(others)})" * bool(others)

    def _level_words(self, group: tuple[str, ...], encoder: Encoder, write: Callable[[list[str]], str] = either) -> str:
        source = encoder.by_name[self.column]
        places = sorted(map(source.levels.index, group))
        names = [source.levels[place] for place in places]
        is_stretch = source.ordered and places[-1] - places[0] + 1 == len(places) > 3
        return f"from {names[0]} up to and including {names[-1]}" if is_stretch else write(names)

    def _band_words(self, first: int, last: int, encoder: Encoder) -> str:
        """The bands from `first` to `last` as one."""
        low, high = (-math.inf, *self.edges)[first], (*self.edges, math.inf)[last]
        has_low, has_high = low > -math.inf, high < math.inf

        def text(value: float) -> str:
            return value_text(Feature(self.column, self.role), value, encoder, 15)

        if not has_low and not has_high:
            return "any value"
        if self.role in CALENDAR:
            names = [name for place, name in enumerate(CALENDAR[self.role], 1) if low <= place < high]
            return "none" if not names else either(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"
        if self.role == "hour":
            return f"{max(low, 0):02.0f}:00 to {min(high, 24) - 1:02.0f}:59"
        if self.role == "date":
            if has_low and has_high:
                return f"{day(low)} to {day(high - 1)}"
            return f"{day(low)} or later" if has_low else f"before {day(high)}"
        over, up_to = just_below(low) if has_low else None, just_below(high) if has_high else None
        if up_to == low:
            return text(low)
        if over is not None or up_to is not None:
            start = f"over {text(over)}" if over is not None else f"at least {text(low)}" if has_low else ""
            end = f"up to {text(up_to)}" if up_to is not None else f"under {text(high)}" if has_high else ""
            return " and ".join(filter(None, (start, end)))
        if not has_high:
            return text(low) if self.manner == "flag" else f"{text(low)} or more"
        if self.manner == "measure":
            return f"{text(low)} to under {text(high)}" if has_low else f"under {text(high)}"
        if max(low, 0) == high - 1:
            return text(high - 1)
        return f"{text(low)} to {text(high - 1)}" if has_low else f"under {text(high)}"

    def sql(self, inputs: SqlInputs, results: list[str]) -> str:
        """An expression that gives, for each row, the result of its answer."""
        branches = [(inputs.is_gap(self.column), results[-1])]
        branches += [
            (inputs.among(self.column, group), result) for group, result in zip(self.groups, results, strict=False)
        ]
        for edge, result in zip(self.edges, results, strict=False):
            below = just_below(edge)
            branches.append((inputs.below(self.feature, edge if below is None else below, below is not None), result))
        return sql.case(branches, results[-2])

    def is_whole(self) -> bool:
        levels, rising = self.feature.levels, sorted(set(self.edges)) == list(self.edges)
        if self.role == "set":
            return not self.edges and all(self.groups) and len(set(levels)) == len(levels)
        return not self.groups and rising


@dataclass(frozen=True)
class Test:
    """That a cell gets one of these answers."""

    bands: Bands
    passing: frozenset[int]

    def holds(self, columns: Columns) -> Mask:
        return np.isin(self.bands.answers(columns), list(self.passing))
