"""A card's totals. The decision rule is asked about every one, so that paper and SQL agree with it."""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.decision_rule import DecisionRule


def listed_totals(description: Description) -> Ints:
    """Return every total from the lowest to the highest that a card lists. Each question counts as able to give 0."""
    start = int(description.start[0])
    lowest = start + sum(min(table.points.min(), 0) for table in description.tables)
    highest = start + sum(max(table.points.max(), 0) for table in description.tables)
    return np.arange(lowest, highest + 1)


def printed_totals(description: Description, columns: Columns) -> Ints:
    """Return each row's total on a card that has a single one, as its reader adds it up. On a scale it is the score."""
    totals = np.full(len(columns), int(description.start[0]))
    for table in description.tables:
        totals += table.points_for(table.answers(columns))[:, 0]
    return totals


def totals_behind(description: Description, scores: Floats) -> Ints:
    """Return the totals for which a scaled card gives these `scores[row, class]`. It undoes `Description.scores_of`."""
    line = description.scale
    assert line is not None and line.score_scale is not None
    log_odds = scores[:, 1] - scores[:, 0]
    return line.sign * np.rint((log_odds - line.intercept) / line.slope).astype(np.int64)


def class_of_high_totals(description: Description, decision_rule: DecisionRule) -> int:
    """Return the one of two classes that a card's points speak for: the favoured one, or on a scale the good one."""
    if description.score_scale is not None:
        return description.score_scale.good
    return decision_rule.favoured(0)


def pass_mark(description: Description, decision_rule: DecisionRule) -> int | None:
    """Return the total from which a card of two classes predicts `class_of_high_totals`, and below which the other.

    Return None for any other card, and for one whose listed totals no such mark parts.
    """
    if len(decision_rule.classes) != 2:
        return None
    totals = listed_totals(description)
    chosen = decision_rule.choose(description.scores_of(totals[:, None]))
    passes = chosen == class_of_high_totals(description, decision_rule)
    first = int(passes.argmax())
    if first == 0 or not passes[first:].all():
        return None
    return int(totals[first])
