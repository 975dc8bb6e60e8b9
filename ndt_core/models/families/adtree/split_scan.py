"""Compiled scans for the best cut of a node's rows.

Each row has a weight and a response. `histogram[bin]` holds a bin's `WEIGHT`, and the `TOTAL` of its rows' weighted
responses. A column's last bin holds its gaps, which are its missing cells.

A cut's *gain* is how far the `Criterion` falls if either side gets its best value, against adding nothing to the tree.
The baseline is not the node's mean response, so a cut also gains whatever one value for the whole node would.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean, sort_by_key
from ndt_core.models.binning import BINS, BLOCK

WEIGHT = 0
TOTAL = 1
TIE = 1e-9  # columns, nodes or sums whose gains differ by less count as tied, and the first one wins
_CUT_TIE = 1e-10  # the same for the cuts of one column
# For each level beyond two that was sorted to find a set, in units of `squared_error_by_chance`.
_LEVEL_PENALTY = 1.2


class Criterion(NamedTuple):
    """What a cut should lower: the weighted squared error of the responses, or else Freund and Mason's Z.

    Z is for responses of +1 and -1, whose weights on one side of the cut add up to W₊ and W₋. It is about the weight
    that all rows would have after AdaBoost's next round:

        Z = 2 sqrt((W₊ + 1)(W₋ + 1)) for either side  +  the weight of the rows outside the node
    """

    is_z: bool
    ridge: float  # on the value of either side, under the squared error


class ScanLayout(NamedTuple):
    """The binned training rows, with the bins of all columns numbered in one run. See `pack_bins`."""

    first_bins: Ints  # of each column, and then the number of all bins
    crowded_bins: Ints  # the bin of each column that `entries` leaves out, or -1
    row_starts: Ints  # `[block, row]`: where a row's entries begin, for each block of columns
    entries: Ints  # each row's bins
    is_category: Mask  # for each column
    has_order: Mask  # for each column. Only a category may have none


class BinCut(NamedTuple):
    """The best cut along ordered bins. If there is none, its gain is minus infinity and its bins are -1."""

    gain: float
    bin_below: int  # the nearest that holds rows
    bin_above: int  # likewise. It is the bin of the gaps, if they are best parted from all else
    gaps_go_above: bool


class ColumnScan(NamedTuple):
    """What each column offers at one node."""

    squared_error_by_chance: float  # see `_NodeTotals`
    gains: Floats  # of each column's best cut, less its penalty
    penalties: Floats  # for each column
    is_above_cut: Mask  # for each bin of a category, its side of that category's best cut
    best_column: int


class _NodeTotals(NamedTuple):
    """Sums over a node's rows, whose weights are `w` and whose responses are `r`."""

    weight: float  # Σw
    total: float  # Σwr
    typical_weight: float  # Σw² / Σw
    # Σ(wr)² / Σw. One fitted value gains (Σwr)² / Σw, and this is the mean of that if the responses are only noise.
    squared_error_by_chance: float


@inlined
def _cut_gain(weight: float, total: float, node_weight: float, node_total: float, criterion: Criterion) -> float:
    """Return the gain of parting a node into a side of this weight and total response, and the rest."""
    other_weight = node_weight - weight
    other_total = node_total - total
    if criterion.is_z:
        # A side's weight is W₊ + W₋, and its total is W₊ - W₋. Without the cut, the node adds its whole weight to Z.
        z = np.sqrt((weight + 2) ** 2 - total**2) + np.sqrt((other_weight + 2) ** 2 - other_total**2)
        return node_weight - z
    return total**2 / (weight + criterion.ridge) + other_total**2 / (other_weight + criterion.ridge)


@lean
def best_cut(histogram: Floats, node_weight: float, node_total: float, criterion: Criterion) -> BinCut:
    """Return the best cut between two bins that hold rows, with the gaps tried on either side."""
    gap_bin = len(histogram) - 1
    gap_weight = histogram[gap_bin, WEIGHT]
    gap_total = histogram[gap_bin, TOTAL]
    best = BinCut(-np.inf, -1, -1, True)
    previous = -1
    weight_below = 0.0
    total_below = 0.0
    for current in range(len(histogram)):
        if not histogram[current, WEIGHT] > 0:
            continue
        if previous >= 0:
            gain = _cut_gain(weight_below, total_below, node_weight, node_total, criterion)
            if gain > best.gain + _CUT_TIE:
                best = BinCut(gain, previous, current, True)
            if gap_weight > 0 and current < gap_bin:
                gain = _cut_gain(weight_below + gap_weight, total_below + gap_total, node_weight, node_total, criterion)
                if gain > best.gain + _CUT_TIE:
                    best = BinCut(gain, previous, current, False)
        weight_below += histogram[current, WEIGHT]
        total_below += histogram[current, TOTAL]
        previous = current
    return best


