"""Turns fitted coefficients into the round rates and amounts that a sheet prints, and that it then predicts by."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.rate_lines import RateLine, Stretch, effect_of, printed_amount
from ndt_core.models.families.named_levels import merge_keeping_names
from ndt_core.models.families.rate_sheet.fit import CodedRows, Derivatives
from ndt_core.models.families.rate_sheet.selection import DraftSheet
from ndt_core.models.families.rate_sheet.shaping import ShapedLine
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.training_data import EncodedRows
from ndt_core.tables.encoding.features import Input
from ndt_core.tasks.links import LARGEST_LOGARITHM

# Rounding to a step `s` adds the variance `s² / 12`. A step is at most each of these shares.
_SHARE_OF_TARGET_SPREAD = 0.06
_SHARE_OF_RESIDUAL_SPREAD = 0.2
_SHARE_OF_LINE_SPREAD = 0.5
_FINEST_SHARE_OF_TARGET_SPREAD = 0.002  # so that an exact fit still has numbers that can be read
_COARSEST_LOGARITHM = 0.025  # Rare events vary so much from row to row that their spread sets no useful limit.
_LOWEST_LOGARITHM = -20.0  # whose percentage can still be told from -100
_FINER_FOR_THE_START = 4
_MOST_DOUBLINGS = 20  # of a line that is required, until it no longer rounds to nothing

_FEWEST_UNITS = 3  # in a column's range
_STEEPEST_LOGARITHM = 2.0  # over one unit. A percentage near -100, or of many thousands, cannot be read.
_ALLOWING_FOR_ROUNDING = 1 + 1e-9  # as 0.3 - 0.2 is just under 0.1
_UNITS_OF_DAYS = (365, 30, 7, 1)
_UNITS_OF_SECONDS = (3600, 60, 1)
_MOST_DIGITS = 12
_LARGEST_EXPONENT = 300


def round_to_step(value: float, most: float) -> float:
    """Return the nearest multiple of the largest of ... 5, 2, 1, 0.5 ... that is at most `most`.

    >>> round_to_step(4630, 700), round_to_step(0.0337, 0.003)
    (4500.0, 0.034)
    """
    most = max(most, abs(value) * 10.0**-_MOST_DIGITS, 10.0**-_LARGEST_EXPONENT)
    power = math.floor(math.log10(most))
    digit = max(digit for digit in (1, 2, 5) if digit == 1 or digit * 10.0**power <= most)
    step = digit * 10.0**power
    return float(f"{round(value / step) * step:.{_MOST_DIGITS}g}") + 0.0  # never -0.0


def round_amount(effect: float, tolerance: float, multiplies: bool) -> float:
    """Return a round amount, or percentage, whose effect is within half the `tolerance` of this one."""
    if not multiplies:
        return round_to_step(effect, tolerance)
    percentage = printed_amount(max(effect, _LOWEST_LOGARITHM), multiplies)
    return round_to_step(percentage, (100 + percentage) * min(tolerance, _COARSEST_LOGARITHM))


def rounding_tolerance(coded: CodedRows, fitted: Derivatives) -> float:
    """Return the largest step, in a sheet's sum, to which its numbers can be rounded at next to no cost."""
    total_hessian = float(fitted.hessian.sum())
    target_spread = math.sqrt(max(coded.constant_fit.deviance, 0) / total_hessian) or 1.0
    residual_spread = math.sqrt(max(fitted.deviance, 0) / total_hessian)
    tolerance = min(_SHARE_OF_TARGET_SPREAD * target_spread, _SHARE_OF_RESIDUAL_SPREAD * residual_spread)
    tolerance = max(tolerance, _FINEST_SHARE_OF_TARGET_SPREAD * target_spread)
    if coded.multiplies:
        return min(tolerance, _COARSEST_LOGARITHM)
    return coded.coding.decode_increments(np.array([tolerance])).item()


