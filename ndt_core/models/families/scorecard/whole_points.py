"""Turns a draft's coefficients into small whole points. Only the line from the total to the score is fitted again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.models.description.terms import look_up_points
from ndt_core.models.families.named_levels import merge_keeping_names
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.models.families.scorecard.questions import CandidateQuestion
from ndt_core.models.families.scorecard.selection import DraftCard
from ndt_core.models.forms.card import Block, Card, from_zero
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.tasks.links import LARGEST_LOGARITHM, logarithm_of_percent, percent_of
from ndt_core.tasks.target_coding import ScaledAmount, TargetCoding

# What the points of the widest question may span.
_LEAST_SPAN = 5
_MOST_SPAN = 30
_MOST_SPAN_FOR_A_NUMBER = 50
_ROUND_WORTHS = (5, 2.5, 2, 1)  # times a power of ten: what a point may be worth in a numeric target's own units
_ROUND_PERCENTS = (
    7.5,
    5,
    4,
    3,
    2.5,
    2,
    1.5,
    1,
)  # the same in per cent, on a card that multiplies
_FEWEST_DIGITS_OF_A_START = 3
_TOLERATED_ERROR = 0.005  # of the scores' variance, that rounding may add before a finer scale is taken


class _ScaledBlocks(NamedTuple):
    """Questions with whole points, and the line `intercept + slope * (start + points)` that gives their scores."""

    blocks: Sequence[Block]
    slope: float
    intercept: float = 0.0
    start: tuple[int, ...] = (0,)


class _ExactQuestion:
    """One question before rounding. `values[answer, output]` is what its terms together add to the scores."""

    def __init__(self, draft: DraftCard, question: CandidateQuestion) -> None:
        self.question = question
        n_answers = len(question.binning)
        self.values = np.zeros((n_answers, draft.fit.n_outputs))
        for term, coefficients in zip(draft.terms, draft.fit.coefficients[1:], strict=True):
            if term.question is question:
                self.values += np.outer(term.shape[:n_answers], coefficients)

        # The share of the real rows that give each answer. Under a gate, the shares add up to less than 1.
        self.shares = question.counts / question.n_real_rows

        # The answers with too few rows to learn from get the points of an average row among the others.
        learnt_shares = self.shares * question.is_learnt
        self.values[~question.is_learnt] = learnt_shares @ self.values / (learnt_shares.sum() or 1)
        question.copy_to_other_levels(self.values)

        # Under a gate some levels may have too few rows to be named. They count as any other level.
        self.is_unnamed = np.zeros(n_answers, bool)
        if question.gate and question.binning.role == "set":
            other_answer = question.binning.other_answer
            self.is_unnamed[:other_answer] = ~question.is_learnt[:other_answer]
            self.values[self.is_unnamed] = self.values[other_answer]

        self.is_required = question in draft.required
        self._term_shapes = [term.shape for term in draft.terms if term.question is question]
        self._sign = draft.directions.sign(question.binning.column)
        self._directed_event = draft.directions.event if self._sign else None

    def _mean_values(self) -> Floats:
        """Return the mean value for each output, over the real rows that are asked."""
        return self.shares @ self.values / (self.shares.sum() or 1)

    def anchor(self) -> Floats:
        """Shift the values so that the commonest answer gets 0, which is whole on any scale. Return the shift.

        With more than two classes the values are centred instead. What all classes get alike changes nothing, so the
        lowest value of each answer is then made 0.
        """
        if self.values.shape[1] == 1:
            shift = self.values[self.shares.argmax()]
            self.values = self.values - shift
            return shift
        shift = self._mean_values()
        centred = self.values - shift
        self.values = centred - centred.min(axis=1, keepdims=True)
        return shift

    def whole_points(self, point_worth: float) -> Ints:
        """Return `points[answer, output]`, where one point adds `point_worth` to a score."""
        points = self._rounded(point_worth)
        if self.rounds_to_nothing(point_worth):
            return points + self._least_points()
        return points

    def rounds_to_nothing(self, point_worth: float) -> bool:
        """Return whether the question is required, and rounding would give all its bands the same points."""
        return self.is_required and not self.question.parts_values(self._rounded(point_worth))

    def _least_points(self) -> Ints:
        """Return `points[answer, output]` that set some bands one point apart from the others.

        The point goes the way of the column's direction, or else to the bands with the higher values.
        """
        question = self.question
        points = np.zeros(self.values.shape, np.intp)
        if self._sign:
            steps = [shape == 1 for shape in question.shapes[question.rises] if _is_step(shape, question)]
            is_high = min(steps, key=lambda step: abs(self.shares[step].sum() - 0.5))
            output = self._directed_event if points.shape[1] > 1 else 0
            points[question.is_in_a_band & (is_high == (self._sign > 0)), output] = 1
        else:
            output = int(np.ptp(self.values[question.is_in_a_band], axis=0).argmax())
            # In a balanced table the values may be exactly alike, and then a term's shape stands in for them.
            heights = next(filter(question.parts_values, (self.values[:, output], *self._term_shapes)))
            points[question.is_in_a_band & (heights > _middle(heights[question.is_in_a_band])), output] = 1
        question.copy_to_other_levels(points)
        return points

    def _rounded(self, point_worth: float) -> Ints:
        if self._directed_event is None or self.values.shape[1] == 1:
            return np.rint(self.values / point_worth).astype(np.intp)
        # Under a direction it is each class's distance from the event that is rounded, so that it still goes one way.
        distances = self.values - self.values[:, [self._directed_event]]
        points = np.rint(distances / point_worth + 1e-9).astype(np.intp)
        return points - points.min(axis=1, keepdims=True)

    @property
    def variance(self) -> float:
        """The variance of the values over the real rows, which is how strong the question is."""
        deviations = self.values - self.shares @ self.values
        return float((self.shares @ deviations**2).sum())

    def rounding_variances(self, point_worths: Floats) -> Floats:
        """Return the variance that rounding adds, for each of these worths of a point."""
        worths = point_worths[:, None, None]
        errors = np.rint(self.values / worths) * worths - self.values
        return (self.shares @ errors**2 - (self.shares @ errors) ** 2).sum(axis=1)


def _middle(heights: Floats) -> float:
    """Return the lower middle one of the distinct heights, so that some lie above it."""
    distinct = np.unique(heights)
    return float(distinct[(len(distinct) - 1) // 2])


def _is_step(shape: Floats, question: CandidateQuestion) -> bool:
    """Return whether a shape makes just two bands."""
    return len(np.unique(shape[question.is_in_a_band])) == 2


def round_to_card(draft: DraftCard, coding: TargetCoding) -> Card:
    """Return the draft as a card of whole points. `coding` is what made the draft's `y` of the targets."""
    fit = draft.fit
    exact_questions = _anchored_questions(draft)
    point_worth = _choose_point_worth(exact_questions, coding)
    points = {exact.question: exact.whole_points(point_worth) for exact in exact_questions}
    exact_questions = _in_reading_order(exact_questions, points)
    blocks = _make_blocks(exact_questions, points)

    # The intercepts are what the rounded totals leave of the exact scores, on average.
    totals = np.zeros((fit.training_set.n_rows, fit.n_outputs), np.intp)
    for exact in exact_questions:
        totals += look_up_points(points[exact.question], exact.question.bins)
    intercepts = np.average(fit.scores.T - point_worth * totals, axis=0, weights=fit.hessian)

    if fit.n_outputs > 1:
        scaled = _with_start_for_each_class(blocks, point_worth, intercepts)
    elif coding.scaling is not None:
        scaled = _with_line_in_own_units(blocks, point_worth, intercepts[0], coding.scaling)
    elif isinstance(coding, ScaledAmount):
        scaled = _with_starting_amount(blocks, point_worth, totals[:, 0], fit.training_set, coding)
    else:
        scaled = _with_refitted_line(blocks, point_worth, intercepts[0], totals[:, 0], fit.training_set)
    link = fit.training_set.loss.model_link
    return Card.under_link(link, _merge_like_answers(scaled.blocks), scaled.start, scaled.slope, scaled.intercept)


