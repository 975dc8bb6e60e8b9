"""Works out formulas on typed cells. Training and new rows both go through here."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.expressions import Expression
from ndt_core.formulas.meaning import read_expression
from ndt_core.formulas.parents import as_input
from ndt_core.tables.column_format import Formula, Parent
from ndt_core.tables.encoding.derived import date_part
from ndt_core.tables.split_dates import number_of_level

ANSWERS = ("no", "yes")  # the levels of a column that a test gives
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


@lru_cache(maxsize=256)
def expression_of(formula: Formula) -> Expression:
    """Return what a formula means, from nothing but what it remembers of its columns."""
    return read_expression(formula.text, {parent.name: as_input(parent) for parent in formula.parents})


def compute_column(formulas: Sequence[Formula], read_raw: Callable[[Parent], Any]) -> Any:
    """Return the cells that the last of the formulas gives. `read_raw` returns those of a column of the file."""
    derived: dict[str, Any] = {}
    for formula in formulas:
        cells = {}
        for parent in formula.parents:
            cells[parent.name] = derived[parent.name] if parent.is_derived else read_raw(parent)
        derived[formula.name] = compute_formula(formula, cells)
    return derived[formulas[-1].name]


def compute_formula(formula: Formula, cells: Mapping[str, Any]) -> Any:
    """Return floats, datetimes or a category of no and yes, from the `cells` of each of a formula's parents."""
    expression = expression_of(formula)
    n_rows = len(cells[formula.parents[0].name])
    with np.errstate(all="ignore"):
        numbers = _Computer(formula.parents, cells, n_rows).compute(expression)
    if expression.kind == "test":
        codes = np.nan_to_num(numbers, nan=-1).astype(np.int8)
        return pd.Categorical.from_codes(codes, pd.Index(ANSWERS, dtype="str"), ordered=True)
    if expression.kind == "date":
        return _as_datetimes(numbers)
    return _finite(numbers) + 0.0  # never -0.0


def compute_constant(expression: Expression, n_rows: int) -> Floats:
    """Return, for each row, the number that an expression gives which reads no column."""
    with np.errstate(all="ignore"):
        return _finite(_Computer((), {}, n_rows).compute(expression))


def answers_of_levels(test: ex.MonthName | ex.HasLevel | ex.StepComparison, parent: Parent) -> Floats:
    """Return what an expression gives for each of a parent's levels, then for any other, and then for a gap."""
    if isinstance(test, ex.MonthName):
        return np.array([*map(number_of_level, parent.levels), np.nan, np.nan])
    if isinstance(test, ex.HasLevel):
        return np.array([*(level in test.levels for level in parent.levels), 0, np.nan])

    # The steps that have no name lie between two that have.
    other_rank = np.nan if parent.unnamed_place is None else parent.unnamed_place - 0.5
    ranks = np.array([*range(len(parent.levels)), other_rank, np.nan])
    return _answers(OPERATORS[test.sign](ranks, parent.levels.index(test.level)), np.isnan(ranks))


def _answers(passes: Mask, is_gap: Mask) -> Floats:
    return np.where(is_gap, np.nan, passes)


def _finite(numbers: Floats) -> Floats:
    return np.where(np.abs(numbers) < ex.LARGEST_NUMBER, numbers, np.nan)


def _as_datetimes(days: Floats) -> np.ndarray:
    # As a float becomes a time, NaN becomes NaT.
    return days.astype("datetime64[D]").astype("datetime64[us]")


def _whole_between(numbers: Floats, low: int, high: int) -> Floats:
    """Return the numbers, with a gap for each that is not whole or lies outside the range."""
    return np.where((numbers >= low) & (numbers <= high) & (numbers == np.floor(numbers)), numbers, np.nan)


