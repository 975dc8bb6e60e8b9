"""Picks the probability from which to act. Only fitted rows come here, so held-out rows can judge the result."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask, Weights
from ndt_core.models.condition import round_between
from ndt_core.tasks.estimate import of_rows

ENOUGH_OF_THE_CAPACITY = 0.8  # A model that can act on a smaller part of it leaves much unused.
_TIED_WITHIN = 1e-8  # As a share of the higher probability. The queries allow a tenth of it for rounding.


class Ranked(NamedTuple):
    """Some rows' probabilities of the event, whether each is one, and how much each matters."""

    probabilities: Floats
    events: Mask
    weights: Weights = None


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


def break_even(gain: float, cost: float) -> float:
    """Acting pays where the event's probability times the gain reaches the cost."""
    return cost / gain


def _reached(probabilities: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """The probabilities, highest first, and the share of the rows that is reached with each."""
    order = np.argsort(-probabilities)
    reached = np.arange(1, len(order) + 1) if weights is None else weights[order].cumsum()
    return probabilities[order], reached / reached[-1]


def within_capacity(probabilities: Floats, share: float, weights: Weights = None) -> float:
    """The lowest cut-off that acts on at most `share` of these rows. Rows that tie stay together."""
    ordered, reached = _reached(probabilities, weights)
    if (most := reached.searchsorted(share + 1e-12, "right")) >= len(ordered):
        return 0.0
    return _just_above(probabilities, float(ordered[most]))


def _lowest_to_catch(rows: Ranked, share: float) -> float:
    if not rows.events.any():
        return 0.0
    own, caught = _reached(rows.probabilities[rows.events], of_rows(rows.weights, rows.events))
    return float(own[caught.searchsorted(share - 1e-12)])


def reaching_sensitivity(fitted: Ranked, unseen: list[Ranked], share: float) -> float:
    """The highest cut-off that should catch `share` of the events among new rows.

    A model ranks the rows that it learnt from too well. So it must also act on as many rows as its kind of model needed
    to in cross-validation, where `unseen` gives each fold's rows.
    """
    lowest, needed = _lowest_to_catch(fitted, share), []
    for fold in (each for each in unseen if each.events.any()):
        last, size = _lowest_to_catch(fold, share), partial(np.average, weights=fold.weights)
        above, tied = fold.probabilities > last, fold.probabilities == last
        # Of the rows that tie with the last event needed, only as many count as it takes to reach it.
        short = share * size(fold.events) - size(fold.events & above)
        needed.append(size(above) + size(tied) * short / size(fold.events & tied))
    if needed:
        ordered, reached = _reached(fitted.probabilities, fitted.weights)
        last_needed = (reached - reached[0]).searchsorted(np.mean(needed) * (1 - reached[0]) + 1e-12, "right") - 1
        lowest = min(lowest, float(ordered[last_needed]))
    return _just_below(fitted.probabilities, lowest)
