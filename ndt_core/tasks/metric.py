"""What a score for predictions must supply."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights


@dataclass(frozen=True)
class Metric:
    """A score for which higher is better, and of which 0.01 is a point.

    With `within_classes`, the metric ignores the classes' shares, so influences vary only within a class.
    """

    title: str
    _measure: Callable[[Targets, Floats, Weights], Floats]
    _terms: Callable[[Targets, Floats, Weights], Floats]
    within_classes: bool = False

    def measure(self, truth: Targets, scores: Floats, weights: Weights = None) -> Floats:
        """For `scores[..., row, output]`. The leading axes are kept."""
        return self._measure(truth, scores, weights)

    def by_row(self, truth: Targets, scores: Floats, weights: Weights = None) -> Floats:
        """Each row's influence on one model's score: to first order, the score moves as the mean of these does.

        With weights, it is the row's weight times its centred term, over the mean weight.
        """
        terms = self._terms(truth, scores, weights)
        if weights is None:
            return terms
        strata = self.strata(truth)
        means = np.bincount(strata, weights * terms) / (np.bincount(strata, weights) + 1e-300)
        return (terms - means[strata]) * weights / weights.mean()

    def strata(self, truth: Targets) -> Ints:
        return truth if self.within_classes else np.zeros(len(truth), np.intp)
