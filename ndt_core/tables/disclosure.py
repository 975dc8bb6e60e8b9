"""Keeps single cells out of models, which go to people who may not see the rows."""

import math

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.levels import count_levels

FEWEST_ROWS_OF_A_LEVEL = 10  # a rarer level could point to the few people who have it


def are_public(column: pd.Categorical, groups: Ints | None = None, fewest_rows: int = FEWEST_ROWS_OF_A_LEVEL) -> Mask:
    """Return, for each level of a column, whether enough rows have it that anyone may be told its name.

    Rows are counted, whatever their weights. If they come in `groups`, such as the visits of one patient, a level must
    also occur in two groups, or it would be a name for that one.
    """
    n_levels = len(column.categories)
    has_enough_rows = count_levels(column.codes, n_levels) >= fewest_rows
    if groups is None:
        return has_enough_rows

    # Note any one group of each level, and see whether some row of the level is in another. Gaps take the last entry.
    one_group = np.zeros(n_levels + 1, groups.dtype)
    one_group[column.codes] = groups
    is_in_another_group = groups != one_group[column.codes]
    return has_enough_rows & (count_levels(column.codes[is_in_another_group], n_levels) > 0)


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
