"""How large a column's numbers are, which tells a change of unit from a change of rows.

A *magnitude* is the logarithm to base 10 of a value without its sign. Another unit adds the same to every magnitude,
and leaves their spread as it was. Zero has none, as it is the same in every unit.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Mask, Weights
from ndt_core.tasks.estimate import of_rows, quantile

MIDDLE_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
TAIL_SHARE = 0.01

_MIN_VALUES = 10  # fewer would say too much of single rows
_MIDDLE_DECIMALS = 2
_OUTER_STEPS = 10  # to each power of ten, so an outer value is known only to within a quarter
_MAX_GRAIN_DECIMALS = 6
_MAX_WHOLE_NUMBER = 1e12  # beyond this, a float's own rounding could pass for a whole number
_GRAIN_TOLERANCE = 1e-13  # relative, for the noise that a multiplication leaves in a float


@dataclass(frozen=True)
class Magnitudes:
    """The magnitudes of the `n_values` values of a column that were neither zero nor a gap in training.

    `middle` holds the quantiles at `MIDDLE_SHARES`. Beyond each of the `tails` lay at most `TAIL_SHARE` of the values,
    and beyond the `ends` none. Those four are rounded outwards, so that they give away no value. Every value was a
    multiple of `grain`, which is 0 if there is no such number.
    """

    n_values: int
    middle: tuple[float, ...]
    tails: tuple[float, ...]
    ends: tuple[float, ...]
    grain: float = 0.0
    has_zeros: bool = True  # besides those values


def has_magnitude(values: Floats) -> Mask:
    """Return which values say something of a column's scale."""
    return np.isfinite(values) & (values != 0)


def magnitudes_of(values: Floats) -> Floats:
    """Return the magnitudes of values that all have one."""
    return np.log10(np.abs(values))


def summarise_magnitudes(values: Floats, sample_weight: Weights) -> Magnitudes | None:
    """Return the summary of a column's training values, or None if too few of them have a magnitude."""
    has_zeros = bool((values == 0).any())
    is_used = has_magnitude(values)
    values = values[is_used]
    if len(values) < _MIN_VALUES:
        return None
    magnitudes = magnitudes_of(values)
    middle = quantile(magnitudes, MIDDLE_SHARES, of_rows(sample_weight, is_used))
    # The outer ones say what was seen at all, so weights play no part in them.
    lowest, low_tail, high_tail, highest = np.quantile(magnitudes, [0, TAIL_SHARE, 1 - TAIL_SHARE, 1])
    return Magnitudes(
        n_values=len(values),
        middle=tuple(middle.round(_MIDDLE_DECIMALS).tolist()),
        tails=_round_outwards(low_tail, high_tail),
        ends=_round_outwards(lowest, highest),
        grain=_find_shared_grain(values),
        has_zeros=has_zeros,
    )


def find_grain(values: Floats) -> float:
    """Return the largest number of which every value is a multiple, such as 0.01 for cents, or 0 if there is none."""
    sizes = np.abs(values)
    for n_decimals in range(_MAX_GRAIN_DECIMALS + 1):
        if sizes.max() > _MAX_WHOLE_NUMBER / 10**n_decimals:
            break
        shifted = sizes * 10**n_decimals
        whole = shifted.round()
        if (np.abs(shifted - whole) <= _GRAIN_TOLERANCE * shifted).all():
            return int(np.gcd.reduce(whole.astype(np.int64))) / 10**n_decimals
    return 0.0


def _find_shared_grain(values: Floats) -> float:
    """Return the values' grain, unless they are all of one size, which the grain would then give away."""
    if np.ptp(np.abs(values)) == 0:
        return 0.0
    return find_grain(values)


def _round_outwards(low: float, high: float) -> tuple[float, float]:
    rounded_low = np.floor(low * _OUTER_STEPS) / _OUTER_STEPS
    rounded_high = np.ceil(high * _OUTER_STEPS) / _OUTER_STEPS
    return float(rounded_low), float(rounded_high)
