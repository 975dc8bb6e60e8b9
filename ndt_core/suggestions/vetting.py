"""Works a formula out on all the rows, and turns it down if it should not be suggested whatever it gains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.formulas.deriving import compute_on
from ndt_core.formulas.names import loosely
from ndt_core.preparation.audit.leaks import find_leaks
from ndt_core.preparation.audit.sampling import rank_correlation
from ndt_core.study.formula_directions import DerivedFeatures
from ndt_core.study.problem import Problem, with_directions
from ndt_core.suggestions.operands import as_numbers
from ndt_core.suggestions.pairs import Pair
from ndt_core.suggestions.suggestion import NamedFormula
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import Kind
from ndt_core.tables.table import Column, Table
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.target import Target
from ndt_core.tables.target.values import NumericTarget

_RESTATING_CORRELATION = 0.98  # of the ranks
_MOST_ROWS_COMPARED = 2_000
_LEAST_SHARE_COMPARED = 0.8  # of a formula's values, that a column must have too in order to restate it


@dataclass(frozen=True, eq=False)
class NewColumn:
    """A formula that has been worked out for every row of a problem."""

    named: NamedFormula
    cells: Floats
    format: ColumnFormat


def with_new_columns(problem: Problem, columns: Sequence[NewColumn]) -> Problem:
    """Return the problem as it would be with these formulas, or refuse one that a direction cannot hold through."""
    cells = dict(problem.cells)
    formats = dict(problem.formats)
    for column in columns:
        cells[column.named.name] = column.cells
        formats[column.named.name] = column.format
    names = (*problem.names, *(column.named.name for column in columns))
    problem = replace(problem, cells=dict(sorted(cells.items())), formats=formats, names=names)
    return with_directions(problem, problem.settings)


def _table_of(cells: dict[str, np.ndarray], formats: dict[str, ColumnFormat]) -> Table:
    """Return some columns of numbers or dates as a table."""
    frame = pd.DataFrame(cells)
    columns = []
    for name, values in frame.items():
        kind: Kind = "date" if values.dtype.kind == "M" else "numeric"
        columns.append(Column(str(name), kind, int(values.isna().sum()), format=formats[str(name)]))
    return Table(frame, tuple(columns))


class Vetter:
    """Judges one formula after another, and keeps those that have passed.

    Attributes:
        passed: The formulas that may be suggested.
        give_away: Those that all but give the target away. Whether they may be used is the audit's question.
    """

    def __init__(self, problem: Problem, search_rows: Ints) -> None:
        self._problem = problem
        self._compared_rows = search_rows[:: 1 + len(search_rows) // _MOST_ROWS_COMPARED]
        self._leaking_columns: list[set[str]] = []
        self.passed: list[NewColumn] = []
        self.give_away: list[NamedFormula] = []

    def admit(self, pair: Pair) -> bool:
        """Keep a formula among those that have passed, if it does, and say whether it has."""
        # The difference of two columns would otherwise come in where their ratio has been held back.
        if set(pair.columns) in self._leaking_columns:
            return False
        try:
            column = self._compute(pair)
            self._check_directions(column)
        except InputError:
            return False
        if self._restates_a_column(column.cells):
            return False
        if self._problem.settings.is_audited and self._gives_target_away(column):
            self._leaking_columns.append(set(pair.columns))
            self.give_away.append(column.named)
            return False
        self.passed.append(column)
        return True

    def _free_name(self, wanted: str) -> str:
        """Return the name, with a number after it if a column or another formula has it already."""
        named = [*self.give_away, *(column.named for column in self.passed)]
        taken = {loosely(name) for name in (*self._problem.names, *(formula.name for formula in named))}
        name = wanted
        number = 1
        while loosely(name) in taken:
            number += 1
            name = f"{wanted} {number}"
        return name

    def _compute(self, pair: Pair) -> NewColumn:
        """Work the formula out from its text, just as a run that is given that text will."""
        problem = self._problem
        named = NamedFormula(self._free_name(pair.name), pair.formula)
        parents = _table_of({name: problem.all_cells[name] for name in pair.columns}, problem.formats)
        computed = compute_on(parents, named.formula, named.name)
        return NewColumn(named, computed.cells, computed.format)

    def _check_directions(self, column: NewColumn) -> None:
        """Refuse a formula through which a model could go against a direction, even one that a repair has given."""
        formula = DerivedFeatures({column.named.name: column.format}, self._problem.all_cells)
        formula.pass_on(self._problem.directions.signs)
        with_new_columns(self._problem, [*self.passed, column])

    def _restates_a_column(self, cells: Floats) -> bool:
        """Return whether the values rise and fall with some column, even one that the analyst has left out."""
        values = cells[self._compared_rows]
        is_known = ~np.isnan(values)
        for other_cells in (*self._problem.all_cells.values(), *(column.cells for column in self.passed)):
            if not isinstance(other_cells, np.ndarray):
                continue
            other_values = as_numbers(other_cells[self._compared_rows])
            if np.sum(is_known & ~np.isnan(other_values)) < _LEAST_SHARE_COMPARED * is_known.sum():
                continue
            if abs(rank_correlation(values, other_values)) >= _RESTATING_CORRELATION:
                return True
        return False

    def _gives_target_away(self, column: NewColumn) -> bool:
        problem = self._problem
        target: Target = NumericTarget(problem.targets)
        if problem.classes:
            target = Labels(problem.targets, problem.classes)
        name = column.named.name
        return bool(find_leaks(_table_of({name: column.cells}, {name: column.format}), target, [name]))
