"""CART trees: the seed tree at the analyst's depth, and a tree whose depth is tuned."""

from dataclasses import dataclass

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from ndt_core.arrays import Floats
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.design import Design, design_for
from ndt_core.models.family import Family, Path
from ndt_core.models.rules import Decision, Rules, RuleTree, sides
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import fit_scaling

DEEPEST = 12


@dataclass(frozen=True, eq=False)
class GrownTree:
    """A tree with scores at every node, so that it can be cut short: a greedy tree cut short is the shallower tree."""

    full: RuleTree
    class_weights: Floats  # [node, class], among the training rows there

    def cut_at(self, depth: int) -> Rules:
        decisions, kept = list[Decision](), {0: 0}  # each kept node's new number
        for number, decision in enumerate(self.full.decisions):
            if len(self.full.paths[decision.parent]) < depth:
                kept |= dict(zip(sides(number), sides(len(decisions)), strict=True))
                decisions.append(Decision(kept[decision.parent], decision.condition))
        values = self.full.values[list(kept)]
        values[[decision.parent for decision in decisions]] = 0
        return Rules((RuleTree(tuple(decisions), values),))

    def scores_by_depth(self, columns: Columns, deepest: int) -> Floats:
        """`[depth, row, output]` for depths 1 to `deepest`."""
        nodes = np.zeros((deepest, len(columns)), np.intp)
        for node, rows in enumerate(self.full.rows_at(columns)[1:], 1):
            nodes[len(self.full.paths[node]) - 1 :, rows] = node
        return self.full.values[nodes]


def grow_tree(data: TrainingData, design: Design, depth: int) -> GrownTree:
    """CART, and unless the recipe is as published with two changes.

    A leaf holds 1% of the rows, or 10 if that is fewer: a smaller one is mostly noise. More than two classes are
    split by entropy, which halves them where Gini would peel off one class a level.
    """
    rows, classes, as_published = data.train, data.task.outputs, data.recipe.as_published
    matrix, seed = rows.columns.matrix(design.features), int(data.random("tree").integers(2**31))
    rarest = np.unique(rows.targets, return_counts=True)[1].min()
    least = 1 if as_published else int(max(min(len(rows) // 100, 10, rarest // 2), 1))
    # scikit-learn works in float32 and ignores gaps under 1e-7, so it is given standardised columns.
    scaled = fit_scaling(matrix)(matrix).astype(np.float32)
    criterion = "gini" if as_published or classes == 2 else "entropy"
    grown = DecisionTreeClassifier(criterion=criterion, max_depth=depth, min_samples_leaf=least, random_state=seed)
    tree = grown.fit(scaled, rows.targets, sample_weight=rows.weights).tree_
    weights = np.zeros((tree.node_count, classes))
    weights[:, grown.classes_] = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]

    # A threshold goes between neighbours in the whole column, not only in its node. Then no known
    # value lies on it, where a smooth unit could not tell the two sides apart.
    thresholds = np.zeros(tree.node_count)
    for feature in np.unique(tree.feature[tree.children_left >= 0]):
        users = np.flatnonzero(tree.feature == feature)
        ordered = np.sort(matrix[:, feature])
        above = np.searchsorted(np.sort(scaled[:, feature]).astype(np.float64), tree.threshold[users], "right")
        thresholds[users] = list(map(round_between, ordered[above - 1].tolist(), ordered[above].tolist()))

    decisions, numbers = list[Decision](), {0: 0}  # from scikit-learn's number for a node to ours
    for index in np.flatnonzero(tree.children_left >= 0).tolist():
        children = int(tree.children_left[index]), int(tree.children_right[index])
        numbers |= dict(zip(children, sides(len(decisions)), strict=True))
        condition = Condition((design.features[tree.feature[index]],), (1.0,), float(thresholds[index]))
        decisions.append(Decision(numbers[index], condition))
    weights = weights.round(9)[list(numbers)]
    return GrownTree(RuleTree(tuple(decisions), log_shares(weights)), weights)


def log_shares(class_weights: Floats) -> Floats:
    """The log of each node's smoothed class shares."""
    smoothed = class_weights + 0.5
    return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))


def seed_tree(data: TrainingData) -> GrownTree:
    """The tree that the NDT starts from."""
    return data.shared("seed tree", lambda: grow_tree(data, design_for(data, data.recipe.as_published), data.depth))


class SeedTreeFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        return Path.of([seed_tree(data).cut_at(data.depth)], [f"depth {data.depth}"], data)


class TunedTreeFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        tree, depths = grow_tree(data, design_for(data), DEEPEST), range(1, DEEPEST + 1)
        models = [tree.cut_at(depth) for depth in depths]
        return Path(
            tuple(f"depth {depth}" for depth in depths),
            tuple(model.size(data.train.columns.inputs) for model in models),
            models.__getitem__,
            lambda columns: tree.scores_by_depth(columns, DEEPEST),
        )
