"""Picks the probability from which to act. Only fitted rows come here, so held-out rows can judge the result.

A row is acted on if its probability of the event is at least the cut-off. See "Cut-offs" in docs/method.md.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask, Weights
from ndt_core.decision.stakes import Stakes
from ndt_core.models.condition import round_between
from ndt_core.tasks.estimate import of_rows

ENOUGH_OF_THE_CAPACITY = 0.8  # A model that can act on a smaller part of it leaves much unused.
_TIED_WITHIN = 1e-8  # As a share of the higher probability. The queries allow a tenth of it for rounding.
_ROUNDING = 1e-12  # Two shares of the rows that differ by less than this are equal.
_MOST_OF_A_SIDE = 0.75  # of the rows on one side of the cut-off that may be referred, so that some are still decided
_WEIGHT_OF_BALANCE = 0.25  # how much a zone's lying evenly around the cut-off counts, against its holding the share


class RankedRows(NamedTuple):
    """Some rows' probabilities of the event, whether each is one, and how much each matters."""

    probabilities: Floats
    events: Mask
    weights: Weights = None

    def share(self, marked: Mask) -> float:
        """Return the marked rows' share of all the weight."""
        return float(np.average(marked, weights=self.weights))


def _spaces_between(probabilities: Floats) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of the stretches in which a cut-off can lie, from the lowest up.

    Probabilities that differ only in their last digits count as tied. A cut-off between two such would part rows by
    how their sums were rounded, and a database rounds them differently.
    """
    beyond_all = max(1.0, float(probabilities.max()) * (1 + 2 * _TIED_WITHIN))
    distinct = np.unique(np.append(probabilities, [0.0, beyond_all]))
    is_apart = np.diff(distinct) > _TIED_WITHIN * distinct[1:]
    return distinct[:-1][is_apart], distinct[1:][is_apart]


def _just_below(probabilities: Floats, lowest_taken: float) -> float:
    """Return a short cut-off that takes in the rows at `lowest_taken`, and none that is clearly lower."""
    lower_ends, upper_ends = _spaces_between(probabilities)
    place = upper_ends.searchsorted(lowest_taken, "right") - 1
    if place < 0:
        return 0.0
    return round_between(float(lower_ends[place]), float(upper_ends[place]))


def _just_above(probabilities: Floats, highest_left: float) -> float:
    """Return a short cut-off that leaves the rows at `highest_left`, and none that is clearly higher."""
    lower_ends, upper_ends = _spaces_between(probabilities)
    place = lower_ends.searchsorted(highest_left)
    return round_between(float(lower_ends[place]), float(upper_ends[place]))


def _from_the_top(probabilities: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """Return the probabilities from the highest down, and the share of the rows that is reached with each."""
    order = np.argsort(-probabilities)
    if weights is None:
        weights = np.ones(len(order))
    reached = weights[order].cumsum()
    return probabilities[order], reached / reached[-1]


def _share_below(probabilities: Floats, edges: Floats, weights: Weights = None) -> Floats:
    """Return the share of the rows whose probability is below each of some edges."""
    descending, share_reached = _from_the_top(probabilities, weights)
    n_reaching = np.searchsorted(-descending, -edges, "right")
    return 1 - np.append(0, share_reached)[n_reaching]


def edge_nearest(probabilities: Floats, share_below: float) -> float:
    """Return the short cut-off that comes nearest to leaving this share of the rows below it."""
    _, upper_ends = _spaces_between(probabilities)
    nearest = np.abs(_share_below(probabilities, upper_ends) - share_below).argmin()
    return _just_below(probabilities, float(upper_ends[nearest]))


def break_even(stakes: Stakes) -> float | None:
    """Return the probability at which `probability * gain` reaches `cost`, if it is the same for every row."""
    largest = stakes.gain.argmax()
    if stakes.gain.min() < 0 or stakes.gain[largest] == 0:
        return None
    ratio = float(stakes.cost[largest] / stakes.gain[largest])
    if not np.allclose(stakes.cost, ratio * stakes.gain, rtol=_ROUNDING, atol=0):
        return None
    return ratio


def most_profitable(probabilities: Floats, stakes: Stakes, weights: Weights = None) -> float:
    """Return the one cut-off that gives these rows the most expected profit.

    Acting on a row is expected to earn `probability * gain - cost`. The rows' outcomes play no part, so their luck
    cannot move the cut-off.
    """
    same_for_all = break_even(stakes)
    if same_for_all is not None:
        return same_for_all

    expected = probabilities * stakes.gain - stakes.cost
    if weights is not None:
        expected = expected * weights
    order = np.argsort(-probabilities)
    profit_of_the_top = np.append(0, expected[order].cumsum())
    _, lowest_taken = _spaces_between(probabilities)
    n_taken = np.searchsorted(-probabilities[order], -lowest_taken, "right")
    return _just_below(probabilities, float(lowest_taken[profit_of_the_top[n_taken].argmax()]))


def review_zone(probabilities: Floats, cutoff: float, share: float, weights: Weights) -> tuple[float, float] | None:
    """Return the ends of a zone that holds about `share` of these rows, about half of them on each side of the cut-off.

    Rows that tie stay together. So there is no zone if those next to the cut-off are already far too many.
    """
    _, possible_ends = _spaces_between(probabilities)
    lows = np.append(cutoff, possible_ends[possible_ends < cutoff][::-1])
    highs = np.append(cutoff, possible_ends[possible_ends > cutoff])

    # The share of the rows that each end would add to the zone. Both grow from 0, away from the cut-off.
    (left,) = _share_below(probabilities, np.array([cutoff]), weights)
    below = left - _share_below(probabilities, lows, weights)
    above = _share_below(probabilities, highs, weights) - left
    below = below[below <= _MOST_OF_A_SIDE * left + _ROUNDING]
    above = above[above <= _MOST_OF_A_SIDE * (1 - left) + _ROUNDING]

    # Each high end is tried with the two low ends that bring the zone nearest to the share, from either side.
    reaching = below.searchsorted(share - above)
    low_places = np.concatenate([reaching - 1, reaching]).clip(0, len(below) - 1)
    high_places = np.tile(np.arange(len(above)), 2)
    held = below[low_places] + above[high_places]
    imbalance = np.abs(below[low_places] - above[high_places])
    best = (np.abs(held - share) + _WEIGHT_OF_BALANCE * imbalance).argmin()
    if held[best] <= _ROUNDING:
        return None

    low = cutoff
    high = cutoff
    if below[low_places[best]] > 0:
        low = _just_below(probabilities, float(lows[low_places[best]]))
    if above[high_places[best]] > 0:
        high = _just_below(probabilities, float(highs[high_places[best]]))
    return low, high


def within_capacity(probabilities: Floats, share: float, weights: Weights = None) -> float:
    """Return the lowest cut-off that acts on at most `share` of these rows. Rows that tie stay together."""
    descending, share_reached = _from_the_top(probabilities, weights)
    n_within = share_reached.searchsorted(share + _ROUNDING, "right")
    if n_within >= len(descending):
        return 0.0
    return _just_above(probabilities, highest_left=float(descending[n_within]))


def _lowest_to_catch(rows: RankedRows, sensitivity: float) -> float:
    """Return the probability of the last event that must be acted on to catch this share of the rows' events."""
    if not rows.events.any():
        return 0.0
    descending, share_caught = _from_the_top(rows.probabilities[rows.events], of_rows(rows.weights, rows.events))
    return float(descending[share_caught.searchsorted(sensitivity - _ROUNDING)])


