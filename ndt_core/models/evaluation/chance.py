"""Tests of whether later rows differ from those of training by more than chance. `then` is training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ndt_core.arrays import Floats, Weights

# How often each watch of an evaluation may raise a flag though nothing has changed. Together they make 2%.
COLUMNS_FALSE_ALARM_RATE = 0.01
SCORE_FALSE_ALARM_RATE = 0.0025
RULES_FALSE_ALARM_RATE = 0.0025
OUTCOME_FALSE_ALARM_RATE = 0.005

# A batch may be one segment of the population, such as a region or the riskiest rows. The smallest segment that is
# allowed for has this share of training's rows, and at least this many of them.
_SMALLEST_SEGMENT_SHARE = 0.05
_SMALLEST_SEGMENT_ROWS = 30
_SEGMENT_SIGNIFICANCE = 0.005


class Tally(NamedTuple):
    """Some marked rows among all. The numbers need not be whole, as weighted rows are worth fractions."""

    marked: float
    rows: float

    @property
    def share(self) -> float:
        return self.marked / self.rows

    @property
    def unmarked(self) -> "Tally":
        return Tally(self.rows - self.marked, self.rows)


def effective_rows(n_rows: int, sample_weight: Weights) -> float:
    """Return how many rows of equal weight would tell as much as these do. That is Kish's effective sample size."""
    if sample_weight is None:
        return n_rows
    relative_weight = sample_weight / sample_weight.max()
    return float(relative_weight.sum() ** 2 / (relative_weight @ relative_weight))


def g_test_p_value(counts_then: ArrayLike, counts_now: ArrayLike) -> float:
    """Return the p-value of the G-test that two sets of counts have the same shares.

    `G = 2 * sum(observed * log(observed / expected))` follows the chi-squared distribution, with one degree of freedom
    fewer than there are bins with rows.
    """
    observed = np.array([counts_then, counts_now], float)
    observed = observed[:, observed.any(axis=0)]
    n_bins = observed.shape[1]
    if n_bins < 2:
        return 1.0
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    g_statistic = 2 * special.xlogy(observed, observed / expected).sum()
    # Rounding can take the statistic just below 0.
    return float(special.chdtrc(n_bins - 1, max(g_statistic, 0)))


def rise_p_value(then: Tally, now: Tally) -> float:
    """Return the p-value of Fisher's exact test that the marked rows are no commoner now than they were then.

    It is the chance that at least so many of all the marked rows would fall among the later ones.
    """
    rows_then = round(then.rows)
    rows_now = round(now.rows)
    marked_now = min(round(now.marked), rows_now)
    all_marked = min(round(then.marked), rows_then) + marked_now

    possible = np.arange(marked_now, min(all_marked, rows_now) + 1)
    log_ways = _log_choose(rows_now, possible) + _log_choose(rows_then, all_marked - possible)
    log_all_ways = _log_choose(rows_then + rows_now, all_marked)
    return min(float(np.exp(log_ways - log_all_ways).sum()), 1.0)


def exceeds_any_segment(then: Tally, now: Tally) -> bool:
    """Tell whether the marked rows are too many even for a small segment that held all of training's marked rows."""
    segment_rows = max(_SMALLEST_SEGMENT_SHARE * then.rows, _SMALLEST_SEGMENT_ROWS)
    segment_rows = min(segment_rows, then.rows)
    segment = Tally(min(then.marked, segment_rows), segment_rows)
    return rise_p_value(segment, now) < _SEGMENT_SIGNIFICANCE


def _log_choose(n: int, k: ArrayLike) -> Floats:
    """Return the logarithm of the binomial coefficient."""
    k = np.asarray(k)
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
