"""The form of a rate sheet: a start, and one line a column that adds to it or multiplies it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.models.description.rate_lines import RateLine, count_questions
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import Link, link_scores
from ndt_core.wording import count


@dataclass(frozen=True, eq=False)
class RateSheet(Form):
    """The number is `start` plus each line's amount, or `start` raised or lowered by each line's percentages.

    Every number in it is the one that is printed, so a calculator gives what `scores` does.
    """

    start: float
    lines: tuple[RateLine, ...]
    multiplies: bool

    name = "rate_sheet"

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(feature for line in self.lines for feature in line.features))

    @property
    def link(self) -> Link:
        return "log" if self.multiplies else "identity"

    @property
    def _first_sum(self) -> float:
        return math.log(self.start) if self.multiplies else self.start

    def scores(self, columns: Columns) -> Floats:
        sums = np.full(len(columns), self._first_sum)
        for line in self.lines:
            sums += line.effects(columns)
        return link_scores(self.link, sums[:, None])

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        return Description("rate_sheet", self.features, (self._first_sum,), self.lines, self.link)

    def is_whole(self, outputs: int) -> bool:
        if outputs != 1 or (self.multiplies and self.start <= 0):
            return False
        return all(line.is_whole() for line in self.lines)

    def size(self, inputs: Mapping[str, Input]) -> int:
        """Count the start, each rate with its ends, the edges or levels, their amounts, and each test."""
        size = 1
        for line in self.lines:
            ends = {end for stretch in line.stretches for end in (stretch.low, stretch.high)}
            size += len(line.stretches) + len(ends) + len(line.only_if)
            if line.bands.edges or line.bands.groups:
                size += line.bands.size()
            n_known = len(line.bands.groups) or line.bands.gap_answer
            size += int(np.count_nonzero(line.amounts[:n_known]))
        return size

    @property
    def questions(self) -> int:
        return count_questions(self.lines)

    def size_words(self, setting: str) -> list[str]:
        return [count(len(self.lines), "line")]

    @property
    def node_counts(self) -> list[int]:
        return [1 + sum(len(line.part_tests) for line in self.lines)]

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        """Return all the rows, and then those of each part of each line, as the nodes of one tree."""
        nodes: list[Ints] = [np.arange(len(columns))]
        for line in self.lines:
            applies = line.applies(columns)
            nodes += [np.flatnonzero(applies & test.holds(columns)) for test in line.part_tests]
        return [nodes]
