"""Whether a batch's numbers are plainly in another unit than those of training.

Larger or smaller numbers alone prove nothing, since a batch may hold only the rich, or only the new customers. But such
a segment has values that training had too, and mostly another spread. Another unit keeps the spread, and brings values
that training never had. `magnitudes.py` says what a magnitude is.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.evaluation.chance import Tally, exceeds_any_segment
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.magnitudes import (
    MIDDLE_SHARES,
    TAIL_SHARE,
    Magnitudes,
    find_grain,
    has_magnitude,
    magnitudes_of,
)

# Shifts in magnitude.
_BEYOND_DRIFT = math.log10(1.8)  # prices and wages do not move so far, and pounds for kilograms move further
_SUSPECT_SHIFT = math.log10(8)  # a segment that lies so far off seldom keeps the shape of the whole
_BEYOND_LOWEST_ROWS = math.log10(40)
_WILD_SHIFT = math.log10(3)  # past the ends of training
_NOTABLE_STRETCH = math.log10(1.4)
_MAX_SHIFT = 300  # whose factor a float can hold

_MIN_VALUES_FOR_PLAIN_CASE = 5
_MIN_VALUES_FOR_SPREAD = 20
_MIN_DISTINCT_VALUES = 12  # fewer may share a factor by chance, or count the waves of a survey
_MAX_VALUES_COMPARED = 20_000
_MIN_EDGES = 3

_LIKE_SPREAD_RATIO = 1.6
_SPREAD_SLACK = 0.05  # in magnitude, for rounding, and for columns that hardly vary
_SHAPE_NOISE = 2  # chance moves the quantiles apart by less than so many spreads, over the root of the number of values
_MIN_SHARE_OUTSIDE = 0.05
_MIN_GRAIN_RATIO = 1.5
_MOST = 0.5
_NEARLY_ALL = 0.8
_EVEN_UPPER_SPREAD = math.log10(
    2.3
)  # values that are spread evenly from 0 have 1.8 between their median and top decile


class OtherScale(NamedTuple):
    """How many times larger a batch's values are than those of training, and whether only another unit explains it."""

    factor: float  # below 1 for smaller values
    is_plain: bool


def find_other_scale(values: Floats, summary: ColumnSummary, is_small_batch: bool) -> OtherScale | None:
    """Return the scale of a column's values if it is, or may well be, another than that of training."""
    then = summary.magnitudes or _estimate_magnitudes(summary)
    values = values[has_magnitude(values)]
    if then is None or len(values) < _MIN_VALUES_FOR_PLAIN_CASE:
        return None
    if len(values) > _MAX_VALUES_COMPARED:
        values = np.random.default_rng(0).choice(values, _MAX_VALUES_COMPARED, replace=False)

    comparison = _Comparison(values, then)
    if abs(comparison.shift) < _BEYOND_DRIFT:
        return None
    is_plain = comparison.is_wholly_outside()
    if not is_plain and not is_small_batch and len(values) >= _MIN_VALUES_FOR_SPREAD:
        is_plain = comparison.is_rescaled() or comparison.is_moved_and_stretched()
    if not is_plain and abs(comparison.shift) < _SUSPECT_SHIFT:
        return None
    return OtherScale(comparison.factor, is_plain)


def mark_wild_values(values: Floats, summary: ColumnSummary) -> Mask:
    """Return which values are of quite another size than any in training, as gap codes and cents among euros are.

    A year that is far past the years of training is not wild, as it has their size.
    """
    then = summary.magnitudes or _estimate_magnitudes(summary)
    if then is None:
        return np.zeros(len(values), bool)
    with np.errstate(divide="ignore"):
        magnitudes = magnitudes_of(values)
    is_too_large = np.isfinite(values) & (magnitudes > then.ends[1] + _WILD_SHIFT)
    is_too_small = magnitudes < then.ends[0] - _WILD_SHIFT

    # A count that began at 1 may well be 0 now. So may any column that had zeros, or values near zero.
    if then.has_zeros or then.ends[0] <= 0 or then.ends[0] < min(then.middle) - _WILD_SHIFT:
        is_too_small &= values != 0
    return is_too_large | is_too_small


