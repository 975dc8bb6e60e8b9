"""The columns of later rows that the model does not read, but its check does: weights, counts and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints, Weights
from ndt_core.errors import InputError
from ndt_core.models.evaluation.training_summary import TrainingSummary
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
class Further:
    """A `weight` or a `count` that is not given is that of training, if the later rows have it."""

    by: Sequence[str] = ()
    weight: str | None = None
    count: str | None = None
    skips_absent: bool = False  # whether a column of `by` may be absent

    def _counting(self, training: TrainingSummary | None) -> tuple[str | None, str | None]:
        return self.weight or (training.weight if training else None), self.count or (
            training.count if training else None
        )

    def expected(self, training: TrainingSummary | None, read: Sequence[ExpectedColumn]) -> list[ExpectedColumn]:
        """Those that are not `read` anyway. Groups come as text, as only their cells tell their kind."""
        found = {name: ExpectedColumn(name, "categorical") for name in self.by}
        for name in filter(None, self._counting(training)):
            found[name] = ExpectedColumn(name, "numeric", format=ColumnFormat())
        return [each for name, each in found.items() if name not in {own.name for own in read}]

    def counted(self, training: TrainingSummary | None, new: NewRows) -> tuple[NewRows, Weights]:
        """The rows, each as often as its count says and without those of no weight, and their weights."""
        for name in (self.weight, self.count, *([] if self.skips_absent else self.by)):
            if name is not None and name not in new.cells:
                raise InputError(f"This table has no column {quote(name)}. Check its name, or do without it.")
        weight, count = self._counting(training)
        rows: Ints = np.arange(new.count)
        notices = [Notice("row weights", _ABSENT, name) for name in (weight, count) if name and name not in new.cells]
        if count in new.cells:
            rows = repeated_rows(new.cells[count], count, len(new.cells))
        weights = checked_weights(new.cells[weight], weight)[rows] if weight in new.cells else None
        if weights is not None:
            rows, weights = rows[weights > 0], weights[weights > 0] / weights.max()
            words = "Each row counts by its weight in $column." + " Those of no weight are left out." * (
                len(rows) < new.count
            )
            notices.append(Notice("row weights", words, weight))
        cells = (
            {name: each[rows] for name, each in new.cells.items()} if {weight, count} & set(new.cells) else new.cells
        )
        unread = {name: each[rows] for name, each in new.unread.items()}
        for notice in new.notices:
            # Weights are relative, and a model does not remember their unit.
            if not (notice.kind == "another unit than in training" and notice.column in (weight, count)):
                notices.append(notice)
        return replace(new, cells=cells, count=len(rows), unread=unread, notices=tuple(notices)), weights


def typed(name: str, cells: Any) -> tuple[Any, ColumnFormat | None]:
    """Texts as numbers, dates or levels, as a table's reader would take them."""
    if not isinstance(cells, pd.Categorical):
        return cells, None
    table = table_from_frame(pd.DataFrame({"cells": cells.astype(object), "row": np.arange(len(cells))}))
    if table.columns[0].kind in ("identifier", "text"):
        raise InputError(
            f"{quote(name)} has a different value in almost every row, so it makes no groups. Choose another."
        )
    return cells_of(table.frame, ["cells"])["cells"], table.columns[0].format
