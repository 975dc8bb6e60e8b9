"""The compiled search for one node's best split.

The training rows come as `(slots, amounts, weights)`: a row adds its amount to one slot of a node's sums. A number, or
the flag of one of two classes, has a single slot and is split by squared error, which for a flag is Gini. More classes
have a slot each and are split by entropy, which halves them where Gini would peel off one class a level.

A *tally* is a node's sums, then its weight, then its number of rows.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, lean

Rows = tuple[Ints, Floats, Floats]
WEIGHT, COUNT = -2, -1
_PRIOR_ROWS = 2  # of the node's mean, added to each level before the levels are ordered


@inlined
def _add(tally: Floats, rows: Rows, row: int) -> None:
    tally[rows[0][row]] += rows[1][row]
    tally[WEIGHT] += rows[2][row]
    tally[COUNT] += 1


@inlined
def _x_log_x(value: float) -> float:
    return value * np.log(value) if value > 0 else 0.0


@inlined
def _purity(part: Floats, whole: Floats, least: int) -> float:
    """How pure `part` and the rest of `whole` are together; minus infinity if either is too small."""
    weight, other = part[WEIGHT], whole[WEIGHT] - part[WEIGHT]
    if part[COUNT] < least or whole[COUNT] - part[COUNT] < least or other <= 0:
        return -np.inf
    if len(part) == 3:
        return part[0] ** 2 / weight + (whole[0] - part[0]) ** 2 / other
    total = -_x_log_x(weight) - _x_log_x(other)
    for slot in range(len(part) - 2):
        total += _x_log_x(part[slot]) + _x_log_x(whole[slot] - part[slot])
    return total


@compiled
def describe(members: Ints, rows: Rows, slots: int) -> tuple[Floats, float, float]:
    """A node's tally, its purity, and the purity that a split fixed in advance would add by chance."""
    whole, squares, noise = np.zeros(slots + 2), 0.0, 0.0
    for row in members:
        _add(whole, rows, row)
    for row in members:
        squares += rows[2][row] ** 2
        noise += (rows[1][row] - rows[2][row] * whole[0] / whole[WEIGHT]) ** 2
    if slots == 1:
        return whole, whole[0] ** 2 / whole[WEIGHT], noise / whole[WEIGHT]
    purity, present = -_x_log_x(whole[WEIGHT]), 0
    for slot in range(slots):
        purity += _x_log_x(whole[slot])
        present += whole[slot] > 0
    return whole, purity, squares / whole[WEIGHT] / 2 * (present > 1)


@inlined
def _may_reach(bar: float, order: Ints, rows: Rows, whole: Floats) -> bool:
    """A quick test for a single slot: whether any cut of the rows in this order is as pure as `bar`."""
    (_, amounts, weights), total, weight = rows, whole[0], whole[WEIGHT]
    low_total, low_weight, reached = 0.0, 0.0, False
    for place in range(len(order) - 1):
        low_total += amounts[np.uintp(order[place])]
        low_weight += weights[np.uintp(order[place])]
        high_total, high_weight = total - low_total, weight - low_weight
        reached |= low_total**2 * high_weight + high_total**2 * low_weight >= bar * low_weight * high_weight
    return reached


@inlined
def _goes_against(sign: int, event: int, below: Floats, whole: Floats) -> bool:
    """Whether the mean in the slot `event` moves against the sign, from the rows `below` a cut to the others."""
    return sign * (whole[event] * below[WEIGHT] - below[event] * whole[WEIGHT]) < 0


