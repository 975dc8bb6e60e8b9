"""Fits what a rules file leaves open: the points that are a question mark, and the line from a total to a score."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.models.binning import sorted_known
from ndt_core.models.description.bands import Bands
from ndt_core.models.directions import Directions
from ndt_core.models.edges import manner_of
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import LARGEST_SPAN, Block, Card, tables_of
from ndt_core.models.rules_file.lines import RuleLine, blocks_of
from ndt_core.models.rules_file.obeying import OpenCard
from ndt_core.tables.encoding.columns import Columns

_SLOPE_RIDGE = 0.02
_OFFSET_RIDGE = 1e-3
_WEIGHT_RIDGE = 2.0  # on a line's weight, so that one with few rows stays near the others
_USUAL_SPAN = 15  # of fitted points, where nothing else sets their scale
_WIDEST_SPAN = 60  # of fitted points
_FLATTEST = 1e-3  # slope, for one standard deviation of the totals. A higher total must never mean less
_MOST_CONSTRAINED = 600  # parameters that are fitted under directions


class _FittedScores(NamedTuple):
    """The scores are `slope * totals[row, output] + offsets + holds[row, line] @ weights`."""

    slope: float
    offsets: Floats  # [output]
    weights: Floats  # [line, output]


def _fit_scores(
    lesson: TrainingSet, totals: Floats, holds: Floats, slope: float | None = None, steps: Floats | None = None
) -> _FittedScores:
    """Fit the scores by a penalised loss. A `slope` that is given is kept.

    `holds[row, line]` is 1 where an open line holds. Each row of `steps`, times the slope and the flat weights, must
    not be negative.
    """
    # The parameters are the slope on the standardised totals, the offsets, and then the flat weights.
    n_rows, n_outputs = totals.shape
    centre = totals.mean(axis=0)
    spread = float((totals - centre).std()) or 1.0
    standardised = (totals - centre).T / spread
    design = np.vstack([np.ones(n_rows), holds.T])
    ridges = np.repeat([_SLOPE_RIDGE, _OFFSET_RIDGE, _WEIGHT_RIDGE], [1, n_outputs, holds.shape[1] * n_outputs])
    loss_scale = 1 / np.sqrt(n_rows)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        scores = parameters[0] * standardised + parameters[1:].reshape(-1, n_outputs).T @ design
        predicted, losses = lesson.predict_with_deviance(scores)
        residuals = lesson.sample_weight * (predicted - lesson.y)
        gradient = np.append(np.vdot(standardised, residuals), design @ residuals.T) + ridges * parameters
        loss = loss_scale * (lesson.sample_weight @ losses + ridges @ parameters**2) / 2
        return loss, loss_scale * gradient

    # Only the slope has bounds.
    low = np.full(len(ridges), -np.inf)
    high = np.full(len(ridges), np.inf)
    if slope is None:
        low[0] = _FLATTEST
    else:
        low[0] = high[0] = slope * spread
    constraints = []
    if steps is not None and len(steps) and len(ridges) <= _MOST_CONSTRAINED:
        matrix = np.column_stack([steps[:, 0] / spread, np.zeros((len(steps), n_outputs)), steps[:, 1:]])
        constraints.append(scipy.optimize.LinearConstraint(matrix, 0))

    start = np.zeros(len(ridges)).clip(low, high)
    bounds = scipy.optimize.Bounds(low, high)
    best = scipy.optimize.minimize(loss_and_gradient, start, jac=True, bounds=bounds, constraints=constraints, tol=1e-8)

    # Undo the standardising.
    fitted_slope = best.x[0] / spread
    coefficients = best.x[1:].reshape(-1, n_outputs)
    return _FittedScores(fitted_slope, offsets=coefficients[0] - fitted_slope * centre, weights=coefficients[1:])


def fit_line(lesson: TrainingSet, totals: Ints, slope: float | None = None) -> tuple[float, Floats]:
    """Return the slope, unless it is given, and each output's offset, of the line from a total to a score."""
    fitted = _fit_scores(lesson, totals.astype(np.float64), np.zeros((len(totals), 0)), slope)
    return fitted.slope, fitted.offsets


