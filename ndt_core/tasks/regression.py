"""A target that is a number."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import calibration_bin
from ndt_core.tasks.estimate import of_rows, quantile
from ndt_core.tasks.links import LinkSetting
from ndt_core.tasks.losses import Loss, PoissonLoss, SquaredLoss
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.number_rule import NumberRule, equal_bands, prediction_bands
from ndt_core.tasks.task import Task

TYPICAL_ERROR = "mean_absolute_error"  # graded beside the metrics, in the target's units
_FIGURES_OF_A_BAND = 5  # see `Regression.diagnostics`
_ROWS_PER_STRATUM = 8
_FEWEST_STRATA = 2
_MOST_STRATA = 10
_ROUNDING_NOISE = 1e-6  # predictions that differ by a smaller share of their size count as constant

# From the truth, the scores and the weights, to each row's error under the model and under the best constant.
ErrorFunction = Callable[[Targets, Floats, Weights], tuple[Floats, Floats]]


def _best_constant(power: int, truth: Targets, weights: Weights) -> float:
    """Return the guess with the least error: the mean for squared errors, and the median for absolute ones."""
    if power == 2:
        return np.average(truth, weights=weights)
    return quantile(truth, 0.5, weights)


def _errors_to_a_power(power: int, truth: Targets, scores: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """Return each row's absolute error to this `power`, first under the model and then under the best constant."""
    deviations = np.abs(truth - _best_constant(power, truth, weights))
    unit = deviations.max() or 1.0  # so that huge values do not overflow when squared
    constant_errors = (deviations / unit) ** power
    model_errors = (np.abs(truth - scores[..., 0]) / unit) ** power
    return model_errors, constant_errors


def _relative_errors(errors: ErrorFunction, truth: Targets, scores: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """Return the errors under the model and under the best constant, both divided by the mean of the latter."""
    model_errors, constant_errors = errors(truth, scores, weights)
    mean_constant_error = np.average(constant_errors, weights=weights) or 1.0
    return model_errors / mean_constant_error, constant_errors / mean_constant_error


def _share_explained(errors: ErrorFunction, truth: Targets, scores: Floats, weights: Weights) -> Floats:
    """Return one less the model's mean error over the best constant's. With squared errors this is R²."""
    model_errors, _ = _relative_errors(errors, truth, scores, weights)
    return 1 - np.average(model_errors, axis=-1, weights=weights)


def _share_explained_by_row(errors: ErrorFunction, truth: Targets, scores: Floats, weights: Weights) -> Floats:
    """Return each row's influence on the share explained, by the delta method for a ratio of two means."""
    model_errors, constant_errors = _relative_errors(errors, truth, scores, weights)
    share_unexplained = np.average(model_errors, weights=weights)
    return 1 - model_errors + share_unexplained * (constant_errors - 1)


def share_explained_metric(title: str, errors: ErrorFunction) -> Metric:
    """Return the metric that is the share of the best constant's error which a model removes."""
    return Metric(title, partial(_share_explained, errors), partial(_share_explained_by_row, errors))


NUMBER_METRICS = {
    "r2": share_explained_metric("R²", partial(_errors_to_a_power, 2)),
    "d2_absolute_error": share_explained_metric("absolute-error score", partial(_errors_to_a_power, 1)),
}


def concordance(first: Floats, second: Floats, weights: Weights = None) -> float | None:
    """Return Lin's concordance correlation, or `None` where both predictions are one and the same constant.

    It is `2 * covariance / (first_variance + second_variance + mean_difference²)`.
    """
    both = np.array([first, second], np.float64)
    both -= both.mean()
    unit = np.abs(both).max()
    if not unit > _ROUNDING_NOISE * np.abs(first).max():
        return None
    covariances = np.cov(both / unit, bias=True, aweights=weights)
    first_variance, second_variance = covariances.diagonal()
    mean_difference = np.average((both[0] - both[1]) / unit, weights=weights)
    return float(2 * covariances[0, 1] / (first_variance + second_variance + mean_difference**2))


@dataclass(frozen=True)
class Regression(Task):
    """A model gives one score, which is its prediction in the target's own units."""

    count: int  # the number of rows that have a target
    # Of the card and the rate sheet. The scores of two runs compare whatever their links.
    link: LinkSetting = field(default="auto", compare=False)

    classes = ()
    counts = ()
    weighted = False
    name = "regression"
    metrics = NUMBER_METRICS
    agreement_title = "concordance"

    @property
    def loss(self) -> Loss:
        return SquaredLoss()

    def losses_to_try(self, training: Targets) -> tuple[Loss, ...]:
        """Return the loss of a model that adds, and for an amount that is never negative, of one that multiplies."""
        if self.link == "log":
            return (PoissonLoss(),)
        if self.link == "identity" or training.min() < 0 or not training.any():
            return (SquaredLoss(),)
        return (SquaredLoss(), PoissonLoss())

    @property
    def outputs(self) -> int:
        return 1

    @property
    def rows(self) -> int:
        return self.count

    def strata(self, targets: Targets) -> Ints:
        """Return each row's band of the target, so that each part of a split gets low and high values alike."""
        n_bands = int(np.clip(len(targets) // _ROWS_PER_STRATUM, _FEWEST_STRATA, _MOST_STRATA))
        _, band_of_row = equal_bands(targets, n_bands)
        return band_of_row

    def output_of_rows(self, targets: Targets) -> Ints:
        return np.zeros(len(targets), np.intp)

    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        return np.ones(len(targets))

    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        return np.array([np.average(training, weights=weights)])

    def decision_rule(self, training: Targets, weights: Weights = None) -> NumberRule:
        return NumberRule(never_negative=bool(np.all(training >= 0)))

    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        grades = {name: float(metric.measure(truth, scores, weights)) for name, metric in self.metrics.items()}
        absolute_errors = np.abs(truth - scores[:, 0])
        grades[TYPICAL_ERROR] = float(np.average(absolute_errors, weights=weights))
        return grades

    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """Return a line for each band of predictions.

        A line holds the band's number of rows, its mean prediction, its mean truth, and its residuals at 10% and 90%.
        """
        predictions = scores[:, 0].astype(np.float64)
        residuals = truth - predictions
        table = []
        for rows in prediction_bands(predictions):
            band = calibration_bin(predictions, truth, rows, weights)
            low, high = quantile(residuals[rows], (0.1, 0.9), of_rows(weights, rows)).tolist()
            table.append([band.rows, band.stated, band.observed, low, high])
        return table

    def are_diagnostics(self, table: list[list[float]]) -> bool:
        return all(len(line) == _FIGURES_OF_A_BAND for line in table)

    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        return concordance(first[:, 0], second[:, 0], weights)

    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        """Count a model as clearly better on a row if it is nearer by over half of the first model's mean error."""
        first_errors = np.abs(truth - first[:, 0])
        second_errors = np.abs(truth - second[:, 0])
        improvement = first_errors - second_errors
        is_clear = np.abs(improvement) > first_errors.mean() / 2
        return (np.sign(improvement) * is_clear).astype(np.intp)

    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        if weights is None:
            return [len(targets)]
        return [round(weights.sum())]

    def mean_target(self, targets: Targets, weights: Weights = None) -> float:
        return float(np.average(targets, weights=weights))
