"""The losses that the learners minimise, each with its link. A task gives its own as `Task.loss`.

A learner adds up raw *scores*. The inverse link turns them into a *prediction*, which is on the scale of the target
`y`: a number, or a class's probability. Arrays are laid out as `[output, row]`, and keep the precision that they come
in. Gradients and Hessians are taken with respect to the scores.
"""

from abc import ABC, abstractmethod
from functools import cache
from types import ModuleType
from typing import ClassVar, Literal

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Targets, Weights
from ndt_core.tasks.links import Link, NumberLink, TreeLink
from ndt_core.tasks.target_coding import ClassFlags, ScaledAmount, StandardisedNumber, TargetCoding

LossName = Literal["cross_entropy", "squared", "poisson"]

_LARGEST_LOG_ODDS = 30  # keeps the odds and their logarithm finite, even in single precision
_LEAST_HESSIAN = 1e-9  # added for each row, as a probability may round to 0 or 1


@cache
def _kernels() -> ModuleType:
    from ndt_core.tasks import loss_kernels  # numba is slow to import

    return loss_kernels


def _weighted(values: Floats, sample_weight: Weights) -> Floats:
    if sample_weight is None:
        return values
    return sample_weight * values


class Loss(ABC):
    """The negative log-likelihood of a generalised linear model, under its canonical link.

    A new loss supplies the abstract methods, and names its links. The other methods follow from those.
    """

    name: ClassVar[LossName]
    # Whether the Hessian is 1 at every score. One Newton step then lands on the minimum, and none can overshoot.
    is_quadratic: ClassVar[bool] = False
    # How a model that holds the fitted scores gives the task's scores.
    model_link: ClassVar[Link] = "identity"
    # The same for a model that has a sum for each output, as boosting, a linear model and a network do.
    output_link: ClassVar[NumberLink] = "identity"
    # The same for an ADTree, which holds the fitted scores times `tree_scale`.
    tree_link: ClassVar[TreeLink] = "identity"
    tree_scale: ClassVar[float] = 1.0

    @abstractmethod
    def target_coding(self, training: Targets, n_outputs: int, weights: Weights = None) -> TargetCoding:
        """Return what makes `y` of the targets, for learners whose rows have the targets `training`."""

    @abstractmethod
    def link(self, prediction: Floats) -> Floats:
        """Return the scores that give this prediction."""

    @abstractmethod
    def inverse_link(self, scores: Floats) -> Floats:
        """Return the prediction that these scores give."""

    @abstractmethod
    def predict_with_deviance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Return `prediction[output, row]` and `deviance[row]`, which share most of their work.

        The deviance is twice the loss. On that scale, a fitted number that means nothing gains about 1 by chance.
        """

    @abstractmethod
    def hessian(self, prediction: Floats, sample_weight: Weights = None) -> Floats:
        """Return the second derivative of each row's loss by each of its scores."""

    def gradient(self, y: Floats, prediction: Floats, sample_weight: Weights = None) -> Floats:
        """Return the first derivative of each row's loss by each of its scores.

        Under a canonical link it is `prediction - y`. As that is linear, both may also be sums over several rows.
        """
        return _weighted(prediction - y, sample_weight)

    def hessian_product(self, prediction: Floats, direction: Floats) -> Floats:
        """Return how fast each row's gradient changes as its scores move along `direction[output, row]`."""
        return self.hessian(prediction) * direction

    def shared_hessian(self, prediction: Floats, sample_weight: Floats) -> Floats:
        """Return `hessian[row]`, which is above 0, for a solver that takes one Hessian for all of a row's scores."""
        n_free_outputs = max(len(prediction) - 1, 1)  # the classes' probabilities add up to 1
        mean_hessian = self.hessian(prediction).sum(axis=0) / n_free_outputs
        return sample_weight * (mean_hessian + _LEAST_HESSIAN)

    def shortened_step(self, step: Floats, longest_move: float) -> Floats:
        """Return a Newton step that is safe to take. A long one could overshoot where the loss is nearly flat."""
        return step / max(np.abs(step).max() / longest_move, 1)

    def best_constant(self, y: Floats, sample_weight: Weights = None) -> Floats:
        """Return the score for each output that has the least loss if every row gets it."""
        return self.link(np.average(y, axis=-1, weights=sample_weight))

    def starting_scores(self, y: Floats, sample_weight: Weights = None) -> Floats:
        """Return the score for each output from which an iterative fit starts. The coding puts it near the best one."""
        return np.zeros(len(y))

    def leaf_steps(self, newton_steps: Floats) -> Floats:
        """Return how far to move the scores of some groups of rows, given the Newton step of each."""
        return newton_steps

    def fill_derivatives(self, y: Floats, scores: Floats, sample_weight: Floats, out: Floats) -> float:
        """Write each gradient and Hessian side by side into `out[output, row]`, and return the weighted total loss."""
        prediction, deviance = self.predict_with_deviance(y, scores)
        out[..., 0] = self.gradient(y, prediction, sample_weight)
        out[..., 1] = self.hessian(prediction, sample_weight)
        return float(sample_weight @ deviance) / 2

    def for_outputs(self, n_outputs: int) -> "Loss":
        """Return the form of this loss for a learner that fits this many scores to a row."""
        return self


