"""The seed tree of the paper: scikit-learn's CART on numbered levels."""

from dataclasses import replace

import numpy as np

from ndt_core.models.condition import Condition, round_between
from ndt_core.models.design import design_for, target_scaling
from ndt_core.models.families.cart.grown import GrownTree, log_shares
from ndt_core.models.rule_tree import Decision, RuleTree, sides
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.scaling import fit_scaling


def grow_as_published(data: TrainingData) -> GrownTree:
    """Split by Gini or squared error down to `data.depth`, with leaves of any size."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor  # slow to import

    rows, target = data.train, target_scaling(data)
    features = tuple(replace(each, low=None, high=None) for each in design_for(data, as_published=True).features)
    matrix, seed = rows.columns.new_matrix(features), int(data.random("tree").integers(2**31))
    # scikit-learn works in float32 and ignores gaps under 1e-7, so it is given standardised columns.
    scaled = fit_scaling(matrix / 2)(matrix / 2).astype(np.float32)  # halved, so that no difference overflows
    grown = (DecisionTreeRegressor if target else DecisionTreeClassifier)(max_depth=data.depth, random_state=seed)
    tree = grown.fit(scaled, target(rows.targets) if target else rows.targets, sample_weight=rows.weights).tree_
    if target:
        weights, values = tree.weighted_n_node_samples[:, None], target.centre + target.scale * tree.value[:, 0]
    else:
        weights = np.zeros((tree.node_count, data.task.outputs))
        weights[:, grown.classes_] = (tree.value[:, 0] * tree.weighted_n_node_samples[:, None]).round(9)
        values = log_shares(weights)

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
        numbers |= zip(children, sides(len(decisions)), strict=True)
        condition = Condition((features[tree.feature[index]],), (1.0,), float(thresholds[index]))
        decisions.append(Decision(numbers[index], condition))
    full = RuleTree(tuple(decisions), values[list(numbers)])
    return GrownTree(full, weights[list(numbers)], tuple(len(full.paths[each.parent]) + 1 for each in decisions))
