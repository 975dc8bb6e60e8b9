"""The kinds of term that a model adds up. That of a rate sheet is in `rate_lines.py`.

A model has one sum, or one for each class. Every term says which sums it `adds_to`, and what it adds to each.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

SKIPPED = -1  # the answer of a row that is not asked


def look_up_points(points: Ints, answers: Ints) -> Ints:
    """Return the row of `points[answer, sum]` for each answer, and zeros for `SKIPPED`."""
    # `SKIPPED` indexes from the end, and so finds the added row.
    nothing = np.zeros_like(points[:1])
    return np.concatenate([points, nothing]).take(answers, axis=0)


@dataclass(frozen=True, eq=False)
class LinearTerm:
    """A term of a formula, which adds `weights[sum] * (feature - centre)`.

    The `centre` is the feature's mean in training, so the term is also how far a row lies from the average one.
    """

    feature: Feature
    centre: float
    weights: Floats  # [sum]

    def adds_to(self, sum_index: int) -> bool:
        return bool(self.weights[sum_index])


@dataclass(frozen=True, eq=False)
class PointsTable:
    """A question of a card, which adds the whole `points[answer, sum]` of a row's answer.

    A row that fails any test in `only_if` is not asked, and gets nothing. Each of those tests is on the bands of an
    earlier table, and the outermost comes first.
    """

    bands: Bands
    points: Ints  # [answer, sum]
    usual: Floats  # [sum]: the mean points of the training rows
    only_if: tuple[ColumnTest, ...] = ()

    def adds_to(self, sum_index: int) -> bool:
        return bool(self.points[:, sum_index].any())

    @property
    def usual_hundredths(self) -> Floats:
        """The usual points in whole hundredths. Reasons are ranked by these, so that SQL and Python round alike."""
        return np.rint(100 * self.usual)

    @property
    def topic(self) -> str:
        """The columns that the question reads, as one text by which it is known again on another card."""
        columns = [self.bands.column, *(test.column for test in self.only_if)]
        return "\n".join(sorted(columns))

    def answers(self, columns: Columns) -> Ints:
        """Return each row's answer, or `SKIPPED`."""
        answers = self.bands.answers(columns)
        for test in self.only_if:
            answers = np.where(test.holds(columns), answers, SKIPPED)
        return answers

    def points_for(self, answers: Ints) -> Ints:
        """Return `points[row, sum]` for each row's answer."""
        return look_up_points(self.points, answers)

    @property
    def points_lost(self) -> Ints:
        """How far each answer falls short of the best one: `[answer, sum]`. A scaled card's reasons go by these."""
        return self.points.max(axis=0) - self.points


@dataclass(frozen=True, eq=False)
class TreeTerm:
    """What both kinds of tree share. Column `n` of `tree.values` goes to the sum `first_sum + n`.

    A decision's `Condition` compares a weighted sum of features with a threshold. Most are on one column, and
    `column_test_of` gives those as a `ColumnTest`. The others are the slanted decisions.
    """

    tree: RuleTree
    first_sum: int = 0

    def adds_to(self, sum_index: int) -> bool:
        return 0 <= sum_index - self.first_sum < self.tree.values.shape[1]

    def values_for(self, sum_index: int) -> Floats:
        """Return what each node adds to one of the sums that the tree adds to."""
        return self.tree.values[:, sum_index - self.first_sum]


class LeafTree(TreeTerm):
    """An ordinary tree, which adds the value of the one leaf that a row ends in. Its other nodes have the value 0."""


class PathTree(TreeTerm):
    """An ADTree, which adds the value of every node that a row reaches, from the root on, in the order of the nodes.

    Several decisions may hang from one node, and a row that gets there answers them all.
    """


Term = LinearTerm | PointsTable | RateLine | LeafTree | PathTree
