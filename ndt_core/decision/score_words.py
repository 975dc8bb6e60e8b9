"""Scores, their differences and shares, in words.

A difference between two scores is written in the score's own unit. It is never called points, which are a card's.
"""

import math
from collections.abc import Sequence
from functools import partial

from ndt_core.numerals import score_text
from ndt_core.tasks.estimate import Estimate


def shows_above_zero(difference: float) -> bool:
    """Return whether a difference in score is still above zero once it is printed."""
    return round(difference, 3) > 0


def interval_text(metric: str, estimate: Estimate) -> str:
    """Return the interval of a score or of a difference in brackets, or no text if there is none."""
    return estimate.ends(partial(score_text, metric), "90% interval: ")


def is_in_percent(metric: str) -> bool:
    """Return whether a metric's scores are written as percentages."""
    return score_text(metric, 0).endswith("%")


def margin_text(metric: str, margin: float) -> str:
    """Return a margin in the unit of the metric's scores.

    >>> margin_text("accuracy", 0.02), margin_text("r2", 0.02)
    ('2%', '0.02')
    """
    if is_in_percent(metric):
        return f"{100 * margin:g}%"
    return f"{margin:g}"


def whole_percents(shares: Sequence[float]) -> list[int]:
    """Return parts of one whole as percentages that add up to their rounded total, by the largest remainders.

    >>> whole_percents([0.336, 0.337, 0.327])
    [33, 34, 33]
    """
    exact = [100 * share for share in shares]
    percents = [math.floor(value) for value in exact]
    n_left_over = round(sum(exact)) - sum(percents)
    by_remainder = sorted(range(len(exact)), key=lambda place: percents[place] - exact[place])
    for place in by_remainder[:n_left_over]:
        percents[place] += 1
    return percents
