"""Which way a formula moves as one of its columns rises, while the others stay as they are.

That is shown by the rules of signs, from the signs that each column has in the table. Where it cannot be shown, the
formula is taken to move both ways.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import answers_of_levels, expression_of
from ndt_core.formulas.parents import as_input
from ndt_core.tables.column_format import Formula, Parent

Signs = frozenset[int]

_STILL: Signs = frozenset()
_UP: Signs = frozenset({1})
_DOWN: Signs = frozenset({-1})
BOTH_WAYS: Signs = _UP | _DOWN
_ZERO: Signs = frozenset({0})
_ANY_SIGN: Signs = BOTH_WAYS | _ZERO
_NO_OR_YES: Signs = _ZERO | _UP


class _Behaviour(NamedTuple):
    moves: Signs  # 1 if it may rise, and -1 if it may fall
    signs: Signs = _ANY_SIGN  # that its values may have


def moves_with(column: str, formulas: Sequence[Formula], cells: Mapping[str, Any]) -> Signs:
    """Return the ways in which the last of some formulas may move as a column rises: none, 1, -1 or both."""
    moves_by_name = {column: _UP}
    for formula in formulas:
        if formula.name != column:
            tracer = _Tracer(formula.parents, moves_by_name, cells)
            moves_by_name[formula.name] = tracer.trace(expression_of(formula)).moves
    return moves_by_name[formulas[-1].name]


def _times(first: Signs, second: Signs) -> Signs:
    return frozenset(left * right for left, right in product(first, second))


def _sum_of(first: _Behaviour, second: _Behaviour) -> _Behaviour:
    signs: set[int] = set()
    for left, right in product(first.signs, second.signs):
        signs |= _ANY_SIGN if left * right < 0 else {left or right}
    return _Behaviour(first.moves | second.moves, frozenset(signs))


def _minus(behaviour: _Behaviour) -> _Behaviour:
    return _Behaviour(_times(behaviour.moves, _DOWN), _times(behaviour.signs, _DOWN))


def _product_of(first: _Behaviour, second: _Behaviour) -> _Behaviour:
    # This is the product rule: (u v)' = u' v + u v'.
    moves = _times(first.moves, second.signs) | _times(first.signs, second.moves)
    return _Behaviour(moves - _ZERO, _times(first.signs, second.signs))


def _signs_of_cells(cells: Any) -> Signs:
    if not isinstance(cells, np.ndarray) or cells.dtype.kind != "f":
        return _ANY_SIGN
    signs = frozenset(map(int, np.unique(np.sign(cells[~np.isnan(cells)]))))
    if signs >= BOTH_WAYS:
        return _ANY_SIGN
    return signs


class _Tracer:
    """Follows the moves of some columns through the expressions of one formula."""

    def __init__(self, parents: Sequence[Parent], moves_by_name: Mapping[str, Signs], cells: Mapping[str, Any]) -> None:
        self._parents = {parent.name: parent for parent in parents}
        self._moves_by_name = moves_by_name
        self._cells = cells

    def trace(self, expression: ex.Expression) -> _Behaviour:
        match expression:
            case ex.Constant(value):
                return _Behaviour(_STILL, frozenset({int(np.sign(value))}))
            case ex.Cell(column):
                return _Behaviour(self._moves_by_name.get(column, _STILL), _signs_of_cells(self._cells.get(column)))
            case ex.Arithmetic():
                return self._trace_arithmetic(expression)
        signs = _NO_OR_YES if expression.kind == "test" else _ANY_SIGN
        return _Behaviour(self._moves_of(expression), signs)

    def _trace_arithmetic(self, expression: ex.Arithmetic) -> _Behaviour:
        left = self.trace(expression.left)
        right = self.trace(expression.right)
        if expression.sign == "+":
            return _sum_of(left, right)
        if expression.sign == "-":
            return _sum_of(left, _minus(right))
        if expression.sign == "*":
            return _product_of(left, right)
        # A divisor that moves through 0 gives a gap on the way, which a model may score as it likes.
        if right.moves and 0 in right.signs:
            return _Behaviour(BOTH_WAYS)
        return _product_of(left, _Behaviour(_times(right.moves, _DOWN), right.signs - _ZERO))

    def _moves_of(self, expression: ex.Expression) -> Signs:
        match expression:
            case ex.MonthName() | ex.HasLevel() | ex.StepComparison():
                return self._moves_along_levels(expression)
            case ex.Includes(column):
                return _times(self._moves_by_name.get(column, _STILL), BOTH_WAYS)
            case ex.IsMissing(ex.Cell()):
                return _STILL
            case ex.Comparison(">" | ">=", high, low) | ex.Comparison("<" | "<=", low, high):
                return _sum_of(self.trace(high), _minus(self.trace(low))).moves
            case ex.Negation(operand):
                return _times(self.trace(operand).moves, _DOWN)

        moves = [self.trace(operand).moves for operand in ex.operands_of(expression)]
        all_moves = _STILL.union(*moves)
        match expression:
            case ex.Junction("and") | ex.JoinedDate() | ex.PartOfDate("year"):
                return all_moves
            # Beside a gap in another column, an "or" would turn from a gap to yes.
            case ex.Junction("or") if len(ex.columns_in(expression)) == 1:
                return all_moves
        return _times(all_moves, BOTH_WAYS)

    def _moves_along_levels(self, expression: ex.MonthName | ex.HasLevel | ex.StepComparison) -> Signs:
        moves = self._moves_by_name.get(expression.column, _STILL)
        cells = self._cells.get(expression.column)
        if not isinstance(cells, pd.Categorical) or not cells.ordered:
            return _times(moves, BOTH_WAYS)
        parent = self._parents[expression.column]
        every_step = pd.Categorical(cells.categories, dtype=cells.dtype)
        answers = answers_of_levels(expression, parent)[as_input(parent).codes(every_step, slice(None))]
        return _times(moves, _signs_of_cells(np.diff(answers)) - _ZERO)
