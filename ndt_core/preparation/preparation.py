"""The list of steps, and how it is applied to a table."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.errors import InputError
from ndt_core.formulas.names import loosely, match
from ndt_core.preparation.cell_steps import CellStep
from ndt_core.preparation.formula_steps import DeriveColumns, FilterRows, FormulaStep
from ndt_core.preparation.prepared import PreparedRows, PreparedTable
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import AnyStep, ColumnPart, ColumnRole, CountRows, UseAsFeature
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.target import Target


@dataclass(frozen=True)
class Preparation:
    """The steps between a table and the problem that is studied, in the order in which they are taken.

    It is applied in two parts, since the target is read in between: first `prepare_table`, and then `prepare_rows`.
    """

    steps: tuple[AnyStep, ...] = ()  # that the analyst has asked for
    repairs: tuple[Repair, ...] = ()  # that the audit has added. Their steps are taken after those

    @property
    def all_steps(self) -> list[AnyStep]:
        """The analyst's steps, and then those of the repairs."""
        steps = list(self.steps)
        for repair in self.repairs:
            steps += repair.steps
        return steps

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The columns that the steps keep from being features, spelt as the steps have them."""
        return tuple(name for step in self.all_steps for name in step.set_aside)

    def set_aside_in(self, table: Table) -> set[str]:
        """Return the same columns as the table spells them, with those that would give a formula's target away."""
        return {find_column(table, name).name for name in self.set_aside} | self.withheld(table).keys()

    def withheld(self, table: Table) -> dict[str, str]:
        """Return the columns of a prepared table that the steps withhold from the models, each with why."""
        why_by_name: dict[str, str] = {}
        for step in self.steps:
            why_by_name |= step.withheld(table)
        return why_by_name

    @property
    def has_formulas(self) -> bool:
        """Whether a step derives columns or filters the rows."""
        return any(isinstance(step, FormulaStep) for step in self.steps)

    def before_formulas(self, table: Table) -> "Preparation":
        """Return the steps under which the cells of the file's own columns are audited, before a formula reads them.

        A column that a formula reads is not set aside here, as its cells must be mended even if it is no feature.
        """
        mentioned = {loosely(name) for step in self.steps if isinstance(step, FormulaStep) for name in step.mentioned}
        steps = []
        for step in self.steps:
            if isinstance(step, FormulaStep) or not mentioned.isdisjoint(map(loosely, step.set_aside)):
                continue
            names = (step.column,) if isinstance(step, UseAsFeature) else step.set_aside
            if all(match(name, table.frame.columns) for name in names):
                steps.append(step)
        return Preparation(tuple(steps))

    def column_as(self, role: ColumnPart) -> str | None:
        """Return the column that plays this part, whether the analyst or a repair has given it that."""
        for step in self.all_steps:
            if isinstance(step, ColumnRole) and step.role == role:
                return step.column
        return None

    def with_repairs(self, repairs: Iterable[Repair]) -> "Preparation":
        """Return the preparation with these further repairs."""
        return replace(self, repairs=(*self.repairs, *repairs))

    def prepare_table(self, table: Table) -> PreparedTable:
        """Return the table from which the target is to be read. The given table is not changed."""
        prepared = PreparedTable(table, source_rows=np.arange(len(table.frame)))
        for step in sorted(self.all_steps, key=_stage_of):
            step.change_table(prepared)
        return prepared

    def mend_table(self, table: Table) -> Table:
        """Return the table with its cells and kinds as the steps leave them, but with each of its rows once."""
        steps = tuple(step for step in self.all_steps if not isinstance(step, CountRows | FilterRows))
        return Preparation(steps).prepare_table(table).table

    def filter_table(self, table: Table) -> Table:
        """Return what `mend_table` does, but with only the rows that pass any filter."""
        steps = tuple(step for step in self.all_steps if not isinstance(step, CountRows))
        return Preparation(steps).prepare_table(table).table

    def prepare_rows(self, prepared: PreparedTable, target_name: str, target: Target) -> PreparedRows:
        """Return the rows and columns to study. `target` was read from the prepared table."""
        table = prepared.table
        features = _list_features(table, set_aside=(target_name, *self.set_aside_in(table)))
        rows = PreparedRows(
            table,
            prepared.source_rows,
            target,
            features,
            is_kept=target.is_known,
            notices=[*prepared.notices, *target.notices],
            filter_tests=tuple(prepared.filter_tests),
        )
        for step in self.all_steps:
            step.change_rows(rows)
        for step in self.all_steps:
            step.finish(rows)
        return rows


def _stage_of(step: AnyStep) -> int:
    """Return when a step changes the table. Those of one stage keep their order."""
    # Cells are mended first, with the rows as the file has them, and formulas read the mended cells. Rows are
    # repeated last.
    if isinstance(step, CellStep):
        return 0
    if isinstance(step, DeriveColumns):
        return 1
    if isinstance(step, FilterRows):
        return 2
    return 4 if isinstance(step, CountRows) else 3


def _list_features(table: Table, set_aside: tuple[str, ...]) -> list[str]:
    """Return the sorted names of the usable columns that are not set aside. A list takes its items along."""
    excluded = {find_column(table, name).name for name in set_aside}
    names = []
    for column in table.columns:
        if column.used and excluded.isdisjoint((column.name, raw_name(column.name, column.format))):
            names.append(column.name)
    if not names:
        raise InputError(
            "No usable column is left to predict from: the others are identifiers, free text, constant, empty "
            "or left out. Include a column, or set its kind to numeric or categorical."
        )
    return sorted(names)
