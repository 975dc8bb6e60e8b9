"""Puts every cell in a bin, once for all rounds, for the ADTrees and for boosting.

Each has its own rule for a number's edges: the ADTrees fill bins one by one, and boosting cuts at quantiles.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled

BINS = 256
BLOCK = 64  # columns whose histograms are filled together, so that they stay in the processor's cache


@compiled
def filling_edges(ordered: Floats) -> Floats:
    """The top of each bin but the last, for sorted values. If they are many, a bin ends once it has its share."""
    distinct = 0
    for row in range(len(ordered)):
        distinct += row == 0 or ordered[row] != ordered[row - 1]
    least = 1 if distinct <= BINS else len(ordered) / BINS
    edges, made, start = np.empty(BINS + 1), 0, 0
    for row in range(len(ordered) - 1):
        if ordered[row + 1] != ordered[row] and row + 1 - start >= least:
            edges[made], made, start = ordered[row], made + 1, row + 1
    return edges[:made].copy()


def quantile_edges(ordered: Floats, bins: int) -> Floats:
    """About halfway between neighbours among the sorted values, or if they are many, among their quantiles.

    They are rounded, as exact midpoints would give every value away.
    """
    if len(distinct := np.unique(ordered)) > bins:
        distinct = np.unique(ordered[np.linspace(0, len(ordered) - 1, bins).astype(np.intp)])
    middles = distinct[:-1] / 2 + distinct[1:] / 2
    with np.errstate(all="ignore"):
        steps = 10.0 ** np.floor(np.log10(np.diff(distinct) / 3))
        rounded = np.where(
            steps < 1, np.round(middles / steps) / np.round(1 / steps), np.round(middles / steps) * steps
        )
    return np.where((distinct[:-1] < rounded) & (rounded < distinct[1:]), rounded, middles)


def sorted_known(values: Floats) -> Floats:
    return np.sort(values)[: len(values) - np.count_nonzero(np.isnan(values))]


@compiled
def bin_numbers(values: Floats, edges: Floats) -> Ints:
    """For each value, how many edges lie below it. One more bin, the last of `len(edges) + 2`, is for gaps."""
    bins = np.empty(len(values), np.int32)
    for row in range(len(values)):
        low, span = 0, len(edges) + 1
        while span > 1:
            half = span // 2
            low += half * (edges[low + half - 1] < values[row])
            span -= half
        bins[row] = len(edges) + 1 if np.isnan(values[row]) else low
    return bins


@compiled
def pack_bins(bins: Ints, firsts: Ints) -> tuple[Ints, Ints, Ints]:
    """List each row's bins, from `bins[column, row]` and the number of each column's first bin.

    Returns each column's crowded bin or -1, `starts[block, row]` and the entries. A row's entries leave out the
    crowded bins, so that flags and mostly-zero columns cost little.
    """
    columns, rows = bins.shape
    counts, crowded = np.zeros(firsts[-1], np.intp), np.zeros(columns, np.intp)
    room = 1
    for column in range(columns):
        for row in range(rows):
            counts[firsts[column] + bins[column, row]] += 1
        crowded[column] = firsts[column]
        for index in range(firsts[column], firsts[column + 1]):
            if counts[index] > counts[crowded[column]]:
                crowded[column] = index
        if counts[crowded[column]] < firsts[column + 1] - firsts[column]:  # it would cost more to work out than to fill
            crowded[column] = -1
        room += rows - (counts[crowded[column]] if crowded[column] >= 0 else 0)
    starts = np.zeros(((columns + BLOCK - 1) // BLOCK, rows + 1), np.intp)
    entries, filled = np.empty(room, np.uint32), 0
    for block in range(len(starts)):
        starts[block, 0] = filled
        for row in range(rows):
            for column in range(block * BLOCK, min((block + 1) * BLOCK, columns)):
                entries[filled] = firsts[column] + bins[column, row]
                filled += entries[filled] != crowded[column]
            starts[block, row + 1] = filled
    return crowded, starts, entries
