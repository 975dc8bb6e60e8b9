"""One model's scores on some rows, with 90% intervals for the chance in those rows."""

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import CLASS_METRICS
from ndt_core.tasks.estimate import Estimate, mean_of, standard_error, t_quantile
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.poisson import POISSON_METRICS
from ndt_core.tasks.regression import NUMBER_METRICS, TYPICAL_ERROR

_METRICS = CLASS_METRICS | NUMBER_METRICS | POISSON_METRICS
TITLES = {name: metric.title for name, metric in _METRICS.items()} | {TYPICAL_ERROR: "mean absolute error"}

# The least half-width, in rows. Rows that are all right, or all wrong, show no spread, yet others may differ.
_LEAST_DOUBT = 1.5


def _limits(name: str) -> tuple[float, float]:
    """Return the lowest and the highest value that a score can have."""
    if name == TYPICAL_ERROR:
        return 0, np.inf
    if name in CLASS_METRICS:
        return 0, 1
    return -np.inf, 1


def half_width(
    metric: Metric, truth: Targets, influence: Floats, groups: Ints | None, weights: Weights = None
) -> float:
    """Return the half-width of the interval of a score, or of a difference, from each row's influence on it."""
    strata = metric.strata(truth)
    stratum_sizes = np.bincount(strata)
    stratum_means = np.bincount(strata, influence) / np.maximum(stratum_sizes, 1)
    error, n_units = standard_error(influence - stratum_means[strata], groups, weights)
    if n_units <= 1:
        return np.inf

    # Every stratum counts alike in the score, so a row of the smallest one moves it most.
    smallest_stratum = stratum_sizes[stratum_sizes > 0].min()
    least_half_width = _LEAST_DOUBT / (smallest_stratum * np.count_nonzero(stratum_sizes))
    return max(t_quantile(n_units) * error, least_half_width)


def score_interval(
    name: str, truth: Targets, scores: Floats, groups: Ints | None = None, weights: Weights = None
) -> Estimate | None:
    """Return one metric, or `None` if these rows do not define it. Rows of one group count as one piece of evidence."""
    if truth.min() == truth.max() and name != "accuracy":
        return None
    if name in POISSON_METRICS and truth.min() < 0:
        return None
    metric = _METRICS[name]
    influence = metric.by_row(truth, scores, weights)
    half = half_width(metric, truth, influence, groups, weights)
    score = float(metric.measure(truth, scores, weights))
    if not np.isfinite(score):
        return None
    return Estimate.around(score, half, *_limits(name))


def score_intervals(
    truth: Targets, scores: Floats, groups: Ints | None = None, weights: Weights = None, metric: str = ""
) -> dict[str, Estimate]:
    """Return every metric that these rows define, by its name. A Poisson metric must be the run's `metric` too."""
    is_number = scores.shape[1] == 1
    names = NUMBER_METRICS if is_number else CLASS_METRICS
    if metric in POISSON_METRICS:
        names = POISSON_METRICS | NUMBER_METRICS
    intervals = {}
    for name in names:
        interval = score_interval(name, truth, scores, groups, weights)
        if interval is not None:
            intervals[name] = interval
    if is_number:
        typical_error = mean_of(np.abs(truth - scores[:, 0]), groups, weights)
        if np.isfinite(typical_error.mean):
            intervals[TYPICAL_ERROR] = Estimate.around(typical_error.mean, typical_error.half_width, lowest=0)
    return intervals


def intervals_for_later_rows(
    by_blocks: dict[str, Estimate], truth: Targets, scores: Floats, weights: Weights = None
) -> dict[str, Estimate]:
    """Return intervals for the scores on the next stretch of time, given those of this stretch by blocks of it.

    A few blocks may agree by luck, so no interval starts narrower than that of independent rows. And the next stretch
    has its own luck, as much as this one had. That doubles the variance.
    """
    first_metric = next(iter(by_blocks), "")
    by_rows = score_intervals(truth, scores, None, weights, first_metric)
    intervals = {}
    for name, estimate in by_blocks.items():
        # An end may have been cut off at a score's limit, so the longer side tells the width.
        low = min(estimate.low, by_rows[name].low)
        high = max(estimate.high, by_rows[name].high)
        reach = max(estimate.mean - low, high - estimate.mean)
        intervals[name] = Estimate.around(estimate.mean, np.sqrt(2) * reach, *_limits(name))
    return intervals
