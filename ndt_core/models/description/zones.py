"""Which totals of a card lie in a stretch of chances, such as the zone for review by hand.

Whether high or low totals speak for the event plays no part here, as the decision rule is asked about every total.
"""

from typing import NamedTuple

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.models.description.totals import listed_totals
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule


class TotalChances(NamedTuple):
    """Every total that a card lists, from the lowest up, and the chance of the event that each gives."""

    totals: Ints
    chances: Floats

    def within(self, low: float, high: float) -> tuple[int, int] | None:
        """Return the lowest and the highest total whose chance is from `low` to below `high`, or None if none is."""
        inside = self.totals[(self.chances >= low) & (self.chances < high)]
        if not len(inside):
            return None
        return int(inside[0]), int(inside[-1])


def total_chances(description: Description, rule: DecisionRule) -> TotalChances | None:
    """Return what each total of a card gives. Return None unless it has an event and a single total."""
    if description.layout != "card" or description.n_sums != 1 or rule.event is None:
        return None
    totals = listed_totals(description)
    return TotalChances(totals, rule.probabilities(description.scores_of(totals[:, None]))[:, rule.event])


def review_of(rule: DecisionRule) -> tuple[float, float] | None:
    """Return the chances between which any decision rule refers a row, or None if it refers none."""
    if isinstance(rule, ClassRule):
        return rule.review
    return None


def review_totals(description: Description, rule: DecisionRule) -> tuple[int, int] | None:
    """Return the lowest and the highest total that a card refers, or None if it has no such totals."""
    review = review_of(rule)
    if review is None:
        return None
    by_total = total_chances(description, rule)
    if by_total is None:
        return None
    return by_total.within(*review)
