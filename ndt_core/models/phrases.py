"""Conditions in the analyst's words. Everything returned is plain text, to be escaped by its user."""

import math

import numpy as np

from ndt_core.models.condition import Condition
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import FLAG_ROLES, Feature

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905


def number(value: float) -> str:
    return f"{value:.12g}".replace("-", "−")


def _flag(feature: Feature, answer: bool = True) -> str:
    what = "missing" if feature.role == "gap" else "a rarer level" if feature.other else _either(list(feature.levels))
    return f"{feature.column} {'is' if answer else 'is not'} {what}"


def feature_name(feature: Feature) -> str:
    if feature.role in FLAG_ROLES:
        return _flag(feature)
    if feature.role == "date":
        return f"{feature.column} (days since 1970)"
    if feature.role in ("month", "weekday", "hour"):
        return f"{feature.role} of {feature.column}"
    # A name such as a wavelength would pass for one of the sum's numbers.
    return feature.column if any(map(str.isalpha, feature.column)) else f"“{feature.column}”"


def term_texts(condition: Condition, encoder: Encoder) -> list[str]:
    """Each term with its sign, such as `tenure` and `− 0.03·[Contract is Two year]`."""
    texts: list[str] = []
    for feature, coefficient in zip(condition.features, condition.coefficients, strict=True):
        name = f"[{_flag(feature)}]" if feature.role in FLAG_ROLES else feature_name(feature)
        factor = "" if abs(coefficient) == 1 else f"{number(abs(coefficient))}·"
        sign = "− " if coefficient < 0 else "+ " if texts else ""
        texts.append(f"{sign}{factor}{name}")
    return texts


def _either(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} or {names[-1]}"


def phrase_parts(condition: Condition, encoder: Encoder, answer: bool = True) -> list[str]:
    """The condition, or its opposite, in pieces between which a line may break."""
    feature, last_below = condition.features[0], math.floor(condition.threshold)
    if len(condition.features) > 1 or feature.role in ("value", "hour"):
        return [*term_texts(condition, encoder), f"{'>' if answer else '≤'} {number(condition.threshold)}"]
    if feature.role in FLAG_ROLES:
        return [_flag(feature, answer)]
    if feature.role == "date":
        return [f"{feature.column} is {'after' if answer else 'on or before'} {np.datetime64(last_below, 'D')}"]
    if feature.role == "code":
        levels = list(encoder.by_name[feature.column].levels)
        return [f"{feature.column} is {_either(levels[last_below + 1 :] if answer else levels[: last_below + 1])}"]
    names = MONTHS if feature.role == "month" else WEEKDAYS
    span = names[last_below:] if answer else names[:last_below]
    when = _either(span) if len(span) < 3 else f"{span[0]} to {span[-1]}"
    return [f"{feature.column} falls {'in' if feature.role == 'month' else 'on'} {when}"]


def phrase(condition: Condition, encoder: Encoder, answer: bool = True) -> str:
    return " ".join(phrase_parts(condition, encoder, answer))


def path_phrases(steps: list[tuple[Condition, bool]], encoder: Encoder) -> list[str]:
    """The answers along a path, without those that a later, tighter one on the same sum implies."""
    last = {(condition.features, condition.coefficients, answer): condition for condition, answer in steps}
    return [phrase(condition, encoder, answer) for (*_, answer), condition in last.items()]
