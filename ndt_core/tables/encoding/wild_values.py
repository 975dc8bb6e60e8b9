"""Finds the range in which to hold a numeric column, so that a few wild cells cannot squash all the others."""

import math

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.kernels import lean

_LARGEST = 1e306  # sums and differences of a few such numbers do not overflow
_SMALLEST_SPAN = 1 / _LARGEST**0.9  # values that range over no more than this count as constant

# The size of a jump between neighbouring values, as a multiple of the spread of the values before it. What lies beyond
# a suspect jump is wild if it is both few rows and few different values. Beyond a plain jump, either is enough.
_SUSPECT_JUMP = 10
_PLAIN_JUMP = 200

_MAX_STEPS = 50  # the margin for wild cells is never less than the tame range divided by this


def holding_range(ordered: Floats) -> tuple[float, float] | None:
    """Return the lowest and highest value to let through for a column's sorted values, or `None` if they do not vary.

    Wild cells are held just past the tame ones. On a side with none, a new cell may lie as far out again as the
    values range.
    """
    if ordered[0] < -_LARGEST or ordered[-1] > _LARGEST:
        ordered = ordered.clip(-_LARGEST, _LARGEST)

    # The lowest tame value is the highest of the values' mirror image.
    low = -_find_highest_tame(-ordered[::-1])
    high = _find_highest_tame(ordered)
    span = high - low
    if not span > _SMALLEST_SPAN:
        return None

    margin_below = span
    margin_above = span
    has_wild_below = low > ordered[0]
    has_wild_above = high < ordered[-1]
    if has_wild_below or has_wild_above:
        # "Just past" is by the mean step between the different tame values.
        n_steps = len(np.unique(ordered.clip(low, high))) - 1
        step = span / min(n_steps, _MAX_STEPS)
        if has_wild_below:
            margin_below = step
        if has_wild_above:
            margin_above = step

    # Subtracting from 0.0 never gives -0.0, as a minus sign alone could.
    return 0.0 - _round_up_past(-low, margin_below), _round_up_past(high, margin_above)


@lean
def _find_highest_tame(ordered: Floats) -> float:
    """Return the last of the sorted values before any jump that leaves a few far from the rest.

    A heavy tail thins out by degrees, so it has no such jump.
    """
    # The search starts at the lower quartile, and spreads are measured from there.
    n_rows = len(ordered)
    start_row = n_rows // 4
    start_value = ordered[start_row]

    # Count the different values: in all, and above the row that the search has reached.
    n_values = 1
    n_values_beyond = 0
    step_to_start = 0.0  # up to `start_value`, from the nearest value below it
    for row in range(n_rows - 1):
        if ordered[row] < ordered[row + 1]:
            n_values += 1
            if row < start_row:
                step_to_start = start_value - ordered[row]
            else:
                n_values_beyond += 1

    # Walk upwards to the first jump that is far larger than the spread below it, and has little beyond it.
    for row in range(start_row, n_rows - 1):
        jump = ordered[row + 1] - ordered[row]
        spread = ordered[row] - start_value
        if ordered[row] == start_value:
            # A value that many rows share has no spread, so it is measured from the one before.
            spread = step_to_start

        if spread > 0 and jump / _SUSPECT_JUMP > spread:
            # "Few" is a twentieth of the rows, or a quarter of the different values.
            few_rows_beyond = n_rows - row - 1 <= max(n_rows / 20, 1)
            few_values_beyond = n_values_beyond <= max(n_values / 4, 1)
            if few_rows_beyond and few_values_beyond:
                return ordered[row]
            if jump / _PLAIN_JUMP > spread and (few_rows_beyond or few_values_beyond):
                return ordered[row]
        if jump > 0:
            n_values_beyond -= 1
    return ordered[-1]


def _round_up_past(value: float, margin: float) -> float:
    """Return a short number that lies above `value` by at least `margin`, and by at most about twice that."""
    n_decimals = -math.floor(math.log10(margin))
    # With half a unit added, rounding to the nearest unit rounds up.
    half_unit = 10.0**-n_decimals / 2
    return round(value + margin + half_unit, n_decimals) + 0.0  # adding 0 turns -0.0 into 0.0
