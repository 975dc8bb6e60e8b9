"""A glance at one column, for the column editor."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.tables.table import Table, find_column
from ndt_core.wording import time_label

_BARS = 12


def distribution(table: Table, name: str) -> list[int]:
    """At most 12 bar heights: a histogram of numbers or dates, or the counts of the commonest levels."""
    values = table.frame[find_column(table, name).name]
    if values.dtype == "category":
        counts = np.sort(_level_counts(values))[::-1][:_BARS]
        return counts[counts > 0].tolist()
    cells = values.to_numpy()
    if cells.dtype.kind == "M":
        cells = (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
    if np.isnan(low):
        return []
    if len(np.unique(cells[:50])) <= _BARS + 1 and len(tally := pd.Series(cells).value_counts()) <= _BARS:
        return tally.sort_index().tolist()
    shares = np.arange(1, _BARS) / _BARS
    inner_edges = low * (1 - shares) + high * shares
    # Eleven passes of comparing are several times quicker than `np.histogram`.
    at_least = [np.count_nonzero(cells >= edge) for edge in (low, *inner_edges)]
    return (-np.diff([*at_least, 0])).tolist()


def describe(table: Table, name: str) -> str:
    """A few words: the range of numbers or dates, the steps of a scale, or the commonest levels."""
    values = table.frame[find_column(table, name).name]
    if find_column(table, name).missing == len(values):
        return "no values"
    if values.dtype != "category":
        cells = values.to_numpy()
        display = find_column(table, name).format.display
        show: Any = (
            _day
            if cells.dtype.kind == "M"
            else _number
            if display == "number"
            else partial(time_label, display=display)
        )
        return " to ".join(dict.fromkeys([show(np.fmin.reduce(cells)), show(np.fmax.reduce(cells))]))
    counts = _level_counts(values)
    if values.cat.ordered:
        steps = [_short(level) for level in values.cat.categories[counts > 0]]
        return " < ".join(steps if len(steps) <= 5 else [*steps[:2], "…", *steps[-2:]])
    top = [values.cat.categories[index] for index in np.argsort(-counts, kind="stable")[:3] if counts[index]]
    rest = np.count_nonzero(counts) - len(top)
    shown = ", ".join(map(_short, top))
    return f"{shown} and {rest:,} more" if rest else shown


def _short(level: str) -> str:
    return level if len(level) <= 24 else f"{level[:23]}…"


def _level_counts(values: pd.Series) -> np.ndarray:
    return np.bincount(values.array.codes + np.intp(1), minlength=len(values.cat.categories) + 1)[1:]


def _number(value: float) -> str:
    if 1000 <= abs(value) < 1e15:
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"  # years take no comma
    return f"{value:.4g}"


def _day(moment: Any) -> str:
    return str(moment.astype("datetime64[D]"))
