"""One model's scores on some rows, with 90% intervals for the chance in those rows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints
from ndt_core.tasks.class_metrics import CLASS_METRICS
from ndt_core.tasks.regression import NUMBER_METRICS, TYPICAL_ERROR
from ndt_core.tasks.task import Targets

TITLES = {name: metric.title for name, metric in (CLASS_METRICS | NUMBER_METRICS).items()} | {
    TYPICAL_ERROR: "mean absolute error"
}


@dataclass(frozen=True)
class Score:
    """A value and its interval. A single row gives no interval."""

    mean: float
    low: float | None = None
    high: float | None = None


def score_intervals(truth: Targets, scores: Floats, groups: Ints | None = None) -> dict[str, Score]:
    """Every metric that these rows define. Rows of one group count as one piece of evidence."""
    is_number, varies = scores.shape[1] == 1, truth.min() < truth.max()
    groups = np.arange(len(truth)) if groups is None else np.unique(groups, return_inverse=True)[1]
    found = {}
    for name, metric in (NUMBER_METRICS if is_number else CLASS_METRICS).items():
        if not varies and name != "accuracy":
            continue
        influence = metric.by_row(truth, scores)
        strata = truth if metric.within_classes else np.zeros(len(truth), np.intp)
        sizes = np.bincount(strata)
        centred = influence - (np.bincount(strata, influence) / np.maximum(sizes, 1))[strata]
        # Rows that are all right, or all wrong, show no spread, yet others may differ.
        least = 1.5 / (sizes[sizes > 0].min() * np.count_nonzero(sizes))
        found[name] = _interval(
            float(metric.measure(truth, scores)), centred, groups, least, -np.inf if is_number else 0, 1
        )
    if is_number:
        errors = np.abs(truth - scores[:, 0])
        found[TYPICAL_ERROR] = _interval(float(errors.mean()), errors - errors.mean(), groups, 0, 0, np.inf)
    return {name: score for name, score in found.items() if np.isfinite(score.mean)}


def _interval(mean: float, centred: Floats, groups: Ints, least: float, lowest: float, highest: float) -> Score:
    sums = np.bincount(groups, centred) / len(centred)
    if (units := len(sums)) < 2:
        return Score(mean)
    with np.errstate(over="ignore"):
        half = max(float(special.stdtrit(units - 1, 0.95) * np.sqrt(sums @ sums * units / (units - 1))), least)
    return (
        Score(mean, float(max(mean - half, lowest)), float(min(mean + half, highest)))
        if np.isfinite(half)
        else Score(mean)
    )


def share_interval(hits: int, rows: int) -> Score:
    """A share, with Wilson's interval."""
    z = float(special.ndtri(0.95))
    middle = (hits + z**2 / 2) / (rows + z**2)
    half = z * (hits * (rows - hits) / rows + z**2 / 4) ** 0.5 / (rows + z**2)
    return Score(hits / rows, middle - half if hits else 0.0, middle + half if hits < rows else 1.0)


def mean_interval(values: Floats) -> Score:
    return _interval(float(values.mean()), values - values.mean(), np.arange(len(values)), 0, -np.inf, np.inf)
