"""Holds a tree's values to its columns' directions, at whatever depth it is cut."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax, logit

from ndt_core.arrays import Floats, Mask
from ndt_core.models.design import target_scaling
from ndt_core.models.directions import Directions
from ndt_core.models.rule_tree import Decision, sides
from ndt_core.models.training_data import TrainingData

_APART = 1e-6  # the two sides of a cut, so that rounding never puts them in the wrong order


def _within_bounds(heights: Floats, decisions: Sequence[Decision], directions: Directions) -> Floats:
    """All below one side of a directed cut stay under the middle of its two values, and all below the other over it."""
    bounds = [(heights.min() - 1, heights.max() + 1)]
    for number, decision in enumerate(decisions):
        (feature,), (low, high) = decision.condition.features, bounds[decision.parent]
        if feature.role == "gap" or not (sign := directions.sign(feature.column)):
            bounds += [(low, high)] * 2
            continue
        apart = min(_APART, (high - low) / 8)
        middle = np.clip(heights[list(sides(number))].clip(low, high).mean(), low + 2 * apart, high - 2 * apart)
        bounds += [(low, middle - apart), (middle + apart, high)][::sign]
    return heights.clip(*np.transpose(bounds))


def one_way_values(
    data: TrainingData, values: Floats, decisions: Sequence[Decision], directions: Directions
) -> tuple[Floats, Mask]:
    """The held `values[node, output]`, and whether the two sides of each decision still differ in them."""
    if scaling := target_scaling(data):
        held = _within_bounds(scaling(values)[:, 0], decisions, directions)
        values = (scaling.centre + scaling.scale * held)[:, None]
    else:
        heights = logit(data.decision_rule.probabilities(values)[:, directions.event])
        held = _within_bounds(heights, decisions, directions)
        values = log_softmax(values + np.outer(held - heights, np.eye(data.task.outputs)[directions.event]), axis=1)
    return values, np.abs(held[1::2] - held[2::2]) > 100 * _APART