class SquaredLoss(Loss):
    """Half the squared error of a number, under the identity link."""

    name = "squared"
    is_quadratic = True

    def target_coding(self, training: Targets, n_outputs: int, weights: Weights = None) -> TargetCoding:
        return StandardisedNumber(training)

    def link(self, prediction: Floats) -> Floats:
        return prediction

    def inverse_link(self, scores: Floats) -> Floats:
        return scores

    def predict_with_deviance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        return scores, (scores[0] - y[0]) ** 2

    def hessian(self, prediction: Floats, sample_weight: Weights = None) -> Floats:
        hessian = np.empty_like(prediction)
        hessian[...] = 1 if sample_weight is None else sample_weight
        return hessian

    def shared_hessian(self, prediction: Floats, sample_weight: Floats) -> Floats:
        return sample_weight

    def shortened_step(self, step: Floats, longest_move: float) -> Floats:
        """Return the whole step, which lands on the minimum."""
        return step

    def fill_derivatives(self, y: Floats, scores: Floats, sample_weight: Floats, out: Floats) -> float:
        return _kernels().fill_squared_derivatives(y, scores, sample_weight, out)


class PoissonLoss(Loss):
    """Half the Poisson deviance of an amount, under the log link. The amount need not be a whole number."""

    name = "poisson"
    model_link = "log"
    output_link = "log"
    tree_link = "log"

    def target_coding(self, training: Targets, n_outputs: int, weights: Weights = None) -> TargetCoding:
        return ScaledAmount(training, weights)

    def link(self, prediction: Floats) -> Floats:
        return np.log(np.maximum(prediction, np.exp(-_LARGEST_LOG_ODDS)))

    def inverse_link(self, scores: Floats) -> Floats:
        return np.exp(scores.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))

    def predict_with_deviance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        prediction = self.inverse_link(scores)
        # `kl_div(y, p)` is `y log(y / p) - y + p`.
        return prediction, 2 * special.kl_div(y[0], prediction[0])

    def hessian(self, prediction: Floats, sample_weight: Weights = None) -> Floats:
        return _weighted(prediction, sample_weight)

    def starting_scores(self, y: Floats, sample_weight: Weights = None) -> Floats:
        """Return the best constant. The mean of `y` may be far from 1, and a Newton step from there would overshoot."""
        return self.best_constant(y, sample_weight).astype(np.float64)

    def leaf_steps(self, newton_steps: Floats) -> Floats:
        """Return the exact step where a Newton step would overshoot.

        If a group's `y` is `r` times its prediction, the Newton step is `r - 1`, and the exact one is `log(r)`.
        """
        return np.minimum(newton_steps, np.log1p(np.maximum(newton_steps, 0)))


class _CrossEntropy(Loss):
    """Minus the log of the probability that a row's class gets. `y` may hold probabilities as well as 0 and 1."""

    name = "cross_entropy"

    def target_coding(self, training: Targets, n_outputs: int, weights: Weights = None) -> TargetCoding:
        return ClassFlags(n_outputs)

    def hessian(self, prediction: Floats, sample_weight: Weights = None) -> Floats:
        return _weighted(prediction, sample_weight) * (1 - prediction)


class BinomialLoss(_CrossEntropy):
    """The cross-entropy of one class against the rest. The single score is that class's log-odds."""

    model_link = "log_odds"
    tree_link = "half_log_odds"  # as Freund and Mason's ADTree has it
    tree_scale = 0.5

    def link(self, prediction: Floats) -> Floats:
        return special.logit(prediction)

    def inverse_link(self, scores: Floats) -> Floats:
        return special.expit(scores)

    def predict_with_deviance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        log_odds = scores.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
        odds = np.exp(log_odds)
        normaliser = 1 + odds
        loss = np.log(normaliser) - y * log_odds
        return odds / normaliser, 2 * loss[0]


class MultinomialLoss(_CrossEntropy):
    """The cross-entropy with a score for each class. The softmax of the scores gives the probabilities."""

    def link(self, prediction: Floats) -> Floats:
        return np.log(prediction)

    def inverse_link(self, scores: Floats) -> Floats:
        return special.softmax(scores, axis=0)

    def predict_with_deviance(self, y: Floats, scores: Floats) -> tuple[Floats, Floats]:
        # The odds are against the likeliest class, so that none can overflow.
        log_odds = (scores - scores.max(axis=0)).clip(-_LARGEST_LOG_ODDS)
        odds = np.exp(log_odds)
        normaliser = odds.sum(axis=0)
        loss = np.log(normaliser) - (y * log_odds).sum(axis=0)
        return odds / normaliser, 2 * loss

    def hessian_product(self, prediction: Floats, direction: Floats) -> Floats:
        """Multiply by each row's whole Hessian, `diag(p) - p p'` for the prediction `p`, as the classes interact."""
        product = prediction * direction
        product -= prediction * product.sum(axis=0)
        return product

    def fill_derivatives(self, y: Floats, scores: Floats, sample_weight: Floats, out: Floats) -> float:
        """Do the work in one compiled pass over the rows, in double precision and with no limit on the log-odds."""
        return _kernels().fill_softmax_derivatives(y, scores, sample_weight, out)

    def for_outputs(self, n_outputs: int) -> Loss:
        if n_outputs == 1:
            return BinomialLoss()
        return self
