"""A card's totals. The decision rule is asked about every one, so that paper and SQL agree with it."""

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.models.description.description import Description
from ndt_core.tasks.decision_rule import DecisionRule


def listed_totals(description: Description) -> Ints:
    """Return every total from the lowest to the highest that a card lists. Each question counts as able to give 0."""
    lowest = sum(min(table.points.min(), 0) for table in description.tables)
    highest = sum(max(table.points.max(), 0) for table in description.tables)
    return np.arange(lowest, highest + 1)


def pass_mark(description: Description, decision_rule: DecisionRule) -> int | None:
    """Return the total from which a card of two classes predicts the favoured one, and below which the other.

    Return None for any other card, and for one whose listed totals no such mark parts.
    """
    if len(decision_rule.classes) != 2:
        return None
    totals = listed_totals(description)
    passes = decision_rule.choose(description.scores_of(totals[:, None])) == decision_rule.favoured(0)
    first = int(passes.argmax())
    if first == 0 or not passes[first:].all():
        return None
    return int(totals[first])
