"""A target that counts events, or that is their rate: the events over an exposure, such as claims a year.

A Poisson model of the count with the offset `log(exposure)` is the same as one of the rate in which each row has its
exposure as its weight. So the targets are rates and the exposures are among the weights, and no learner has an offset.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Targets, Weights
from ndt_core.tasks.exposure import Exposure
from ndt_core.tasks.losses import Loss, PoissonLoss, SquaredLoss
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.tasks.regression import NUMBER_METRICS, Regression, share_explained_metric

DEVIANCE_EXPLAINED = "d2_poisson"

# A prediction of 0 for a row with an event has an infinite deviance, so that one row would decide the whole score.
_LEAST_PREDICTION = 1e-3  # as a share of the mean


def _deviances(truth: Targets, scores: Floats, weights: Weights) -> tuple[Floats, Floats]:
    """Return half of each row's Poisson deviance, first under the model and then under the mean.

    The targets are divided by their mean first, which changes no ratio of two deviances.
    """
    mean = np.average(truth, weights=weights) or 1.0
    relative_truth = truth / mean
    # A row with less than the least prediction, such as one with no event, is not harmed by it.
    least = np.minimum(relative_truth, _LEAST_PREDICTION)
    relative_predictions = np.maximum(scores[..., 0] / mean, least)
    # `kl_div(y, p)` is `y log(y / p) - y + p`.
    return special.kl_div(relative_truth, relative_predictions), special.kl_div(relative_truth, 1.0)


POISSON_METRICS = {DEVIANCE_EXPLAINED: share_explained_metric("deviance explained", _deviances)}


@dataclass(frozen=True)
class PoissonRegression(Regression):
    """Every contender learns by the Poisson loss. A model's score is its predicted rate.

    With no `exposure`, each row has one unit of it, and the rate is the count itself.
    """

    exposure: Exposure | None = field(kw_only=True)

    metrics = POISSON_METRICS | NUMBER_METRICS

    @property
    def loss(self) -> Loss:
        return PoissonLoss()

    def losses_to_try(self, training: Targets) -> tuple[Loss, ...]:
        """Return the Poisson loss, unless the analyst has asked for a card and a sheet that add."""
        if self.link == "identity":
            return (SquaredLoss(),)
        return (PoissonLoss(),)

    def predicted(self, target: str) -> str:
        return NumberRule(exposure=self.exposure).predicted(target)

    def decision_rule(self, training: Targets, weights: Weights = None) -> NumberRule:
        return replace(super().decision_rule(training, weights), exposure=self.exposure)
