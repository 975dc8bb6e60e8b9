"""The terms by which columns, formulas and a card's questions enter the fits that compare formulas."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.card import Card
from ndt_core.tables.encoding.columns import Columns

_KNOTS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)  # of a curve, as quantiles. It is flat beyond the outer ones
_FEWER_KNOTS = (0.01, 0.25, 0.5, 0.75, 0.99)
_ROWS_FOR_ALL_KNOTS = 500


@dataclass(frozen=True, eq=False)
class Question:
    """What one question of the card, or a formula that has been chosen, adds to a fit."""

    columns: frozenset[str]  # that it reads. A chosen formula names none, as it is never taken out
    terms: Floats  # [row, term], each within a range of 1


def curve_terms(values: Floats) -> Floats:
    """Return `terms[row, term]` whose sums are the *curves* over some values: straight pieces, and a value for gaps."""
    is_gap = np.isnan(values)
    if is_gap.all():
        return np.empty((len(values), 0))
    shares = _KNOTS if len(values) >= _ROWS_FOR_ALL_KNOTS else _FEWER_KNOTS
    knots = np.unique(np.quantile(values[~is_gap], shares))
    filled = np.where(is_gap, knots[0], values)
    # Each ramp rises from 0 to 1 between two neighbouring knots.
    ramps = (filled[:, None].clip(knots[:-1], knots[1:]) - knots[:-1]) / np.diff(knots)
    if is_gap.any():
        return np.column_stack([ramps, is_gap])
    return ramps


def questions_of(card: Card, columns: Columns) -> list[Question]:
    """Return the points that each question gives these rows. One under an "only if" reads that column too."""
    questions: list[Question] = []
    for block, answers in zip(card.blocks, card.answers(columns), strict=True):
        names = frozenset([block.bands.feature.column])
        if block.parent is not None:
            names |= questions[block.parent].columns
        points = block.points_for(answers).astype(np.float64)
        questions.append(Question(names, (points - points.min()) / (np.ptp(points) or 1)))
    return questions


def terms_without(questions: Sequence[Question], columns: Collection[str]) -> list[Floats]:
    """Return the terms of the questions that read none of these columns."""
    return [question.terms for question in questions if question.columns.isdisjoint(columns)]
