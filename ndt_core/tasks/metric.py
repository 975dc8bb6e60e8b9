"""What a score for predictions must supply."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights

MetricFunction = Callable[[Targets, Floats, Weights], Floats]  # takes the truth, the scores and the weights


@dataclass(frozen=True)
class Metric:
    """A score for which higher is better, and of which 0.01 is a point.

    With `within_classes`, the metric ignores the classes' shares, so influences vary only within a class.
    """

    title: str
    _measure: MetricFunction
    _unweighted_influence: MetricFunction  # each row's influence, before the row's own weight is applied
    within_classes: bool = False

    def measure(self, truth: Targets, scores: Floats, weights: Weights = None) -> Floats:
        """Return the metric of `scores[..., row, output]`. The leading axes are kept."""
        return self._measure(truth, scores, weights)

    def by_row(self, truth: Targets, scores: Floats, weights: Weights = None) -> Floats:
        """Return each row's influence on one model's score. To first order, the score moves as their mean does.

        With weights, a row's influence is centred within its stratum, and scaled by its weight over the mean weight.
        """
        influence = self._unweighted_influence(truth, scores, weights)
        if weights is None:
            return influence
        strata = self.strata(truth)
        stratum_weights = np.bincount(strata, weights) + 1e-300  # a class may have no rows here
        stratum_means = np.bincount(strata, weights * influence) / stratum_weights
        return (influence - stratum_means[strata]) * weights / weights.mean()

    def strata(self, truth: Targets) -> Ints:
        """Return the stratum within which each row's influence varies: its class, or else 0 for all rows."""
        if self.within_classes:
            return truth
        return np.zeros(len(truth), np.intp)
