"""What a model remembers of its run's formulas and filter, and which new rows it is for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.errors import InputError
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Input

OUTSIDE = "rows outside the filter"  # a kind of notice
_NOT_FOR = "The model is only for rows where $names[raw], which #outside of these $rows are not."
_UNCHECKED = (
    "The model is only for rows where $names[raw]. This table lacks the columns to check that, so make sure of it."
)


class Coverage(NamedTuple):
    """Which rows of a batch lie outside a model's filter."""

    is_outside: Mask
    failed: Notice | None  # counts those rows, if there are any
    unchecked: list[Notice]  # for each test whose columns the batch lacks


@dataclass(frozen=True)
class FormulaSummary:
    """The formulas and the filter of a run. Each derived column and each test is given by its format.

    A part of the filter that only picks the period of training is in neither list of tests, as later rows are what a
    model is for.
    """

    derived: tuple[ColumnFormat, ...] = ()  # the run's, as later rows may be weighted or grouped by any
    where: str = ""
    row_tests: tuple[ColumnFormat, ...] = ()  # the parts of the filter that a row must pass to be scored
    outcome_tests: tuple[ColumnFormat, ...] = ()  # those that read the outcome, which only an evaluation can check
    parents: tuple[Input, ...] = ()  # the columns that the model reads only through formulas
    parent_summaries: tuple[ColumnSummary, ...] = ()

    def derived_column(self, name: str) -> ExpectedColumn | None:
        """Return how to work out the run's derived column of this name, if there is one."""
        for column in expected_columns(self.derived):
            if column.name == name:
                return column
        return None

    def cover(self, rows: NewRows, with_outcomes: bool = False) -> Coverage:
        """Put the tests to rows that were read with them as optional columns."""
        is_outside = np.zeros(rows.count, bool)
        failed = []
        unchecked = []
        for test in self.tests(with_outcomes):
            formula = test.formulas[-1]
            answers = rows.cells.get(formula.name)
            if answers is None:
                if test in self.row_tests:
                    unchecked.append(Notice("filter", _UNCHECKED, names=(formula.text,)))
                continue
            # Training left out the rows with a gap. A gap in the outcome, though, is only an outcome still to come.
            fails = answers != "yes" if test in self.row_tests else answers == "no"
            if fails.any():
                is_outside |= fails
                failed.append(formula.text)

        if not failed:
            return Coverage(is_outside, None, unchecked)
        counts = {"outside": int(is_outside.sum()), "rows": rows.count}
        return Coverage(is_outside, Notice(OUTSIDE, _NOT_FOR, counts=counts, names=(_joined(failed),)), unchecked)

    def tests(self, with_outcomes: bool) -> tuple[ColumnFormat, ...]:
        """Return the tests that new rows are put to."""
        if with_outcomes:
            return (*self.row_tests, *self.outcome_tests)
        return self.row_tests

    def rows_to_evaluate(self, rows: NewRows) -> tuple[NewRows, list[Notice]]:
        """Return the later rows that pass the filter, as training's did, and what is to be said about the others."""
        coverage = self.cover(rows, with_outcomes=True)
        if coverage.failed is None:
            return rows, coverage.unchecked
        if coverage.is_outside.all():
            raise InputError(f"{coverage.failed.text} Give a table with rows that are.")
        notice = replace(coverage.failed, template=f"{coverage.failed.template} They are left out.")
        return rows.take(np.flatnonzero(~coverage.is_outside)), [notice, *coverage.unchecked]


NO_FORMULAS = FormulaSummary()


def expected_columns(formats: Iterable[ColumnFormat]) -> list[ExpectedColumn]:
    """Return the derived columns that these formats give. The reader finds their kinds from the formulas."""
    return [ExpectedColumn(derived.formulas[-1].name, "numeric", format=derived) for derived in formats]


def _joined(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return " and ".join(f"({text})" for text in texts)
