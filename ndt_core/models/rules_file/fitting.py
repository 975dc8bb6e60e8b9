"""Fits what a rules file leaves open: the points that are a question mark, and the line from a total to a score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.models.binning import sorted_known
from ndt_core.models.directions import Directions
from ndt_core.models.edges import manner_of
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import LARGEST_SPAN, Card
from ndt_core.models.rules_file.lines import Line, blocks_of
from ndt_core.models.rules_file.obeying import OpenCard
from ndt_core.tables.encoding.columns import Columns

_RIDGE = 2.0  # on a line's weight, so that one with few rows stays near the others
_SPAN, _WIDEST = 15, 60  # of fitted points: where nothing else sets their scale, and at most
_FLATTEST = 1e-3  # slope, for one standard deviation of the totals. A higher total must never mean less
_MOST_ORDERED = 600  # weights that are fitted under directions


def _fit(
    lesson: TrainingSet, totals: Floats, marks: Floats, slope: float | None = None, orders: Floats | None = None
) -> tuple[float, Floats, Floats]:
    """The slope, `offsets[output]` and `weights[mark, output]` whose scores fit best.

    The scores are `slope * totals[row, output] + offsets + marks[row, mark] @ weights`. Each row of `orders`, times the
    slope and the flat weights, must not be negative.
    """
    outputs, centre = totals.shape[1], totals.mean(axis=0)
    spread, scale = float((totals - centre).std()) or 1.0, 1 / np.sqrt(len(totals))
    standard, values = (totals - centre).T / spread, np.vstack([np.ones(len(totals)), marks.T])
    ridges = np.array([0.02, *[1e-3] * outputs, *[_RIDGE] * (marks.shape[1] * outputs)])

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        predicted, losses = lesson.predict_with_deviance(flat[0] * standard + flat[1:].reshape(-1, outputs).T @ values)
        misses = lesson.sample_weight * (predicted - lesson.y)
        pulls = np.append(np.vdot(standard, misses), values @ misses.T) + ridges * flat
        return scale * (lesson.sample_weight @ losses + ridges @ flat**2) / 2, scale * pulls

    low, high = np.full(len(ridges), -np.inf), np.full(len(ridges), np.inf)
    low[0], high[0] = (_FLATTEST, np.inf) if slope is None else (slope * spread,) * 2
    held = []
    if orders is not None and len(orders) and len(ridges) <= _MOST_ORDERED:
        matrix = np.column_stack([orders[:, 0] / spread, np.zeros((len(orders), outputs)), orders[:, 1:]])
        held.append(scipy.optimize.LinearConstraint(matrix, 0))
    start = np.zeros(len(ridges)).clip(low, high)
    bounds = scipy.optimize.Bounds(low, high)
    flat = scipy.optimize.minimize(loss_and_slope, start, jac=True, bounds=bounds, constraints=held, tol=1e-8).x
    offsets, *_ = weights = flat[1:].reshape(-1, outputs)
    return flat[0] / spread, offsets - flat[0] / spread * centre, weights[1:]


def fit_line(lesson: TrainingSet, totals: Ints, slope: float | None = None) -> tuple[float, Floats]:
    """The slope, unless it is given, and each output's offset."""
    return _fit(lesson, totals.astype(np.float64), np.zeros((len(totals), 0)), slope)[:2]


def with_fitted_points(
    lines: Sequence[Line], width: int, lesson: TrainingSet, slope: float | None, directions: Directions
) -> list[Line]:
    """Open points are fitted on the scale of the others, or of `slope`. They count as the lesson's outputs do."""
    if not (free := [place for place, line in enumerate(lines) if line.points is None]):
        return list(lines)
    columns, marks = lesson.columns, np.eye(len(lines), dtype=int)[:, free].tolist()
    fixed = blocks_of(lines, width)
    marked = blocks_of([Line(line.tests, tuple(own)) for line, own in zip(lines, marks, strict=True)], len(free))
    totals = Card(fixed, (0,) * width, 1, 0, False).totals(columns).astype(np.float64)
    holds = np.array([lines[place].holds(columns) for place in free], np.float64).T
    open_card = OpenCard(fixed, marked, columns, directions)
    unit, _, weights = _fit(lesson, totals, holds, slope, open_card.steps_within_questions())
    whole = [
        own
        for block, own in zip(fixed, marked, strict=True)
        if not block.points.any() and (own.points.sum(axis=1) == 1).all()
    ]
    for own in whole:  # in a question whose every answer is fitted, one that no row gave counts as an average row
        rows = holds.sum(axis=0) * (own_lines := own.points.any(axis=0))
        unseen = own.points[-1 - (own.bands.role == "set") :].any(axis=0) & own_lines & (rows == 0)
        weights[unseen] = rows @ weights / max(rows.sum(), 1)
    if width > 1:  # what all classes get alike changes nothing
        weights = weights - weights[:, [directions.event]]
    if slope is None:
        span = float(np.ptp(np.append(weights, 0))) or 1.0
        unit = max(unit, span / _WIDEST) if np.ptp(totals, axis=0).any() else span / _SPAN
    points: Ints = np.rint(weights / unit + 1e-6).clip(-LARGEST_SPAN, LARGEST_SPAN).astype(np.intp)
    points = open_card.nearest_obeying(points)
    points -= points.min(axis=1, keepdims=True) * (width > 1)
    for own_lines in (own.points.any(axis=0) for own in whole if own.parent is None):
        points[own_lines] -= points[own_lines].min(axis=0)  # as it is always asked, it may as well start from 0
    found = dict(zip(free, map(tuple, points.tolist()), strict=True))
    return [Line(line.tests, found.get(place, line.points)) for place, line in enumerate(lines)]


def card_of(lines: Sequence[Line], width: int, columns: Columns, is_number: bool) -> Card:
    """The card of these lines, worded and with its usual points by these rows. Its total is still its score."""
    card, blocks = Card(blocks_of(lines, width), (0,) * width, 1.0, 0.0, is_number), []
    if sum(int(np.ptp(np.append(each.points, 0))) for each in card.blocks) >= LARGEST_SPAN // 2:
        raise InputError(f"The totals span over {LARGEST_SPAN // 2:,} points. Scale all the points down.")
    for block, answers in zip(card.blocks, card.answers(columns), strict=True):
        bands = block.bands
        if bands.role == "value" and all(edge > 0 and edge.is_integer() for edge in bands.edges):
            distinct = np.unique(sorted_known(columns.measured(bands.column, "value")))
            manner = manner_of(distinct, columns.inputs[bands.column], "value")
            bands = replace(bands, manner="count" if manner == "flag" and bands.edges[-1:] > (1,) else manner)
        blocks.append(replace(block, bands=bands, usual=block.points_for(answers).mean(axis=0).round(2) + 0.0))
    return replace(card, blocks=tuple(blocks))
