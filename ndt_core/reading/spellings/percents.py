"""Tells whether the bare numbers in a column of per cents are fractions, as 0.45 is beside 26%."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.notices import Notice

_FEWEST_NUMBERS = 3  # of each sort, for their sizes to tell
_MOST_TIMES_APART = 5  # The two readings lie a hundred times apart, so at most one comes so near.


def are_fractions(bare: Floats, percents: Floats) -> bool | None:
    """Return whether bare numbers are fractions, by their sizes beside the per cents. None if those do not tell.

    >>> percents = np.array([26.0, 90, 125])
    >>> are_fractions(np.array([0.44, 0.98, 1.43]), percents), are_fractions(np.array([44.0, 98, 143]), percents)
    (True, False)
    """
    bare_sizes = np.abs(bare[np.isfinite(bare) & (bare != 0)])
    percent_sizes = np.abs(percents[np.isfinite(percents) & (percents != 0)])
    if min(len(bare_sizes), len(percent_sizes)) < _FEWEST_NUMBERS:
        return None
    ratio = np.median(bare_sizes) / np.median(percent_sizes)
    if 1 / _MOST_TIMES_APART < 100 * ratio < _MOST_TIMES_APART:
        return True
    if 1 / _MOST_TIMES_APART < ratio < _MOST_TIMES_APART:
        return False
    return None


def as_percents(fractions: Floats) -> Floats:
    """Return fractions as per cents. The rounding makes 0.07 exactly 7, where 100 * 0.07 is 7.000000000000001."""
    return np.round(100 * fractions, 10)


def fractions_notice(name: str, n_cells: int) -> Notice:
    """Return the notice that so many bare numbers of a column were read as per cents."""
    template = (
        "Column $column holds per cents, but lacks the % in $cells. Those are read as fractions, so that 0.45 is 45. "
        "If that is wrong, give them a % in the file."
    )
    return Notice("units, currency or percent signs", template, name, counts={"cells": n_cells})
