"""The compiled search for the best split of one of boosting's nodes.

`histogram[bin]` holds the sums of the `GRADIENT` and the `HESSIAN` over a bin's rows, and their `COUNT`. A column's
last bin holds its gaps. A split's *merit* is `gradient² / hessian`, summed over its two sides. The searches take the
best merit so far as `to_beat`, and mark the bins on the yes side in `answers` only if they beat it.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean, sort_by_key
from ndt_core.models.binning import BLOCK

GRADIENT = 0
HESSIAN = 1
COUNT = 2
COMMON_LEVEL = 10  # rows. A rarer level joins no set, and this many rows at zero shrink each level's mean
_LEAST_HESSIAN = 1e-3  # of a leaf, whose value is divided by it


class RowSums(NamedTuple):
    """The sums over some rows."""

    gradient: float
    hessian: float
    n_rows: float


class BinLayout(NamedTuple):
    """The binned training rows, with the bins of all columns numbered in one run. See `pack_bins`."""

    first_bins: Ints  # of each column, and then the number of all bins
    crowded_bins: Ints  # the bin of each column that `entries` leaves out, or -1
    row_starts: Ints  # `[block, row]`: where a row's entries begin, for each block of columns
    entries: Ints  # each row's bins
    is_category: Mask  # for each column


@inlined
def _plus_bin(sums: RowSums, histogram: Floats, index: int) -> RowSums:
    return RowSums(
        sums.gradient + histogram[index, GRADIENT],
        sums.hessian + histogram[index, HESSIAN],
        sums.n_rows + histogram[index, COUNT],
    )


@inlined
def _merit_if_better(side: RowSums, node: RowSums, min_leaf_rows: int, to_beat: float) -> float:
    """Return the merit of parting `side` from the rest of a node if that is allowed and beats `to_beat`, and else 0."""
    other_gradient = node.gradient - side.gradient
    other_hessian = node.hessian - side.hessian
    # Most splits fail this test, in which both merits are multiplied by the two Hessians so as to need no division.
    scaled_merit = side.gradient**2 * other_hessian + other_gradient**2 * side.hessian
    if scaled_merit <= to_beat * (1 + 1e-12) * side.hessian * other_hessian:
        return 0.0
    if min(side.n_rows, node.n_rows - side.n_rows) < min_leaf_rows:
        return 0.0
    if min(side.hessian, other_hessian) < _LEAST_HESSIAN:
        return 0.0
    return side.gradient**2 / side.hessian + other_gradient**2 / other_hessian


@lean
def _best_threshold(histogram: Floats, node: RowSums, min_leaf_rows: int, to_beat: float, answers: Mask) -> float:
    """Return the merit of a number's best threshold, or `to_beat` if none beats that."""
    gap_bin = len(histogram) - 1
    has_gaps = histogram[gap_bin, COUNT] > 0
    last_bin_below = -1
    gaps_go_above = True
    below = RowSums(0.0, 0.0, 0.0)
    for index in range(gap_bin):
        below = _plus_bin(below, histogram, index)
        merit = _merit_if_better(below, node, min_leaf_rows, to_beat)
        if merit:
            to_beat = merit
            last_bin_below = index
            # With no gaps to learn from, they go where most rows go.
            gaps_go_above = has_gaps or 2 * below.n_rows <= node.n_rows
        if has_gaps:
            merit = _merit_if_better(_plus_bin(below, histogram, gap_bin), node, min_leaf_rows, to_beat)
            if merit:
                to_beat = merit
                last_bin_below = index
                gaps_go_above = False

    if last_bin_below >= 0:
        for index in range(gap_bin):
            answers[index] = index > last_bin_below
        answers[gap_bin] = gaps_go_above
    return to_beat


@lean
def _best_leading_set(
    histogram: Floats, levels: Ints, node: RowSums, min_leaf_rows: int, to_beat: float, answers: Mask
) -> float:
    """Return the merit of the best set that consists of the first few of `levels`, or `to_beat` if none beats that."""
    n_in_best = 0
    rows_in_best = 0.0
    inside = RowSums(0.0, 0.0, 0.0)
    for rank in range(len(levels)):
        inside = _plus_bin(inside, histogram, levels[rank])
        merit = _merit_if_better(inside, node, min_leaf_rows, to_beat)
        if merit:
            to_beat = merit
            n_in_best = rank + 1
            rows_in_best = inside.n_rows

    if n_in_best > 0:
        for level in range(len(histogram)):
            answers[level] = False
        for rank in range(n_in_best):
            answers[levels[rank]] = True
        gap_bin = len(histogram) - 1
        if histogram[gap_bin, COUNT] == 0:  # with no gaps to learn from, they go where most rows go
            answers[gap_bin] = 2 * rows_in_best > node.n_rows
    return to_beat


