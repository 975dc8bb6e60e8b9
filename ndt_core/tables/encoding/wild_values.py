"""Finds the range in which to hold a numeric column, so that a few wild cells cannot squash all the others."""

import math

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.kernels import lean

_LARGEST = 1e306  # sums and differences of a few such numbers do not overflow
# A jump between neighbouring values, as a multiple of the spread of the values before it.
_SUSPECT_JUMP, _PLAIN_JUMP = 10, 200


@lean
def _highest_tame(ordered: Floats) -> float:
    """The last of the sorted values before any jump that leaves a few far from the rest.

    A heavy tail thins out by degrees, so it has no such jump.
    """
    rows = len(ordered)
    first, start = rows // 4, ordered[rows // 4]
    values, values_beyond = 1, 0  # the distinct ones: in all, and above the place that the search has reached
    step_up = 0.0  # to `start`, from the nearest value below it
    for place in range(rows - 1):
        if ordered[place] < ordered[place + 1]:
            values += 1
            if place < first:
                step_up = start - ordered[place]
            else:
                values_beyond += 1
    for place in range(first, rows - 1):
        jump = ordered[place + 1] - ordered[place]
        # A value that many rows share has no spread, so it is measured from the one before.
        spread = ordered[place] - start if ordered[place] > start else step_up
        if jump / _SUSPECT_JUMP > spread > 0:
            few_rows, few_values = rows - place - 1 <= max(rows / 20, 1), values_beyond <= max(values / 4, 1)
            if (few_rows and few_values) or (jump / _PLAIN_JUMP > spread and (few_rows or few_values)):
                return ordered[place]
        values_beyond -= jump > 0
    return ordered[-1]


def _round_up(value: float, step: float) -> float:
    """A short number from `value + step` to about twice as far."""
    decimals = -math.floor(math.log10(step))
    return round(value + step + 10.0**-decimals / 2, decimals) + 0.0


def holding_range(ordered: Floats) -> tuple[float, float] | None:
    """The lowest and highest value to let through, for a column's sorted values. `None` if they do not vary.

    Wild cells are held just past the tame ones. On a side with none, a new cell may lie as far out again as the
    values range.
    """
    if ordered[0] < -_LARGEST or ordered[-1] > _LARGEST:
        ordered = ordered.clip(-_LARGEST, _LARGEST)
    low, high = -_highest_tame(-ordered[::-1]), _highest_tame(ordered)
    if not (span := high - low) > 1 / _LARGEST**0.9:
        return None
    step = span
    if low > ordered[0] or high < ordered[-1]:
        step /= min(len(np.unique(ordered.clip(low, high))) - 1, 50)
    return (
        0.0 - _round_up(-low, step if low > ordered[0] else span),
        _round_up(high, step if high < ordered[-1] else span),
    )
