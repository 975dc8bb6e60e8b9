"""Picks the probability from which to act. Only fitted rows come here, so held-out rows can judge the result."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask, Weights
from ndt_core.models.condition import round_between
from ndt_core.tasks.estimate import of_rows


class Ranked(NamedTuple):
    """Some rows' probabilities of the event, whether each is one, and how much each matters."""

    probabilities: Floats
    events: Mask
    weights: Weights = None


def _just_below(probabilities: Floats, lowest: float) -> float:
    """A short cut-off that takes in the rows at `lowest` and none below. No known probability lies on it."""
    below = float(probabilities[probabilities < lowest].max(initial=0))
    if lowest <= below:
        return 0.0
    cutoff = round_between(below, lowest)
    return cutoff if cutoff > below else lowest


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
    first_left = float(ordered[most])
    return _just_below(probabilities, float(ordered[ordered > first_left].min(initial=max(1.0, first_left + 1e-9))))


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
