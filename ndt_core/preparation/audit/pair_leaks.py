"""Finds two columns whose sum or difference gives the target away, though neither does alone.

Every pair is screened by its covariances, which is one product of matrices. The best few are then scored as a single
column would be. A date that lies in several columns is joined first.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.column_scores import bin_for_classes, leave_one_out_balanced_accuracy
from ndt_core.preparation.audit.sampling import numeric_cells, rank_correlation, sample_classes, sample_rows
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.split_dates import find_split_dates
from ndt_core.tables.table import dates_to_numbers

# Many pairs are tried, so one must do better than a single column has to.
_MIN_BALANCED_ACCURACY = 0.98
_MIN_RANK_R2 = 0.99
_MIN_ROWS = 50
_MIN_SHARE_COMPLETE = 0.5

_MAX_ROWS = 4_000
_MAX_NUMBERS = 300
_MAX_DATES = 8
_PAIRS_SCORED = 12
_LIKE_PAIRS_SCORED = 5
_MAX_TERMS_OF_A_TOTAL = 30
_TOTAL_TOLERANCE = 0.01  # of a coefficient, and of the target's standard deviation
_TINY = 1e-12


class _Operand(NamedTuple):
    """A column, or a date that lies in several, in the sampled rows."""

    columns: tuple[str, ...]
    cells: Floats


class _Pair(NamedTuple):
    first: _Operand
    second: _Operand
    sign: int  # of the second

    @property
    def cells(self) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            cells = self.first.cells + self.sign * self.second.cells
        return np.where(np.isfinite(cells), cells, np.nan)


def pair_questions(subject: AuditedRows, names: list[str]) -> list[OpenQuestion]:
    """Return a question for each sum or difference of the columns named that all but gives the target away."""
    rows, y = _sample(subject)
    if len(rows) < _MIN_ROWS or y.min() == y.max():
        return []
    frame = subject.table.frame
    operands = {name: _Operand((name,), numeric_cells(frame[name], rows)) for name in names}
    numbers = [operands[name] for name in names if frame[name].dtype.kind == "f"][:_MAX_NUMBERS]
    dates = [operands[name] for name in names if frame[name].dtype.kind == "M"][:_MAX_DATES]
    for date in find_split_dates(subject.table):
        dates.append(_Operand(date.columns, dates_to_numbers(date.join(subject.table)[rows], np.timedelta64(1, "s"))))

    pairs = [_Pair(first, second, -1) for first, second in combinations(dates, 2)]
    pairs += _screen_pairs(numbers, subject.target.as_numbers(rows))
    questions: list[OpenQuestion] = []
    for pair in pairs:
        # The parts of a date stand for when the case is due, so it is the other date that is in doubt.
        in_doubt = tuple(side.columns[0] for side in (pair.first, pair.second) if len(side.columns) == 1)
        is_asked = any(not set(in_doubt).isdisjoint(question.columns) for question in questions)
        if in_doubt and not is_asked and _gives_target_away(subject, pair.cells, y):
            questions.append(OpenQuestion(in_doubt, _describe(pair)))

    if not questions and not subject.target.classes:
        return _total_questions(numbers, y)
    return questions


def _sample(subject: AuditedRows) -> tuple[Ints, np.ndarray]:
    """Return some rows and their targets. Every class has the same quota of them."""
    target = subject.target
    if not target.classes:
        rows = sample_rows(target, n_columns=1)[:_MAX_ROWS]
        return rows, target.y[rows]
    sample = sample_classes(*target.class_codes(), n_columns=1, max_rows=_MAX_ROWS)
    return sample.rows, sample.y


def _fill_and_centre(numbers: list[_Operand]) -> Floats:
    """Return `[row, column]`, with wild values held in, gaps at the mean, and that mean at 0. Units are kept."""
    matrix = np.zeros((len(numbers[0].cells), len(numbers)))
    for index, operand in enumerate(numbers):
        is_known = np.isfinite(operand.cells)
        if is_known.any():
            known = operand.cells[is_known]
            held = known.clip(*np.quantile(known.clip(-1e100, 1e100), [0.002, 0.998]))
            matrix[is_known, index] = held - held.mean()
    return matrix


def _screen_pairs(numbers: list[_Operand], target: Floats) -> list[_Pair]:
    """Return the sums and differences whose linear fit to the target is furthest above that of their better column.

    For the columns `a` and `b`, the share of the target `y` that `a ± b` explains is

        (cov(a, y) ± cov(b, y))² / (var(y) (var(a) + var(b) ± 2 cov(a, b)))
    """
    if len(numbers) < 2:
        return []
    matrix = _fill_and_centre(numbers)
    target = target - target.mean(axis=0)
    covariances = matrix.T @ matrix
    variances = covariances.diagonal()
    with_target = matrix.T @ target / np.sqrt((target**2).sum())  # [column, quantity]
    explained_alone = (with_target**2).sum(axis=1) / (variances + _TINY)

    firsts, seconds = np.triu_indices(len(numbers), 1)
    by_better_column = np.maximum(explained_alone[firsts], explained_alone[seconds])
    gains = []
    for sign in (1, -1):
        pair_variances = variances[firsts] + variances[seconds] + 2 * sign * covariances[firsts, seconds]
        explained = ((with_target[firsts] + sign * with_target[seconds]) ** 2).sum(axis=1)
        # Two equal columns differ by rounding alone, which explains nothing.
        explained /= np.maximum(pair_variances, _TINY * (1 + variances[firsts]))
        gains.append((explained - by_better_column) / (1 - by_better_column + _TINY))

    pairs = []
    for place in np.argsort(-np.concatenate(gains), kind="stable")[:_PAIRS_SCORED]:
        is_difference, index = divmod(place, len(firsts))
        pairs.append(_Pair(numbers[firsts[index]], numbers[seconds[index]], sign=-1 if is_difference else 1))

    # No line fits a class that lies on both sides of "equal". Its two columns are all but the same, and are tried too.
    sums_of_variances = variances[firsts] + variances[seconds] + _TINY
    for index in np.argsort(-covariances[firsts, seconds] / sums_of_variances, kind="stable")[:_LIKE_PAIRS_SCORED]:
        pairs.append(_Pair(numbers[firsts[index]], numbers[seconds[index]], sign=-1))
    return pairs


def _gives_target_away(subject: AuditedRows, cells: Floats, y: np.ndarray) -> bool:
    """Return whether a sum or a difference predicts the target almost without error."""
    is_known = ~np.isnan(cells)
    if is_known.sum() < max(_MIN_ROWS, _MIN_SHARE_COMPLETE * len(cells)):
        return False
    cells = cells[is_known]
    y = y[is_known]
    if not subject.target.classes:
        return rank_correlation(cells, y) ** 2 >= _MIN_RANK_R2

    classes, y = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        return False
    # One class may be where the two are equal, and the other on both sides of that.
    by_sign = np.sign(cells).astype(np.intp) + 1
    scores = [leave_one_out_balanced_accuracy(bins, y) for bins in (bin_for_classes(cells, y), by_sign)]
    return max(scores) >= _MIN_BALANCED_ACCURACY


def _describe(pair: _Pair) -> Notice:
    """Return the sentence on a pair. Of a date and a joined one, the joined one is the second."""
    if len(pair.second.columns) > 1:
        template = "The time from $column to the date in $names all but gives the target away."
    elif pair.sign > 0:
        template = "The sum of $column and $names all but gives the target away."
    else:
        template = "The difference between $column and $names all but gives the target away."
    return Notice("leak", template, pair.first.columns[0], names=pair.second.columns)


def _total_questions(numbers: list[_Operand], y: Floats) -> list[OpenQuestion]:
    """Return a question if the target is a total: three or more columns, each added or subtracted once."""
    complete = [operand for operand in numbers if (np.abs(operand.cells) < 1e100).all()]
    if not 3 <= len(complete) <= len(y) / 3:
        return []
    matrix = np.column_stack([operand.cells - operand.cells.mean() for operand in complete])
    centred = y - y.mean()
    coefficients = np.linalg.lstsq(matrix, centred)[0]
    signs = np.where(np.abs(np.abs(coefficients) - 1) <= _TOTAL_TOLERANCE, np.sign(coefficients), 0)
    terms = tuple(operand.columns[0] for operand, sign in zip(complete, signs, strict=True) if sign)
    if not 3 <= len(terms) <= _MAX_TERMS_OF_A_TOTAL or (centred - matrix @ signs).std() > _TOTAL_TOLERANCE * y.std():
        return []
    return [OpenQuestion(terms, Notice("leak", "The target is the total of $names[:8].", names=terms))]
