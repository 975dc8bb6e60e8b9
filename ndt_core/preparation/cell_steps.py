"""The steps that mend a column's cells. A model keeps each in the column's format, and so reads new rows alike."""

from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from ndt_core.preparation.prepared import PreparedTable
from ndt_core.preparation.step import Step
from ndt_core.tables.column_format import Part
from ndt_core.tables.kinds import judge_kind
from ndt_core.tables.level_order import order_levels
from ndt_core.tables.levels import settle_levels
from ndt_core.tables.mended_cells import codes_as_levels, filled_down, without_codes
from ndt_core.tables.table import Column, find_column, with_column

MOST_COLUMNS_APART = 3  # More columns with the same fault share one repair, so that the list stays short.


@dataclass(frozen=True)
class MarkGapCodes(Step):
    """Takes some values of a column of numbers or dates for gaps.

    With a `code_column`, a new column of that name says which code each cell held, so that a model can tell them apart.
    """

    column: str
    codes: tuple[str, ...]
    code_column: str = ""
    kind: Literal["gap_codes"] = "gap_codes"

    def change_table(self, prepared: PreparedTable) -> None:
        column = find_column(prepared.table, self.column)
        values = prepared.table.frame[column.name]
        column = replace(column, format=replace(column.format, found_codes=self.codes))
        prepared.table = with_column(prepared.table, column, without_codes(values, self.codes))
        if not self.code_column:
            return

        part: Part = "date code" if column.kind == "date" else "number code"
        code_format = replace(column.format, part_of=column.name, part=part)
        code_column = Column(self.code_column, "categorical", missing=0, format=code_format)
        prepared.table = with_column(prepared.table, code_column, codes_as_levels(values, self.codes))


@dataclass(frozen=True)
class UseUnitColumn(Step):
    """Makes a feature of the column in which the reader has kept the currency or unit of each amount."""

    column: str
    kind: Literal["unit_column"] = "unit_column"

    def change_table(self, prepared: PreparedTable) -> None:
        column = replace(find_column(prepared.table, self.column), kind="categorical", reason="")
        prepared.table = with_column(prepared.table, column, prepared.table.frame[column.name])


@dataclass(frozen=True)
class FillDown(Step):
    """Gives each gap in a column the nearest value above it."""

    column: str
    kind: Literal["fill_down"] = "fill_down"

    def change_table(self, prepared: PreparedTable) -> None:
        column = find_column(prepared.table, self.column)
        values = filled_down(prepared.table.frame[column.name])
        filled_share = round(column.missing / len(values), 2)
        column = replace(column, format=replace(column.format, filled_share=filled_share))
        if _was_judged_useless(column, prepared.table.frame[column.name]):
            column, values = _judge_again(column, values)
        prepared.table = with_column(prepared.table, column, values)


def _was_judged_useless(column: Column, values: pd.Series) -> bool:
    """Return whether a column is left out by the reader's judgement, and not by the analyst's choice."""
    return not column.used and judge_kind(column.name, values) == (column.kind, column.reason)


def _judge_again(column: Column, values: pd.Series) -> tuple[Column, pd.Series]:
    """Return a filled column with the kind that it has now. Labels that stood once each had looked like names."""
    kind, reason = judge_kind(column.name, values)
    if kind == "categorical":
        values, _ = settle_levels(values)
        values = order_levels(column.name, values)
    return replace(column, kind=kind, reason=reason), values


CellStep = MarkGapCodes | UseUnitColumn | FillDown
