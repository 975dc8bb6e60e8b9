"""An infinite number lies beyond every edge. Whatever must do arithmetic with one takes a finite stand-in for it."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.tables.table import Table, find_column, with_column

_MOST_STEPS = 50  # a stand-in lies beyond the finite values by at least their range divided by this


def with_stand_ins(cells: np.ndarray) -> np.ndarray:
    """Return the cells with each infinity one step beyond the finite values, which keeps their order.

    An edge that is learnt from these parts the stand-ins from the rest just as it parts the infinities. Cells with no
    infinity are returned as they are.

    >>> with_stand_ins(np.array([0, 1, 2, np.inf, np.nan, -np.inf])).tolist()
    [0.0, 1.0, 2.0, 3.0, nan, -1.0]
    """
    if cells.dtype.kind != "f" or not np.isinf(cells).any():
        return cells
    distinct = np.unique(cells[np.isfinite(cells)]).tolist() or [0.0]
    lowest = distinct[0]
    highest = distinct[-1]
    step = max(abs(highest), 1.0)
    if lowest < highest:
        step = (highest - lowest) / min(len(distinct) - 1, _MOST_STEPS)
    return cells.clip(max(lowest - step, -sys.float_info.max), min(highest + step, sys.float_info.max))


def table_with_stand_ins(table: Table) -> Table:
    """Return the table with stand-ins for the infinities of every column, for statistics that look at it whole."""
    frame = table.frame.copy(deep=False)
    for name in frame.columns:
        if _has_infinity(frame[name]):
            frame[name] = with_stand_ins(frame[name].to_numpy())
    return replace(table, frame=frame)


def infinities_as_gaps(table: Table, name: str) -> Table:
    """Return the table with gaps for the infinities of one column. A target needs that, as none can be predicted."""
    column = find_column(table, name)
    values = table.frame[column.name]
    if not _has_infinity(values):
        return table
    return with_column(table, column, values.mask(np.isinf(values)))


def _has_infinity(values: pd.Series) -> bool:
    return values.dtype.kind == "f" and bool(np.isinf(values.to_numpy()).any())
