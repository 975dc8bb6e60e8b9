"""A target that is a number."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import calibration_bin
from ndt_core.tasks.estimate import of_rows, quantile
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.number_rule import NumberRule, equal_bands, prediction_bands
from ndt_core.tasks.task import Task

TYPICAL_ERROR = "mean_absolute_error"  # graded beside the metrics, in the target's units


def _losses(power: int, truth: Targets, scores: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """Each row's loss under the model and under the best constant, in units of the latter's mean."""
    spread = np.abs(truth - (np.average(truth, weights=weights) if power == 2 else quantile(truth, 0.5, weights)))
    unit = spread.max() or 1.0  # so that huge values do not overflow when squared
    constant = (spread / unit) ** power
    mean = np.average(constant, weights=weights) or 1.0
    return (np.abs(truth - scores[..., 0]) / unit) ** power / mean, constant / mean


def _share_explained(power: int, truth: Targets, scores: Floats, weights: Weights) -> Floats:
    return 1 - np.average(_losses(power, truth, scores, weights)[0], axis=-1, weights=weights)


def _share_explained_by_row(power: int, truth: Targets, scores: Floats, weights: Weights) -> Floats:
    """By the delta method, as the score is one less a ratio of two means."""
    own, constant = _losses(power, truth, scores, weights)
    return 1 - own + np.average(own, weights=weights) * (constant - 1)


NUMBER_METRICS = {
    name: Metric(title, partial(_share_explained, power), partial(_share_explained_by_row, power))
    for name, title, power in (("r2", "R²", 2), ("d2_absolute_error", "absolute-error score", 1))
}


def concordance(first: Floats, second: Floats, weights: Weights = None) -> float | None:
    """Lin's concordance correlation. It is undefined where both are one and the same constant."""
    both = np.array([first, second], np.float64)
    both -= both.mean()
    if not (unit := np.abs(both).max()) > 1e-6 * np.abs(first).max():
        return None
    (own, shared), (_, other) = np.cov(both / unit, bias=True, aweights=weights)
    return float(2 * shared / (own + other + np.average((both[0] - both[1]) / unit, weights=weights) ** 2))


@dataclass(frozen=True)
class Regression(Task):
    """A model gives one score, which is its prediction in the target's own units."""

    count: int

    classes, counts, weighted = (), (), False
    name = "regression"
    loss = "squared"
    metrics = NUMBER_METRICS
    agreement_title = "concordance"

    @property
    def outputs(self) -> int:
        return 1

    @property
    def rows(self) -> int:
        return self.count

    def strata(self, targets: Targets) -> Ints:
        """Bands of the target, so that each part of a split gets low and high values alike."""
        return equal_bands(targets, int(np.clip(len(targets) // 8, 2, 10)))[1]

    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        return np.ones(len(targets))

    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        return np.array([np.average(training, weights=weights)])

    def decision_rule(self, training: Targets, weights: Weights = None) -> NumberRule:
        return NumberRule(never_negative=bool(np.all(training >= 0)))

    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        found = {name: float(metric.measure(truth, scores, weights)) for name, metric in self.metrics.items()}
        return found | {TYPICAL_ERROR: float(np.average(np.abs(truth - scores[:, 0]), weights=weights))}

    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """A row for each band of predictions: its rows, mean prediction, mean truth, and residuals at 10 and 90%."""
        predictions = scores[:, 0].astype(np.float64)
        table = []
        for rows in prediction_bands(predictions):
            band = calibration_bin(predictions, truth, rows, weights)
            residuals = quantile((truth - predictions)[rows], (0.1, 0.9), of_rows(weights, rows))
            table.append([band.rows, band.stated, band.observed, *residuals.tolist()])
        return table

    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        return concordance(first[:, 0], second[:, 0], weights)

    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        """Clearly better is nearer by over half of the first model's typical error."""
        before, after = np.abs(truth - first[:, 0]), np.abs(truth - second[:, 0])
        return (np.sign(before - after) * (np.abs(before - after) > before.mean() / 2)).astype(np.intp)

    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        return [len(targets) if weights is None else round(weights.sum())]
