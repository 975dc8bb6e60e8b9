"""CART on ranks, with sets of levels and a side for gaps."""

from functools import partial

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import target_scaling
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart import scan
from ndt_core.models.families.cart.grown import GrownTree, log_shares
from ndt_core.models.families.cart.one_way import one_way_values
from ndt_core.models.families.cart.splitter import Splitter
from ndt_core.models.families.cart.two_levels import best_first_split
from ndt_core.models.rule_tree import Decision, RuleTree, sides
from ndt_core.models.training_data import Sample, TrainingData

# Both are in units of what a split fixed in advance would gain by chance: a chi-squared statistic.
_WORST_GAIN = -4  # after its charge. A split that gains nothing may still lead to ones that do
_REAL_DIFFERENCE = 8  # about what the best of many splits finds in noise
_FREE = Directions()
DEEPEST = 12


def smallest_leaf(data: TrainingData) -> int:
    """1% of the rows, but at most 10 or half of the rarest class: a smaller leaf is mostly noise."""
    rows = len(data.train)
    if data.task.loss == "squared":
        return max(min(rows // 100, 10), min(rows // 20, 5), 1)
    return int(max(min(rows // 100, 10, np.unique(data.train.targets, return_counts=True)[1].min() // 2), 1))


def _scanned_rows(data: TrainingData, sample: Sample) -> scan.Rows:
    weights, target = np.array(sample.weights, np.float64), target_scaling(data)
    if data.task.outputs > 2:
        return sample.targets.astype(np.intp), weights, weights
    return np.zeros(len(sample), np.intp), weights * (target(sample.targets) if target else sample.targets), weights


def _weights_and_values(data: TrainingData, tallies: Floats) -> tuple[Floats, Floats]:
    sums, weights = tallies[:, : scan.WEIGHT], tallies[:, [scan.WEIGHT]]
    if target := target_scaling(data):
        return weights, target.centre + target.scale * (sums / weights)
    by_class = np.column_stack([weights - sums, sums]) if data.task.outputs == 2 else sums
    by_class = by_class.round(9) + 0.0  # so that rounding breaks no tie
    return by_class, log_shares(by_class)


def _needed_from(tree: RuleTree, differ: list[bool], never: int) -> tuple[int, ...]:
    """A decision is needed at its own depth if its sides differ, and else when a decision below it is."""
    by_node = [never] * len(tree.values)
    for number, decision in reversed(list(enumerate(tree.decisions))):
        no, yes = sides(number)
        by_node[decision.parent] = len(tree.paths[no]) if differ[number] else min(by_node[no], by_node[yes])
    return tuple(by_node[decision.parent] for decision in tree.decisions)


def grow_tree(data: TrainingData, deepest: int, looks_ahead: bool = False, directions: Directions = _FREE) -> GrownTree:
    """Split greedily down to `deepest`, but for the first split if it `looks_ahead`.

    Sibling leaves that differ only within noise, and not in class, are merged.
    """
    sample = data.train if data.train.weights.all() else data.train.take(np.flatnonzero(data.train.weights))
    rows, least = _scanned_rows(data, sample), smallest_leaf(data)
    splitter, slots = (
        Splitter(sample.columns, rows, least, directions),
        data.task.outputs if data.task.outputs > 2 else 1,
    )

    nodes, decisions, tallies, differ = [(0, len(sample), 0)], list[Decision](), [], []
    for node, (start, stop, depth) in enumerate(nodes):  # the list grows as nodes are split
        whole, purity, noise = scan.describe(splitter.members[start:stop], rows, slots)
        tallies.append(whole)
        if depth == deepest or stop - start < 2 * least or noise <= 1e-18 * whole[scan.WEIGHT] / (stop - start):
            continue
        first = best_first_split(splitter, rows, slots, least) if looks_ahead and not node else None
        if split := first or splitter.best_split(start, stop, whole, noise, purity + _WORST_GAIN * noise):
            middle, gain = splitter.divide(start, stop, split), (split.purity - purity) / noise
            nodes += [(start, middle, depth + 1), (middle, stop, depth + 1)]
            decisions.append(Decision(node, split.condition))
            # The noise that counts here is what is left within the two sides.
            differ.append(not first and gain > _REAL_DIFFERENCE * max(1 - gain / (stop - start), 0))
    weights, values = _weights_and_values(data, np.array(tallies))
    if directions:
        values, still = one_way_values(data, values, decisions, directions)
        differ = (np.array(differ, bool) & (still | (slots > 1))).tolist()
    classes = values.argmax(axis=1)  # all 0 in a regression
    differ = (np.array(differ, bool) | (classes[1::2] != classes[2::2])).tolist()
    tree = RuleTree(tuple(decisions), values)
    return GrownTree(tree, weights, _needed_from(tree, differ, deepest + 1)).pruned(deepest)


def deep_tree(data: TrainingData, directions: Directions, looks_ahead: bool = False) -> GrownTree:
    """The tree from which every depth is cut. It is grown once."""
    grow = partial(grow_tree, data, max(DEEPEST, data.depth), looks_ahead, directions)
    return data.shared(("deep tree", looks_ahead, bool(directions)), grow)
