"""Fits the numbers that a rate sheet's rules file leaves open, and a further line for such a sheet."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.models.description.rate_lines import RateLine, effect_of
from ndt_core.models.families.rate_sheet.drafts import FEWEST_ROWS, finest_drafts
from ndt_core.models.families.rate_sheet.fit import FREE_PRECISION, WEAK_PRECISION, CodedRows, TermFit
from ndt_core.models.families.rate_sheet.rounding import completed_sheet, round_amount, round_line, rounding_tolerance
from ndt_core.models.families.rate_sheet.shaping import Shaper
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.rules_file.fitting import with_manner
from ndt_core.models.rules_file.sheet_reading import TypedSheet
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.losses import PoissonLoss, SquaredLoss
from ndt_core.wording import quote

_SETTLED = 0.98
_MOST_NEGATIVE = 0.1  # share of the targets, for a sheet that multiplies
_WEIGHT_OF_A_TYPED_AMOUNT = 1e15  # in rows, so that no fitted amount moves it


def has_open_numbers(line: RateLine) -> bool:
    """Return whether any of a line's amounts or rates is still to be fitted."""
    return any(map(math.isnan, (*line.amounts, *(stretch.rate for stretch in line.stretches))))


def worded_by_rows(line: RateLine, columns: Columns) -> RateLine:
    """Return the line with its bands worded as those of a count or a flag, where the rows show them to be one."""
    only_if = tuple(replace(test, bands=with_manner(test.bands, columns)) for test in line.only_if)
    return replace(line, bands=with_manner(line.bands, columns), only_if=only_if)


def _without_open_numbers(line: RateLine) -> RateLine:
    stretches = tuple(stretch for stretch in line.stretches if not math.isnan(stretch.rate))
    return replace(line, amounts=tuple(np.nan_to_num(line.amounts).tolist()), stretches=stretches)


