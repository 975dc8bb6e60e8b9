"""Tells an edit that only retouches a card. It keeps the card's line, so no row changes unless its own points have."""

from dataclasses import replace

import numpy as np

from ndt_core.models.description.totals import class_of_high_totals
from ndt_core.models.forms.card import Card, turned
from ndt_core.models.model import Model
from ndt_core.models.rules_file.fitting import card_of
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule

# Of the rows, which must keep their totals. Where fewer do, the points are on another scale, as when all are doubled.
_LEAST_SHARE_UNTOUCHED = 0.25
_MOST_ROWS_COMPARED = 5_000


def only_retouches(problem: Problem, rules: RulesFile, encoder: Encoder, model: Model) -> bool:
    """Return whether some rules ask a card's own questions, leave no points open, and leave many totals as they are.

    The `encoder` has the columns that the rules ask about.
    """
    if not isinstance(model.form, Card) or rules.scale != model.form.score_scale:
        return False
    n_totals = model.description.n_sums
    if any(line.points is None or len(line.points) != n_totals for line in rules.lines):
        return False
    if len(model.classes) == 2:
        shown_towards = model.classes[class_of_high_totals(model.description, model.decision_rule)]
        if rules.towards not in (None, shown_towards):
            return False

    n_rows = len(problem.targets)
    rows = np.arange(0, n_rows, 1 + n_rows // _MOST_ROWS_COMPARED)
    columns = encoder.encode(problem.cells, rows)
    typed = card_of(rules.lines, n_totals, columns, is_number=False)
    if set(typed.topics) != set(model.form.topics):
        return False
    shown = model.form.facing(model.decision_rule).card
    points_before = shown.totals(model.encoder.encode(problem.cells, rows)) - shown.start
    is_untouched = (typed.totals(columns) == points_before).all(axis=1)
    return bool(is_untouched.mean() >= _LEAST_SHARE_UNTOUCHED)


def with_line_kept(card: Card, base: Card, shown: DecisionRule) -> Card:
    """Return a retouched card, whose points are as the rule `shown` shows them, with the scores of `base`."""
    facing = base.facing(shown)
    blocks = card.blocks if facing.sign == 1 else turned(card.blocks)
    return replace(base, blocks=blocks, intercept=base.intercept + base.slope * facing.sign * facing.taken)