def _anchored_questions(draft: DraftCard) -> list[_ExactQuestion]:
    """Return the draft's questions with their values anchored."""
    by_question = {question: _ExactQuestion(draft, question) for question in draft.questions}
    # A gated question's shift goes to the answers that pass its gate, so it is anchored before the gate's question.
    for exact in reversed(by_question.values()):
        shift = exact.anchor()
        gate = exact.question.gate
        if gate:
            by_question[gate.parent].values[gate.passes] += shift
    return list(by_question.values())


def _choose_point_worth(questions: Sequence[_ExactQuestion], coding: TargetCoding) -> float:
    """Return what a point adds to the score: as much as rounding allows, so that the points are small."""
    span = max((float(np.ptp(exact.values)) for exact in questions), default=0) or 1.0
    if isinstance(coding, ScaledAmount):
        worths = _possible_percent_worths(span)
    else:
        worths = _possible_point_worths(span, coding.scaling)
    added_variances = np.zeros(len(worths))
    for exact in questions:
        added_variances += exact.rounding_variances(worths)
    is_tolerated = added_variances <= _TOLERATED_ERROR * sum(exact.variance for exact in questions)
    for worth in worths[is_tolerated].tolist():
        # A weak question that is required takes a finer scale. Else a whole point would overstate it by far.
        if not any(exact.rounds_to_nothing(worth) for exact in questions):
            return worth
    if is_tolerated.any():
        return float(worths[is_tolerated][-1])
    return float(worths[added_variances.argmin()])