def with_fitted_points(
    lines: Sequence[RuleLine], width: int, lesson: TrainingSet, slope: float | None, directions: Directions
) -> list[RuleLine]:
    """Return the lines with `width` whole points in place of each question mark.

    Those are fitted on the scale of the other points, or of `slope`. They count as the lesson's outputs do.
    """
    open_places = [place for place, line in enumerate(lines) if line.points is None]
    if not open_places:
        return list(lines)

    # The blocks are made twice: with the typed points, and with a mark for each open line in place of points.
    columns = lesson.columns
    typed = blocks_of(lines, width)
    marks = np.eye(len(lines), dtype=int)[:, open_places].tolist()
    marked_lines = [RuleLine(line.tests, tuple(line_marks)) for line, line_marks in zip(lines, marks, strict=True)]
    marked = blocks_of(marked_lines, len(open_places))
    open_card = OpenCard(tables_of(typed), tables_of(marked), columns, directions)
    # In these, every answer has exactly one open line and no typed points.
    wholly_open = [
        marked_block
        for typed_block, marked_block in zip(typed, marked, strict=True)
        if not typed_block.points.any() and (marked_block.points.sum(axis=1) == 1).all()
    ]

    # Fit a weight for each open line, in units of the score.
    totals = _bare_card(typed, width, is_number=False).totals(columns).astype(np.float64)
    holds = np.array([lines[place].holds(columns) for place in open_places], np.float64).T
    fitted = _fit_scores(lesson, totals, holds, slope, open_card.steps_within_questions())
    weights = fitted.weights
    for block in wholly_open:
        _average_unseen_answers(weights, block, holds.sum(axis=0))
    if width > 1:  # What all classes get alike changes nothing.
        weights = weights - weights[:, [directions.event]]

    # Round the weights to whole points that obey the directions.
    point_worth = fitted.slope if slope is not None else _choose_point_worth(weights, totals, fitted.slope)
    points: Ints = np.rint(weights / point_worth + 1e-6).clip(-LARGEST_SPAN, LARGEST_SPAN).astype(np.intp)
    points = open_card.nearest_obeying(points)

    # Let the points start from 0 wherever that moves no row against another.
    if width > 1:
        points -= points.min(axis=1, keepdims=True)
    for block in wholly_open:
        if block.parent is None:
            is_in_block = block.points.any(axis=0)
            points[is_in_block] -= points[is_in_block].min(axis=0)

    filled = list(lines)
    for place, line_points in zip(open_places, points.tolist(), strict=True):
        filled[place] = RuleLine(lines[place].tests, tuple(line_points))
    return filled


def _average_unseen_answers(weights: Floats, marked: Block, rows_by_line: Floats) -> None:
    """Give a gap or any other level the weight of an average row, in place, if no row gave that answer."""
    is_in_block = marked.points.any(axis=0)
    n_rows = rows_by_line * is_in_block
    bands = marked.bands
    first_fallback = bands.other_answer if bands.role == "set" else bands.gap_answer
    is_unseen = marked.points[first_fallback:].any(axis=0) & (n_rows == 0)
    weights[is_unseen] = n_rows @ weights / max(n_rows.sum(), 1)


def _choose_point_worth(weights: Floats, typed_totals: Floats, fitted_slope: float) -> float:
    """Return what a fitted point is to add to the score: as much as a typed one, if those tell any rows apart."""
    span = float(np.ptp(np.append(weights, 0))) or 1.0
    if np.ptp(typed_totals, axis=0).any():
        return max(fitted_slope, span / _WIDEST_SPAN)
    return span / _USUAL_SPAN


def _bare_card(blocks: tuple[Block, ...], width: int, is_number: bool) -> Card:
    """Return a card whose score is its total."""
    return Card(blocks, start=(0,) * width, slope=1.0, intercept=0.0, is_number=is_number)


def card_of(lines: Sequence[RuleLine], width: int, columns: Columns, is_number: bool) -> Card:
    """Return the card of some lines, worded and with its usual points by these rows. Its total is still its score."""
    card = _bare_card(blocks_of(lines, width), width, is_number)
    span = sum(int(np.ptp(np.append(block.points, 0))) for block in card.blocks)
    if span >= LARGEST_SPAN // 2:
        raise InputError(f"The totals span over {LARGEST_SPAN // 2:,} points. Scale all the points down.")
    blocks = []
    for block, answers in zip(card.blocks, card.answers(columns), strict=True):
        usual = block.points_for(answers).mean(axis=0).round(2) + 0.0  # never -0.0
        blocks.append(replace(block, bands=with_manner(block.bands, columns), usual=usual))
    return replace(card, blocks=tuple(blocks))


def with_manner(bands: Bands, columns: Columns) -> Bands:
    """Have bands with whole edges worded as those of a count or a flag, if the rows show their column to be one."""
    if bands.role != "value" or not all(edge > 0 and edge.is_integer() for edge in bands.edges):
        return bands
    distinct = np.unique(sorted_known(columns.measured(bands.column, "value")))
    manner = manner_of(distinct, columns.inputs[bands.column], "value")
    if manner == "flag" and any(edge > 1 for edge in bands.edges):
        manner = "count"
    return replace(bands, manner=manner)
