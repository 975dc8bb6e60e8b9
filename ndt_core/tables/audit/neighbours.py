"""Finds a time column along which neighbouring rows share their target, so that a random split would leak it.

The rows are sorted by time, and each row's target is compared with the next one's. Their likeness is scaled to be 0 if
the order says nothing, and 1 if neighbours are always alike.
"""

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.tables.audit.column_scores import chance_agreement
from ndt_core.tables.audit.sampling import shuffle_rows
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.values import NumericTarget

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


def time_neighbour_notices(table: Table, target: Labels | NumericTarget, rows: Ints) -> list[Notice]:
    """Return a warning for the first time column along which neighbours among `rows` have much the same target."""
    y = target.codes if isinstance(target, Labels) else target.values
    # Rows of one moment are shuffled, so that the file's own order tells nothing.
    rows = shuffle_rows(rows)

    for name in _list_time_columns(table)[:_MAX_COLUMNS_TRIED]:
        times = table.frame[name].to_numpy()[rows]
        is_the_target = times.dtype.kind == "f" and np.array_equal(times, y[rows])
        has_time = ~np.isnan(times)
        if is_the_target or len(pd.unique(times[has_time])) < _MIN_DIFFERENT_TIMES:
            continue

        rows_in_time_order = rows[has_time][np.argsort(times[has_time], kind="stable")]
        if isinstance(target, Labels):
            likeness = _measure_class_likeness(target.codes[rows_in_time_order])
        else:
            likeness = _measure_value_likeness(target.values[rows_in_time_order])
        if likeness >= _MIN_LIKENESS:
            return [Notice("neighbours in time", _TEMPLATE, name, remedy="time")]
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


def _measure_class_likeness(y: Ints) -> float:
    """Return Cohen's kappa between each class in `y` and the next: `(agreement - chance) / (1 - chance)`."""
    chance = chance_agreement(y)
    if chance == 1:
        return 0.0
    agreement = np.mean(y[1:] == y[:-1])
    return float((agreement - chance) / (1 - chance))


def _measure_value_likeness(y: Floats) -> float:
    """Return about the correlation between the rank of each value in `y` and that of the next.

    It is `1 - mean(step²) / (2 variance)`, since steps between unrelated ranks have twice the ranks' variance.
    """
    ranks = pd.Series(y).rank().to_numpy()
    variance = ranks.var()
    if variance == 0:
        return 0.0
    mean_squared_step = np.mean(np.diff(ranks) ** 2)
    return float(1 - mean_squared_step / (2 * variance))
