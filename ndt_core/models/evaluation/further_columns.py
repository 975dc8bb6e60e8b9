"""The columns of later rows that the model does not read, but its check does: weights, counts and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints, Weights
from ndt_core.errors import InputError
from ndt_core.models.evaluation.training_summary import TrainingSummary, formulas_of
from ndt_core.models.evaluation.unusual_rows import ANOTHER_UNIT
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import NewRows
from ndt_core.reading.reader import table_from_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import cells_of
from ndt_core.tables.row_weights import checked_weights, repeated_rows
from ndt_core.wording import quote

_ABSENT = "In training each row counted by $column, which this table lacks. Here all rows count alike."


@dataclass(frozen=True)
class FurtherColumns:
    """The names of the columns to give results `by`, and of those that hold each row's `weight` and `count`.

    A `weight` or a `count` that is not given is that of training, if the later rows have it.
    """

    by: Sequence[str] = ()
    weight: str | None = None
    count: str | None = None
    skips_absent: bool = False  # whether a column of `by` may be absent

    def expected(self, training: TrainingSummary | None, read: Sequence[ExpectedColumn]) -> list[ExpectedColumn]:
        """Return how to read the further columns, but for those that are `read` anyway."""
        # Groups come as text, as only their cells tell their kind.
        columns = {name: ExpectedColumn(name, "categorical") for name in self.by}
        for name in (self._weight_column(training), self._count_column(training)):
            if name:
                columns[name] = ExpectedColumn(name, "numeric", format=ColumnFormat())

        for name, column in columns.items():
            derived = formulas_of(training).derived_column(name)
            if derived:
                columns[name] = replace(column, format=derived.format)

        read_names = {column.name for column in read}
        return [column for column in columns.values() if column.name not in read_names]

    def apply_counts_and_weights(self, training: TrainingSummary | None, new: NewRows) -> tuple[NewRows, Weights]:
        """Return the rows, each as often as its count says and without those of no weight, and their weights."""
        self._require_named_columns(new)
        weight_column = self._weight_column(training)
        count_column = self._count_column(training)
        notices = []
        for name in (weight_column, count_column):
            if name and name not in new.cells:
                notices.append(Notice("row weights", _ABSENT, name))

        # `rows` lists the row of the file that each resulting row is a copy of.
        rows: Ints = np.arange(new.count)
        if count_column in new.cells:
            rows = repeated_rows(new.cells[count_column], count_column, len(new.cells))

        sample_weight = None
        if weight_column in new.cells:
            weights = checked_weights(new.cells[weight_column], weight_column)[rows]
            has_weight = weights > 0
            rows = rows[has_weight]
            sample_weight = weights[has_weight] / weights.max()
            template = "Each row counts by its weight in $column."
            if not has_weight.all():
                template += " Those of no weight are left out."
            notices.append(Notice("row weights", template, weight_column))

        # Weights are relative, and a model does not remember their unit.
        for notice in new.notices:
            is_about_unit = notice.kind == ANOTHER_UNIT
            if not (is_about_unit and notice.column in (weight_column, count_column)):
                notices.append(notice)

        if weight_column in new.cells or count_column in new.cells:
            new = new.take(rows)
        return replace(new, notices=tuple(notices)), sample_weight

    def _weight_column(self, training: TrainingSummary | None) -> str | None:
        if self.weight:
            return self.weight
        return training.weight if training else None

    def _count_column(self, training: TrainingSummary | None) -> str | None:
        if self.count:
            return self.count
        return training.count if training else None

    def _require_named_columns(self, new: NewRows) -> None:
        """Refuse rows that lack a column which the analyst named. Those that come from training may be absent."""
        required = [self.weight, self.count]
        if not self.skips_absent:
            required += self.by
        for name in required:
            if name is not None and name not in new.cells:
                raise InputError(f"This table has no column {quote(name)}. Check its name, or do without it.")


def infer_group_cells(name: str, cells: Any) -> tuple[Any, ColumnFormat | None]:
    """Turn texts into numbers, dates or levels, as a table's reader would, and return those with their format.

    Cells that are not texts stay as they are, with no format.
    """
    if not isinstance(cells, pd.Categorical):
        return cells, None
    table = table_from_frame(pd.DataFrame({"cells": cells.astype(object), "row": np.arange(len(cells))}))
    column = table.columns[0]
    if column.kind in ("identifier", "text"):
        raise InputError(
            f"{quote(name)} has a different value in almost every row, so it makes no groups. Choose another."
        )
    return cells_of(table.frame, ["cells"])["cells"], column.format
