"""Grows one of boosting's trees, best split first."""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled
from ndt_core.models.binning import BINS, BLOCK, pack_bins
from ndt_core.models.families.boosting.splits import Packed, best_split
from ndt_core.models.forms.boosted import Tree

LEAVES = 16


@compiled
def _grow(
    bins: Ints, packed: Packed, slopes: Floats, least: int, room: Floats, tree: tuple[Ints, Ints, Mask, Floats]
) -> int:
    """Fill in `tree`, and return how many nodes it has."""
    columns, children, answers, values = tree
    order, waiting = np.arange(len(slopes)), np.empty(len(slopes), np.intp)
    starts, stops, gains = np.zeros(len(values), np.intp), np.zeros(len(values), np.intp), np.zeros(len(values))
    stops[0], searched, nodes = len(order), 0, 1
    while True:
        for node in range(searched, nodes):
            rows, gradient, curvature = order[starts[node] : stops[node]], 0.0, 0.0
            for row in rows:
                gradient += slopes[row, 0]
                curvature += slopes[row, 1]
            values[node] = -gradient / (curvature + 1e-15)
            if nodes < len(values) and len(rows) >= 2 * least and curvature > 0:
                whole = (gradient, curvature, float(len(rows)))
                gains[node], columns[node] = best_split(packed, rows, slopes, whole, least, room, answers[node])
        parent = 0
        for node in range(nodes):
            parent = node if gains[node] > gains[parent] else parent
        if nodes == len(values) or not gains[parent] > 0:
            return nodes

        middle, behind = starts[parent], 0
        for place in range(starts[parent], stops[parent]):
            row = order[place]
            order[middle], waiting[behind] = row, row
            answer = answers[parent, bins[columns[parent], row]]
            middle, behind = middle + 1 - answer, behind + answer
        for place in range(behind):
            order[middle + place] = waiting[place]
        starts[nodes], stops[nodes], starts[nodes + 1], stops[nodes + 1] = starts[parent], middle, middle, stops[parent]
        children[parent], gains[parent], searched, nodes = nodes, 0, nodes, nodes + 2


class Grower:
    """Holds the training rows as `bins[column, row]`. `sizes` counts each column's bins; a leaf needs `least` rows."""

    def __init__(self, bins: Ints, sizes: Ints, categorical: Mask, least: int) -> None:
        firsts = np.concatenate([[0], np.cumsum(sizes)])
        self._bins, self._packed, self._least = bins, (firsts, *pack_bins(bins, firsts), categorical), least
        self._room = np.empty((min(firsts[-1], BLOCK * BINS), 3))

    def grow(self, slopes: Floats, rate: float) -> Tree:
        """The tree whose leaves take `rate` times a Newton step. `slopes[row]` holds a gradient and a curvature."""
        most = 2 * LEAVES - 1
        columns, children = np.zeros((2, most), np.intp)
        answers, values = np.zeros((most, BINS), bool), np.zeros(most)
        nodes = _grow(self._bins, self._packed, slopes, self._least, self._room, (columns, children, answers, values))
        return Tree(columns[:nodes], children[:nodes], answers[:nodes], rate * values[:nodes])