def round_sheet(draft_sheet: DraftSheet) -> RateSheet:
    """Return the sheet as it is printed. A line whose numbers all round to nothing is left out, if it may be."""
    coded = draft_sheet.coded
    tolerance = rounding_tolerance(coded, draft_sheet.fit.derivatives)
    lines = []
    for place, shaped in enumerate(draft_sheet.lines):
        coefficients = draft_sheet.fit.coefficients[draft_sheet.terms_of(place)]
        line = round_line(shaped, coefficients, coded, tolerance)
        if shaped.finest in draft_sheet.required and not _parts_values(line, shaped):
            line = _least_line(shaped, coefficients, coded, tolerance)
        if line.stretches or any(line.amounts):
            lines.append(line)
    return completed_sheet(lines, coded.rows, coded.multiplies, tolerance)


def _parts_values(line: RateLine, shaped: ShapedLine) -> bool:
    """Return whether a printed line tells known values apart, and not just the gaps or the other levels."""
    if shaped.draft.knots:
        return bool(line.stretches)
    n_named = len(line.bands.groups) or line.bands.gap_answer
    return n_named > 1


def _least_line(shaped: ShapedLine, coefficients: Floats, coded: CodedRows, tolerance: float) -> RateLine:
    """Return a line that would round to nothing, made just steep enough to be printed.

    It goes the way of the column's direction, or else as it was fitted.
    """
    n_terms = shaped.draft.n_shape_terms
    pattern = coefficients[:n_terms]
    if shaped.signs[0] or not pattern.any():
        pattern = np.zeros(n_terms)
        pattern[n_terms // 2] = shaped.signs[0] or 1
    pattern = pattern / np.abs(coded.coding.decode_increments(pattern)).max()

    coefficients = coefficients.copy()
    for n_doublings in range(_MOST_DOUBLINGS):
        coefficients[:n_terms] = pattern * tolerance * 2**n_doublings
        line = round_line(shaped, coefficients, coded, tolerance)
        if _parts_values(line, shaped):
            break
    return line


def completed_sheet(
    lines: Sequence[RateLine], rows: EncodedRows, multiplies: bool, tolerance: float, start: float | None = None
) -> RateSheet:
    """Return the sheet of these lines, each with its usual effect. Unless a start is given, it makes the mean right."""
    weights = rows.training_weight / rows.training_weight.sum()
    sums = np.zeros(len(rows))
    completed = []
    for line in lines:
        effects = line.effects(rows.columns)
        sums += effects
        completed.append(replace(line, usual=float(f"{weights @ effects:.6g}")))

    step = tolerance / _FINER_FOR_THE_START
    if np.ptp(rows.targets) == 0:  # A constant has no spread to round by, so it keeps its digits.
        step = 0.0
    if start is None and multiplies:
        factors = np.exp(sums.clip(-LARGEST_LOGARITHM, LARGEST_LOGARITHM))
        exact = max(float(weights @ rows.targets) / float(weights @ factors), 10.0**-_LARGEST_EXPONENT)
        start = round_to_step(exact, exact * step)
    elif start is None:
        exact = float(weights @ (rows.targets - sums))
        start = round_to_step(exact, step)
    return RateSheet(start, tuple(completed), multiplies)


def round_line(shaped: ShapedLine, coefficients: Floats, coded: CodedRows, tolerance: float) -> RateLine:
    """Return one line as it is printed. `coefficients` are on the scale of the coded target."""
    draft = shaped.draft
    multiplies = coded.multiplies
    line_spread = np.std(coefficients @ draft.term_values, keepdims=True)
    if line_spread > 0:
        tolerance = min(tolerance, _SHARE_OF_LINE_SPREAD * coded.coding.decode_increments(line_spread).item())
    coefficients = coded.coding.decode_increments(coefficients)

    # The start of the sheet takes what the first answer would add, unless only some rows get the line.
    effects = coefficients @ draft.terms_by_answer
    if draft.gate is None:
        effects = effects - effects[0]
    amounts = np.array([round_amount(effect, tolerance, multiplies) for effect in effects.tolist()])
    sign = int(shaped.signs[0]) if draft.n_shape_terms else 0
    if sign:  # Percentages are rounded to steps of unlike size, which could put two close ones out of order.
        amounts[: draft.n_named] = sign * np.maximum.accumulate(sign * amounts[: draft.n_named])
    if draft.other_as is not None:
        amounts[draft.bands.other_answer] = amounts[draft.other_as]

    source = draft.columns.inputs[draft.column]
    stretches: tuple[Stretch, ...] = ()
    if draft.knots:
        rises = coefficients[: draft.n_shape_terms]
        units = _choose_units(draft.knots, rises, source, multiplies)
        stretches = _round_stretches(draft.knots, rises, units, tolerance, multiplies)
    bands, merged_amounts = _merge_answers(draft.bands, amounts.tolist(), source)
    only_if = () if draft.gate is None else (draft.gate,)
    return RateLine(bands, merged_amounts, stretches, only_if, multiplies)


def _choose_units(knots: Sequence[float], rises: Floats, source: Input, multiplies: bool) -> list[float]:
    """Return for each stretch the round unit for which its rate is given, such as 100 for "+3% for each 100"."""
    widths = np.diff(knots)
    slopes = np.abs(rises) / widths
    longest = np.minimum(widths, widths.sum() / _FEWEST_UNITS)
    if all(knot.is_integer() for knot in knots):
        longest = np.maximum(longest, 1)
    if multiplies:
        longest = longest / np.maximum(longest * slopes / _STEEPEST_LOGARITHM, 1)

    if source.kind == "date":
        return [_longest_within(_UNITS_OF_DAYS, most) for most in longest]
    if source.format and source.format.display != "number":
        return [_longest_within(_UNITS_OF_SECONDS, most) for most in longest]
    # A plain "for each 1" is the easiest to work with, where it leaves rates of some size.
    if not multiplies and slopes.max() >= 1:
        longest = np.minimum(longest, 1)
    return [float(f"1e{math.floor(math.log10(most * _ALLOWING_FOR_ROUNDING))}") for most in longest]


def _longest_within(units: Sequence[int], most: float) -> float:
    return float(max(unit for unit in units if unit <= max(most, 1)))


def _round_stretches(
    knots: Sequence[float], rises: Floats, units: Sequence[float], tolerance: float, multiplies: bool
) -> tuple[Stretch, ...]:
    """Return a stretch for each rate that is not 0. Neighbours with the same rate are joined."""
    stretches: list[Stretch] = []
    shortfall = 0.0  # of the rounded line so far, which the next rate makes good
    for (low, high), rise, unit in zip(pairwise(knots), rises.tolist(), units, strict=True):
        n_units = (high - low) / unit
        rate = round_amount((rise + shortfall) / n_units, tolerance / n_units, multiplies)
        if rate * math.copysign(1, rise) < 0 or rise == 0:  # No rate changes its sign, as that may be a direction's.
            rate = 0.0
        shortfall += rise - effect_of(rate, multiplies) * n_units
        if stretches and (stretches[-1].high, stretches[-1].unit, stretches[-1].rate) == (low, unit, rate):
            stretches[-1] = replace(stretches[-1], high=high)
        elif rate:
            stretches.append(Stretch(low, high, unit, rate))
    return tuple(stretches)


def _merge_answers(bands: Bands, amounts: list[float], source: Input) -> tuple[Bands, tuple[float, ...]]:
    """Join the answers that have the same amount. Levels with no order are listed from the lowest amount up."""
    if bands.role == "set" and not source.ordered:
        order = sorted(range(bands.other_answer), key=amounts.__getitem__)
        bands = replace(bands, groups=tuple(bands.groups[answer] for answer in order))
        amounts = [*(amounts[answer] for answer in order), *amounts[bands.other_answer :]]
    merged, new_answers = merge_keeping_names(bands, amounts)
    amount_by_answer = dict(zip(new_answers, amounts, strict=True))
    return merged, tuple(amount_by_answer[answer] + 0.0 for answer in range(len(merged)))
