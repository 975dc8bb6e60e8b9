"""From a model's sums to its predictions, as the decision rules make that step."""

import math

from ndt_core.exports.sql.syntax import case, held_between, number, text
from ndt_core.tasks.decision_rule import ClassRule, NumberRule

_TIE = 1e-9  # of log-odds: a row that is exactly at the cut-off reaches it, however the database rounds
_LARGEST_POWER = 300  # PostgreSQL refuses an EXP that overflows or underflows
_NEEDS_EXP = "/* SQLite needs its mathematical functions for EXP */"


def _exp(power: str) -> str:
    return f"EXP({held_between(f'({power})', -_LARGEST_POWER, _LARGEST_POWER)})"


def number_outputs(rule: NumberRule, score: str) -> dict[str, str]:
    def end(offsets: tuple[float, ...]) -> str:
        bands = [(f"{score} <= {number(edge)}", number(each)) for edge, each in zip(rule.edges, offsets, strict=False)]
        return f"{score} + {case(bands, number(offsets[-1]))}"

    return {"low": end(rule.below), "high": end(rule.above), "prediction": score}


def two_classes(rule: ClassRule, score: str, scale: float) -> tuple[list[tuple[str, int]], list[str]]:
    """The tests for each class, and their probabilities, where `scale * score` is the second one's log-odds."""
    shift = math.log(rule.class_weights[1] / rule.class_weights[0])
    powers = [f"{number(sign * scale)} * {score} - {number(sign * shift)}" for sign in (1, -1)]
    probabilities = [f"{_NEEDS_EXP} 1 / (1 + {_exp(power)})" for power in powers]
    if rule.event is None or rule.cutoff is None:
        return [(f"{score} > 0", 1), (f"{score} <= 0", 0)], probabilities
    if 0 < rule.cutoff < 1:
        log_odds = math.log(rule.cutoff / (1 - rule.cutoff)) - _TIE
    else:  # beyond 36.7, a probability rounds to 1
        log_odds = -1e300 if rule.cutoff <= 0 else 36.7 if rule.cutoff == 1 else 1e300
    bar = number((shift + (log_odds if rule.event else -log_odds)) / scale)
    acts = f"{score} {'>=' if rule.event else '<='} {bar} /* the cut-off of {rule.cutoff:.6g} */"
    return [(acts, rule.event), (f"{score} IS NOT NULL", 1 - rule.event)], probabilities


def many_classes(rule: ClassRule, scores: list[str], half_log_odds: bool) -> tuple[list[tuple[str, int]], list[str]]:
    """The tests for each class, of which the first that holds wins, and the classes' probabilities."""
    weights = rule.class_weights
    if half_log_odds:
        shares = [f"1 / (1 + {_exp(f'-2 * {each}')}) / {number(w)}" for each, w in zip(scores, weights, strict=True)]
        everything = "\n  + ".join(shares)
        probabilities = [f"{_NEEDS_EXP} {share} / ({everything})" for share in shares]
    else:
        probabilities = []
        for score, own_weight in zip(scores, weights, strict=True):
            odds = (
                f"{number(own_weight / w)} * {_exp(f'{each} - {score}')}"
                for each, w in zip(scores, weights, strict=True)
            )
            probabilities.append(f"{_NEEDS_EXP} 1 / (" + "\n  + ".join(odds) + ")")
    tests, left = [], list(range(len(scores)))
    if rule.event is not None and rule.cutoff is not None:
        tests.append((f"{probabilities[rule.event]} >= {number(rule.cutoff * (1 - _TIE))}", rule.event))
        left.remove(rule.event)
    for place, own in enumerate(left):
        beats = [f"{scores[own]} >= {scores[later]}" for later in left[place + 1 :]]
        tests.append((" AND ".join(beats) or f"{scores[own]} IS NOT NULL", own))
    return tests, probabilities


def class_outputs(
    rule: ClassRule, tests: list[tuple[str, int]], probabilities: list[str], explain: bool
) -> dict[str, str]:
    outputs = {"probability": case((test, probabilities[own]) for test, own in tests)} if explain else {}
    if rule.event is not None:
        outputs["event_probability"] = probabilities[rule.event]
    return outputs | {"prediction": case((test, text(rule.classes[own])) for test, own in tests)}
