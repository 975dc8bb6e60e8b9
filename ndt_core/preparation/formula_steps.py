"""The steps that add the analyst's derived columns, and that keep only the rows which pass a filter."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.formulas.deriving import compute_on, left_out_if_useless, with_derived_columns
from ndt_core.formulas.syntax import names_in, split_conditions, split_definition
from ndt_core.notices import Notice
from ndt_core.preparation.prepared import PreparedTable
from ndt_core.preparation.step import Step
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.wording import quote

FORMULA = "formula"  # a kind of notice
FILTER = "filter"  # and another
_FEWEST_ROWS = 2  # that a filter may leave. Whether there are enough is for the target to say


@dataclass(frozen=True)
class DeriveColumns(Step):
    """Adds a column for each "NAME = FORMULA", and keeps the models from reading the `target` through them.

    The columns in `use` are features although the target is worked out from them.
    """

    definitions: tuple[str, ...]
    target: str = ""
    use: tuple[str, ...] = ()
    kind: Literal["derive"] = "derive"

    @property
    def mentioned(self) -> list[str]:
        """Every name and value in the formulas."""
        return [name for typed in self.definitions for name in names_in(split_definition(typed).text)]

    def change_table(self, prepared: PreparedTable) -> None:
        prepared.table = with_derived_columns(prepared.table, self.definitions)
        for column in prepared.table.columns:
            if column.format.formulas:
                prepared.notices.append(_describe_derived_column(column, prepared.table))

    def withheld(self, table: Table) -> dict[str, str]:
        if not self.target:
            return {}
        target = find_column(table, self.target)
        vouched_for = {find_column(table, name).name for name in self.use}

        why_by_name = {}
        # A list or an amount with its currency goes as a whole, although a formula reads only a part.
        for name in target.format.ancestors - vouched_for:
            if name in table.frame.columns and raw_name(name, find_column(table, name).format) not in vouched_for:
                why_by_name[name] = "The target is worked out from it."
        parts_of_target = set(why_by_name)

        for column in table.columns:
            ancestors = column.format.ancestors
            if target.name in ancestors:
                if column.name in vouched_for:
                    raise InputError(
                        f"{quote(column.name)} is worked out from the target, so it cannot be known in time. Do not "
                        "use it, or change its formula."
                    )
                why_by_name[column.name] = "It is worked out from the target."
            elif ancestors & parts_of_target and column.name not in (target.name, *vouched_for):
                why_by_name.setdefault(column.name, "It reads a column that the target is worked out from.")
        return why_by_name


def _describe_derived_column(column: Column, table: Table) -> Notice:
    """Return the notice that gives a column's formula, and counts the gaps that its parents do not explain."""
    formula = column.format.formulas[-1]
    parents_have_gap = table.frame[[parent.name for parent in formula.parents]].isna().any(axis=1)
    n_new_gaps = int((table.frame[column.name].isna() & ~parents_have_gap).sum())
    template = "$column is worked out as $names[raw]."
    if n_new_gaps:
        cause = "the calendar has no such day" if table.frame[column.name].dtype.kind == "M" else "it divides by zero"
        template += f" That gives a gap in $further_rows, as where {cause}."
    return Notice(FORMULA, template, column.name, {"further_rows": n_new_gaps}, names=(formula.text,))


@dataclass(frozen=True)
class FilterRows(Step):
    """Keeps only the rows for which a test says yes. The table is then audited as if it had no others."""

    test: str
    kind: Literal["filter"] = "filter"

    @property
    def mentioned(self) -> list[str]:
        """Every name and value in the test."""
        return names_in(self.test)

    def change_table(self, prepared: PreparedTable) -> None:
        table = prepared.table
        answers = compute_on(table, self.test, "filter", "the filter")
        if answers.kind != "categorical":
            raise InputError(f"The filter {quote(self.test)} is no test. Compare it with something, as in Age >= 18.")
        kept_rows = np.flatnonzero(answers.cells == "yes")
        if len(kept_rows) < _FEWEST_ROWS:
            raise InputError(
                f"The filter {quote(self.test)} keeps {len(kept_rows)} of the {len(table.frame):,} rows. Write the "
                "test that the rows to keep must pass, or remove it."
            )

        # A model checks each part by itself, since new rows cannot answer one that asks about the outcome.
        for number, text in enumerate(split_conditions(self.test), 1):
            prepared.filter_tests.append(compute_on(table, text, f"(test {number} of the filter)").format)
        n_gaps = int(answers.cells.isna().sum())
        prepared.notices.append(self._count_rows(len(table.frame), len(kept_rows), n_gaps))
        prepared.table = table_of_rows(table, kept_rows)
        prepared.source_rows = prepared.source_rows[kept_rows]

    def _count_rows(self, n_rows: int, n_kept: int, n_gaps: int) -> Notice:
        template = "The filter $names[raw] keeps #kept of the $rows, and leaves out #lost."
        if n_gaps:
            template += " For #gaps of those it has no answer, because of a gap."
        counts = {"rows": n_rows, "kept": n_kept, "lost": n_rows - n_kept, "gaps": n_gaps}
        return Notice(FILTER, template, counts=counts, names=(self.test.strip(),))


def table_of_rows(table: Table, rows: Ints) -> Table:
    """Return some rows of a table, without the levels that they lack. A column may have become useless."""
    frame = table.frame.iloc[rows].reset_index(drop=True)
    columns = []
    for column in table.columns:
        cells = frame[column.name]
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.cat.remove_unused_categories()
            frame[column.name] = cells
        column = replace(column, missing=int(cells.isna().sum()))
        if column.used:
            column = left_out_if_useless(column, cells)
        columns.append(column)
    return replace(table, frame=frame, columns=tuple(columns))


FormulaStep = DeriveColumns | FilterRows
