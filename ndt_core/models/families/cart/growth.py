"""Grows a CART tree breadth first, and works out which of its splits are worth keeping at each depth."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.design import target_coding
from ndt_core.models.directions import Directions
from ndt_core.models.families.cart.node_values import node_values_for
from ndt_core.models.families.cart.one_way import hold_to_directions
from ndt_core.models.families.cart.prunable import PrunableTree
from ndt_core.models.families.cart.splitter import CartSplit, Splitter
from ndt_core.models.families.cart.tallies import WEIGHT, RowTerms, UnsplitNode
from ndt_core.models.families.cart.two_levels import find_first_of_two_levels
from ndt_core.models.rule_tree import RuleTree, TreeDecision, sides
from ndt_core.models.training_data import EncodedRows, TrainingData

MAX_DEPTH = 12

# A split's gain is the purity that it adds, after any penalty, over its node's noise: a chi-squared statistic.
_WORST_GAIN = -4  # a split that gains nothing may still lead to ones that do
_SIGNIFICANT_GAIN = 8  # about what the best of many splits finds in noise

_PURE_NOISE = 1e-18  # a node is pure if its noise is no more than this, for rows whose mean weight is 1
_NO_DIRECTIONS = Directions()


def smallest_leaf(data: TrainingData) -> int:
    """Return the fewest rows that a leaf may have. A smaller leaf is mostly noise.

    That is usually 1% of the rows, but at most 10.
    """
    usual = min(len(data.train) // 100, 10)
    return node_values_for(data).smallest_leaf(usual)


def _make_splitter(data: TrainingData, sample: EncodedRows, directions: Directions) -> Splitter:
    """Return a splitter for the sample, with its targets in the form that `tallies.py` describes."""
    sample_weight = np.array(sample.training_weight, np.float64)
    if data.task.outputs > 2:
        n_slots = data.task.outputs
        terms = RowTerms(slot=sample.targets.astype(np.intp), amount=sample_weight, sample_weight=sample_weight)
    else:
        n_slots = 1
        y = target_coding(data).labels(sample.targets)
        terms = RowTerms(
            slot=np.zeros(len(sample), np.intp),
            amount=sample_weight * y,
            sample_weight=sample_weight,
            is_poisson=data.task.loss.name == "poisson",
        )
    return Splitter(sample.columns, terms, n_slots, smallest_leaf(data), directions)


def _can_split(node: UnsplitNode, n_rows: int, min_leaf_rows: int) -> bool:
    """Return whether a node has rows enough for two leaves, and is not yet pure."""
    if n_rows < 2 * min_leaf_rows:
        return False
    is_pure = node.noise <= _PURE_NOISE * node.tally[WEIGHT] / n_rows
    return not is_pure


def _is_significant(split: CartSplit, node: UnsplitNode, n_rows: int) -> bool:
    """Return whether the two sides of a split differ by more than noise."""
    gain = (split.purity - node.purity) / node.noise
    # The noise that counts here is what is left within the two sides.
    # For a tally of one slot, a split that leaves none has a gain of `n_rows`.
    share_of_noise_left = max(1 - gain / n_rows, 0)
    return gain > _SIGNIFICANT_GAIN * share_of_noise_left


@dataclass
class _GrownSplits:
    """A tree as it is grown, with its nodes and decisions numbered as in `RuleTree`."""

    tallies: list[Floats] = field(default_factory=list)  # for each node
    decisions: list[TreeDecision] = field(default_factory=list)
    is_significant: list[bool] = field(default_factory=list)  # for each decision


def _split_nodes(splitter: Splitter, n_rows: int, max_depth: int, looks_ahead: bool) -> _GrownSplits:
    """Split the root, and then every node that results, until none can be split."""
    grown = _GrownSplits()
    # Each node is its start, its stop and its depth. A split adds its two sides to the list that the loop runs through.
    nodes = [(0, n_rows, 0)]
    for number, (start, stop, depth) in enumerate(nodes):
        node = splitter.summarise(start, stop)
        grown.tallies.append(node.tally)
        if depth == max_depth or not _can_split(node, stop - start, splitter.min_leaf_rows):
            continue

        # A split that was chosen for the sake of the next ones is not significant by itself.
        split = None
        is_significant = False
        if looks_ahead and depth == 0:
            split = find_first_of_two_levels(splitter)
        if split is None:
            split = splitter.find_best_split(start, stop, node, min_purity=node.purity + _WORST_GAIN * node.noise)
            if split is None:
                continue
            is_significant = _is_significant(split, node, stop - start)

        grown.decisions.append(TreeDecision(number, split.condition))
        grown.is_significant.append(is_significant)
        middle = splitter.divide(start, stop, split)
        nodes.append((start, middle, depth + 1))
        nodes.append((middle, stop, depth + 1))
    return grown


def _depths_needed_from(tree: RuleTree, sides_differ: Mask, max_depth: int) -> tuple[int, ...]:
    """Return, for each decision, the least depth of a tree that needs it, or `max_depth + 1` if none does.

    A decision is needed at its own depth if its sides differ, and else as soon as a decision below it is.
    """
    needed_from = [max_depth + 1] * len(tree.values)  # by the node that a decision splits
    # A decision's number is above that of the decision over it, so going backwards goes from the leaves up.
    for number in reversed(range(len(tree.decisions))):
        node = tree.decisions[number].parent
        no_side, yes_side = sides(number)
        if sides_differ[number]:
            needed_from[node] = len(tree.paths[no_side])
        else:
            needed_from[node] = min(needed_from[no_side], needed_from[yes_side])
    return tuple(needed_from[decision.parent] for decision in tree.decisions)


def grow_tree(
    data: TrainingData, max_depth: int, looks_ahead: bool = False, directions: Directions = _NO_DIRECTIONS
) -> PrunableTree:
    """Grow a tree down to `max_depth`. Every split is the greedy one, but for the first if the tree `looks_ahead`.

    Sibling leaves that differ only within noise, and not in class, are merged.
    """
    sample = data.train
    if not sample.training_weight.all():
        sample = sample.take(np.flatnonzero(sample.training_weight))
    splitter = _make_splitter(data, sample, directions)
    grown = _split_nodes(splitter, len(sample), max_depth, looks_ahead)
    weights, values = node_values_for(data).from_tallies(np.array(grown.tallies))

    # Holding the values to the directions can make two sides equal. With more than two classes it holds only the
    # event's share, and the sides may still differ in the others.
    sides_differ = np.array(grown.is_significant, bool)
    if directions:
        values, still_differ = hold_to_directions(data, values, grown.decisions, directions)
        if splitter.n_slots == 1:
            sides_differ &= still_differ

    # Two sides that predict different classes always differ. The no sides are the odd nodes, and the yes sides follow.
    classes = values.argmax(axis=1)  # all 0 in a regression
    sides_differ |= classes[1::2] != classes[2::2]

    tree = RuleTree(tuple(grown.decisions), values)
    needed_from = _depths_needed_from(tree, sides_differ, max_depth)
    return PrunableTree(tree, weights, needed_from).pruned(max_depth)


def deep_tree(data: TrainingData, directions: Directions, looks_ahead: bool = False) -> PrunableTree:
    """Return the tree from which every depth is cut. It is grown only once for these data."""
    grow = partial(grow_tree, data, max(MAX_DEPTH, data.depth), looks_ahead, directions)
    return data.shared(("deep tree", looks_ahead, bool(directions)), grow)