def _possible_point_worths(span: float, target_scaling: Scaling | None) -> Floats:
    """Return what a point might add to the score, largest first, if the widest question's values have this span."""
    target_scale = 0.0 if target_scaling is None else float(target_scaling.scale[0])
    if not target_scale:
        return span / np.arange(_LEAST_SPAN, _MOST_SPAN + 1)

    # For a numeric target, a point is worth a round amount in its own units.
    top_power = math.floor(math.log10(span * target_scale))
    worths = []
    for power in (top_power, top_power - 1, top_power - 2):
        worths += [multiple * 10.0**power / target_scale for multiple in _ROUND_WORTHS]
    return np.array([worth for worth in worths if span / _MOST_SPAN_FOR_A_NUMBER <= worth <= span / _LEAST_SPAN])


def _possible_percent_worths(span: float) -> Floats:
    """Return what a point might add to the logarithm of an amount, largest first. Each is a round percentage."""
    largest = span / _LEAST_SPAN
    top_power = math.floor(math.log10(percent_of(largest)))
    worths = []
    for power in range(top_power, top_power - 4, -1):
        worths += [logarithm_of_percent(_to_digits(multiple * 10.0**power, 2)) for multiple in _ROUND_PERCENTS]
    return np.array([worth for worth in worths if span / _MOST_SPAN_FOR_A_NUMBER <= worth <= largest])


def _in_reading_order(
    questions: Sequence[_ExactQuestion], points: Mapping[CandidateQuestion, Ints]
) -> list[_ExactQuestion]:
    """Return the strongest question first, each followed by those that its answer gates.

    A question whose answers all get the same points is left out, unless a gate reads it.
    """

    def matters(exact: _ExactQuestion) -> bool:
        return bool(np.ptp(points[exact.question], axis=0).any())

    def is_gated_by(exact: _ExactQuestion, parent: _ExactQuestion) -> bool:
        gate = exact.question.gate
        return gate is not None and gate.parent is parent.question

    strongest_first = sorted(questions, key=lambda exact: -exact.variance)
    ordered = []
    for parent in strongest_first:
        if parent.question.gate:
            continue
        children = [exact for exact in strongest_first if is_gated_by(exact, parent) and matters(exact)]
        if children or matters(parent):
            ordered += [parent, *children]
    return ordered


def _make_blocks(questions: Sequence[_ExactQuestion], points: Mapping[CandidateQuestion, Ints]) -> list[Block]:
    """Return a block for each question, still with a line for each of its fine bins."""
    order = [exact.question for exact in questions]
    blocks = []
    for exact in questions:
        question = exact.question
        groups = question.binning.groups
        bands = replace(question.binning, groups=tuple(compress(groups, ~exact.is_unnamed)))
        block = Block(bands, points[question][~exact.is_unnamed], usual=exact.shares @ points[question])
        if question.gate:
            passing_answers = tuple(np.flatnonzero(question.gate.passes).tolist())
            block = replace(block, parent=order.index(question.gate.parent), when=passing_answers)
        blocks.append(block)
    return blocks


