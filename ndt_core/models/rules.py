"""The one form of every tree: conditions, and values that are added along paths.

Scoring, SQL, the drawing, the list of rules and a row's trace read only this. An ordinary decision tree is the case
in which at most one decision hangs from each node, and only the leaves have values.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input

Link = Literal["identity", "half_log_odds"]


@dataclass(frozen=True)
class Decision:
    parent: int  # the node that it hangs from
    condition: Condition


def sides(decision: int) -> tuple[int, int]:
    """The nodes that a decision leads to when its answer is no, and when it is yes."""
    return 2 * decision + 1, 2 * decision + 2


@dataclass(frozen=True, eq=False)
class RuleTree:
    """Node 0 is the root, and `sides` numbers the others. A row adds `values[node]` at every node that it reaches."""

    decisions: tuple[Decision, ...]
    values: Floats  # [node, output]

    @cached_property
    def paths(self) -> list[tuple[tuple[int, bool], ...]]:
        """For each node, the decisions above it and the answer given at each."""
        paths: list[tuple[tuple[int, bool], ...]] = [()]
        for number, decision in enumerate(self.decisions):
            paths += [(*paths[decision.parent], (number, answer)) for answer in (False, True)]
        return paths

    @cached_property
    def children(self) -> list[list[int]]:
        """For each node, the decisions that hang from it."""
        children: list[list[int]] = [[] for _ in self.values]
        for number, decision in enumerate(self.decisions):
            children[decision.parent].append(number)
        return children

    @property
    def leaves(self) -> list[int]:
        return [node for node, below in enumerate(self.children) if not below]

    @cached_property
    def valued_nodes(self) -> list[int]:
        """The nodes that a reader must note. The others only pass a row on, and add nothing."""
        return [node for node, below in enumerate(self.children) if len(below) != 1 or self.values[node].any()]

    def rows_at(self, columns: Columns) -> list[Ints]:
        """For each node, the rows that reach it."""
        reached: list[Ints] = [np.arange(len(columns))]
        for decision in self.decisions:
            rows = reached[decision.parent]
            holds = decision.condition.holds(columns, rows if decision.parent else slice(None))
            reached += [rows[~holds], rows[holds]]
        return reached

    def sums(self, columns: Columns) -> Floats:
        """`[row, output]`. Values are added in the order of the nodes."""
        total, reached = np.zeros((self.values.shape[1], len(columns))), self.rows_at(columns)
        for node in self.valued_nodes:
            for output, value in zip(total, self.values[node], strict=True):
                output[reached[node]] += value
        return total.T


def link_scores(link: Link, sums: Floats) -> Floats:
    """From `sums[..., output]` to the task's scores.

    Under `half_log_odds` a sum estimates half the log-odds of one class against the rest: of the second of two
    classes, or else of each class in turn.
    """
    if link == "identity":
        return sums
    return np.concatenate([-sums, sums], axis=-1) if sums.shape[-1] == 1 else -np.logaddexp(0, -2 * sums)


@dataclass(frozen=True, eq=False)
class Rules:
    """The outputs of `trees`, side by side, go through `link` to give the scores."""

    trees: tuple[RuleTree, ...]
    link: Link = "identity"

    @property
    def conditions(self) -> list[Condition]:
        return [decision.condition for tree in self.trees for decision in tree.decisions]

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(dict.fromkeys(feature for condition in self.conditions for feature in condition.features))

    @property
    def terms(self) -> int:
        return sum(len(condition.features) for condition in self.conditions)

    @cached_property
    def one_leaf_decides(self) -> bool:
        """Whether each row ends in a single leaf that holds its scores, so that nothing has to be added up."""
        return self.link == "identity" and len(self.trees) == 1 and self.trees[0].valued_nodes == self.trees[0].leaves

    def size(self, inputs: Mapping[str, Input]) -> int:
        values = sum(len(tree.valued_nodes) for tree in self.trees)
        return values + sum(condition.size(inputs) for condition in self.conditions)

    def sums(self, columns: Columns) -> Floats:
        return np.column_stack([tree.sums(columns) for tree in self.trees])

    def scores(self, columns: Columns) -> Floats:
        return link_scores(self.link, self.sums(columns))