class _Comparison:
    """The magnitudes of a batch's values beside those of training. `shift` is how far they have moved as a whole."""

    def __init__(self, values: Floats, then: Magnitudes) -> None:
        self._values = values
        self._then = then
        self._magnitudes = magnitudes_of(values)
        self._middle = np.quantile(self._magnitudes, MIDDLE_SHARES)
        self._shifts = self._middle - then.middle
        self.shift = float(np.median(self._shifts))

    @property
    def factor(self) -> float:
        return 10 ** float(np.clip(self.shift, -_MAX_SHIFT, _MAX_SHIFT))

    def is_wholly_outside(self) -> bool:
        """Tell whether every value lies beyond those of training, and most of them far beyond."""
        distances = self._distances_beyond(self._then.ends)
        return bool(distances.min() > 0 and np.median(distances) > _WILD_SHIFT)

    def is_rescaled(self) -> bool:
        """Tell whether the values are spread as in training, and have moved in a way that no segment explains."""
        if not self._has_like_spread():
            return False
        if self._is_varied and self._has_rescaled_grain():
            return True

        is_past_ends = self._has_too_many_beyond(self._then.ends, share_then=0)
        is_outside = is_past_ends or self._has_too_many_beyond(self._then.tails, share_then=TAIL_SHARE)
        if abs(self.shift) < _SUSPECT_SHIFT:
            # Years of real growth can go so far, but seldom keep the shape.
            return is_outside and self._has_same_shape()
        return is_outside or (self._is_varied and self._has_same_shape() and not self._may_be_lowest_rows())

    def is_moved_and_stretched(self) -> bool:
        """Tell whether the values are in a unit with another zero, as Fahrenheit is to Celsius.

        Nearly all of them have then left the range of training, and their width has changed the same way. A count of
        days that has merely run on leaves that range too, but is no wider.
        """
        if not self._is_varied or np.mean(self._distances_beyond(self._then.ends) > 0) < _NEARLY_ALL:
            return False
        with np.errstate(all="ignore"):
            stretch = np.log10(np.ptp(10**self._middle) / np.ptp(np.power(10.0, self._then.middle)))
        return bool(stretch * np.sign(self.shift) > _NOTABLE_STRETCH)

    @cached_property
    def _is_varied(self) -> bool:
        return len(np.unique(self._values)) >= _MIN_DISTINCT_VALUES

    def _distances_beyond(self, limits: tuple[float, ...]) -> Floats:
        """Return how far each magnitude lies beyond the limit on the side to which the batch has moved."""
        if self.shift > 0:
            return self._magnitudes - limits[1]
        return limits[0] - self._magnitudes

    def _has_like_spread(self) -> bool:
        spreads = (np.ptp(self._middle), np.ptp(self._then.middle))
        return bool(max(spreads) <= _LIKE_SPREAD_RATIO * min(spreads) + _SPREAD_SLACK)

    def _has_same_shape(self) -> bool:
        """Tell whether every quantile has moved by the same."""
        noise = _SHAPE_NOISE * math.sqrt(1 / len(self._values) + 1 / self._then.n_values)
        slack = noise * np.ptp(self._then.middle) + _SPREAD_SLACK
        return bool(np.ptp(self._shifts) <= slack)

    def _may_be_lowest_rows(self) -> bool:
        """Tell whether the batch may be the lowest rows of a column that is spread evenly from 0.

        Those have the very shape of the whole, as January's days have that of the days of a year.
        """
        upper_spread = self._middle[-1] - np.median(self._middle)
        return bool(-_BEYOND_LOWEST_ROWS < self.shift < 0 and upper_spread < _EVEN_UPPER_SPREAD)

    def _has_too_many_beyond(self, limits: tuple[float, ...], share_then: float) -> bool:
        then = Tally(share_then * self._then.n_values, self._then.n_values)
        n_beyond = int((self._distances_beyond(limits) > 0).sum())
        now = Tally(n_beyond, len(self._values))
        return now.share >= _MIN_SHARE_OUTSIDE and exceeds_any_segment(then, now)

    def _has_rescaled_grain(self) -> bool:
        """Tell whether whole numbers have all become multiples of 12, say, or have become fractions."""
        grain_then = self._then.grain
        if not grain_then:
            return False
        if self.shift < 0:
            # Small values may well be written with more decimals, so a few of those prove nothing.
            steps = self._values / grain_then
            is_off_grain = ~np.isclose(steps, steps.round(), rtol=0, atol=1e-3)
            return bool(is_off_grain.mean() > _MOST)
        # Large amounts are often round, so the grain must have grown by as much as the values have.
        grain_ratio = find_grain(self._values) / grain_then
        if grain_ratio < _MIN_GRAIN_RATIO:
            return False
        return abs(math.log10(grain_ratio) - self.shift) < _BEYOND_DRIFT


def _estimate_magnitudes(summary: ColumnSummary) -> Magnitudes | None:
    """Return what the bins tell of the magnitudes, for a model whose file holds no summary of those.

    The bins tell it only of a column whose edges are all positive.
    """
    if len(summary.edges) < _MIN_EDGES or summary.edges[0] <= 0 or summary.low is None or summary.high is None:
        return None
    counts = np.array(summary.counts[:-2])
    shares_below = counts.cumsum()[:-1] / max(counts.sum(), 1)
    middle = np.interp(MIDDLE_SHARES, shares_below, np.log10(summary.edges))

    lowest = -math.inf
    if summary.low > 0:
        lowest = math.log10(summary.low)
    ends = (lowest, math.log10(max(summary.high, -summary.low, summary.edges[-1])))
    return Magnitudes(int(counts.sum()), tuple(middle.tolist()), tails=ends, ends=ends)
