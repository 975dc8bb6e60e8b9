"""A CART tree, grown by scikit-learn and kept as plain data in the original units."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition, round_between
from ndt_core.tables.encoding import fit_scaling
from ndt_core.training.network import Rows


@dataclass(frozen=True)
class Node:
    weights: tuple[float, ...]  # of each class among the training rows here
    condition: Condition | None = None
    no: int = 0
    yes: int = 0


@dataclass(frozen=True)
class SeedTree:
    """Node 0 is the root, and a parent comes before its children."""

    nodes: tuple[Node, ...]
    form: Literal["tree"] = "tree"

    @property
    def conditions(self) -> list[Condition]:
        return [node.condition for node in self.nodes if node.condition]

    @property
    def size(self) -> int:
        return len(self.conditions)

    @cached_property
    def class_weights(self) -> Floats:
        return np.array([node.weights for node in self.nodes])

    @cached_property
    def paths(self) -> list[tuple[tuple[int, bool], ...]]:
        """For each node, the nodes above it and the answer given at each."""
        paths: list[tuple[tuple[int, bool], ...]] = [()] * len(self.nodes)
        for index, node in enumerate(self.nodes):
            if node.condition:
                paths[node.no], paths[node.yes] = ((*paths[index], (index, False)), (*paths[index], (index, True)))
        return paths

    @property
    def leaves(self) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if not node.condition]

    def descend(self, matrix: Floats) -> Iterator[Ints]:
        """Each row's node at depth 0, 1 and so on, until all are at a leaf."""
        steps = [
            (node.condition.features[0], node.no, node.yes) if node.condition else (0, index, index)
            for index, node in enumerate(self.nodes)
        ]
        features, no, yes = np.array(steps).T
        thresholds = np.array([node.condition.threshold if node.condition else 0 for node in self.nodes])
        rows, here = np.arange(len(matrix)), np.zeros(len(matrix), np.intp)
        yield here
        for _ in range(max(map(len, self.paths))):
            here = np.where(matrix[rows, features[here]] > thresholds[here], yes[here], no[here])
            yield here

    def leaf_of(self, matrix: Floats) -> Ints:
        *_, leaves = self.descend(matrix)
        return leaves

    @cached_property
    def node_scores(self) -> Floats:
        """The log of each node's smoothed class shares."""
        smoothed = self.class_weights + 0.5
        return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))

    def scores(self, matrix: Floats) -> Floats:
        return self.node_scores[self.leaf_of(matrix)]

    def cut_at(self, depth: int) -> "SeedTree":
        kept = {old: new for new, old in enumerate(i for i, path in enumerate(self.paths) if len(path) <= depth)}
        nodes = (self.nodes[old] for old in kept)
        return SeedTree(
            tuple(
                replace(node, no=kept[node.no], yes=kept[node.yes]) if node.no in kept else Node(node.weights)
                for node in nodes
            )
        )

    def renumbered(self, places: Mapping[int, int]) -> "SeedTree":
        return SeedTree(
            tuple(replace(node, condition=node.condition and node.condition.renumbered(places)) for node in self.nodes)
        )


def grow_tree(rows: Rows, classes: int, depth: int | None, seed: int, as_published: bool = True) -> SeedTree:
    """CART, and unless `as_published` with two changes.

    A leaf holds 1% of the rows, or 10 if that is fewer: a smaller one is mostly noise. More than two classes are
    split by entropy, which halves them where Gini would peel off one class a level.
    """
    rarest = np.unique(rows.labels, return_counts=True)[1].min()
    least = 1 if as_published else int(max(min(len(rows) // 100, 10, rarest // 2), 1))
    # scikit-learn works in float32 and ignores gaps under 1e-7, so it is given standardised columns.
    scaled = fit_scaling(rows.values)(rows.values).astype(np.float32)
    criterion = "gini" if as_published or classes == 2 else "entropy"
    grown = DecisionTreeClassifier(criterion=criterion, max_depth=depth, min_samples_leaf=least, random_state=seed)
    tree = grown.fit(scaled, rows.labels, sample_weight=rows.weights).tree_
    weights = np.zeros((tree.node_count, classes))
    weights[:, grown.classes_] = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]

    # A threshold goes between neighbours in the whole column, not only in its node. Then no known
    # value lies on it, where a smooth unit could not tell the two sides apart.
    thresholds = np.zeros(tree.node_count)
    for feature in np.unique(tree.feature[tree.children_left >= 0]):
        users = np.flatnonzero(tree.feature == feature)
        ordered = np.sort(rows.values[:, feature])
        above = np.searchsorted(np.sort(scaled[:, feature]).astype(np.float64), tree.threshold[users], "right")
        thresholds[users] = list(map(round_between, ordered[above - 1].tolist(), ordered[above].tolist()))

    parts = (weights.round(9), tree.feature, thresholds, tree.children_left, tree.children_right)
    return SeedTree(
        tuple(
            Node(tuple(own), Condition((feature,), (1.0,), threshold), no, yes) if no >= 0 else Node(tuple(own))
            for own, feature, threshold, no, yes in zip(*(part.tolist() for part in parts), strict=True)
        )
    )
