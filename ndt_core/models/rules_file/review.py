"""The line of a rules file that gives a zone for review by hand, such as "refer from 20 to 23"."""

import math
import re
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from scipy.special import expit, logit

from ndt_core.errors import InputError
from ndt_core.formulas.names import plain_number
from ndt_core.models.description.zones import review_of, review_totals
from ndt_core.models.model import Model
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.wording import quote

_TOTALS = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+points?)?", re.IGNORECASE)
_CHANCES = re.compile(r"([\d.]+)\s*%\s+to\s+([\d.]+)\s*%", re.IGNORECASE)
_LARGEST_TOTAL = 1e9


class TypedZone(NamedTuple):
    """The ends of a zone: totals that it includes, or, with more than two classes, chances."""

    low: float
    high: float


def review_lines(model: Model) -> list[str]:
    """Write a card's zone for review, if it has one."""
    review = review_of(model.decision_rule)
    if review is None:
        return []
    if len(model.classes) > 2:
        low, high = ((100 * Decimal(repr(end))).normalize() for end in review)
        return [f"refer from {low:f}% to {high:f}%"]
    totals = review_totals(model.description, model.decision_rule)
    if totals is None:
        return []
    return [f"refer from {totals[0]} to {totals[1]}"]


def read_zone(text: str, n_classes: int) -> TypedZone:
    """Read what follows "refer from"."""
    if not n_classes:
        raise InputError("A target of numbers has no cut-off, and so no rows to refer. Remove this line.")
    if n_classes > 2:
        ends = _CHANCES.fullmatch(text)
        if ends is None or not plain_number(ends[1]) < plain_number(ends[2]):
            raise InputError(f'{quote(text)} is no zone. Give two chances, as in "refer from 10% to 20%".')
        return TypedZone(float(Decimal(ends[1]) / 100), float(Decimal(ends[2]) / 100))

    zone = TypedZone(math.nan, math.nan)
    ends = _TOTALS.fullmatch(text)
    if ends is not None:
        zone = TypedZone(plain_number(ends[1]), plain_number(ends[2]))
    if not all(end.is_integer() and abs(end) < _LARGEST_TOTAL for end in zone) or zone.low > zone.high:
        raise InputError(f'{quote(text)} is no zone. Give two whole totals, the lower first: "refer from 20 to 23".')
    return zone


def check_zone(zone: TypedZone, n_classes: int, pass_mark: float | None, cutoff: float | None) -> None:
    """Refuse a policy's zone unless the same file gives a pass mark or a cut-off, and the zone lies at that."""
    if n_classes > 2:
        if cutoff is None or not zone.low <= cutoff <= zone.high:
            raise InputError(
                'The line "refer from" needs a cut-off between its two chances, as in "act from 15% for a". Add or '
                "move that line."
            )
    elif pass_mark is None or not zone.low <= pass_mark <= zone.high + 1:
        raise InputError(
            'The totals after "refer from" must include the pass mark, or end just below it, as with "act from 22" and '
            '"refer from 20 to 23". Add or move the pass mark.'
        )


def with_zone(model: Model, zone: TypedZone, pass_mark: float | None) -> Model:
    """Return a policy's model with the zone that its rules give, which has passed `check_zone`."""
    rule = model.decision_rule
    scale = model.description.scale
    assert isinstance(rule, ClassRule) and rule.cutoff is not None and scale is not None
    if pass_mark is None:
        return replace(model, decision_rule=replace(rule, review=(zone.low, zone.high)))

    # The cut-off lies half a point below the pass mark, and each end of the zone half a point beyond its last total.
    log_odds_a_point = abs(scale.slope)
    if scale.score_scale is not None:  # A high score is good.
        log_odds_a_point = -log_odds_a_point
    ends = [rule.cutoff]
    for points_from_cutoff in (zone.low - pass_mark, zone.high + 1 - pass_mark):
        if points_from_cutoff:
            ends.append(float(expit(logit(rule.cutoff) + log_odds_a_point * points_from_cutoff)))
    return replace(model, decision_rule=replace(rule, review=(min(ends), max(ends))))
