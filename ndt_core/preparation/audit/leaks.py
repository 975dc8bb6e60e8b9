"""Finds columns that give the target away: by their values, by their gaps, or for some classes only.

Each column is scored alone, on a sample of the rows, as `column_scores.py` describes. It is a leak if the score is
close to perfect, which an honest feature seldom is.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.notices import Notice
from ndt_core.preparation.audit.column_scores import (
    bin_by_quantile,
    bin_for_classes,
    leave_one_out_balanced_accuracy,
    leave_one_out_r2,
)
from ndt_core.preparation.audit.sampling import find_gaps, numeric_cells, sample_classes, sample_rows
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.target import Target

# A column's values leak from this balanced accuracy, or this R² of the target's ranks. A strong feature stays below
# it: two normal classes reach it only if their means lie 3.8 standard deviations apart.
_VALUE_LEAK_SCORE = 0.97
# A column's gaps leak from this balanced accuracy, when all that is known of a cell is whether it is a gap.
_GAP_LEAK_ACCURACY = 0.9
# The same as an R². It is lower because two bins can explain at most 75% of the variance of ranks.
_GAP_LEAK_R2 = 0.6

# A column tells some classes apart if one test on it puts `_PURITY` of each on one side, and those classes hold
# `_COVERAGE` of all rows.
_PURITY = 0.995
_COVERAGE = 0.65
_FEW_NUMBERS = 12  # so few different ones are tested as levels are

# A sample, a class or one side of a test says too little with fewer rows than this. A class or a side must also hold
# this share of the table, unless it has plenty of rows.
_MIN_ROWS = 20
_MIN_SHARE = 0.05
_PLENTY_OF_ROWS = 200
_NEARLY_ALL = 0.85  # of the rows, which the classes that are left must hold if the small ones are passed over

_MAX_SEPARATE_QUESTIONS = 3  # more leaks than this share one question


@dataclass(frozen=True)
class Leak:
    """A column that predicts the target almost alone."""

    column: str
    by_gaps: bool  # whether it is the gaps that give the target away, and not the values
    score: float  # balanced accuracy, or for a numeric target the share of its ranks' variance
    classes: tuple[str, ...] = ()  # the classes that it tells apart, if not all


def find_leaks(table: Table, target: Target, names: list[str]) -> list[Leak]:
    """Return the leaks among the columns named, strongest first."""
    if not names:
        return []
    if isinstance(target, Labels):
        leaks = _find_class_leaks(table, target, names)
    else:
        leaks = _find_number_leaks(table, target, names)
    return sorted(leaks, key=lambda leak: leak.score, reverse=True)


def _find_number_leaks(table: Table, target: Target, names: list[str]) -> list[Leak]:
    """Return the columns that give a numeric target away.

    The target's ranks stand in for it, so that a logarithm of it is found and one wild value hides nothing.
    """
    rows = sample_rows(target, len(names))
    ranks = pd.Series(target.y[rows]).rank().to_numpy()
    if len(rows) < _MIN_ROWS or ranks.std() == 0:
        return []

    leaks = []
    for name in names:
        leak = _test_against_ranks(name, numeric_cells(table.frame[name], rows), ranks)
        if leak is not None:
            leaks.append(leak)
    return leaks


def _test_against_ranks(name: str, cells: np.ndarray, ranks: Floats) -> Leak | None:
    """Return a leak if a column's gaps, or else its values, explain nearly all that they can of the target's ranks."""
    is_gap = find_gaps(cells)
    if is_gap.any():
        r2 = leave_one_out_r2(is_gap.astype(np.int64), ranks)
        if r2 >= _GAP_LEAK_R2:
            return Leak(name, by_gaps=True, score=r2)

    r2 = leave_one_out_r2(bin_by_quantile(cells), ranks)
    if r2 >= _VALUE_LEAK_SCORE:
        return Leak(name, by_gaps=False, score=r2)
    return None


def _find_class_leaks(table: Table, labels: Labels, names: list[str]) -> list[Leak]:
    """Return the columns that give the classes, or some of them, away."""
    sample = sample_classes(labels.codes, len(labels.classes), len(names))
    if len(sample.rows) < _MIN_ROWS or len(sample.class_codes) < 2:
        return []
    all_class_sizes = np.array(list(labels.counts.values()))
    tester = _ClassLeakTester(
        y=sample.y,
        class_names=np.array(labels.classes, dtype=object)[sample.class_codes],
        class_sizes=all_class_sizes[sample.class_codes],
    )

    leaks = []
    for name in names:
        leak = tester.test_column(name, numeric_cells(table.frame[name], sample.rows))
        if leak is not None:
            leaks.append(leak)
    return leaks


class _ClassLeakTester:
    """Tests columns against the classes `y` of some sampled rows.

    `class_sizes` counts each class's rows in the whole table, since the sample makes the classes about equal.
    """

    def __init__(self, y: Ints, class_names: np.ndarray, class_sizes: Ints) -> None:
        self.y = y
        self.class_names = class_names
        self.class_sizes = class_sizes
        self.n_classes = len(class_sizes)
        self.n_table_rows = class_sizes.sum()
        self.min_rows = np.clip(_MIN_SHARE * self.n_table_rows, _MIN_ROWS, _PLENTY_OF_ROWS)

    def test_column(self, name: str, cells: np.ndarray) -> Leak | None:
        """Return a column's leak: for all classes, else for the large ones, else for any that it parts cleanly."""
        is_gap = find_gaps(cells)
        leak = self._test_classes(name, cells, is_gap, is_tested=np.ones(self.n_classes, dtype=bool))

        # Balanced accuracy weighs all classes alike, so one small class can hide a leak of all the others.
        is_large = self.class_sizes >= self.min_rows
        hold_nearly_all = self.class_sizes[is_large].sum() >= _NEARLY_ALL * self.n_table_rows
        if leak is None and hold_nearly_all and 2 <= is_large.sum() < self.n_classes:
            leak = self._test_classes(name, cells, is_gap, is_tested=is_large)

        if leak is None and self.n_classes > 2:
            if is_gap.any():
                leak = self._test_for_clean_split(name, is_gap.astype(np.int64), by_gaps=True)
            if leak is None:
                leak = self._test_for_clean_split(name, cells, by_gaps=False)
        return leak

    def _test_classes(self, name: str, cells: np.ndarray, is_gap: Mask, is_tested: Mask) -> Leak | None:
        """Return a leak if a column's gaps, or else its values, tell all the classes in `is_tested` apart."""
        in_test = is_tested[self.y]
        new_codes = np.cumsum(is_tested) - 1
        y = new_codes[self.y[in_test]]
        classes = () if is_tested.all() else tuple(self.class_names[is_tested])

        if is_gap.any():
            score = leave_one_out_balanced_accuracy(is_gap[in_test].astype(np.int64), y)
            if score >= _GAP_LEAK_ACCURACY:
                return Leak(name, by_gaps=True, score=score, classes=classes)

        score = leave_one_out_balanced_accuracy(bin_for_classes(cells[in_test], y), y)
        if score >= _VALUE_LEAK_SCORE:
            return Leak(name, by_gaps=False, score=score, classes=classes)
        return None

    def _test_for_clean_split(self, name: str, cells: np.ndarray, by_gaps: bool) -> Leak | None:
        """Return a leak if one test on the cells keeps two sets of classes wholly apart, and they hold most rows.

        Any other classes may lie on both sides. The leak names the largest class of each set.
        """
        for pass_rates in self._list_pass_rates(cells):
            passes = pass_rates >= _PURITY
            fails = pass_rates <= 1 - _PURITY
            n_passing = self.class_sizes[passes].sum()
            n_failing = self.class_sizes[fails].sum()
            if min(n_passing, n_failing) >= self.min_rows and n_passing + n_failing >= _COVERAGE * self.n_table_rows:
                classes = (self._name_largest_class(passes), self._name_largest_class(fails))
                return Leak(name, by_gaps=by_gaps, score=_PURITY, classes=classes)
        return None

    def _list_pass_rates(self, cells: np.ndarray) -> list[Floats]:
        """Return, for each test on a column that is worth trying, the share of every class's rows that pass it.

        A test asks whether the cell is one of the values that are usual in some class. No threshold is tried, since a
        measurement may well keep some species apart. An outcome leaves marks such as a fee of exactly 0.
        """
        distinct, ranks = np.unique(cells, return_inverse=True)
        n_values = len(distinct)
        if cells.dtype.kind == "f" and n_values > _FEW_NUMBERS:
            # Of many numbers, only the commonest can be such a mark. All the others count as one.
            ranks = (ranks == np.bincount(ranks).argmax()).astype(np.intp)
            n_values = 2
        # Among many rare values, classes would be apart by chance, so this needs ten rows a value.
        if n_values > len(cells) / 10:
            return []

        counts = np.array([np.bincount(ranks[self.y == code], minlength=n_values) for code in range(self.n_classes)])
        shares = counts / counts.sum(axis=1, keepdims=True)  # [class, value]
        is_usual = shares > 1 - _PURITY
        return list(is_usual @ shares.T)

    def _name_largest_class(self, is_candidate: Mask) -> str:
        return self.class_names[is_candidate][self.class_sizes[is_candidate].argmax()]


