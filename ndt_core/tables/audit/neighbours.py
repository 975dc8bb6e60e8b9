"""Finds a time column along which neighbouring rows share their target, so that a random split would leak it."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.values import NumericTarget

_TIME_WORDS = {"time", "timestamp", "t", "day", "week", "period", "step", "tick", "epoch"}
_FEWEST_MOMENTS, _MOST_TRIED, _STRONG = 30, 5, 0.5
_WORDS = (
    "Neighbours in $column share their target. A random split puts them on both sides, so a model scores well just by "
    "telling when a row is from, and may fail on later rows. Test on later rows, with it as the time column."
)


def _likeness(target: Floats, are_classes: bool) -> float:
    """How alike each row is to the next, from 0 at chance to 1."""
    if not are_classes:
        ranks = pd.Series(target).rank().to_numpy()
        return float(1 - np.mean(np.diff(ranks) ** 2) / (2 * ranks.var() or 1)) if ranks.var() else 0.0
    chance = ((np.bincount(target.astype(int)) / len(target)) ** 2).sum()
    return float((np.mean(target[1:] == target[:-1]) - chance) / (1 - chance or 1))


def neighbours_in_time(table: Table, target: Labels | NumericTarget, rows: Ints) -> list[Notice]:
    """Rows of one moment are shuffled, so that the file's own order tells nothing."""
    values = target.codes if isinstance(target, Labels) else target.values
    rows = np.random.default_rng(0).permutation(rows)
    names = [
        name
        for name, dtype in table.frame.dtypes.items()
        if dtype.kind == "M" or (dtype.kind == "f" and set(name_words(name) or ["?"]) <= _TIME_WORDS)
    ]
    for name in names[:_MOST_TRIED]:
        times = table.frame[name].to_numpy()[rows]
        known = ~np.isnan(times)
        ordered = values[rows[known][np.argsort(times[known], kind="stable")]]
        is_itself = times.dtype.kind == "f" and np.array_equal(times, values[rows])
        if (
            len(pd.unique(times[known])) >= _FEWEST_MOMENTS
            and not is_itself
            and _likeness(ordered, isinstance(target, Labels)) >= _STRONG
        ):
            return [Notice("neighbours in time", _WORDS, name, remedy="time")]
    return []
