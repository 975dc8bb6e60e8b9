"""Finds single columns that predict the class almost alone."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.tables.table import Table
from ndt_core.tables.target import Labels

_LEAK_SCORE = 0.97
_GAP_LEAK_SCORE = 0.9
_SAMPLE_CELLS = 3_000_000


def plain_cells(values: pd.Series) -> np.ndarray:
    """Floats for numbers and dates, with NaN for a gap; level numbers for labels, with -1."""
    if values.dtype == "category":
        return values.cat.codes.to_numpy()
    cells = values.to_numpy()
    return (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s") if cells.dtype.kind == "M" else cells


def find_leaks(table: Table, labels: Labels, names: list[str]) -> tuple[dict[str, float], dict[str, float]]:
    """The columns that give the class away by their values, and by their gaps, each with its score."""
    rows = _balanced_sample(labels, max(600, min(20_000, _SAMPLE_CELLS // max(1, len(names)))))
    classes = np.unique(labels.codes[rows], return_inverse=True)[1]
    if len(rows) < 20 or not classes.any():
        return {}, {}
    by_values, by_gaps = {}, {}
    for name in names:
        cells = plain_cells(table.frame[name])[rows]
        gaps = np.isnan(cells) if cells.dtype.kind == "f" else cells < 0
        if gaps.any() and (score := _score(gaps.astype(np.int64), classes)) >= _GAP_LEAK_SCORE:
            by_gaps[name] = score
        elif (score := _value_score(cells, classes)) >= _LEAK_SCORE:
            by_values[name] = score
    return by_values, by_gaps


def _balanced_sample(labels: Labels, size: int) -> Ints:
    """Rows in random order within each class, so that a rare class is seen in full."""
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(labels.codes >= 0))
    rows = rows[np.argsort(labels.codes[rows], kind="stable")]
    classes = labels.codes[rows]
    rank = np.arange(len(rows)) - np.searchsorted(classes, classes)
    return rows[(rank < max(12, size // len(labels.classes))) & (np.bincount(classes)[classes] >= 4)]


def _score(bins: Ints, classes: Ints) -> float:
    """Balanced accuracy of guessing each row's class from the other rows in its bin."""
    sizes = np.bincount(classes)
    counts = np.bincount(bins * len(sizes) + classes, minlength=(bins.max() + 1) * len(sizes))
    counts = counts.reshape(-1, len(sizes))
    shares = counts / sizes
    ranked = np.sort(shares, axis=1)
    best_other = np.where(shares == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    return float((shares * ((counts - 1) / sizes > best_other)).sum() / len(sizes))


def _value_score(cells: np.ndarray, classes: Ints) -> float:
    distinct, bins = np.unique(cells, return_inverse=True)
    if cells.dtype.kind != "f" or len(distinct) <= 2 * (classes.max() + 1):
        return _score(bins, classes)
    # Classes that a number gives away lie in bands, so one cut between each two neighbours finds them.
    members = sorted((np.sort(bins[classes == each]) for each in range(classes.max() + 1)), key=np.median)
    cuts = []
    for low, high in pairwise(members):
        lead = np.searchsorted(low, low, "right") / len(low) - np.searchsorted(high, low, "right") / len(high)
        cuts.append(low[lead.argmax()])
    return _score(np.where(np.isnan(cells), len(members), np.searchsorted(np.sort(cuts), bins)), classes)