class SheetFitter:
    """Fits what a typed sheet lacks on the training rows of `data`. Every number that it has stays as it is."""

    def __init__(self, sheet: TypedSheet, data: TrainingData) -> None:
        rows = data.train
        if sheet.multiplies:
            # A run's own sheet may multiply although a stray target is negative, if that row was held out.
            if np.mean(rows.targets < 0) > _MOST_NEGATIVE:
                raise InputError("The target has values below 0, which no sheet that multiplies can give. Let it add.")
            rows = replace(rows, targets=rows.targets.clip(0))
        self._sheet = sheet
        self._directions = data.directions
        self._columns = data.train.columns
        self._coded = CodedRows.of(rows, PoissonLoss() if sheet.multiplies else SquaredLoss())
        self._unit = self._coded.coding.decode_increments(np.ones(1)).item()  # of the coded scores, in the sum

    def _fit(self, term_values: list[Floats], precisions: Floats, signs: Ints) -> TermFit:
        """Fit further terms beside all that is typed. The first coefficient is the start's, or 0 if it is typed."""
        sheet = self._sheet
        sums = np.zeros(len(self._columns))
        for line in sheet.lines:
            sums += _without_open_numbers(line).effects(self._columns)
        is_start_open = math.isnan(sheet.start)
        if not is_start_open:
            first_sum = math.log(sheet.start) if sheet.multiplies else sheet.start
            sums += first_sum - self._coded.coding.decode(np.zeros(1)).item()
        fit_from = partial(
            TermFit,
            self._coded,
            np.vstack([np.full(len(sums), float(is_start_open)), *term_values]),
            np.concatenate([[FREE_PRECISION], precisions]),
            np.concatenate([[0], signs]).astype(np.intp),
            offset=sums / self._unit,
        )
        # The ridge follows the noise that is left, which only a fit can tell. So it is repeated until that settles.
        fit = fit_from(near=self._coded.constant_fit)
        before = self._coded.constant_fit
        while fit.derivatives.dispersion < _SETTLED * before.dispersion:
            before = fit.derivatives
            fit = fit_from(near=before)
        return fit

    def completed(self) -> RateSheet:
        """Return the sheet with a round number in place of each open one."""
        sheet = self._sheet
        term_values: list[Floats] = []
        signs: list[int] = []
        for line in sheet.lines:
            applies = line.applies(self._columns)
            for stretch in line.stretches:
                if math.isnan(stretch.rate):
                    covered = stretch.units_covered(line.bands, self._columns) * stretch.unit
                    term_values.append(applies * covered / (stretch.high - stretch.low))
                    signs.append(self._directions.sign(line.column))
            answers = line.bands.answers(self._columns)
            for answer in np.flatnonzero(np.isnan(line.amounts)):
                term_values.append((applies & (answers == answer)).astype(float))
                signs.append(0)
        fit = self._fit(term_values, np.full(len(signs), WEAK_PRECISION), np.array(signs))

        # A sheet whose typed numbers are far off is rounded as finely as one that guesses the mean.
        closest = min(fit.derivatives, self._coded.constant_fit, key=lambda derivatives: derivatives.deviance)
        tolerance = rounding_tolerance(self._coded, closest)
        effects = (self._unit * fit.coefficients[1:]).tolist()
        lines = [worded_by_rows(self._filled(line, effects, tolerance), self._columns) for line in sheet.lines]
        start = None if math.isnan(sheet.start) else sheet.start
        return completed_sheet(lines, self._coded.rows, sheet.multiplies, tolerance, start)

    def _filled(self, line: RateLine, effects: list[float], tolerance: float) -> RateLine:
        """Return the line with its open numbers, whose fitted effects are taken off the front of `effects`."""
        stretches = []
        for stretch in line.stretches:
            rate = stretch.rate
            if math.isnan(rate):
                n_units = (stretch.high - stretch.low) / stretch.unit
                rate = round_amount(effects.pop(0) / n_units, tolerance / n_units, line.multiplies)
            stretches.append(replace(stretch, rate=rate))
        line = replace(line, stretches=tuple(stretches))
        is_open = np.isnan(line.amounts)
        if not is_open.any():
            return line

        by_answer = np.array([effect_of(amount, line.multiplies) for amount in line.amounts])
        by_answer[is_open] = [effects.pop(0) for _ in range(is_open.sum())]
        self._settle_open_answers(line, by_answer)
        amounts = list(line.amounts)
        for answer in np.flatnonzero(is_open):
            amounts[answer] = round_amount(by_answer[answer], tolerance, line.multiplies)
        return replace(line, amounts=tuple(amounts))

    def _settle_open_answers(self, line: RateLine, by_answer: Floats) -> None:
        """Give an open answer of too few rows the effect of an average row, and obey any direction, in place."""
        is_open = np.isnan(line.amounts)
        answers = line.bands.answers(self._columns)
        applies = line.applies(self._columns)
        counts = np.bincount(answers[applies], minlength=len(by_answer))
        is_thin = is_open & (counts < FEWEST_ROWS)
        tells = applies & ~is_thin[answers]
        if tells.any():
            by_answer[is_thin] = by_answer[answers[tells]].mean()
            if is_thin[line.bands.gap_answer]:  # A gap covers no stretch, so its amount stands for those too.
                only_rates = replace(line, amounts=(0.0,) * len(counts))
                by_answer[line.bands.gap_answer] += only_rates.effects(self._columns)[tells].mean()

        sign = self._directions.sign(line.column)
        order = self._answers_in_order(line)
        if sign and order:
            weights = np.where(is_open, counts + 1.0, _WEIGHT_OF_A_TYPED_AMOUNT)[order]
            pooled = scipy.optimize.isotonic_regression(by_answer[order], weights=weights, increasing=sign > 0)
            by_answer[order] = pooled.x
        if is_open.all() and not line.only_if and math.isnan(self._sheet.start):  # The start takes what all get.
            by_answer -= by_answer[0]

    def _answers_in_order(self, line: RateLine) -> list[int]:
        """Return the answers of a line's known values, as its column rises."""
        if line.bands.role != "set":
            return list(range(line.bands.gap_answer))
        return list(dict.fromkeys(line.bands.answers_of_levels(self._columns.inputs[line.column].levels)))

    def further_line(self, column: str) -> RateLine:
        """Return the best line on a column that the sheet lacks, beside its lines as they stand."""
        # The bends are chosen as if each of the other lines could still be scaled.
        coded = self._coded
        others: list[Floats] = [np.ones(len(self._columns))]
        others += [line.effects(self._columns) / self._unit for line in self._sheet.lines]
        free = np.full(len(others), FREE_PRECISION)
        scaled = TermFit(coded, np.vstack(others), free, np.zeros(len(others), np.intp), coded.constant_fit)
        shaper = Shaper(scaled, np.ones(len(others), bool), scaled.derivatives.dispersion)

        alone = Columns({column: self._columns.inputs[column]}, self._columns.arrays, len(self._columns))
        shapes = [
            shaper.shape(draft, self._directions.sign(column)) for draft in finest_drafts(alone, self._directions)
        ]
        if shapes:
            best = max(shapes, key=lambda shaped: shaped.gain)
            fit = self._fit(list(best.draft.term_values), best.precisions, best.signs)
            line = round_line(best, fit.coefficients[1:], coded, rounding_tolerance(coded, scaled.derivatives))
            if line.stretches or any(line.amounts):
                return line
        raise InputError(
            f"{quote(column)} would add nothing to this sheet, or too few rows differ in it. Pick another column, or "
            "type its line as text."
        )
