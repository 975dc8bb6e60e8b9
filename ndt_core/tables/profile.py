"""A glance at one column, for the column editor."""

from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.numerals import number
from ndt_core.tables.column_format import Display
from ndt_core.tables.infinities import with_stand_ins
from ndt_core.tables.table import Table, dates_to_numbers, find_column
from ndt_core.wording import time_label

_MAX_BARS = 12
_MAX_STEPS_SHOWN = 40  # as many as an order that was guessed may have
_MAX_LEVELS_SHOWN = 3
_MAX_LEVEL_LENGTH = 24


def distribution(table: Table, name: str) -> list[int]:
    """Return at most 12 bar heights: a histogram of numbers or dates, or the counts of the commonest levels."""
    values = table.frame[find_column(table, name).name]
    if values.dtype == "category":
        largest_counts = np.sort(_count_rows_of_levels(values))[::-1][:_MAX_BARS]
        return largest_counts[largest_counts > 0].tolist()
    numbers = dates_to_numbers(values.to_numpy(), np.timedelta64(1, "s"))
    return _histogram(with_stand_ins(numbers))


def _histogram(cells: Floats) -> list[int]:
    """Return the count of each distinct number if there are few, and else the counts in bins of equal width."""
    low = np.fmin.reduce(cells)
    high = np.fmax.reduce(cells)
    if np.isnan(low):
        return []

    # The first rows spare most measurements the counting. One of their distinct values may be NaN.
    if len(np.unique(cells[:50])) <= _MAX_BARS + 1:
        value_counts = pd.Series(cells).value_counts()
        if len(value_counts) <= _MAX_BARS:
            return value_counts.sort_index().tolist()

    shares = np.arange(1, _MAX_BARS) / _MAX_BARS
    inner_edges = low * (1 - shares) + high * shares
    # A pass of comparing for each edge is several times quicker than `np.histogram`.
    counts_from_edge = [np.count_nonzero(cells >= edge) for edge in (low, *inner_edges)]
    return (-np.diff([*counts_from_edge, 0])).tolist()


def describe(table: Table, name: str) -> str:
    """Return a few words on a column: the range of numbers or dates, the steps of a scale, or the commonest levels."""
    column = find_column(table, name)
    values = table.frame[column.name]
    if column.missing == len(values):
        return "no values"
    if values.dtype != "category":
        return _describe_range(values.to_numpy(), column.format.display)
    if values.cat.ordered:
        return _describe_scale(values)
    return _describe_commonest_levels(values)


def _describe_range(cells: np.ndarray, display: Display) -> str:
    """Return the lowest and the highest of some numbers or dates, or one of them if they read the same."""
    lowest = _format_cell(np.fmin.reduce(cells), display)
    highest = _format_cell(np.fmax.reduce(cells), display)
    if lowest == highest:
        return lowest
    return f"{lowest} to {highest}"


def _describe_scale(values: pd.Series) -> str:
    """Return the levels that occur in an ordered category, lowest first, without the middle of a huge scale."""
    occurs = _count_rows_of_levels(values) > 0
    steps = [_shorten_level(level) for level in values.cat.categories[occurs]]
    if len(steps) > _MAX_STEPS_SHOWN:
        steps = [*steps[:2], "…", *steps[-2:]]
    return " < ".join(steps)


def _describe_commonest_levels(values: pd.Series) -> str:
    """Return the commonest levels of a category, and how many more occur."""
    counts = _count_rows_of_levels(values)
    commonest_codes = np.argsort(-counts, kind="stable")[:_MAX_LEVELS_SHOWN]
    levels = [values.cat.categories[code] for code in commonest_codes if counts[code]]
    shown = ", ".join(_shorten_level(level) for level in levels)
    n_more = np.count_nonzero(counts) - len(levels)
    if n_more:
        return f"{shown} and {n_more:,} more"
    return shown


def _count_rows_of_levels(values: pd.Series) -> Ints:
    """Return the number of rows of each level of a category."""
    # The code of a gap is -1. Adding 1 gives the gaps a first bin of their own, and needs no mask.
    counts = np.bincount(values.array.codes + np.intp(1), minlength=len(values.cat.categories) + 1)
    return counts[1:]


def _shorten_level(level: str) -> str:
    if len(level) <= _MAX_LEVEL_LENGTH:
        return level
    return f"{level[: _MAX_LEVEL_LENGTH - 1]}…"


def _format_cell(cell: Any, display: Display) -> str:
    """Return a date as its day, a time as a clock shows it, and a number whole or to four digits."""
    if isinstance(cell, np.datetime64):
        return str(cell.astype("datetime64[D]"))
    if np.isinf(cell):
        return number(cell)
    if display != "number":
        return time_label(cell, display)
    if 1000 <= abs(cell) < 10_000:
        return f"{cell:.0f}"  # years take no comma
    if 10_000 <= abs(cell) < 1e15:
        return f"{cell:,.0f}"
    return f"{cell:.4g}"
