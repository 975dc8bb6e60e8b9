"""Keeps single cells out of models, which go to people who may not see the rows."""

import math

import numpy as np

from ndt_core.arrays import Floats

FEWEST_ROWS_OF_A_LEVEL = 2  # a level of one row is that row's cell, and there is nothing to learn from it


def rounded_median(ordered: Floats) -> float:
    """Return the median of sorted values, rounded by the spread of its neighbours.

    The result is the exact median only if the neighbours share it, so that it is not one row's own cell.
    """
    n_rows = len(ordered)
    middle = n_rows // 2
    median = ordered.item(middle)

    # The neighbours are the 2% of the rows on either side, or at least two rows.
    reach = max(n_rows // 50, 2)
    low = ordered.item(max(middle - reach, 0))
    high = ordered.item(min(middle + reach, n_rows - 1))
    if not _can_round_by(high - low):
        return median
    n_decimals = -math.floor(math.log10(high - low))
    return round(median, n_decimals) + 0.0  # adding 0 turns -0.0 into 0.0


def rough_range(values: Floats, tail: float) -> tuple[float, float]:
    """Return two round numbers between which the values lie, but for the share `tail` at either end."""
    low, high = np.nanquantile(values, [tail, 1 - tail]).tolist()
    if not _can_round_by(high - low):
        return low, high
    # Round outwards, to the power of ten that goes into the range between 10 and 100 times.
    unit = 10.0 ** math.floor(math.log10((high - low) / 10))
    return math.floor(low / unit) * unit, math.ceil(high / unit) * unit


def _can_round_by(spread: float) -> bool:
    """Return whether a spread is above 0, and far enough from the ends of floating point to give a unit to round to."""
    return 1e-300 < spread < 1e300