def _merge_like_answers(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Return the blocks with one line for all the answers that get the same points and lead to the same questions."""
    merged = list(blocks)
    for index in range(len(merged)):
        block = merged[index]
        children = [child for child in range(len(merged)) if merged[child].parent == index]
        # An answer's outcome is its points, and then for each child whether the answer leads to it.
        outcomes = [tuple(points) for points in block.points.tolist()]
        for child in children:
            outcomes = [(*outcome, answer in merged[child].when) for answer, outcome in enumerate(outcomes)]
        bands, new_answer_of = merge_keeping_names(block.bands, outcomes)

        # Each merged answer takes the points of the first answer that went into it.
        first_answers = [new_answer_of.index(new_answer) for new_answer in range(len(bands))]
        usual = block.usual.round(2) + 0.0  # adding 0 turns -0.0 into 0.0
        merged[index] = replace(block, bands=bands, points=block.points[first_answers], usual=usual)
        for child in children:
            when = {new_answer_of[answer] for answer in merged[child].when}
            merged[child] = replace(merged[child], when=tuple(sorted(when)))
    return tuple(merged)


def _to_digits(value: float, n_digits: int) -> float:
    """Round a value to this many significant digits."""
    return float(f"{value:.{n_digits}g}")


def _with_start_for_each_class(blocks: Sequence[Block], point_worth: float, intercepts: Floats) -> _ScaledBlocks:
    """Return the blocks with a line on which each class starts with its intercept, in whole points."""
    start = np.rint((intercepts - intercepts.min()) / point_worth).astype(int)
    slope = _to_digits(point_worth, 4)
    return _ScaledBlocks(blocks, slope, start=tuple(start.tolist()))


def _with_line_in_own_units(
    blocks: Sequence[Block], point_worth: float, intercept: float, target_scaling: Scaling
) -> _ScaledBlocks:
    """Return the blocks with a line in the target's own units, whose intercept is rounded as finely as its slope."""
    lowered_blocks, points_taken_off = from_zero(blocks)
    scale = target_scaling.scale[0]
    slope = _to_digits(point_worth * scale, 2)
    intercept = float(target_scaling.centre[0] + scale * (intercept + point_worth * points_taken_off))
    intercept = round(intercept, 1 - math.floor(math.log10(slope))) + 0.0
    return _ScaledBlocks(lowered_blocks, slope, intercept)


def _with_starting_amount(
    blocks: Sequence[Block], point_worth: float, totals: Ints, training_set: TrainingSet, coding: TargetCoding
) -> _ScaledBlocks:
    """Return the blocks of a card that multiplies, with the amount that a total of 0 stands for."""
    lowered_blocks, points_taken_off = from_zero(blocks)
    y = coding.unlabelled(training_set.y[0].astype(np.float64))
    intercept = fit_log_start(y, totals - points_taken_off, point_worth, training_set.sample_weight)
    return _ScaledBlocks(lowered_blocks, point_worth, intercept)


def fit_log_start(amounts: Floats, totals: Ints, slope: float, sample_weight: Weights) -> float:
    """Return the intercept of a card that multiplies, which is the logarithm of a round amount.

    The least Poisson loss is where the predictions add up to what the `amounts` do. The start is then rounded about ten
    times as finely as one point moves it.
    """
    mean_amount = np.average(amounts, weights=sample_weight)
    # The highest total is taken out of the powers, so that none overflows.
    highest = int(totals.max())
    mean_factor = np.average(np.exp(slope * (totals - highest)), weights=sample_weight)
    logarithm = math.log(mean_amount / mean_factor) - slope * highest
    if abs(logarithm) > LARGEST_LOGARITHM:  # The amount is beyond any float.
        return logarithm
    n_digits = max(2 - math.floor(math.log10(slope)), _FEWEST_DIGITS_OF_A_START)
    return math.log(_to_digits(math.exp(logarithm), n_digits))


def _with_refitted_line(
    blocks: Sequence[Block], point_worth: float, intercept: float, totals: Ints, training_set: TrainingSet
) -> _ScaledBlocks:
    """Return the blocks with the line from their rounded totals to the score that has the least loss."""
    term_values = np.array([np.ones(len(totals)), point_worth * totals], np.float32)
    line = RidgeFit(training_set, term_values, coefficients=np.array([[intercept], [1.0]])).optimised()
    intercept, stretch = line.coefficients[:, 0]
    slope = max(stretch, 0) * point_worth  # a higher total must never mean less

    lowered_blocks, points_taken_off = from_zero(blocks)
    intercept = _to_digits(intercept + slope * points_taken_off, 6)
    return _ScaledBlocks(lowered_blocks, _to_digits(slope, 6), intercept)