@compiled
def _best_set(histogram: Floats, node: RowSums, min_leaf_rows: int, to_beat: float, answers: Mask) -> float:
    """Return the merit of a category's best set of levels, or `to_beat` if none beats that.

    A set is up to half of the common levels, from either end of their order by mean gradient.
    """
    order = np.empty(len(histogram), np.intp)
    means = np.empty(len(histogram))
    n_common = 0
    for level in range(len(histogram)):
        worth_in_rows = histogram[level, HESSIAN] * node.n_rows / node.hessian
        if worth_in_rows >= COMMON_LEVEL:
            means[level] = histogram[level, GRADIENT] / (histogram[level, HESSIAN] + COMMON_LEVEL)
            order[n_common] = level
            n_common += 1
    if n_common < 2:
        return to_beat
    sort_by_key(order[:n_common], means)

    lowest_first = order[: (n_common + 1) // 2].copy()
    highest_first = order[n_common // 2 + 1 : n_common][::-1].copy()
    to_beat = _best_leading_set(histogram, lowest_first, node, min_leaf_rows, to_beat, answers)
    return _best_leading_set(histogram, highest_first, node, min_leaf_rows, to_beat, answers)


@inlined
def _fill_crowded_bin(histogram: Floats, crowded_bin: int, node: RowSums) -> None:
    """Give the bin that a column's entries leave out whatever its other bins do not hold."""
    listed = RowSums(0.0, 0.0, 0.0)
    for index in range(len(histogram)):
        listed = _plus_bin(listed, histogram, index)
    if listed.n_rows < node.n_rows:
        histogram[crowded_bin, GRADIENT] = node.gradient - listed.gradient
        histogram[crowded_bin, HESSIAN] = node.hessian - listed.hessian
        histogram[crowded_bin, COUNT] = node.n_rows - listed.n_rows


@compiled
def best_split(
    layout: BinLayout,
    rows: Ints,
    derivatives: Floats,
    node: RowSums,
    min_leaf_rows: int,
    histograms: Floats,
    answers: Mask,
) -> tuple[float, int]:
    """Return how much the best split of a node's rows gains, and its column, which is -1 if no split gains.

    `derivatives[row]` holds a gradient and a Hessian. `histograms` is working space for one block of columns.
    """
    first_bins = layout.first_bins
    row_starts = layout.row_starts
    entries = layout.entries
    n_columns = len(layout.crowded_bins)
    unsplit_merit = node.gradient**2 / node.hessian
    best_merit = unsplit_merit
    best_column = -1
    for block in range(len(row_starts)):
        # Fill the histograms of one block of columns, which together fit in the processor's cache.
        first_column = block * BLOCK
        end_column = min(first_column + BLOCK, n_columns)
        offset = first_bins[first_column]
        histograms[: first_bins[end_column] - offset].fill(0.0)
        for row in rows:
            gradient = derivatives[row, GRADIENT]
            hessian = derivatives[row, HESSIAN]
            for entry in range(np.uintp(row_starts[block, row]), np.uintp(row_starts[block, row + 1])):
                index = np.uintp(entries[entry] - offset)
                histograms[index, GRADIENT] += gradient
                histograms[index, HESSIAN] += hessian
                histograms[index, COUNT] += 1

        # Let each column of the block try to beat the best so far.
        for column in range(first_column, end_column):
            histogram = histograms[first_bins[column] - offset : first_bins[column + 1] - offset]
            if layout.crowded_bins[column] >= 0:
                _fill_crowded_bin(histogram, layout.crowded_bins[column] - first_bins[column], node)
            if layout.is_category[column]:
                merit = _best_set(histogram, node, min_leaf_rows, best_merit, answers)
            else:
                merit = _best_threshold(histogram, node, min_leaf_rows, best_merit, answers)
            if merit > best_merit:
                best_merit = merit
                best_column = column
    return best_merit - unsplit_merit, best_column
