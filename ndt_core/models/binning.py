"""Compiled code that puts every cell in a bin, once for all rounds."""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled

BINS = 256
BLOCK = 64  # columns whose histograms are filled together, so that they stay in the processor's cache


@compiled
def bin_numbers(values: Floats, ordered: Floats, bins: Ints) -> int:
    """Fill `bins` with each value's bin, of at most about `BINS`, and return how many bins there are.

    `ordered` is `values` sorted, with the gaps at its end. The last bin is for gaps, even if there are none.
    """
    known, distinct = 0, 0
    while known < len(ordered) and not np.isnan(ordered[known]):
        distinct += known == 0 or ordered[known] != ordered[known - 1]
        known += 1
    least = 1 if distinct <= BINS else known / BINS
    tops, made, start = np.empty(BINS + 2), 0, 0
    for row in range(known):
        if row == known - 1 or (ordered[row + 1] != ordered[row] and row + 1 - start >= least):
            tops[made], made, start = ordered[row], made + 1, row + 1
    for row in range(len(values)):
        low, span = 0, made
        while span > 1:
            half = span // 2
            low += half * (tops[low + half - 1] < values[row])
            span -= half
        bins[row] = made if np.isnan(values[row]) else low
    return made + 1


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
