"""From the sums of a model of classes to its prediction and probabilities, in SQL."""

import math

from ndt_core import sql

_TIE = 1e-9  # of log-odds: a row that is exactly at the cut-off reaches it, however the database rounds
_ROUNDING = 1e-12  # Two sums of an ADTree that are closer than this may become one score in Python.
_LARGEST_POWER = 300  # PostgreSQL refuses an EXP that overflows or underflows
_NEEDS_EXP = "/* SQLite needs its mathematical functions for EXP */"

# Tests of which the first that holds gives the class, and each class's probability.
_Choice = tuple[list[tuple[str, int]], list[str]]


def _exp(power: str) -> str:
    return f"EXP({sql.held_between(f'({power})', -_LARGEST_POWER, _LARGEST_POWER)})"


def two_classes(weights: tuple[float, ...], cut: tuple[int, float] | None, score: str, scale: float) -> _Choice:
    """`scale * score` is the second class's log-odds. `cut` holds any event with its cut-off."""
    shift = math.log(weights[1] / weights[0])
    powers = [f"{sql.number(sign * scale)} * {score} - {sql.number(sign * shift)}" for sign in (1, -1)]
    powers = [score, f"-{score}"] if (scale, shift) == (1, 0) else powers
    probabilities = [f"{_NEEDS_EXP} 1 / (1 + {_exp(power)})" for power in powers]
    if cut is None:
        return [(f"{score} > 0", 1), (f"{score} <= 0", 0)], probabilities
    event, cutoff = cut
    if 0 < cutoff < 1:
        log_odds = math.log(cutoff / (1 - cutoff)) - _TIE
    else:  # beyond 36.7, a probability rounds to 1
        log_odds = -1e300 if cutoff <= 0 else 36.7 if cutoff == 1 else 1e300
    bar = sql.number((shift + (log_odds if event else -log_odds)) / scale)
    acts = f"{score} {'>=' if event else '<='} {bar} /* the cut-off of {cutoff:.6g} */"
    return [(acts, event), (f"{score} IS NOT NULL", 1 - event)], probabilities


def many_classes(
    weights: tuple[float, ...], cut: tuple[int, float] | None, scores: list[str], half_log_odds: bool
) -> _Choice:
    """The same for a sum for each class."""
    if half_log_odds:
        shares = [
            f"1 / (1 + {_exp(f'-2 * {each}')}) / {sql.number(w)}" for each, w in zip(scores, weights, strict=True)
        ]
        everything = "\n  + ".join(shares)
        probabilities = [f"{_NEEDS_EXP} {share} / ({everything})" for share in shares]
    else:
        probabilities = []
        for score, own_weight in zip(scores, weights, strict=True):
            odds = (
                f"{sql.number(own_weight / w)} * {_exp(f'{each} - {score}')}"
                for each, w in zip(scores, weights, strict=True)
            )
            probabilities.append(f"{_NEEDS_EXP} 1 / (" + "\n  + ".join(odds) + ")")
    tests, left = [], list(range(len(scores)))
    if cut:
        event, cutoff = cut
        tests.append((f"{probabilities[event]} >= {sql.number(cutoff * (1 - _TIE))}", event))
        left.remove(event)
    for place, own in enumerate(left):
        beats = [f"{scores[own]} >= {scores[later]}" for later in left[place + 1 :]]
        if half_log_odds:
            # Where only rounding parts two classes, no test holds, and the row gets NULL.
            beats = [f"{scores[own]} > {scores[earlier]} + {_ROUNDING}" for earlier in left[:place]]
            for later in left[place + 1 :]:
                beats.append(f"({scores[own]} > {scores[later]} + {_ROUNDING} OR {scores[own]} = {scores[later]})")
        tests.append((" AND ".join(beats) or f"{scores[own]} IS NOT NULL", own))
    return tests, probabilities
