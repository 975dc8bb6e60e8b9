"""Finds a time column along which neighbouring rows share their target, so that a random split would leak it.

The rows are sorted by time, and each row's target is compared with the next one's. Their likeness is scaled to be 0 if
the order says nothing, and 1 if neighbours are always alike.
"""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import shuffle_rows
from ndt_core.preparation.proposals import Proposal
from ndt_core.preparation.steps import SplitByTime
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table
from ndt_core.tables.target.target import Target

# A numeric column is taken for a time if its name has no other words than these.
_TIME_WORDS = {"time", "timestamp", "t", "day", "week", "period", "step", "tick", "epoch"}
_MAX_COLUMNS_TRIED = 5
_MIN_DIFFERENT_TIMES = 30
# Halfway from chance to certainty. In a random order of n rows, the likeness has a standard error of about 1 / √n.
_MIN_LIKENESS = 0.5

_TEMPLATE = (
    "Neighbours in $column share their target. A random split puts them on both sides, so a model scores well just by "
    "telling when a row is from, and may fail on later rows. Test on later rows, with it as the time column."
)


def time_neighbour_notices(table: Table, target: Target, rows: Ints) -> list[Notice]:
    """Return a warning for the first time column along which neighbours among `rows` have much the same target."""
    # Rows of one moment are shuffled, so that the file's own order tells nothing.
    rows = shuffle_rows(rows)

    for name in _list_time_columns(table)[:_MAX_COLUMNS_TRIED]:
        times = table.frame[name].to_numpy()[rows]
        is_the_target = times.dtype.kind == "f" and np.array_equal(times, target.y[rows])
        has_time = ~np.isnan(times)
        if is_the_target or len(pd.unique(times[has_time])) < _MIN_DIFFERENT_TIMES:
            continue

        rows_in_time_order = rows[has_time][np.argsort(times[has_time], kind="stable")]
        if target.likeness_of_neighbours(rows_in_time_order) >= _MIN_LIKENESS:
            return [Proposal("neighbours in time", _TEMPLATE, name, remedy=SplitByTime(name))]
    return []


def _list_time_columns(table: Table) -> list[str]:
    """Return the names of the date columns, and of the numeric columns that are named like a time."""
    names = []
    for name, dtype in table.frame.dtypes.items():
        if dtype.kind == "M" or (dtype.kind == "f" and _is_time_name(name)):
            names.append(name)
    return names


def _is_time_name(name: str) -> bool:
    words = name_words(name)
    return bool(words) and _TIME_WORDS.issuperset(words)
