"""A target that is a number."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.number_rule import NumberRule, equal_bands, prediction_bands
from ndt_core.tasks.task import Task

TYPICAL_ERROR = "mean_absolute_error"  # graded beside the metrics, in the target's units


def _losses(power: int, truth: Targets, scores: Floats) -> tuple[Floats, Floats]:
    """Each row's loss under the model and under the best constant, in units of the latter's mean."""
    spread = np.abs(truth - (truth.mean() if power == 2 else np.median(truth)))
    unit = spread.max() or 1.0  # so that huge values do not overflow when squared
    constant = (spread / unit) ** power
    mean = constant.mean() or 1.0
    return (np.abs(truth - scores[..., 0]) / unit) ** power / mean, constant / mean


def _share_explained(power: int, truth: Targets, scores: Floats) -> Floats:
    return 1 - _losses(power, truth, scores)[0].mean(axis=-1)


def _share_explained_by_row(power: int, truth: Targets, scores: Floats) -> Floats:
    """By the delta method, as the score is one less a ratio of two means."""
    own, constant = _losses(power, truth, scores)
    return 1 - own + own.mean() * (constant - 1)


NUMBER_METRICS = {
    name: Metric(title, partial(_share_explained, power), partial(_share_explained_by_row, power))
    for name, title, power in (("r2", "R²", 2), ("d2_absolute_error", "absolute-error score", 1))
}


def concordance(first: Floats, second: Floats) -> float | None:
    """Lin's concordance correlation. It is undefined where both are one and the same constant."""
    both = np.array([first, second], np.float64)
    both -= both.mean()
    if not (unit := np.abs(both).max()) > 1e-6 * np.abs(first).max():
        return None
    first, second = both / unit
    covariance = np.mean((first - first.mean()) * (second - second.mean()))
    return float(2 * covariance / (first.var() + second.var() + (first.mean() - second.mean()) ** 2))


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

    def row_weights(self, training: Targets, targets: Targets) -> Floats:
        return np.ones(len(targets))

    def baseline(self, training: Targets) -> Floats:
        return np.array([training.mean()])

    def decision_rule(self, training: Targets) -> NumberRule:
        return NumberRule()

    def grade(self, truth: Targets, scores: Floats) -> dict[str, float]:
        found = {name: float(metric.measure(truth, scores)) for name, metric in self.metrics.items()}
        return found | {TYPICAL_ERROR: float(np.abs(truth - scores[:, 0]).mean())}

    def diagnostics(self, truth: Targets, scores: Floats) -> list[list[float]]:
        """A row for each band of predictions: its rows, mean prediction, mean truth, and residuals at 10 and 90%."""
        predictions = scores[:, 0].astype(np.float64)
        table = []
        for rows in prediction_bands(predictions):
            own, actual = predictions[rows], truth[rows]
            table.append([len(own), *map(float, (own.mean(), actual.mean(), *np.quantile(actual - own, [0.1, 0.9])))])
        return table

    def agreement(self, first: Floats, second: Floats) -> float | None:
        return concordance(first[:, 0], second[:, 0])

    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        """Clearly better is nearer by over half of the first model's typical error."""
        before, after = np.abs(truth - first[:, 0]), np.abs(truth - second[:, 0])
        return (np.sign(before - after) * (np.abs(before - after) > before.mean() / 2)).astype(np.intp)

    def tally(self, targets: Targets) -> list[int]:
        return [len(targets)]
