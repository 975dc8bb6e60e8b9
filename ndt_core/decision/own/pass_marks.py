"""Sets the total from which a card of two classes acts, and leaves the chance of each total as it is."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.models.forms.card import Card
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
