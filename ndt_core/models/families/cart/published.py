"""The seed tree of the paper: scikit-learn's CART on numbered levels."""

from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.design import design_for, target_coding
from ndt_core.models.families.cart.node_values import node_values_for
from ndt_core.models.families.cart.prunable import PrunableTree, log_shares
from ndt_core.models.rule_tree import RuleTree, TreeDecision, sides
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.scaling import fit_scaling

_Estimator: TypeAlias = Any  # a fitted `DecisionTreeClassifier` or `DecisionTreeRegressor`


def _fit_estimator(data: TrainingData, scaled: Floats) -> _Estimator:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # slow to import

    seed = int(data.random("tree").integers(2**31))
    if data.task.classes:
        estimator = DecisionTreeClassifier(max_depth=data.depth, random_state=seed)
    else:
        criterion = "poisson" if data.task.loss.name == "poisson" else "squared_error"
        estimator = DecisionTreeRegressor(criterion=criterion, max_depth=data.depth, random_state=seed)
    y = target_coding(data).labels(data.train.targets)
    return estimator.fit(scaled, y, sample_weight=data.train.training_weight)


def _node_weights_and_values(data: TrainingData, estimator: _Estimator) -> tuple[Floats, Floats]:
    """Return the training weights and the scores of the estimator's nodes, each as `[node, output]`."""
    tree = estimator.tree_
    weights = tree.weighted_n_node_samples[:, None]
    if not data.task.classes:
        tallies = np.column_stack([tree.value[:, 0] * weights, weights, tree.n_node_samples])
        return node_values_for(data).from_tallies(tallies)

    # scikit-learn holds each node's shares, and only of the classes that it has seen.
    class_weights = np.zeros((tree.node_count, data.task.outputs))
    class_weights[:, estimator.classes_] = (tree.value[:, 0] * weights).round(9)
    return class_weights, log_shares(class_weights)


def _unscaled_thresholds(estimator: _Estimator, matrix: Floats, scaled: Floats) -> Floats:
    """Return each node's threshold as a round number in the units of `matrix`. The estimator was fitted to `scaled`.

    A threshold goes between neighbours in the whole column, not only in its node. Then no known value lies on it, where
    a smooth unit could not tell the two sides apart.
    """
    tree = estimator.tree_
    is_split = tree.children_left >= 0
    thresholds = np.zeros(tree.node_count)
    for feature in np.unique(tree.feature[is_split]):
        sorted_values = np.sort(matrix[:, feature])
        sorted_scaled = np.sort(scaled[:, feature]).astype(np.float64)
        for node in np.flatnonzero(tree.feature == feature):
            first_above = np.searchsorted(sorted_scaled, tree.threshold[node], "right")
            thresholds[node] = round_between(float(sorted_values[first_above - 1]), float(sorted_values[first_above]))
    return thresholds


def grow_as_published(data: TrainingData) -> PrunableTree:
    """Grow a tree by Gini, squared error or Poisson deviance down to `data.depth`, with leaves of any size."""
    design = design_for(data, as_published=True)
    features = tuple(replace(feature, low=None, high=None) for feature in design.features)
    matrix = data.train.columns.new_matrix(features)

    # scikit-learn works in float32 and ignores differences under 1e-7, so it is given standardised columns.
    halved = matrix / 2  # so that no difference overflows
    scaled = fit_scaling(halved)(halved).astype(np.float32)
    estimator = _fit_estimator(data, scaled)
    weights, values = _node_weights_and_values(data, estimator)
    thresholds = _unscaled_thresholds(estimator, matrix, scaled)

    # Turn each split node into a decision. Its left child is the side that answers no.
    tree = estimator.tree_
    decisions: list[TreeDecision] = []
    our_numbers = {0: 0}  # of the nodes, by scikit-learn's numbers
    for node in np.flatnonzero(tree.children_left >= 0).tolist():
        no_side, yes_side = sides(len(decisions))
        our_numbers[int(tree.children_left[node])] = no_side
        our_numbers[int(tree.children_right[node])] = yes_side
        condition = Condition((features[tree.feature[node]],), (1.0,), float(thresholds[node]))
        decisions.append(TreeDecision(our_numbers[node], condition))

    # No leaves are merged, so each decision is needed from its own depth.
    in_our_order = list(our_numbers)
    full = RuleTree(tuple(decisions), values[in_our_order])
    needed_from = tuple(len(full.paths[decision.parent]) + 1 for decision in decisions)
    return PrunableTree(full, weights[in_our_order], needed_from)