@lean
def best_cut(
    ranks: Ints,
    orders: Ints,
    start: int,
    stop: int,
    rows: Rows,
    whole: Floats,
    least: int,
    spare: Floats,
    signs: Ints,
    event: int,
) -> tuple[float, int, int, bool]:
    """The purest cut: its purity, its column, the highest rank below it, and whether gaps go above it.

    `ranks[column, row]` is -1 for a gap, and a cut at -1 parts gaps from the rest. `orders[column, start:stop]` holds
    the node's rows by rank. Of equally pure cuts, the one with the most room between its sides wins. `spare` has room
    for two tallies. No cut goes against its column's entry in `signs`.
    """
    best, most_room, found = -np.inf, 0, (0, 0, False)
    known, with_gaps, tie = spare[0], spare[1], 1e-11 * whole[WEIGHT]
    for column in range(len(ranks)):
        rank, order = ranks[column], orders[column]
        has_gaps, following = rank[order[start]] < 0, rank[order[start]]
        if len(whole) == 3 and not has_gaps and not _may_reach(best - 2 * tie, order[start:stop], rows, whole):
            continue
        for slot in range(len(whole)):
            known[slot] = with_gaps[slot] = 0
        for place in range(start, stop - 1):
            own, following = following, rank[order[place + 1]]
            if has_gaps:
                _add(with_gaps, rows, order[place])
            if own >= 0:
                _add(known, rows, order[place])
            if own == following:
                continue
            purity, gaps_above = _purity(known, whole, least), 2 * known[COUNT] < whole[COUNT]
            sign = signs[column] * (own >= 0)
            purity = -np.inf if sign and _goes_against(sign, event, known, whole) else purity
            if has_gaps and not _goes_against(sign, event, with_gaps, whole):
                gaps_below = _purity(with_gaps, whole, least)
                purity, gaps_above = max(purity, gaps_below), purity > gaps_below
            elif has_gaps:
                gaps_above = True
            room = following - own if own >= 0 else 0
            if purity > best + tie or (purity > best - tie and room > most_room):
                best, most_room, found = (
                    purity,
                    room,
                    (column, (own + following - 1) // 2 if own >= 0 else -1, gaps_above),
                )
    return best, found[0], found[1], found[2]


@compiled
def _level_keys(tallies: Floats, present: Ints, whole: Floats) -> Floats:
    """Each level's shrunken mean; with many classes, along the direction in which the levels' shares vary most."""
    slots, prior = len(whole) - 2, _PRIOR_ROWS * whole[WEIGHT] / whole[COUNT]
    direction, keys = np.empty(slots), np.empty(len(present))
    for slot in range(slots):
        direction[slot] = np.sqrt(1.0 + slot)
    for _ in range(1 if slots == 1 else 12):  # the power method
        turned = np.zeros(slots)
        for place, level in enumerate(present):
            weight, key = tallies[level, WEIGHT], 0.0
            for slot in range(slots):
                key += direction[slot] * (tallies[level, slot] - weight * whole[slot] / whole[WEIGHT])
            keys[place] = key / (weight + prior)
            for slot in range(slots):
                turned[slot] += keys[place] * (tallies[level, slot] - weight * whole[slot] / whole[WEIGHT])
        length = 1e-300
        for slot in range(slots):
            length = max(length, abs(turned[slot]))
        for slot in range(slots):
            direction[slot] = turned[slot] / length
    return keys


@inlined
def _charge(levels: int, log_ways: float) -> float:
    """A little more than the best set gains in noise, as a chi-squared statistic.

    That grows with the ways to pick a set of its size, and faster among many levels, whose means rest on few rows.
    It never goes far past what all the levels gain together.
    """
    return min(log_ways * (2 + np.log(levels / 2) / 2), levels - 2 + np.sqrt(2 * (levels - 2)))


@compiled
def best_set(
    codes: Ints, sizes: Ints, members: Ints, rows: Rows, whole: Floats, least: int, noise: float
) -> tuple[float, int, Mask]:
    """The best set of levels: its purity less its charge, its column, and whether each code is in it.

    `codes[column, row]` is below `sizes[column]`. The set is the side with fewer rows.
    """
    best, best_column, best_members = -np.inf, 0, np.zeros(0, np.bool_)
    part = np.empty(len(whole))
    for column in range(len(codes)):
        tallies, code = np.zeros((sizes[column], len(whole))), codes[column]
        for row in members:
            level = code[row]
            tallies[level, rows[0][row]] += rows[1][row]
            tallies[level, WEIGHT] += rows[2][row]
            tallies[level, COUNT] += 1
        present, levels = np.empty(len(tallies), np.intp), 0
        for level in range(len(tallies)):
            present[levels] = level
            levels += tallies[level, COUNT] > 0
        if levels < 2:
            continue
        order = np.argsort(_level_keys(tallies, present[:levels], whole))
        part[:], log_ways, end, is_smaller = 0, -np.log(2.0), -1, True
        for place in range(levels - 1):
            for slot in range(len(part)):
                part[slot] += tallies[present[order[place]], slot]
            log_ways += np.log((levels - place) / (place + 1))
            purity = _purity(part, whole, least) - noise * _charge(levels, log_ways)
            if purity > best + 1e-11 * whole[WEIGHT]:
                best, end, is_smaller = purity, place, 2 * part[COUNT] <= whole[COUNT]
        if end >= 0:
            best_column, best_members = column, np.zeros(len(tallies), np.bool_)
            for place in range(levels):
                best_members[present[order[place]]] = (place <= end) == is_smaller
    return best, best_column, best_members


@compiled
def partition(orders: Ints, start: int, stop: int, answers: Mask) -> int:
    """Move the node's rows that answer yes behind the others, in every order. Returns where they begin."""
    held, middle = np.empty(stop - start, orders.dtype), start
    for order in orders:
        middle, waiting = start, 0
        for place in range(start, stop):
            row = order[place]
            order[middle], held[waiting] = row, row
            waiting += answers[row]
            middle += not answers[row]
        for place in range(waiting):
            order[middle + place] = held[place]
    return middle


@lean
def rank(values: Floats, by_value: Ints, ranks: Ints, order: Ints, distinct: Floats) -> int:
    """Copy `by_value` to `order`, and give each row its value's place in `distinct`, or -1 for a gap.

    Returns how many distinct values there are.
    """
    count = 0
    for place, row in enumerate(by_value):
        order[place], ranks[row] = row, -1
        if not np.isnan(values[row]):
            if count == 0 or values[row] != distinct[count - 1]:
                distinct[count] = values[row]
                count += 1
            ranks[row] = count - 1
    return count
