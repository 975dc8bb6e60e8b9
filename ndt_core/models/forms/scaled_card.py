"""Puts a card of two classes on the lenders' scale, with whole points that add up to the score.

The scaled card is a model of its own. Its points are rounded first, and its chances then follow from its total by the
scale's formula, so that nothing is left for a validator to find between the two.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Weights
from ndt_core.errors import InputError
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.forms.card import LARGEST_SPAN, Block, Card, from_zero, turned
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.class_rule import ClassRule

_N_MULTIPLIERS = 40  # that are tried, where rounding breaks a direction


def line_of(scale: ScoreScale, rule: ClassRule) -> tuple[float, float]:
    """Return the slope and the intercept by which a card's chances are those of the scale's formula.

    A card's total is `scale.sign * score`, and its line gives the log-odds of the second class as the class weights
    have them. The decision rule takes those weights off again.
    """
    weighting = math.log(rule.class_weights[1] / rule.class_weights[0])
    return 1 / scale.factor, weighting + scale.sign * scale.log_odds_at(0)


def with_base_points(card: Card, scale: ScoreScale, rule: ClassRule) -> Card:
    """Return the scaled card for one whose points are on the scale already. Its intercept becomes whole base points."""
    slope, intercept = line_of(scale, rule)
    start = card.start[0] + round((card.intercept - intercept) / slope)
    return replace(card, start=(start,), slope=slope, intercept=intercept, score_scale=scale)


def _multiplied_blocks(card: Card, multiplier: float, scale: ScoreScale) -> tuple[Block, ...]:
    """Return the blocks with their points multiplied and rounded, so that the worst answer to a question shows 0."""
    shown = card.blocks
    if scale.sign == -1:
        shown = turned(shown)
    shown, _ = from_zero(shown)
    shown = tuple(replace(block, points=np.rint(multiplier * block.points).astype(np.intp)) for block in shown)
    if scale.sign == -1:
        return turned(shown)
    return shown


def _with_usual_points(card: Card, columns: Columns, sample_weight: Weights) -> Card:
    blocks = []
    for block, answers in zip(card.blocks, card.answers(columns), strict=True):
        usual = np.average(block.points_for(answers), axis=0, weights=sample_weight).round(2) + 0.0  # never -0.0
        blocks.append(replace(block, usual=usual))
    return replace(card, blocks=tuple(blocks))


def scaled_card(
    card: Card,
    scale: ScoreScale,
    rule: ClassRule,
    columns: Columns,
    sample_weight: Weights,
    obeys_directions: Callable[[Card], bool],
) -> Card:
    """Return the card on the scale. On the training rows, `columns`, its mean log-odds stay within half a point."""
    # Rounding keeps the order of one question's answers. But a direction may also rest on sums over several questions,
    # as under an "only if". A whole multiplier rounds nothing, so the multipliers that are tried lead to one.
    exact = card.slope * scale.factor
    for multiplier in np.linspace(exact, max(round(exact), 1), _N_MULTIPLIERS):
        rounded = replace(card, blocks=_multiplied_blocks(card, multiplier, scale), start=(0,), score_scale=None)
        if obeys_directions(rounded):
            break

    if sum(int(np.ptp(block.points)) for block in rounded.blocks) >= LARGEST_SPAN // 2:
        raise InputError(
            f"On the scale {scale.text}, this card's scores would span over {LARGEST_SPAN // 2:,} points. Let fewer "
            "points double the odds."
        )

    log_odds = card.intercept + card.slope * card.totals(columns)[:, 0]
    left_over = log_odds - rounded.totals(columns)[:, 0] / scale.factor
    rounded = replace(rounded, intercept=float(np.average(left_over, weights=sample_weight)))
    return with_base_points(_with_usual_points(rounded, columns, sample_weight), scale, rule)
