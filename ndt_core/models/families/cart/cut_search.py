"""The compiled search for a node's best *cut*, which is a threshold on a number, a date or an ordered category.

For each column, the search walks through the node's rows in rising order, and adds each row to the tally of those below
the cut. Wherever the value changes, it works out the purity of cutting there. The rows are already sorted, so a column
takes one pass.

The search sees only ranks. A gap has the rank `GAP_RANK`, so gaps come first. Where a column has gaps, each cut is
tried with them on either side, and one further cut parts them from all known values.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import inlined, lean
from ndt_core.models.families.cart.tallies import COUNT, TIE, WEIGHT, RowTerms, add_row, count_slots, split_purity

GAP_RANK = -1


class RankedCut(NamedTuple):
    """A cut that parts the rows up to `rank` in a column from those above it. At `GAP_RANK` it parts off the gaps."""

    purity: float  # minus infinity if the node has no cut that is allowed
    column: int
    rank: int
    gaps_above: bool


@inlined
def _may_reach(purity: float, order: Ints, terms: RowTerms, node: Floats) -> bool:
    """Return whether any cut of the rows in this order is as pure as `purity`, by the squared error of one slot.

    This is a quick test, with no branch and no division. It ignores ties and the size of a leaf, so it can only err
    towards yes. It multiplies both sides of this inequality by both weights:

        sum_below ** 2 / weight_below + sum_above ** 2 / weight_above >= purity
    """
    node_sum = node[0]
    node_weight = node[WEIGHT]
    sum_below = 0.0
    weight_below = 0.0
    reached = False
    for position in range(len(order) - 1):
        row = np.uintp(order[position])  # unsigned, so that numba need not allow for a negative index
        sum_below += terms.amount[row]
        weight_below += terms.sample_weight[row]
        sum_above = node_sum - sum_below
        weight_above = node_weight - weight_below
        reached |= sum_below**2 * weight_above + sum_above**2 * weight_below >= purity * weight_below * weight_above
    return reached


@inlined
def _goes_against(sign: int, event_slot: int, below: Floats, node: Floats) -> bool:
    """Return whether the mean in `event_slot` moves against `sign`, from the rows `below` a cut to those above it."""
    # The mean rises if the node's mean is over that of the rows below. Both are multiplied by the two weights.
    rise = node[event_slot] * below[WEIGHT] - below[event_slot] * node[WEIGHT]
    return sign * rise < 0


@inlined
def _judge_cut(
    known_below: Floats,
    all_below: Floats,
    node: Floats,
    has_gaps: bool,
    sign: int,
    event_slot: int,
    min_leaf_rows: int,
    is_poisson: bool,
) -> tuple[float, bool]:
    """Return the purity of one cut with the gaps on their better side, and whether that side is above.

    `known_below` is the tally of the known values below the cut. `all_below` also holds the gaps, if there are any.
    """
    purity_with_gaps_above = split_purity(known_below, node, min_leaf_rows, is_poisson)
    if sign != 0 and _goes_against(sign, event_slot, known_below, node):
        purity_with_gaps_above = -np.inf

    if not has_gaps:
        # Any gaps in new rows will go to the larger side.
        return purity_with_gaps_above, 2 * known_below[COUNT] < node[COUNT]
    if _goes_against(sign, event_slot, all_below, node):
        return purity_with_gaps_above, True
    purity_with_gaps_below = split_purity(all_below, node, min_leaf_rows, is_poisson)
    return max(purity_with_gaps_above, purity_with_gaps_below), purity_with_gaps_above > purity_with_gaps_below


@lean
def find_best_cut(
    ranks: Ints,
    orders: Ints,
    start: int,
    stop: int,
    terms: RowTerms,
    node: Floats,
    min_leaf_rows: int,
    signs: Ints,
    event_slot: int,
    scratch: Floats,
) -> RankedCut:
    """Return a node's purest cut. Of equally pure cuts, the one with the most ranks between its two sides wins.

    Parameters
    ----------
    ranks : ndarray of shape (columns, rows)
        The place of each cell among its column's distinct values in all training rows, or `GAP_RANK`.
    orders : ndarray of shape (at least columns, rows)
        `orders[column, start:stop]` holds the node's rows, sorted by their ranks in that column.
    start, stop : int
        The node's stretch of every order.
    terms : RowTerms
        What each row adds to a tally.
    node : ndarray
        The node's tally.
    min_leaf_rows : int
        The fewest rows on either side of a cut.
    signs : ndarray of shape (columns,)
        1 or -1 if the mean may only rise or only fall across a cut in that column, and else 0.
    event_slot : int
        The slot whose mean the signs are about.
    scratch : ndarray of shape (2, len(node))
        Room for two tallies.
    """
    known_below = scratch[0]
    all_below = scratch[1]
    tie = TIE * node[WEIGHT]
    best = RankedCut(-np.inf, 0, 0, False)
    best_margin = 0

    for column in range(len(ranks)):
        column_ranks = ranks[column]
        order = orders[column]
        next_rank = column_ranks[order[start]]
        has_gaps = next_rank < 0

        # Skip a column that cannot even tie with the best so far.
        can_test_quickly = count_slots(node) == 1 and not terms.is_poisson and not has_gaps
        if can_test_quickly and not _may_reach(best.purity - 2 * tie, order[start:stop], terms, node):
            continue

        for entry in range(len(node)):
            known_below[entry] = 0
            all_below[entry] = 0

        for position in range(start, stop - 1):
            # Move one more row below the cut.
            row = order[position]
            rank = next_rank
            next_rank = column_ranks[order[position + 1]]
            is_known = rank >= 0
            if has_gaps:
                add_row(all_below, terms, row)
            if is_known:
                add_row(known_below, terms, row)
            if rank == next_rank:
                continue  # no threshold parts two equal values

            if is_known:
                # Rows of other nodes may hold the ranks in between. The cut goes halfway through those.
                cut_rank = (rank + next_rank - 1) // 2
                margin = next_rank - rank
                sign = signs[column]
            else:
                # This cut parts the gaps from the known values. Gaps lie in no order, so no direction holds it.
                cut_rank = GAP_RANK
                margin = 0
                sign = 0

            purity, gaps_above = _judge_cut(
                known_below, all_below, node, has_gaps, sign, event_slot, min_leaf_rows, terms.is_poisson
            )
            if purity > best.purity + tie or (purity > best.purity - tie and margin > best_margin):
                best = RankedCut(purity, column, cut_rank, gaps_above)
                best_margin = margin
    return best
