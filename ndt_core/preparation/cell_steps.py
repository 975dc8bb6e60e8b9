"""The steps that mend a column's cells. A model keeps each in the column's format, and so reads new rows alike."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ndt_core.preparation.prepared import PreparedTable
from ndt_core.preparation.step import Step
from ndt_core.tables.table import find_column, with_column


@dataclass(frozen=True)
class MarkGapCodes(Step):
    """Takes some values of a column of numbers or dates for gaps."""

    column: str
    codes: tuple[str, ...]
    kind: Literal["gap_codes"] = "gap_codes"

    def change_table(self, prepared: PreparedTable) -> None:
        column = find_column(prepared.table, self.column)
        values = prepared.table.frame[column.name]
        is_code = np.isin(values.to_numpy(), np.array(self.codes).astype(values.dtype))
        gap_codes = tuple(sorted({*column.format.gap_codes, *self.codes}))
        column = replace(column, format=replace(column.format, gap_codes=gap_codes))
        prepared.table = with_column(prepared.table, column, values.mask(is_code))


CellStep = MarkGapCodes
