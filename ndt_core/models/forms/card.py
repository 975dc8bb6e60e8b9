"""The form of a scorecard: questions with whole points, whose total alone gives the scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.description import Description, PointScale
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.description.terms import SKIPPED, PointsTable, look_up_points
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import Link, link_scores
from ndt_core.wording import count

LARGEST_SPAN = 100_000  # of the totals, as a card lists them


@dataclass(frozen=True, eq=False)
class Block:
    """One question. With a `parent`, it is asked only if that earlier block got one of the answers in `when`."""

    bands: Bands
    points: Ints  # [answer, output]
    usual: Floats  # the mean points of the training rows, for each output
    parent: int | None = None
    when: tuple[int, ...] = ()

    def points_for(self, answers: Ints) -> Ints:
        """Return `points[row, output]` for each row's answer."""
        return look_up_points(self.points, answers)


def turned(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Return the blocks with their points towards the other of two classes."""
    return tuple(replace(block, points=-block.points, usual=-block.usual) for block in blocks)


def from_zero(blocks: Sequence[Block]) -> tuple[tuple[Block, ...], int]:
    """Give each block that is always asked 0 as its lowest points. Also return what that takes off every total."""
    shifted = []
    taken = 0
    for block in blocks:
        lowest = int(block.points.min()) if block.parent is None else 0
        shifted.append(replace(block, points=block.points - lowest, usual=block.usual - lowest))
        taken += lowest
    return tuple(shifted), taken


def tables_of(blocks: Sequence[Block]) -> tuple[PointsTable, ...]:
    """Return the blocks as terms of a description, each with all the tests that must hold for it to be asked."""
    tables: list[PointsTable] = []
    for block in blocks:
        only_if: tuple[ColumnTest, ...] = ()
        if block.parent is not None:
            parent = tables[block.parent]
            only_if = (*parent.only_if, ColumnTest(parent.bands, frozenset(block.when)))
        tables.append(PointsTable(block.bands, block.points, block.usual, only_if))
    return tuple(tables)


class ShownCard(NamedTuple):
    """A card with its points towards the event, or on a scale away from it.

    Its total is `sign * (the fitted card's total) - taken`.
    """

    card: "Card"
    sign: int
    taken: int


@dataclass(frozen=True, eq=False)
class Card(Form):
    """`intercept + slope * total` is the number, or the log-odds of the second of two classes.

    With more classes, each has its own points and its own `start`, and the same line gives its score. If a card for a
    number `multiplies`, the line gives the number's logarithm, so that each point adds the same percentage.

    A card with a `score_scale` shows its total as a score, and `start` as base points. See `scaled_card.py`.
    """

    blocks: tuple[Block, ...]
    start: tuple[int, ...]
    slope: float
    intercept: float
    is_number: bool
    multiplies: bool = False
    score_scale: ScoreScale | None = None

    name = "card"

    @classmethod
    def under_link(
        cls, link: Link, blocks: tuple[Block, ...], start: tuple[int, ...], slope: float, intercept: float
    ) -> "Card":
        """Return the card whose line goes through `link`. A card stores no link, as its other fields imply it."""
        is_number = link != "log_odds" and len(start) == 1
        card = cls(blocks, start, slope, intercept, is_number, multiplies=link == "log")
        assert card._link == link
        return card

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(block.bands.feature for block in self.blocks))

    @property
    def tables(self) -> tuple[PointsTable, ...]:
        return tables_of(self.blocks)

    @property
    def _link(self) -> Link:
        if self.multiplies:
            return "log"
        if self.is_number or len(self.start) > 1:
            return "identity"
        return "log_odds"

    def answers(self, columns: Columns) -> list[Ints]:
        """Return each row's answer to each block, or `SKIPPED` where it is not asked."""
        answers_by_block: list[Ints] = []
        for block in self.blocks:
            answers = block.bands.answers(columns)
            if block.parent is not None:
                is_asked = np.isin(answers_by_block[block.parent], block.when)
                answers = np.where(is_asked, answers, SKIPPED)
            answers_by_block.append(answers)
        return answers_by_block

    def totals(self, columns: Columns) -> Ints:
        """Return `totals[row, output]`."""
        totals = np.tile(self.start, (len(columns), 1))
        for block, answers in zip(self.blocks, self.answers(columns), strict=True):
            totals += block.points_for(answers)
        return totals

    def scores(self, columns: Columns) -> Floats:
        return link_scores(self._link, self.intercept + self.slope * self.totals(columns))

    def turned(self) -> "Card":
        """Return the card with its points towards the other of two classes. Its line stays as it is."""
        return replace(self, blocks=turned(self.blocks), start=(-self.start[0],))

    def facing(self, decision_rule: DecisionRule) -> ShownCard:
        """Return the card as it is shown. Scores always come from the fitted card, and never from the shown one."""
        if self.score_scale is not None:
            if self.score_scale.sign == -1:
                return ShownCard(self.turned(), sign=-1, taken=0)
            return ShownCard(self, sign=1, taken=0)
        if len(decision_rule.classes) != 2 or decision_rule.favoured(0) == 1:
            return ShownCard(self, sign=1, taken=0)
        blocks = turned(self.blocks)
        taken = 0
        # Fitted questions start from 0, and so do the turned ones. Points that the analyst typed are only turned.
        if all(block.points.min() == 0 for block in self.blocks if block.parent is None):
            blocks, taken = from_zero(blocks)
        return ShownCard(replace(self, blocks=blocks), sign=-1, taken=taken)

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        shown = self.facing(decision_rule)
        scale = PointScale(self.slope, self.intercept, shown.sign, shown.taken, self.score_scale)
        return Description("card", self.features, shown.card.start, shown.card.tables, self._link, scale)

    def is_whole(self, outputs: int) -> bool:
        if not all(self._block_is_whole(place) for place in range(len(self.blocks))):
            return False
        if self.multiplies and not self.is_number:
            return False
        if self.score_scale is not None and (outputs != 2 or self.slope == 0):
            return False
        n_totals = outputs if outputs > 2 else 1
        span = sum(int(np.ptp(block.points)) for block in self.blocks)
        return len(self.start) == n_totals and self.is_number == (outputs == 1) and span < LARGEST_SPAN

    def _block_is_whole(self, place: int) -> bool:
        block = self.blocks[place]
        n_totals = len(self.start)
        if block.points.shape != (len(block.bands), n_totals) or block.usual.shape != (n_totals,):
            return False
        if not block.bands.is_whole():
            return False
        if block.parent is None:
            return not block.when
        if not block.when or block.parent >= place:
            return False
        return max(block.when) < len(self.blocks[block.parent].bands)

    def size(self, inputs: Mapping[str, Input]) -> int:
        """Count edges or levels, the points of known values that are not 0, each "only if", and the line or starts."""
        size = max(len(self.start) - 1, 1)
        for block in self.blocks:
            n_known = len(block.bands.groups) or block.bands.gap_answer
            size += block.bands.size() + int(np.count_nonzero(block.points[:n_known]))
            if block.parent is not None:
                size += 1
        return size

    @property
    def questions(self) -> int:
        return len(self.blocks)

    @property
    def topics(self) -> tuple[str, ...]:
        return tuple(table.topic for table in self.tables)

    def size_words(self, setting: str) -> list[str]:
        return [count(self.questions, "question")]

    @property
    def node_counts(self) -> list[int]:
        return [1 + sum(len(block.bands) for block in self.blocks)]

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        """Return all the rows, and then those that give each answer to each question, as the nodes of one tree."""
        nodes: list[Ints] = [np.arange(len(columns))]
        for block, answers in zip(self.blocks, self.answers(columns), strict=True):
            nodes += [np.flatnonzero(answers == answer) for answer in range(len(block.bands))]
        return [nodes]
