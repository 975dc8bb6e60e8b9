"""Holds a tree's values to its columns' directions, at whatever depth it is cut.

The search already refuses a cut whose two sides go against a direction. But the leaves further below could still cross.
So each directed cut sets a bound between its two sides, which every node below it must keep to.
"""

from collections.abc import Sequence

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.node_values import node_values_for
from ndt_core.models.rule_tree import TreeDecision, sides
from ndt_core.models.training_data import TrainingData

_CLEARANCE = 1e-6  # of each side of a cut from its bound, so that rounding never puts the two in the wrong order
_LEAST_DIFFERENCE = 100 * _CLEARANCE  # two sides that are closer than this count as equal


def _clip_to_bounds(heights: Floats, decisions: Sequence[TreeDecision], directions: Directions) -> Floats:
    """Return `heights[node]`, with each one held within the bounds that the directed cuts above its node set.

    A directed cut's bound is the middle of its two sides' heights. All nodes on one side stay under it, and all nodes
    on the other side stay over it.
    """
    # The lowest and the highest height of each node. Each decision adds those of its no side and its yes side.
    bounds = [(heights.min() - 1, heights.max() + 1)]
    for number, decision in enumerate(decisions):
        (feature,) = decision.condition.features
        low, high = bounds[decision.parent]
        sign = directions.sign(feature.column)
        if sign == 0 or feature.role == "gap":
            bounds += [(low, high), (low, high)]
            continue

        # The middle keeps away from the node's own bounds, so that both sides are left some room.
        clearance = min(_CLEARANCE, (high - low) / 8)
        side_heights = heights[list(sides(number))].clip(low, high)
        middle = np.clip(side_heights.mean(), low + 2 * clearance, high - 2 * clearance)
        lower_side = (low, middle - clearance)
        upper_side = (middle + clearance, high)
        if sign > 0:
            bounds += [lower_side, upper_side]
        else:
            bounds += [upper_side, lower_side]
    lowest, highest = np.transpose(bounds)
    return heights.clip(lowest, highest)


def hold_to_directions(
    data: TrainingData, values: Floats, decisions: Sequence[TreeDecision], directions: Directions
) -> tuple[Floats, Mask]:
    """Return `values[node, output]` held to the directions, and whether the two sides of each decision still differ.

    What is held is a node's height, as `NodeValues` defines it.
    """
    node_values = node_values_for(data)
    heights = node_values.heights(values, directions.event)
    held_heights = _clip_to_bounds(heights, decisions, directions)
    held_values = node_values.at_heights(values, held_heights, directions.event)

    no_sides = held_heights[1::2]
    yes_sides = held_heights[2::2]
    return held_values, np.abs(no_sides - yes_sides) > _LEAST_DIFFERENCE
