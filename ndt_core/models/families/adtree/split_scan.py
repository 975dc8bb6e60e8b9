"""Compiled scans for the best cut of a node's rows.

Each row has a weight and a response. `sums[bin]` holds a bin's weight and its weighted response, and a column's last
bin holds its gaps. A cut's *gain* is how far it lowers Freund and Mason's Z, for responses of +1 and -1, or else the
weighted squared error. A `Criterion` says which: whether it is Z, and the ridge on a side's value if it is not.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean, sort_by_key
from ndt_core.models.binning import BINS, BLOCK

Criterion = tuple[bool, float]


@inlined
def _gain(weight: float, total: float, node_weight: float, node_total: float, criterion: Criterion) -> float:
    """The gain of parting a node into a side of this weight and total response, and the rest."""
    (by_z, ridge), other_weight, other_total = criterion, node_weight - weight, node_total - total
    if by_z:
        z = np.sqrt((weight + 2) ** 2 - total**2) + np.sqrt((other_weight + 2) ** 2 - other_total**2)
        return node_weight - z
    return total**2 / (weight + ridge) + other_total**2 / (other_weight + ridge)


@lean
def best_cut(sums: Floats, weight: float, total: float, criterion: Criterion) -> tuple[float, int, int, bool]:
    """The best gain, the filled bins just below and above that cut, and whether the gaps go above it.

    The gain is minus infinity if there is no cut. If the gaps are best parted from all else, their bin is above.
    """
    gaps = len(sums) - 1
    best, below, above, gaps_above, previous = -np.inf, -1, -1, True, -1
    low_weight = low_total = 0.0
    for index in range(len(sums)):
        if sums[index, 0] > 0:
            if previous >= 0:
                gain = _gain(low_weight, low_total, weight, total, criterion)
                if gain > best + 1e-10:
                    best, below, above, gaps_above = gain, previous, index, True
                if sums[gaps, 0] > 0 and index < gaps:
                    gain = _gain(low_weight + sums[gaps, 0], low_total + sums[gaps, 1], weight, total, criterion)
                    if gain > best + 1e-10:
                        best, below, above, gaps_above = gain, previous, index, False
            low_weight += sums[index, 0]
            low_total += sums[index, 1]
            previous = index
    return best, below, above, gaps_above


@compiled
def _best_set(
    sums: Floats, members: Mask, weight: float, total: float, criterion: Criterion, shrinkage: float
) -> tuple[float, int]:
    """The best gain along the levels sorted by shrunken mean response, and how many levels have rows.

    Marks the levels above the cut in `members`. Gaps count as one more level.
    """
    order, means, count = np.empty(len(sums), np.intp), np.empty(len(sums)), 0
    for level in range(len(sums)):
        if sums[level, 0] > 0:
            means[level] = (sums[level, 1] - sums[level, 0] * total / weight) / (sums[level, 0] + shrinkage)
            order[count], count = level, count + 1
    sort_by_key(order[:count], means)
    best, first_above, low_weight, low_total = -np.inf, count, 0.0, 0.0
    for place in range(count - 1):
        low_weight += sums[order[place], 0]
        low_total += sums[order[place], 1]
        gain = _gain(low_weight, low_total, weight, total, criterion)
        if gain > best + 1e-10:
            best, first_above = gain, place + 1
    for place in range(first_above, count):
        members[order[place]] = True
    return best, count


@compiled
def _node_totals(rows: Ints, weights: Floats, responses: Floats) -> tuple[float, float, float, float]:
    """A node's weight, its total response, a typical row's weight, and the squared error that a cut gains by chance."""
    weight = total = squares = noise = 0.0
    for row in rows:
        weight += weights[row]
        total += weights[row] * responses[row]
        squares += weights[row] ** 2
        noise += (weights[row] * responses[row]) ** 2
    return weight, total, squares / weight, noise / weight


@compiled
def scan_columns(
    binned: tuple[Ints, Ints, Ints, Ints, Mask, Mask],
    rows: Ints,
    weights: Floats,
    responses: Floats,
    criterion: Criterion,
    sums: Floats,
) -> tuple[float, Floats, Floats, Mask]:
    """What a cut gains by chance, each column's best gain, and the levels beyond two that were sorted to find it.

    Last come each category's bins above its cut. `sums` is left holding the node's histograms.
    """
    firsts, crowded, starts, entries, categorical, ordered = binned
    weight, total, row_weight, noise = _node_totals(rows, weights, responses)
    gains, freedom, members = np.empty(len(crowded)), np.zeros(len(crowded)), np.zeros(len(sums), np.bool_)
    for block in range(len(starts)):
        begin, end = block * BLOCK, min((block + 1) * BLOCK, len(crowded))
        for index in range(firsts[begin], firsts[end]):
            sums[index, 0] = sums[index, 1] = 0
        for row in rows:
            row_own, row_total = weights[row], weights[row] * responses[row]
            for entry in range(np.uintp(starts[block, row]), np.uintp(starts[block, row + 1])):
                place = entries[entry]
                sums[place, 0] += row_own
                sums[place, 1] += row_total
        for column in range(begin, end):
            first, last = firsts[column], firsts[column + 1]
            if crowded[column] >= 0:
                rest_weight, rest_total = weight, total
                for index in range(first, last):
                    rest_weight -= sums[index, 0]
                    rest_total -= sums[index, 1]
                if rest_weight > 1e-11 * weight:  # else it is rounding error
                    sums[crowded[column], 0], sums[crowded[column], 1] = rest_weight, rest_total
            own, marks = sums[first:last], members[first:last]
            if ordered[column]:
                gains[column], below, _, marks[-1] = best_cut(own, weight, total, criterion)
                if categorical[column]:
                    for level in range(below + 1, len(marks) - 1):
                        marks[level] = True
            else:
                gains[column], levels = _best_set(own, marks, weight, total, criterion, row_weight)
                freedom[column] = max(levels - 2, 0)
    return noise, gains, freedom, members


@compiled
def histogram(places: Ints, size: int, rows: Ints, weights: Floats, responses: Floats) -> Floats:
    """`sums` for `size` bins, where `places` holds the bin of each of `rows`."""
    sums = np.zeros((size, 2))
    for place, row in enumerate(rows):
        sums[places[place], 0] += weights[row]
        sums[places[place], 1] += weights[row] * responses[row]
    return sums


@compiled
def write_flags(matrix: Floats, rows: Ints, level_bins: Ints, categories: Ints, members: Mask, offered: Mask) -> None:
    """Fill the end of each of `rows` with a flag for each of `categories`: it is offered, and the bin a member."""
    start = np.uintp(matrix.shape[1] - len(categories))
    for signed_row in rows:
        row = np.uintp(signed_row)  # an unsigned index needs no check for counting from the end
        for slot in range(np.uintp(len(categories))):
            matrix[row, start + slot] = members[level_bins[row, np.uintp(categories[slot])]] & offered[slot]


@compiled
def gain_of_sum(
    matrix: Floats, terms: Ints, beta: Floats, rows: Ints, weights: Floats, responses: Floats, criterion: Criterion
) -> float:
    """The best cut's gain along a weighted sum of columns, in even bins within three deviations of its mean."""
    along = np.empty(len(rows))
    weight = total = mean = square = 0.0
    for place, row in enumerate(rows):
        value = 0.0
        for i in range(len(terms)):
            value += beta[i] * matrix[row, terms[i]]
        along[place] = value
        weight += weights[row]
        total += weights[row] * responses[row]
        mean += value * weights[row]
        square += value * value * weights[row]
    mean /= weight
    scale = BINS / (6 * np.sqrt(max(square / weight - mean * mean, 1e-30)))
    places = np.empty(len(rows), np.intp)
    for place in range(len(rows)):
        places[place] = int(min(max((along[place] - mean) * scale + BINS / 2, 0.0), BINS - 1.0))
    return best_cut(histogram(places, np.intp(BINS + 1), rows, weights, responses), weight, total, criterion)[0]
