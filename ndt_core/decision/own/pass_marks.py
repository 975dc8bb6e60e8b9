"""Sets the total from which a card of two classes acts, and leaves the chance of each total as it is."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.decision.acting import with_consequences
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.models.description.totals import listed_totals, lowest_score_left
from ndt_core.models.forms.card import Card
from ndt_core.models.model import Model
from ndt_core.tasks.class_rule import ClassRule


def _score_below(mark: int, card: Card, rule: ClassRule) -> float:
    """Return the second class's score half a point below a shown total. No row's total lies there."""
    shown = card.facing(rule)
    return card.intercept + card.slope * shown.sign * (mark - 0.5 + shown.taken)


def cutoff_at(mark: int, card: Card, rule: ClassRule) -> float:
    """Return the chance of the favoured class that the totals from `mark` on reach, and no lower one does."""
    scores = np.array([0, _score_below(mark, card, rule)])
    return float(rule.probabilities(scores)[rule.favoured(0)])


def predicting_from(mark: int, card: Card, rule: ClassRule) -> tuple[Card, ClassRule]:
    """Return the card whose highest score is the favoured class's just from `mark` on, and the rule that goes with it.

    Probabilities are the softmax of `score - log(weight)`. So whatever is taken off the second class's score is taken
    off the logarithm of its weight too, and no probability changes.
    """
    shift = _score_below(mark, card, rule)
    first_weight, second_weight = rule.class_weights
    class_weights = (first_weight, second_weight * math.exp(-shift))
    return replace(card, intercept=card.intercept - shift), replace(rule, class_weights=class_weights)


def pass_mark_of(model: Model) -> int | None:
    """Return the lowest total on which a card of two classes acts, or one above its highest if it never does.

    On a scale, where high is good, it is the lowest on which the card does not act. Any other model has none.
    """
    if model.description.score_scale is not None:
        return lowest_score_left(model.description, model.decision_rule)
    sheet = model.wording.sheet()
    if sheet is None or not sheet.ranges:
        return None
    if sheet.first_passing is None:
        return sheet.ranges[-1].highest + 1
    return sheet.first_passing.lowest


def acting_from(mark: int, refitter: Refitter, candidate: Candidate, goal: Goal | None) -> Candidate:
    """Return a card of two classes that acts from this total. The refitter's rows are those that it learnt from.

    As for any model, a goal's cut-off leaves the score alone. With no such goal, the score is that of the mark.
    """
    model = candidate.model
    card = model.form
    rule = model.decision_rule
    assert isinstance(card, Card) and isinstance(rule, ClassRule)
    totals = listed_totals(model.description)
    mark = int(np.clip(mark, totals[0], totals[-1] + 1))  # All marks beyond an end act alike.

    if rule.cutoff is not None and rule.event is not None:
        rule = rule.acting(rule.classes[rule.event], cutoff_at(mark, card, rule))
    if goal and goal.numbers:
        candidate = replace(candidate, model=replace(model, decision_rule=rule))
    else:
        card, rule = predicting_from(mark, card, rule)
        candidate = refitter.describe(card, rule, candidate.step, model.identity)
    return with_consequences(refitter, candidate, goal)
