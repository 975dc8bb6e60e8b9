"""One model's scores on some rows, with 90% intervals for the chance in those rows."""

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import CLASS_METRICS
from ndt_core.tasks.estimate import Estimate, mean_of, standard_error, t_quantile
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.regression import NUMBER_METRICS, TYPICAL_ERROR

TITLES = {name: metric.title for name, metric in (CLASS_METRICS | NUMBER_METRICS).items()} | {
    TYPICAL_ERROR: "mean absolute error"
}


def half_width(
    metric: Metric, truth: Targets, influence: Floats, groups: Ints | None, weights: Weights = None
) -> float:
    """That of a score, or of a difference between two, from each row's influence on it."""
    strata = metric.strata(truth)
    sizes = np.bincount(strata)
    centred = influence - (np.bincount(strata, influence) / np.maximum(sizes, 1))[strata]
    # Rows that are all right, or all wrong, show no spread, yet others may differ.
    least = 1.5 / (sizes[sizes > 0].min() * np.count_nonzero(sizes))
    error, units = standard_error(centred, groups, weights)
    return max(t_quantile(units) * error, least) if units > 1 else np.inf


def score_interval(
    name: str, truth: Targets, scores: Floats, groups: Ints | None = None, weights: Weights = None
) -> Estimate | None:
    """One metric, if these rows define it. Rows of one group count as one piece of evidence."""
    if truth.min() == truth.max() and name != "accuracy":
        return None
    metric = (CLASS_METRICS | NUMBER_METRICS)[name]
    half = half_width(metric, truth, metric.by_row(truth, scores, weights), groups, weights)
    score = float(metric.measure(truth, scores, weights))
    return Estimate.around(score, half, 0 if name in CLASS_METRICS else -np.inf, 1) if np.isfinite(score) else None


def score_intervals(
    truth: Targets, scores: Floats, groups: Ints | None = None, weights: Weights = None
) -> dict[str, Estimate]:
    """Every metric that these rows define."""
    is_number = scores.shape[1] == 1
    names = NUMBER_METRICS if is_number else CLASS_METRICS
    found = {name: each for name in names if (each := score_interval(name, truth, scores, groups, weights))}
    if is_number:
        typical = mean_of(np.abs(truth - scores[:, 0]), groups, weights)
        found[TYPICAL_ERROR] = Estimate.around(typical.mean, typical.half_width, lowest=0)
    return {name: score for name, score in found.items() if np.isfinite(score.mean)}
