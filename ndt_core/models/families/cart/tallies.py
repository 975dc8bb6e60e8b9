"""The sums that stand for a group of rows, and the purity by which a split is judged.

A *tally* is one array for a group of rows: a sum for each *slot*, then the rows' weight, then their number. Tallies add
up, so a search keeps the tally of one side of a split, and gets that of the other side by subtracting from the node's.

| target | slots | a row adds | purity of a group |
|---|---|---|---|
| a number | one | `weight * y`, with y standardised | `sum ** 2 / weight` |
| a rate | one | `weight * y`, with the exposure in the weight | `2 * sum * log(sum / weight)` |
| two classes | one | `weight * y`, with y 0 or 1 | as for a number |
| more classes | one a class | `weight`, to its class's slot | `sum of s * log(s / weight)`, over the slots' sums s |

The *purity* of a split is that of its two sides, added. For a rate it is a constant less the Poisson deviance.
Otherwise, with one slot it is a constant less the squared error, which for two classes ranks splits as Gini does. With
more it is minus the weighted entropy. Entropy halves many classes, where Gini would peel off one class at each level
of the tree.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled, inlined

# The places in a tally that follow the slots.
WEIGHT = -2
COUNT = -1
N_TOTALS = 2

TIE = 1e-11  # purities that differ by less than this share of their node's weight count as equal


class RowTerms(NamedTuple):
    """What each training row adds to a tally."""

    slot: Ints
    amount: Floats  # is added to the row's slot
    sample_weight: Floats
    is_poisson: bool = False  # whether the one slot holds a rate's events


class UnsplitNode(NamedTuple):
    """A node before it is split."""

    tally: Floats
    purity: float
    # The purity that a split fixed in advance would add by chance. A gain over this is a chi-squared statistic.
    noise: float


@inlined
def count_slots(tally: Floats) -> int:
    return len(tally) - N_TOTALS


@inlined
def add_row(tally: Floats, terms: RowTerms, row: int) -> None:
    tally[terms.slot[row]] += terms.amount[row]
    tally[WEIGHT] += terms.sample_weight[row]
    tally[COUNT] += 1


@inlined
def _x_log_x(value: float) -> float:
    return value * np.log(value) if value > 0 else 0.0


@inlined
def _poisson_purity(events: float, weight: float) -> float:
    return 2 * events * np.log(events / weight) if events > 0 else 0.0


@inlined
def split_purity(side: Floats, node: Floats, min_leaf_rows: int, is_poisson: bool) -> float:
    """Return the purity of splitting the tally `node` into the tally `side` and the rest.

    The purity is minus infinity if either side is too small to be a leaf.
    """
    side_weight = side[WEIGHT]
    rest_weight = node[WEIGHT] - side[WEIGHT]
    if side[COUNT] < min_leaf_rows or node[COUNT] - side[COUNT] < min_leaf_rows or rest_weight <= 0:
        return -np.inf

    if is_poisson:
        return _poisson_purity(side[0], side_weight) + _poisson_purity(node[0] - side[0], rest_weight)
    if count_slots(side) == 1:
        return side[0] ** 2 / side_weight + (node[0] - side[0]) ** 2 / rest_weight

    # The sums of the slots add up to the weight, so sum(s * log(s / weight)) = sum(s * log(s)) - weight * log(weight).
    purity = -_x_log_x(side_weight) - _x_log_x(rest_weight)
    for slot in range(count_slots(side)):
        purity += _x_log_x(side[slot]) + _x_log_x(node[slot] - side[slot])
    return purity


@compiled
def summarise_node(rows: Ints, terms: RowTerms, n_slots: int) -> UnsplitNode:
    """Return the tally, the purity and the noise of the node that holds `rows`. With equal weights of 1, the noise is:

    - for one slot, the variance of the target, and for a rate that variance over the mean;
    - for more, a half, as twice the gain in entropy is the G statistic. It is 0 if the node holds a single class.
    """
    tally = np.zeros(n_slots + N_TOTALS)
    for row in rows:
        add_row(tally, terms, row)
    weight = tally[WEIGHT]

    if n_slots == 1:
        squared_residuals = 0.0
        for row in rows:
            weighted_residual = terms.amount[row] - terms.sample_weight[row] * tally[0] / weight
            squared_residuals += weighted_residual**2
        if terms.is_poisson:
            # Near the node's mean, the deviance is the squared error over that mean.
            noise = squared_residuals / tally[0] if tally[0] > 0 else 0.0
            return UnsplitNode(tally, _poisson_purity(tally[0], weight), noise)
        return UnsplitNode(tally, tally[0] ** 2 / weight, squared_residuals / weight)

    purity = -_x_log_x(weight)
    n_classes_present = 0
    for slot in range(n_slots):
        purity += _x_log_x(tally[slot])
        if tally[slot] > 0:
            n_classes_present += 1
    if n_classes_present <= 1:
        return UnsplitNode(tally, purity, 0.0)

    squared_weights = 0.0
    for row in rows:
        squared_weights += terms.sample_weight[row] ** 2
    return UnsplitNode(tally, purity, squared_weights / weight / 2)