def _share_to_act_on(rows: RankedRows, sensitivity: float) -> float:
    """Return the share of these rows that must be acted on to catch the share `sensitivity` of their events."""
    lowest = _lowest_to_catch(rows, sensitivity)
    is_above = rows.probabilities > lowest
    is_tied = rows.probabilities == lowest
    # Of the rows that tie with the last event needed, only as many count as it takes to catch the missing events.
    missing = sensitivity * rows.share(rows.events) - rows.share(rows.events & is_above)
    return rows.share(is_above) + rows.share(is_tied) * missing / rows.share(rows.events & is_tied)


def _lowest_to_act_on(rows: RankedRows, share: float) -> float:
    """Return the probability that lies `share` of the way from the highest of these rows, at 0, to the lowest, at 1."""
    descending, share_reached = _from_the_top(rows.probabilities, rows.weights)
    below_the_top = share_reached - share_reached[0]
    wanted = share * (1 - share_reached[0])
    return float(descending[below_the_top.searchsorted(wanted + _ROUNDING, "right") - 1])


def reaching_sensitivity(fitted: RankedRows, unseen: list[RankedRows], share: float) -> float:
    """Return the highest cut-off that should catch `share` of the events among new rows.

    A model ranks the `fitted` rows, which it learnt from, too well. So it must also act on as many rows as its kind of
    model needed to in cross-validation, where `unseen` gives each fold's rows.
    """
    lowest = _lowest_to_catch(fitted, share)
    needed_by_fold = [_share_to_act_on(fold, share) for fold in unseen if fold.events.any()]
    if needed_by_fold:
        lowest = min(lowest, _lowest_to_act_on(fitted, float(np.mean(needed_by_fold))))
    return _just_below(fitted.probabilities, lowest)
