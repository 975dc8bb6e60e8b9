"""A tree that is grown once and then cut to any depth."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import Decision, RuleTree, sides
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Input


def log_shares(class_weights: Floats) -> Floats:
    """The log of each node's smoothed class shares."""
    smoothed = class_weights + 0.5
    return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A tree with scores at every node: a greedy tree cut short is the shallower tree.

    `needed_from` gives, for each decision, the least depth of a tree that has it. That is more than its own depth if
    its two sides say the same until they are split further.
    """

    full: RuleTree
    weights: Floats  # of the training rows: [node, class], or [node, 1] for a regression
    needed_from: tuple[int, ...]

    def pruned(self, depth: int) -> "GrownTree":
        """Only the decisions that a tree of this depth has."""
        decisions, kept = list[Decision](), {0: 0}  # each kept node's new number
        for number, decision in enumerate(self.full.decisions):
            if self.needed_from[number] <= depth:
                kept |= zip(sides(number), sides(len(decisions)), strict=True)
                decisions.append(Decision(kept[decision.parent], decision.condition))
        nodes, needed_from = list(kept), tuple(each for each in self.needed_from if each <= depth)
        return GrownTree(RuleTree(tuple(decisions), self.full.values[nodes]), self.weights[nodes], needed_from)

    def cut_at(self, depth: int) -> Rules:
        """The tree of this depth, with values in its leaves alone."""
        tree = self.pruned(depth).full
        tree.values[[decision.parent for decision in tree.decisions]] = 0
        return Rules((tree,))

    def sizes_by_depth(self, inputs: Mapping[str, Input], deepest: int) -> tuple[int, ...]:
        """The size of the tree at depths 1 to `deepest`. Each decision adds its condition and one leaf."""
        added = [decision.condition.size(inputs) + 1 for decision in self.full.decisions]
        by_depth = np.bincount(np.array(self.needed_from, np.intp), added, deepest + 1)
        return tuple((1 + by_depth.cumsum()[1 : deepest + 1]).astype(int).tolist())

    def questions_by_depth(self, deepest: int) -> tuple[int, ...]:
        return tuple(sum(each <= depth for each in self.needed_from) for depth in range(1, deepest + 1))

    def scores_by_depth(self, columns: Columns, deepest: int) -> Floats:
        """`[depth, row, output]` for depths 1 to `deepest`."""
        tree = self.pruned(deepest)
        nodes = np.zeros((deepest + 1, len(columns)), np.intp)
        for node, rows in enumerate(tree.full.rows_at(columns)[1:], 1):
            nodes[tree.needed_from[(node - 1) // 2]][rows] = node
        # A node's number is above its parent's, so a row stays in the last node that it has reached.
        return tree.full.values[np.maximum.accumulate(nodes)[1:]]