@compiled
def _best_set(
    histogram: Floats, is_above_cut: Mask, node_weight: float, node_total: float, criterion: Criterion, shrinkage: float
) -> tuple[float, int]:
    """Return the gain of a category's best set of levels, and how many of its levels have rows.

    The levels of the set are marked in `is_above_cut`. Gaps count as one more level.
    """
    # Sort the levels by their mean response, shrunk towards the node's.
    order = np.empty(len(histogram), np.intp)
    means = np.empty(len(histogram))
    n_levels = 0
    for level in range(len(histogram)):
        weight = histogram[level, WEIGHT]
        if weight > 0:
            means[level] = (histogram[level, TOTAL] - weight * node_total / node_weight) / (weight + shrinkage)
            order[n_levels] = level
            n_levels += 1
    sort_by_key(order[:n_levels], means)

    # Try each cut of that order.
    best_gain = -np.inf
    first_above = n_levels
    weight_below = 0.0
    total_below = 0.0
    for rank in range(n_levels - 1):
        weight_below += histogram[order[rank], WEIGHT]
        total_below += histogram[order[rank], TOTAL]
        gain = _cut_gain(weight_below, total_below, node_weight, node_total, criterion)
        if gain > best_gain + _CUT_TIE:
            best_gain = gain
            first_above = rank + 1
    for rank in range(first_above, n_levels):
        is_above_cut[order[rank]] = True
    return best_gain, n_levels


@lean
def _node_totals(rows: Ints, weights: Floats, responses: Floats) -> _NodeTotals:
    """Return the sums over a node's rows."""
    weight = 0.0
    total = 0.0
    squared_weights = 0.0
    squared_totals = 0.0
    for row in rows:
        weight += weights[row]
        total += weights[row] * responses[row]
        squared_weights += weights[row] ** 2
        squared_totals += (weights[row] * responses[row]) ** 2
    typical_weight = squared_weights / weight
    squared_error_by_chance = squared_totals / weight
    return _NodeTotals(weight, total, typical_weight, squared_error_by_chance)


@inlined
def _add_rows_of_block(
    histogram: Floats, row_starts: Ints, entries: Ints, rows: Ints, weights: Floats, responses: Floats
) -> None:
    """Add each of a node's rows to its listed bins in one block of columns."""
    for row in rows:
        weight = weights[row]
        total = weights[row] * responses[row]
        for entry in range(np.uintp(row_starts[row]), np.uintp(row_starts[row + 1])):
            listed_bin = entries[entry]
            histogram[listed_bin, WEIGHT] += weight
            histogram[listed_bin, TOTAL] += total


@inlined
def _fill_crowded_bin(histogram: Floats, crowded_bin: int, node_weight: float, node_total: float) -> None:
    """Give the bin that a column's entries leave out whatever its other bins do not hold."""
    weight = node_weight
    total = node_total
    for index in range(len(histogram)):
        weight -= histogram[index, WEIGHT]
        total -= histogram[index, TOTAL]
    if weight > 1e-11 * node_weight:  # else it is rounding error
        histogram[crowded_bin, WEIGHT] = weight
        histogram[crowded_bin, TOTAL] = total


@inlined
def _first_of_best(gains: Floats) -> int:
    """Return the first column whose gain ties with the greatest."""
    greatest = -np.inf
    for column in range(len(gains)):
        greatest = max(greatest, gains[column])
    for column in range(len(gains)):
        if gains[column] >= greatest - TIE:
            return column
    return 0


