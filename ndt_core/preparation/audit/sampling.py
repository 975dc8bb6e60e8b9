"""The rows and cells that the audit's detectors look at. Samples have a fixed seed, so an audit never varies."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints, Mask
from ndt_core.tables.encoding.columns import ALL_ROWS
from ndt_core.tables.table import dates_to_numbers
from ndt_core.tables.target.classes import MIN_CLASS_ROWS
from ndt_core.tables.target.target import Target

# A sample has about this many cells, so a wider table gives fewer rows, within the two bounds.
_SAMPLE_CELLS = 3_000_000
_MIN_SAMPLE_ROWS = 600
_MAX_SAMPLE_ROWS = 20_000
_MIN_CLASS_QUOTA = 12  # the rows that each class may give, however many classes share the sample


class ClassSample(NamedTuple):
    """Some rows of a table, with their classes numbered afresh so that every number has rows."""

    rows: Ints
    y: Ints  # each row's index in `class_codes`
    class_codes: Ints  # the code in the whole table of each class that is in the sample


def numeric_cells(values: pd.Series, rows: Ints | slice = ALL_ROWS) -> np.ndarray:
    """Return a column as floats with NaN for a gap, or for a category as its level codes with -1 for a gap."""
    if values.dtype == "category":
        return values.array.codes[rows]
    return dates_to_numbers(values.to_numpy()[rows], np.timedelta64(1, "s"))


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Return Spearman's correlation of numbers or dates over the rows that have both, or 0 if either is constant."""
    is_known = ~np.isnan(first) & ~np.isnan(second)
    ranks = [pd.Series(cells[is_known]).rank().to_numpy() for cells in (first, second)]
    if is_known.sum() < 2 or min(np.ptp(ranks, axis=1)) == 0:
        return 0.0
    return float(np.corrcoef(ranks)[0, 1])


def find_gaps(cells: np.ndarray) -> Mask:
    """Return which cells are gaps, in an array from `numeric_cells`."""
    if cells.dtype.kind == "f":
        return np.isnan(cells)
    return cells < 0


def rows_with_target(target: Target) -> Ints:
    """Return the rows that have a target, and so are not left out."""
    return np.flatnonzero(target.is_known)


def shuffle_rows(rows: Ints, max_rows: int | None = None) -> Ints:
    """Return the rows, or a sample of at most so many, in a random order that is the same on every call."""
    return np.random.default_rng(0).choice(rows, min(len(rows), max_rows or len(rows)), replace=False)


def sample_rows(target: Target, n_columns: int) -> Ints:
    """Return a random sample of the rows that have a target, of a size that suits `n_columns` columns."""
    return shuffle_rows(rows_with_target(target), _sample_size(n_columns))


def sample_classes(row_classes: Ints, n_classes: int, n_columns: int, max_rows: int = _MAX_SAMPLE_ROWS) -> ClassSample:
    """Return a random sample with the same quota of rows for every class, of a size that suits `n_columns` columns.

    `row_classes` has -1 for a row with no class. A rare class is seen in full, but one that is too small to run is left
    out.
    """
    quota = max(_MIN_CLASS_QUOTA, min(_sample_size(n_columns), max_rows) // n_classes)
    drawn: list[Ints] = [np.empty(0, np.intp)]
    for code in range(n_classes):
        members = np.flatnonzero(row_classes == code)
        if len(members) >= MIN_CLASS_ROWS:
            drawn.append(shuffle_rows(members, quota))
    rows = np.concatenate(drawn)

    class_codes, y = np.unique(row_classes[rows], return_inverse=True)
    return ClassSample(rows, y, class_codes)


def _sample_size(n_columns: int) -> int:
    n_rows = _SAMPLE_CELLS // max(1, n_columns)
    return max(_MIN_SAMPLE_ROWS, min(_MAX_SAMPLE_ROWS, n_rows))
