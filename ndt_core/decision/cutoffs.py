"""Picks the probability from which to act. Only fitted rows come here, so held-out rows can judge the result.

A row is acted on if its probability of the event is at least the cut-off. See "Cut-offs" in docs/method.md.
"""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask, Weights
from ndt_core.models.condition import round_between
from ndt_core.tasks.estimate import of_rows

ENOUGH_OF_THE_CAPACITY = 0.8  # A model that can act on a smaller part of it leaves much unused.
_TIED_WITHIN = 1e-8  # As a share of the higher probability. The queries allow a tenth of it for rounding.
_ROUNDING = 1e-12  # Two shares of the rows that differ by less than this are equal.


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


def break_even(gain: float, cost: float) -> float:
    """Return the cut-off from which acting pays: that is where `probability * gain` reaches `cost`."""
    return cost / gain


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
