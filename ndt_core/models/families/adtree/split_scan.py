"""Compiled scans for the condition with the least Z.

A node's *cost* is Z less the weight of all rows, so it changes only when the node's own rows do.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.families.adtree.sparse_lda import compiled, sparse_direction

BINS = 256


@compiled
def bin_columns(columns: Floats, ordered: Floats) -> tuple[Ints, Ints, Ints, Ints]:
    """Put each column's values in at most about `BINS` bins, from `[column, row]` and its sorted copy.

    Returns each column's first bin and fullest bin, and for each row (by start and entries) its bins
    other than the fullest. Flags and mostly-zero columns then cost little.
    """
    count, rows = columns.shape
    firsts, fullest = np.zeros(count + 1, np.intp), np.zeros(count, np.intp)
    bins, tops = np.empty((count, rows), np.int32), np.empty(rows)
    for column in range(count):
        values, distinct = ordered[column], 1
        for row in range(1, rows):
            distinct += values[row] != values[row - 1]
        least = 1 if distinct <= BINS else rows / BINS
        made, start, most = 0, 0, 0
        for row in range(rows):
            if row == rows - 1 or (values[row + 1] != values[row] and row + 1 - start >= least):
                if row + 1 - start > most:
                    most, fullest[column] = row + 1 - start, firsts[column] + made
                tops[made], made, start = values[row], made + 1, row + 1
        firsts[column + 1] = firsts[column] + made
        for row in range(rows):
            low, span = 0, made
            while span > 1:
                half = span // 2
                low += half * (tops[low + half - 1] < columns[column, row])
                span -= half
            bins[column, row] = firsts[column] + low
    starts, entries = np.zeros(rows + 1, np.intp), np.empty(rows * count + 1, np.uint32)
    filled = 0
    for row in range(rows):
        for column in range(count):
            entries[filled] = bins[column, row]
            filled += bins[column, row] != fullest[column]
        starts[row + 1] = filled
    return firsts, fullest, starts, entries[:filled].copy()


@compiled
def best_cut(sums: Floats, first: int, end: int, negative: float, positive: float) -> tuple[float, int]:
    """The least `2 * (sqrt(W+ W-) + sqrt(W+ W-))` over cuts between the bins `first` to `end`.

    `sums[bin]` is the weight of each class. Also returns the last bin below the cut, or -1.
    """
    best, place, previous = np.inf, -1, -1
    below_negative = below_positive = 0.0
    for index in range(first, end):
        if sums[index, 0] + sums[index, 1] > 0:
            if previous >= 0:
                below = (below_negative + 1) * (below_positive + 1)
                above = (negative - below_negative + 1) * (positive - below_positive + 1)
                z = 2 * (np.sqrt(below) + np.sqrt(above))
                if z < best:
                    best, place = z, previous
            below_negative += sums[index, 0]
            below_positive += sums[index, 1]
            previous = index
    return best, place


@compiled
def _best_column(
    binned: tuple[Ints, Ints, Ints, Ints],
    sums: Floats,
    rows: Ints,
    signs: Floats,
    weights: Floats,
    negative: float,
    positive: float,
) -> tuple[float, int]:
    firsts, fullest, starts, entries = binned
    sums[:] = 0
    for row in rows:
        side, weight = np.uintp(signs[row] > 0), weights[row]
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            sums[entries[entry], side] += weight
    best, chosen = np.inf, -1
    for column in range(len(fullest)):
        rest_negative, rest_positive = negative, positive
        for index in range(firsts[column], firsts[column + 1]):
            rest_negative -= sums[index, 0]
            rest_positive -= sums[index, 1]
        if rest_negative + rest_positive > 1e-11 * (negative + positive):  # else it is rounding error
            sums[fullest[column], 0], sums[fullest[column], 1] = rest_negative, rest_positive
        z, _ = best_cut(sums, firsts[column], firsts[column + 1], negative, positive)
        if z < best - 1e-9:
            best, chosen = z, column
    return best, chosen


@compiled
def _z_along(
    matrix: Floats,
    terms: Ints,
    beta: Floats,
    rows: Ints,
    signs: Floats,
    weights: Floats,
    negative: float,
    positive: float,
) -> float:
    along = np.zeros(len(rows))
    mean = square = 0.0
    for place, row in enumerate(rows):
        total = 0.0
        for i in range(len(terms)):
            total += beta[i] * matrix[row, terms[i]]
        along[place] = total
        mean += total * weights[row]
        square += total * total * weights[row]
    mean /= negative + positive
    spread = np.sqrt(max(square / (negative + positive) - mean * mean, 1e-30))
    sums = np.zeros((BINS, 2))
    for place, row in enumerate(rows):
        index = min(max(((along[place] - mean) / (6 * spread) + 0.5) * BINS, 0.0), BINS - 1.0)
        sums[int(index), int(signs[row] > 0)] += weights[row]
    return best_cut(sums, np.intp(0), len(sums), negative, positive)[0]


@compiled
def best_node(
    matrix: Floats,
    binned: tuple[Ints, Ints, Ints, Ints],
    signs: Floats,
    weights: Floats,
    reach: Mask,
    found: tuple[Floats, Ints, Floats],
    options: tuple[int, float, bool, bool, float, float],
) -> int:
    """The prediction node whose best condition has the least Z, or -1 if none can be split.

    `found` holds each node's cost (NaN if out of date), terms (then -1) and coefficients, and is
    brought up to date for every node that could win.
    """
    (costs, all_terms, all_beta), (max_terms, ridge, refit, one_column, term_cost, nesting_cost) = found, options
    sums, buffer = np.empty((binned[0][-1], 2)), np.empty(len(signs) + 1, np.intp)
    best = np.inf
    for node in range(len(reach)):
        if costs[node] < best:
            best = costs[node]
    for node in range(len(reach)):
        if not np.isnan(costs[node]):
            continue
        count = 0
        for row in range(len(signs)):
            buffer[count] = row
            count += reach[node, row]
        rows, total, balance, squares = buffer[:count], 0.0, 0.0, 0.0
        for row in rows:
            total += weights[row]
            balance += weights[row] * signs[row]
            squares += weights[row] ** 2
        negative, positive = (total - balance) / 2, (total + balance) / 2
        row_weight = squares / total if total > 0 else 0.0
        offset = nesting_cost * row_weight * (node > 0) - total
        if 2 * (np.sqrt(negative + 1) + np.sqrt(positive + 1)) + offset > best:
            continue  # not even a perfect split would win

        z = np.inf
        all_terms[node] = -1
        if one_column:
            z, all_terms[node, 0] = _best_column(binned, sums, rows, signs, weights, negative, positive)
            all_beta[node, 0] = 1
        if (max_terms > 1 or not one_column) and count > 1:
            terms, beta, rest = sparse_direction(matrix, rows, signs, weights, max_terms, ridge, refit, count > 1)
            if len(terms) > one_column:
                # A fitted term lowers Z by chance alone, in proportion to a row's weight and the noise.
                charge = term_cost * (len(terms) - 1) * rest * row_weight
                slanted = _z_along(matrix, terms, beta, rows, signs, weights, negative, positive) + charge
                if slanted < z - 1e-9:
                    z = slanted
                    for i in range(len(terms)):
                        all_terms[node, i], all_beta[node, i] = terms[i], beta[i]
        costs[node] = z + offset
        best = min(best, costs[node])
    for node in range(len(reach)):
        if costs[node] <= best + 1e-9 and best < np.inf:
            return node
    return -1
