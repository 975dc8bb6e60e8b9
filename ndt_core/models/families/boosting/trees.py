"""Grows one of boosting's trees, best split first."""

from collections.abc import Sequence

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined
from ndt_core.models.binning import BINS, BLOCK, pack_bins
from ndt_core.models.families.boosting.splits import GRADIENT, HESSIAN, BinLayout, RowSums, best_split
from ndt_core.models.forms.boosted import Binned, BinnedTree

MOST_LEAVES = 16
_MOST_NODES = 2 * MOST_LEAVES - 1


class TreeGrower:
    """Grows trees on the training rows, which it holds as `bins[input, row]`."""

    def __init__(self, inputs: Sequence[Binned], bins: Ints, min_leaf_rows: int) -> None:
        first_bins = np.cumsum([0, *(binned.size for binned in inputs)])
        is_category = np.array([binned.is_category for binned in inputs])
        crowded_bins, row_starts, entries = pack_bins(bins, first_bins)
        self._layout = BinLayout(first_bins, crowded_bins, row_starts, entries, is_category)
        self._bins = bins
        self._min_leaf_rows = min_leaf_rows
        self._histograms = np.empty((min(first_bins[-1], BLOCK * BINS), 3))

    def grow(self, derivatives: Floats, learning_rate: float) -> BinnedTree:
        """Return the tree whose leaves take `learning_rate` times a Newton step.

        `derivatives[row]` holds a gradient and a Hessian.
        """
        columns, children, answers, values = _grow(
            self._bins, self._layout, derivatives, self._min_leaf_rows, self._histograms
        )
        return BinnedTree(columns, children, answers, learning_rate * values)


@inlined
def _sum_rows(rows: Ints, derivatives: Floats) -> RowSums:
    gradient = 0.0
    hessian = 0.0
    for row in rows:
        gradient += derivatives[row, GRADIENT]
        hessian += derivatives[row, HESSIAN]
    return RowSums(gradient, hessian, float(len(rows)))


@inlined
def _partition(rows: Ints, bins: Ints, answers: Mask, waiting: Ints) -> int:
    """Reorder `rows` in place, so that those whose bin answers no come first. Return how many those are.

    Each side keeps its order. `waiting` is working space for the other rows.
    """
    n_no = 0
    n_yes = 0
    for index in range(len(rows)):
        # The row is written to both sides, and only its own side moves on. That needs no branch.
        row = rows[index]
        rows[n_no] = row
        waiting[n_yes] = row
        answer = answers[bins[row]]
        n_no += 1 - answer
        n_yes += answer
    for index in range(n_yes):
        rows[n_no + index] = waiting[index]
    return n_no


@compiled
def _grow(
    bins: Ints, layout: BinLayout, derivatives: Floats, min_leaf_rows: int, histograms: Floats
) -> tuple[Ints, Ints, Mask, Floats]:
    """Return the arrays of a `BinnedTree`, with a whole Newton step as each node's value."""
    columns = np.zeros(_MOST_NODES, np.intp)
    children = np.zeros(_MOST_NODES, np.intp)
    answers = np.zeros((_MOST_NODES, BINS), np.bool_)
    values = np.zeros(_MOST_NODES)
    gains = np.zeros(_MOST_NODES)  # of each leaf's best split

    # A node's rows are `row_order[starts[node] : stops[node]]`.
    row_order = np.arange(len(derivatives))
    waiting = np.empty(len(derivatives), np.intp)
    starts = np.zeros(_MOST_NODES, np.intp)
    stops = np.zeros(_MOST_NODES, np.intp)
    stops[0] = len(row_order)

    n_nodes = 1
    first_new_node = 0
    while True:
        # Give each new leaf its value, and find its best split if it may yet be split.
        is_full = n_nodes == _MOST_NODES
        for node in range(first_new_node, n_nodes):
            rows = row_order[starts[node] : stops[node]]
            sums = _sum_rows(rows, derivatives)
            values[node] = -sums.gradient / (sums.hessian + 1e-15)
            if not is_full and len(rows) >= 2 * min_leaf_rows and sums.hessian > 0:
                gain, column = best_split(layout, rows, derivatives, sums, min_leaf_rows, histograms, answers[node])
                gains[node] = gain
                columns[node] = column

        # Pick the leaf whose split gains most.
        parent = 0
        for node in range(n_nodes):
            if gains[node] > gains[parent]:
                parent = node
        if is_full or not gains[parent] > 0:
            return columns[:n_nodes], children[:n_nodes], answers[:n_nodes], values[:n_nodes]

        # Split it into two new leaves.
        rows = row_order[starts[parent] : stops[parent]]
        middle = starts[parent] + _partition(rows, bins[columns[parent]], answers[parent], waiting)
        no_node = n_nodes
        yes_node = n_nodes + 1
        starts[no_node] = starts[parent]
        stops[no_node] = middle
        starts[yes_node] = middle
        stops[yes_node] = stops[parent]
        children[parent] = no_node
        gains[parent] = 0
        first_new_node = no_node
        n_nodes += 2