def leak_questions(leaks: list[Leak], target: Target) -> list[OpenQuestion]:
    """Return the questions about some leaks: first those by values, and then those by gaps."""
    value_leaks = [leak for leak in leaks if not leak.by_gaps]
    gap_leaks = [leak for leak in leaks if leak.by_gaps]
    questions = []
    for subject, like_leaks in (("The values of", value_leaks), ("The gaps in", gap_leaks)):
        if len(like_leaks) > _MAX_SEPARATE_QUESTIONS:
            questions.append(_ask_about_many(subject, like_leaks))
        else:
            questions += [_ask_about_one(subject, leak, target) for leak in like_leaks]
    return questions


def _ask_about_one(subject: str, leak: Leak, target: Target) -> OpenQuestion:
    """Return the question about one leak. `subject` is the words before the column's name."""
    if leak.classes:
        effect = "tell $names apart almost without error"
    else:
        effect = f"predict the target almost alone ({leak.score:.0%} {target.score_words})"
    return OpenQuestion((leak.column,), Notice("leak", f"{subject} $column {effect}.", leak.column, names=leak.classes))


def _ask_about_many(subject: str, leaks: list[Leak]) -> OpenQuestion:
    """Return one question about several leaks. `subject` is the words before the number of columns."""
    predicted = "the target"
    if any(leak.classes for leak in leaks):
        predicted = "the target, or some of its classes,"
    template = f"{subject} each of $columns predict {predicted} almost alone: $names."
    columns = tuple(leak.column for leak in leaks)
    return OpenQuestion(columns, Notice("leak", template, counts={"columns": len(columns)}, names=columns))
