"""Puts every cell in a bin, once for all rounds, for the ADTrees and for boosting.

Each has its own rule for a number's edges: the ADTrees fill bins one by one, and boosting cuts at quantiles.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled

BINS = 256
BLOCK = 64  # columns whose histograms are filled together, so that they stay in the processor's cache
_NO_CROWDED_BIN = -1


def sorted_known(values: Floats) -> Floats:
    """Return the values in rising order, without the gaps."""
    n_known = len(values) - np.count_nonzero(np.isnan(values))
    return np.sort(values)[:n_known]  # NaN sorts last


@compiled
def filling_edges(sorted_values: Floats) -> Floats:
    """Return the highest value in each bin but the last.

    Up to `BINS` distinct values get a bin each. If there are more, a bin ends once it has its share of the rows.
    """
    n_rows = len(sorted_values)
    n_distinct = 0
    for row in range(n_rows):
        n_distinct += row == 0 or sorted_values[row] != sorted_values[row - 1]
    min_bin_rows = 1 if n_distinct <= BINS else n_rows / BINS

    edges = np.empty(BINS + 1)
    n_edges = 0
    bin_start = 0
    for row in range(n_rows - 1):
        # A bin ends only where the value changes, so equal values stay together.
        if sorted_values[row + 1] != sorted_values[row] and row + 1 - bin_start >= min_bin_rows:
            edges[n_edges] = sorted_values[row]
            n_edges += 1
            bin_start = row + 1
    return edges[:n_edges].copy()


def quantile_edges(sorted_values: Floats, n_bins: int) -> Floats:
    """Return edges about halfway between neighbouring values, or if there are over `n_bins`, between their quantiles.

    The edges are rounded, as exact midpoints would give every value away.
    """
    distinct = np.unique(sorted_values)
    if len(distinct) > n_bins:
        positions = np.linspace(0, len(sorted_values) - 1, n_bins).astype(np.intp)
        distinct = np.unique(sorted_values[positions])
    lows = distinct[:-1]
    highs = distinct[1:]
    middles = lows / 2 + highs / 2  # halved first, so that no sum overflows

    # Round to a multiple of the largest power of 10 that is at most a third of the distance between the neighbours.
    with np.errstate(all="ignore"):
        steps = 10.0 ** np.floor(np.log10((highs - lows) / 3))
        multiples = np.round(middles / steps)
        # A step such as 0.1 is not exact as a float, but its inverse is.
        rounded = np.where(steps < 1, multiples / np.round(1 / steps), multiples * steps)

    # At the limits of floating point the rounding can fail, and the exact middle stands.
    return np.where((lows < rounded) & (rounded < highs), rounded, middles)


@compiled
def bin_numbers(values: Floats, edges: Floats) -> Ints:
    """Return each value's bin, which is how many edges lie below it. Gaps get the last of `len(edges) + 2` bins."""
    gap_bin = len(edges) + 1
    bins = np.empty(len(values), np.int32)
    for row in range(len(values)):
        # A binary search with no branch. The value's bin is one of the `n_possible` from `lowest` on.
        lowest = 0
        n_possible = len(edges) + 1
        while n_possible > 1:
            half = n_possible // 2
            lowest += half * (edges[lowest + half - 1] < values[row])
            n_possible -= half
        bins[row] = gap_bin if np.isnan(values[row]) else lowest
    return bins


@compiled
def _find_crowded_bins(bins: Ints, first_bins: Ints) -> tuple[Ints, int]:
    """Return each column's crowded bin or `_NO_CROWDED_BIN`, and the number of cells that lie in no crowded bin."""
    n_columns, n_rows = bins.shape
    counts = np.zeros(first_bins[-1], np.intp)
    crowded_bins = np.empty(n_columns, np.intp)
    n_other_cells = n_columns * n_rows
    for column in range(n_columns):
        first_bin = first_bins[column]
        end_bin = first_bins[column + 1]
        for row in range(n_rows):
            counts[first_bin + bins[column, row]] += 1

        fullest = first_bin
        for bin_index in range(first_bin, end_bin):
            if counts[bin_index] > counts[fullest]:
                fullest = bin_index

        if counts[fullest] < end_bin - first_bin:
            # With fewer rows than the column has bins, this bin would cost more to work out than to fill.
            crowded_bins[column] = _NO_CROWDED_BIN
        else:
            crowded_bins[column] = fullest
            n_other_cells -= counts[fullest]
    return crowded_bins, n_other_cells


@compiled
def pack_bins(bins: Ints, first_bins: Ints) -> tuple[Ints, Ints, Ints]:
    """List each row's bins, for filling the histograms of `BLOCK` columns at a time.

    A column's fullest bin is its *crowded* bin, and is left out of the lists: a histogram gets it by subtracting the
    other bins from the total. So flags and mostly-zero columns cost little.

    Parameters
    ----------
    bins : ndarray of shape (columns, rows)
        Each cell's bin, counted within its column.
    first_bins : ndarray of shape (columns + 1,)
        Where each column starts when the bins of all columns are numbered through, and then where the last one ends.
        The results use these numbers.

    Returns
    -------
    crowded_bins : ndarray of shape (columns,)
        Each column's crowded bin, or -1 if it has none.
    starts : ndarray of shape (blocks, rows + 1)
        A row's bins in a block of columns are `entries[starts[block, row] : starts[block, row + 1]]`.
    entries : ndarray
        The lists, end to end.
    """
    n_columns, n_rows = bins.shape
    n_blocks = (n_columns + BLOCK - 1) // BLOCK
    crowded_bins, n_entries = _find_crowded_bins(bins, first_bins)

    # To need no branch, the loop writes every bin, and the next overwrites a crowded one. That takes a spare entry.
    entries = np.empty(n_entries + 1, np.uint32)
    starts = np.zeros((n_blocks, n_rows + 1), np.intp)
    n_filled = 0
    for block in range(n_blocks):
        starts[block, 0] = n_filled
        for row in range(n_rows):
            for column in range(block * BLOCK, min((block + 1) * BLOCK, n_columns)):
                entries[n_filled] = first_bins[column] + bins[column, row]
                n_filled += entries[n_filled] != crowded_bins[column]
            starts[block, row + 1] = n_filled
    return crowded_bins, starts, entries
