"""Keeps single cells out of models, which go to people who may not see the rows."""

import math

import numpy as np

from ndt_core.arrays import Floats

FEWEST_ROWS_OF_A_LEVEL = 2  # a level of one row is that row's cell, and there is nothing to learn from it


def about_the_median(ordered: Floats) -> float:
    """The median of sorted values, rounded by the spread of its neighbours. It is exact only if they share it."""
    middle, reach = len(ordered) // 2, max(len(ordered) // 50, 2)
    low, median, high = ordered[[max(middle - reach, 0), middle, min(middle + reach, len(ordered) - 1)]].tolist()
    return round(median, -math.floor(math.log10(high - low))) + 0.0 if 1e-300 < high - low < 1e300 else median


def rough_range(values: Floats, tail: float) -> tuple[float, float]:
    """Round numbers between which the values lie, but for this share at either end."""
    low, high = np.nanquantile(values, [tail, 1 - tail]).tolist()
    if not 1e-300 < high - low < 1e300:
        return low, high
    unit = 10.0 ** math.floor(math.log10((high - low) / 10))
    return math.floor(low / unit) * unit, math.ceil(high / unit) * unit