@compiled
def scan_columns(
    layout: ScanLayout, rows: Ints, weights: Floats, responses: Floats, criterion: Criterion, histograms: Floats
) -> ColumnScan:
    """Find the best cut of every column among a node's rows. `histograms` is working space with a line for each bin."""
    first_bins = layout.first_bins
    n_columns = len(layout.crowded_bins)
    node = _node_totals(rows, weights, responses)
    gains = np.empty(n_columns)
    penalties = np.zeros(n_columns)
    is_above_cut = np.zeros(len(histograms), np.bool_)

    for block in range(len(layout.row_starts)):
        # Fill the histograms of one block of columns, which together fit in the processor's cache.
        first_column = block * BLOCK
        end_column = min(first_column + BLOCK, n_columns)
        for index in range(first_bins[first_column], first_bins[end_column]):
            histograms[index, WEIGHT] = 0
            histograms[index, TOTAL] = 0
        _add_rows_of_block(histograms, layout.row_starts[block], layout.entries, rows, weights, responses)

        for column in range(first_column, end_column):
            histogram = histograms[first_bins[column] : first_bins[column + 1]]
            if layout.crowded_bins[column] >= 0:
                _fill_crowded_bin(histogram, layout.crowded_bins[column] - first_bins[column], node.weight, node.total)

            if layout.has_order[column]:
                cut = best_cut(histogram, node.weight, node.total, criterion)
                gains[column] = cut.gain
                if layout.is_category[column]:
                    gap_bin = first_bins[column + 1] - 1
                    for index in range(first_bins[column] + cut.bin_below + 1, gap_bin):
                        is_above_cut[index] = True
                    is_above_cut[gap_bin] = cut.gaps_go_above
            else:
                sides = is_above_cut[first_bins[column] : first_bins[column + 1]]
                gain, n_levels = _best_set(histogram, sides, node.weight, node.total, criterion, node.typical_weight)
                # Under Z the other penalties are halved, by `AdaBoostFitter.chance_gain`. Levels pay in full, because
                # Z falls faster than the squared error as the sides become pure.
                penalties[column] = _LEVEL_PENALTY * node.squared_error_by_chance * max(n_levels - 2, 0)
                gains[column] = gain - penalties[column]
    return ColumnScan(node.squared_error_by_chance, gains, penalties, is_above_cut, _first_of_best(gains))


@compiled
def build_histogram(bins: Ints, n_bins: int, rows: Ints, weights: Floats, responses: Floats) -> Floats:
    """Return the histogram of `rows`, where `bins` holds the bin of each of them."""
    histogram = np.zeros((n_bins, 2))
    for index, row in enumerate(rows):
        histogram[bins[index], WEIGHT] += weights[row]
        histogram[bins[index], TOTAL] += weights[row] * responses[row]
    return histogram


@compiled
def write_set_flags(
    matrix: Floats, rows: Ints, level_bins: Ints, categories: Ints, is_above_cut: Mask, is_offered: Mask
) -> None:
    """Fill the end of each of `rows` in `matrix` with a flag for each of `categories`.

    A flag is 1 if its category `is_offered`, and the row's bin in `level_bins[row, category]` is above the cut.
    """
    first_slot = np.uintp(matrix.shape[1] - len(categories))
    for signed_row in rows:
        row = np.uintp(signed_row)  # an unsigned index needs no check for counting from the end
        for slot in range(np.uintp(len(categories))):
            level_bin = level_bins[row, np.uintp(categories[slot])]
            matrix[row, first_slot + slot] = is_above_cut[level_bin] & is_offered[slot]


@compiled
def gain_of_sum(
    matrix: Floats,
    terms: Ints,
    coefficients: Floats,
    rows: Ints,
    weights: Floats,
    responses: Floats,
    criterion: Criterion,
) -> float:
    """Return the gain of the best cut along a weighted sum of some columns of `matrix`."""
    # Work out each row's sum, and the moments of the sums.
    sums = np.empty(len(rows))
    node_weight = 0.0
    node_total = 0.0
    first_moment = 0.0
    second_moment = 0.0
    for index, row in enumerate(rows):
        value = 0.0
        for i in range(len(terms)):
            value += coefficients[i] * matrix[row, terms[i]]
        sums[index] = value
        node_weight += weights[row]
        node_total += weights[row] * responses[row]
        first_moment += value * weights[row]
        second_moment += value * value * weights[row]
    mean = first_moment / node_weight
    deviation = np.sqrt(max(second_moment / node_weight - mean * mean, 1e-30))

    # Even bins span three deviations on either side of the mean. The outer ones also take whatever lies beyond.
    bins_per_unit = BINS / (6 * deviation)
    bins = np.empty(len(rows), np.intp)
    for index in range(len(rows)):
        position = (sums[index] - mean) * bins_per_unit + BINS / 2
        bins[index] = int(min(max(position, 0.0), BINS - 1.0))
    histogram = build_histogram(bins, np.intp(BINS + 1), rows, weights, responses)  # the bin for gaps stays empty
    return best_cut(histogram, node_weight, node_total, criterion).gain
