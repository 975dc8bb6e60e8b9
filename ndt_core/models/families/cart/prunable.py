"""A tree that is grown once and then cut to any depth."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree, TreeDecision, sides
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Input

_SMOOTHING = 0.5  # is added to each class's weight, so that no share is zero


def log_shares(class_weights: Floats) -> Floats:
    """Return the logarithm of each node's smoothed class shares, from `class_weights[node, class]`."""
    smoothed = class_weights + _SMOOTHING
    return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class PrunableTree:
    """A tree with scores at every node. A greedy tree that is cut short is the tree that a lesser depth would give.

    Attributes
    ----------
    full : RuleTree
        All the decisions. Each node's values are the scores that it would give as a leaf, so they are not to be added
        along a path: `cut_at` gives a tree that scores rows.
    weights : ndarray of shape (nodes, classes), or (nodes, 1) for a regression
        The weight of the training rows in each node.
    needed_from : tuple of int
        For each decision, the least depth of a tree that has it. That is more than its own depth if its two sides say
        the same until they are split further.
    """

    full: RuleTree
    weights: Floats
    needed_from: tuple[int, ...]

    def pruned(self, depth: int) -> "PrunableTree":
        """Return the tree with only the decisions that are needed at this depth."""
        decisions: list[TreeDecision] = []
        needed_from = []
        new_numbers = {0: 0}  # of the nodes that are kept, by their old numbers
        for number, decision in enumerate(self.full.decisions):
            if self.needed_from[number] <= depth:
                new_numbers.update(zip(sides(number), sides(len(decisions)), strict=True))
                decisions.append(TreeDecision(new_numbers[decision.parent], decision.condition))
                needed_from.append(self.needed_from[number])
        kept_nodes = list(new_numbers)
        tree = RuleTree(tuple(decisions), self.full.values[kept_nodes])
        return PrunableTree(tree, self.weights[kept_nodes], tuple(needed_from))

    def cut_at(self, depth: int) -> Rules:
        """Return the tree of this depth, with values in its leaves alone."""
        tree = self.pruned(depth).full  # its values are a copy
        inner_nodes = [decision.parent for decision in tree.decisions]
        tree.values[inner_nodes] = 0
        return Rules((tree,))

    def sizes_by_depth(self, inputs: Mapping[str, Input], max_depth: int) -> tuple[int, ...]:
        """Return the size of the tree at depths 1 to `max_depth`."""
        # The root is one leaf, and each decision adds its condition and one more leaf.
        added_sizes = [decision.condition.size(inputs) + 1 for decision in self.full.decisions]
        added_by_depth = np.bincount(np.array(self.needed_from, np.intp), added_sizes, minlength=max_depth + 1)
        sizes = 1 + added_by_depth.cumsum()
        return tuple(sizes[1 : max_depth + 1].astype(int).tolist())

    def questions_by_depth(self, max_depth: int) -> tuple[int, ...]:
        """Return the number of decisions at depths 1 to `max_depth`."""
        counts = []
        for depth in range(1, max_depth + 1):
            counts.append(sum(needed_from <= depth for needed_from in self.needed_from))
        return tuple(counts)

    def scores_by_depth(self, columns: Columns, max_depth: int) -> Floats:
        """Return the scores of the rows as `[depth, row, output]`, for depths 1 to `max_depth`."""
        tree = self.pruned(max_depth)
        rows_by_node = tree.full.rows_at(columns)

        # At the depth from which a decision is needed, its rows move on to its two sides.
        entered = np.zeros((max_depth + 1, len(columns)), np.intp)
        for number, depth in enumerate(tree.needed_from):
            for node in sides(number):
                entered[depth][rows_by_node[node]] = node

        # A node's number is above its parent's, so a row stays in the last node that it has entered.
        leaves_by_depth = np.maximum.accumulate(entered)
        return tree.full.values[leaves_by_depth[1:]]
