"""Picks the probability from which to act. Only fitted rows come here, so held-out rows can judge the result."""

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.condition import round_between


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


def within_capacity(probabilities: Floats, share: float) -> float:
    """The lowest cut-off that acts on at most `share` of these rows. Rows that tie stay together."""
    ordered, most = np.sort(probabilities)[::-1], int(share * len(probabilities) + 1e-9)
    if most >= len(ordered):
        return 0.0
    first_left = float(ordered[most])
    return _just_below(probabilities, float(ordered[ordered > first_left].min(initial=max(1.0, first_left + 1e-9))))


def _lowest_to_catch(probabilities: Floats, events: Mask, share: float) -> float:
    own = np.sort(probabilities[events])[::-1]
    return float(own[int(np.ceil(share * len(own) - 1e-9)) - 1]) if len(own) else 0.0


def reaching_sensitivity(fitted: Floats, events: Mask, unseen: list[tuple[Floats, Mask]], share: float) -> float:
    """The highest cut-off that should catch `share` of the events among new rows.

    A model ranks the rows that it learnt from too well. So it must also act on as many rows as its kind of model needed
    to in cross-validation, where `unseen` gives each fold's probabilities and events.
    """
    lowest = _lowest_to_catch(fitted, events, share)
    needed = []
    for probabilities, is_event in unseen:
        if is_event.any():
            last = _lowest_to_catch(probabilities, is_event, share)
            # Of the rows that tie with the last event needed, only as many count as it takes to reach it.
            short = share * is_event.sum() - (is_event & (probabilities > last)).sum()
            tied = (probabilities == last).mean() * short / (is_event & (probabilities == last)).sum()
            needed.append((probabilities > last).mean() + tied)
    if needed:
        lowest = min(lowest, float(np.quantile(fitted, max(1 - np.mean(needed), 0), method="higher")))
    return _just_below(fitted, lowest)
