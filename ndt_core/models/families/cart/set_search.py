"""The compiled search for a node's best set of levels, among the categories that have no order.

A category of n levels can be parted in about 2 ** (n - 1) ways. As in Breiman's CART, the levels are sorted by their
mean target, and only the n - 1 cuts of that order are tried. With so much choice, some set looks good even in noise. So
each set pays a penalty, and a column does not win just by having many levels.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, inlined, sort_by_key
from ndt_core.models.families.cart.tallies import COUNT, TIE, WEIGHT, RowTerms, count_slots, split_purity

_PRIOR_ROWS = 2  # of the node's mean, added to each level before the levels are ordered
_POWER_ITERATIONS = 12
_TINY = 1e-300  # keeps a divisor above zero


class LevelSet(NamedTuple):
    """Some levels of one category. Of the two sides of their split, they are the one with fewer rows."""

    purity: float  # less the penalty. It is minus infinity if the node has no set that is allowed
    category: int
    in_set: Mask  # for each of the category's codes


@compiled
def _tally_by_code(codes: Ints, n_codes: int, rows: Ints, terms: RowTerms, tally_length: int) -> Floats:
    """Return `[code, tally]` for some `rows` of one category, whose codes are `codes[row]`."""
    tallies = np.zeros((n_codes, tally_length))
    for row in rows:
        code = codes[row]
        tallies[code, terms.slot[row]] += terms.amount[row]
        tallies[code, WEIGHT] += terms.sample_weight[row]
        tallies[code, COUNT] += 1
    return tallies


@compiled
def _codes_present(tallies: Floats) -> Ints:
    """Return the codes that have any rows in `tallies[code, tally]`."""
    present = np.empty(len(tallies), np.intp)
    n_present = 0
    for code in range(len(tallies)):
        if tallies[code, COUNT] > 0:
            present[n_present] = code
            n_present += 1
    return present[:n_present]


@inlined
def _excess(tallies: Floats, code: int, slot: int, node: Floats) -> float:
    """Return how far a level's sum in a slot is over what it would be at the node's mean."""
    return tallies[code, slot] - tallies[code, WEIGHT] * node[slot] / node[WEIGHT]


@compiled
def _sorting_keys(tallies: Floats, present: Ints, node: Floats) -> Floats:
    """Return a key for each code in `present`, by which the levels are sorted.

    With one slot the key is the level's mean less the node's, shrunk towards zero. With more there is such a difference
    for each class, and the key is their projection on the direction in which the levels' shares vary most. That is the
    first principal component, which the power method finds.
    """
    n_slots = count_slots(node)
    prior_weight = _PRIOR_ROWS * node[WEIGHT] / node[COUNT]
    keys = np.empty(len(present))

    # A level's excesses add up to zero over the classes, so a start with equal entries would make every key zero.
    direction = np.empty(n_slots)
    for slot in range(n_slots):
        direction[slot] = np.sqrt(1.0 + slot)

    n_iterations = 1 if n_slots == 1 else _POWER_ITERATIONS
    for _ in range(n_iterations):
        # Project each level on the direction. The next direction is the sum of the levels' excesses, times their keys.
        next_direction = np.zeros(n_slots)
        for index, code in enumerate(present):
            projection = 0.0
            for slot in range(n_slots):
                projection += direction[slot] * _excess(tallies, code, slot, node)
            keys[index] = projection / (tallies[code, WEIGHT] + prior_weight)
            for slot in range(n_slots):
                next_direction[slot] += keys[index] * _excess(tallies, code, slot, node)

        # Scale the direction so that its largest entry is 1 or -1.
        largest = _TINY
        for slot in range(n_slots):
            largest = max(largest, abs(next_direction[slot]))
        for slot in range(n_slots):
            direction[slot] = next_direction[slot] / largest
    return keys


@inlined
def _set_penalty(n_levels: int, log_ways: float) -> float:
    """Return a little more than the best set gains in noise, as a chi-squared statistic.

    `log_ways` is the logarithm of the number of ways to pick a set of this size from `n_levels`.
    """
    # The gain grows with the ways, and faster among many levels, whose means rest on few rows.
    by_ways = log_ways * (2 + np.log(n_levels / 2) / 2)
    # It never goes far past what all the levels gain together. A chi-squared variable with k degrees of freedom has the
    # mean k and the standard deviation sqrt(2 * k).
    degrees_of_freedom = n_levels - 2
    by_all_levels = degrees_of_freedom + np.sqrt(2 * degrees_of_freedom)
    return min(by_ways, by_all_levels)


@compiled
def find_best_set(
    codes: Ints, n_codes: Ints, rows: Ints, terms: RowTerms, node: Floats, noise: float, min_leaf_rows: int
) -> LevelSet:
    """Return the set of levels with the best purity after its penalty, for the node that holds `rows`.

    `codes[category, row]` is below `n_codes[category]`. `node` and `noise` are the node's tally and noise.
    """
    tie = TIE * node[WEIGHT]
    best_purity = -np.inf
    best_category = 0
    in_best_set = np.zeros(0, np.bool_)
    first_side = np.empty(len(node))

    for category in range(len(codes)):
        # Tally each level, and sort those that the node has.
        tallies = _tally_by_code(codes[category], n_codes[category], rows, terms, len(node))
        present = _codes_present(tallies)
        n_levels = len(present)
        if n_levels < 2:
            continue
        order = np.arange(len(present))
        sort_by_key(order, _sorting_keys(tallies, present, node))

        # Move the levels to the first side one by one.
        first_side[:] = 0
        log_ways = -np.log(2.0)  # of (n_levels choose size) / 2, as a set and the rest are the same split
        best_size = 0
        first_side_is_smaller = True
        for size in range(1, n_levels):
            code = present[order[size - 1]]
            for entry in range(len(node)):
                first_side[entry] += tallies[code, entry]
            log_ways += np.log((n_levels - size + 1) / size)
            purity = split_purity(first_side, node, min_leaf_rows, terms.is_poisson)
            purity -= noise * _set_penalty(n_levels, log_ways)
            if purity > best_purity + tie:
                best_purity = purity
                best_size = size
                first_side_is_smaller = 2 * first_side[COUNT] <= node[COUNT]

        # If this category has the best set so far, mark the levels of the smaller side.
        if best_size > 0:
            best_category = category
            in_best_set = np.zeros(len(tallies), np.bool_)
            for position in range(n_levels):
                is_on_first_side = position < best_size
                in_best_set[present[order[position]]] = is_on_first_side == first_side_is_smaller
    return LevelSet(best_purity, best_category, in_best_set)
