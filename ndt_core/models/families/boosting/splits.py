"""The compiled search for the best split of one of boosting's nodes.

A *tally* holds the gradient, the curvature and the number of some rows. `tallies[bin]` covers one column, whose last
bin holds its gaps. A split's *fit* is `gradient² / curvature`, summed over its two sides.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean, sort_by_key
from ndt_core.models.binning import BLOCK

COMMON_LEVEL = 10  # rows. A rarer level joins no set, and this many rows at zero shrink each level's mean
_LEAST_CURVATURE = 1e-3  # of a leaf, whose value is divided by it

Tally = tuple[float, float, float]
# Each column's first bin, what `pack_bins` gives, and whether the column is a category.
Packed = tuple[Ints, Ints, Ints, Ints, Mask]


@inlined
def _plus(tally: Tally, tallies: Floats, index: int) -> Tally:
    return tally[0] + tallies[index, 0], tally[1] + tallies[index, 1], tally[2] + tallies[index, 2]


@inlined
def _fit_above(bar: float, side: Tally, whole: Tally, least: int) -> float:
    """The fit of parting `side` from the rest of `whole` if that is allowed and beats `bar`, and else 0."""
    gradient, curvature = whole[0] - side[0], whole[1] - side[1]
    # Most splits fail here, with no division.
    if side[0] ** 2 * curvature + gradient**2 * side[1] <= bar * (1 + 1e-12) * side[1] * curvature:
        return 0.0
    if min(side[2], whole[2] - side[2]) < least or min(side[1], curvature) < _LEAST_CURVATURE:
        return 0.0
    return side[0] ** 2 / side[1] + gradient**2 / curvature


@lean
def _best_cut(tallies: Floats, whole: Tally, least: int, bar: float, answers: Mask) -> float:
    """The fit of a number's best threshold, or `bar` if none beats that. A winner marks the bins above it."""
    gaps, last_below, gaps_above = len(tallies) - 1, -1, True
    has_gaps, below = tallies[gaps, 2] > 0, (0.0, 0.0, 0.0)
    for index in range(gaps):
        below = _plus(below, tallies, index)
        fit = _fit_above(bar, below, whole, least)
        if fit:
            bar, last_below, gaps_above = fit, index, has_gaps or 2 * below[2] <= whole[2]
        fit = _fit_above(bar, _plus(below, tallies, gaps), whole, least) if has_gaps else 0.0
        if fit:
            bar, last_below, gaps_above = fit, index, False
    if last_below >= 0:
        for index in range(gaps):
            answers[index] = index > last_below
        answers[gaps] = gaps_above
    return bar


@lean
def _best_run(tallies: Floats, levels: Ints, whole: Tally, least: int, bar: float, answers: Mask) -> float:
    """The same for the sets that consist of the first few of `levels`. A winner marks its own levels."""
    inside, taken, rows = (0.0, 0.0, 0.0), 0, 0.0
    for place in range(len(levels)):
        inside = _plus(inside, tallies, levels[place])
        fit = _fit_above(bar, inside, whole, least)
        if fit:
            bar, taken, rows = fit, place + 1, inside[2]
    if taken:
        for level in range(len(tallies)):
            answers[level] = False
        for place in range(taken):
            answers[levels[place]] = True
        if not tallies[-1, 2]:  # with no gaps to learn from, they go where most rows go
            answers[len(tallies) - 1] = 2 * rows > whole[2]
    return bar


@compiled
def _best_set(tallies: Floats, whole: Tally, least: int, bar: float, answers: Mask) -> float:
    """The same for a category. A set is up to half of its common levels, from either end of their order by mean."""
    order, means, common = np.empty(len(tallies), np.intp), np.empty(len(tallies)), 0
    for level in range(len(tallies)):
        if tallies[level, 1] * whole[2] / whole[1] >= COMMON_LEVEL:
            means[level] = tallies[level, 0] / (tallies[level, 1] + COMMON_LEVEL)
            order[common], common = level, common + 1
    sort_by_key(order[:common], means)
    if common < 2:
        return bar
    bar = _best_run(tallies, order[: (common + 1) // 2].copy(), whole, least, bar, answers)
    return _best_run(tallies, order[common // 2 + 1 : common][::-1].copy(), whole, least, bar, answers)


@inlined
def _fill_in(tallies: Floats, crowded: int, whole: Tally) -> None:
    """Give the bin that the entries leave out whatever the other bins do not hold."""
    listed = (0.0, 0.0, 0.0)
    for index in range(len(tallies)):
        listed = _plus(listed, tallies, index)
    if listed[2] < whole[2]:
        for part in range(3):
            tallies[crowded, part] = whole[part] - listed[part]


@compiled
def best_split(
    packed: Packed, rows: Ints, slopes: Floats, whole: Tally, least: int, room: Floats, answers: Mask
) -> tuple[float, int]:
    """How much the best split of these rows gains, and its column. `answers[bin]` becomes the side of each bin.

    `slopes[row]` holds a gradient and a curvature. `room` is for the tallies of one block of columns.
    """
    firsts, crowded, starts, entries, categorical = packed
    unsplit = whole[0] ** 2 / whole[1]
    best, best_column = unsplit, -1
    for block in range(len(starts)):
        begin, end = block * BLOCK, min((block + 1) * BLOCK, len(crowded))
        base = firsts[begin]
        room[: firsts[end] - base].fill(0.0)
        for row in rows:
            gradient, curvature = slopes[row, 0], slopes[row, 1]
            for entry in range(np.uintp(starts[block, row]), np.uintp(starts[block, row + 1])):
                place = np.uintp(entries[entry] - base)
                room[place, 0] += gradient
                room[place, 1] += curvature
                room[place, 2] += 1
        for column in range(begin, end):
            tallies = room[firsts[column] - base : firsts[column + 1] - base]
            if crowded[column] >= 0:
                _fill_in(tallies, crowded[column] - firsts[column], whole)
            if categorical[column]:
                fit = _best_set(tallies, whole, least, best, answers)
            else:
                fit = _best_cut(tallies, whole, least, best, answers)
            if fit > best:
                best, best_column = fit, column
    return best - unsplit, best_column