class _Computer:
    """Gives one float a row for each expression, with NaN for a gap."""

    def __init__(self, parents: Sequence[Parent], cells: Mapping[str, Any], n_rows: int) -> None:
        self._parents = {parent.name: parent for parent in parents}
        self._cells = cells
        self._n_rows = n_rows

    def compute(self, expression: Expression) -> Floats:
        match expression:
            case ex.Constant(value):
                return np.full(self._n_rows, value)
            case ex.Cell(column, "date"):
                return date_part(self._cells[column], "date")
            case ex.Cell(column):
                return self._cells[column]
            case ex.Arithmetic():
                return self._arithmetic(expression)
            case ex.PartOfDate():
                return self._part_of_date(expression)
            case ex.JoinedDate():
                return self._joined_date(expression)
            case ex.MonthName() | ex.HasLevel() | ex.StepComparison():
                parent = self._parents[expression.column]
                codes = as_input(parent).codes(self._cells[parent.name], slice(None))
                return answers_of_levels(expression, parent)[codes]
        return self._test(expression)

    def _test(self, expression: Expression) -> Floats:
        match expression:
            case ex.Comparison(sign, left, right):
                first = self.compute(left)
                second = self.compute(right)
                return _answers(OPERATORS[sign](first, second), np.isnan(first) | np.isnan(second))
            case ex.IsAmong(operand, values):
                numbers = self.compute(operand)
                return _answers(np.isin(numbers, values), np.isnan(numbers))
            case ex.IsMissing(ex.Cell(column)):
                return pd.isna(self._cells[column]).astype(np.float64)
            case ex.IsMissing(operand):
                return np.isnan(self.compute(operand)).astype(np.float64)
            case ex.SameLabel(left, right):
                is_gap = pd.isna(self._cells[left.column]) | pd.isna(self._cells[right.column])
                return _answers(self._lowered(left.column) == self._lowered(right.column), is_gap)
            case ex.Includes(column, text):
                labels = self._cells[column]
                holds_text = [text.lower() in label.lower() for label in labels.categories.tolist()]
                return np.array([*holds_text, np.nan])[labels.codes]
            case ex.Negation(operand):
                return 1 - self.compute(operand)
        assert isinstance(expression, ex.Junction)
        return self._junction(expression)

    def _lowered(self, column: str) -> np.ndarray:
        labels = self._cells[column]
        return np.array([*map(str.lower, labels.categories.tolist()), ""], object)[labels.codes]

    def _operand(self, expression: Expression) -> Floats:
        """Return the numbers to calculate with, among which an infinite cell is a gap."""
        numbers = self.compute(expression)
        if isinstance(expression, ex.Cell):
            return _finite(numbers)
        return numbers

    def _arithmetic(self, expression: ex.Arithmetic) -> Floats:
        left = self._operand(expression.left)
        right = self._operand(expression.right)
        if expression.sign == "/":
            return left / np.where(right == 0, np.nan, right)
        numbers = OPERATORS[expression.sign](left, right)
        if expression.kind == "date":
            return _whole_between(np.floor(numbers), ex.FIRST_DAY, ex.LAST_DAY)
        return numbers

    def _part_of_date(self, expression: ex.PartOfDate) -> Floats:
        # Only a column itself has hours. A date that is worked out is a whole day.
        if isinstance(expression.date, ex.Cell):
            moments = self._cells[expression.date.column]
        else:
            moments = _as_datetimes(self.compute(expression.date))
        if expression.part == "year":
            return np.where(np.isnat(moments), np.nan, moments.astype("datetime64[Y]").astype(np.int64) + 1970)
        return date_part(moments, expression.part)

    def _joined_date(self, expression: ex.JoinedDate) -> Floats:
        year = _whole_between(self.compute(expression.year), ex.FIRST_YEAR, ex.LAST_YEAR)
        month = _whole_between(self.compute(expression.month), 1, 12)
        day = _whole_between(self.compute(expression.day), 1, 31)
        months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
        days = date_part(months, "date") + day - 1
        # A day such as 30 February would run on into the next month.
        return np.where(days < date_part(months + 1, "date"), days, np.nan)

    def _junction(self, expression: ex.Junction) -> Floats:
        answers = {test: self.compute(test) for test in expression.tests}
        combine = np.min if expression.word == "and" else np.max
        joined = combine(list(answers.values()), axis=0)
        settling_answer = float(expression.word == "or")
        for test in expression.settling_tests:
            joined[answers[test] == settling_answer] = settling_answer
        return joined
