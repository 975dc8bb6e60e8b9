"""The form in which learners see a target, and the way back from what they learn. A loss chooses it."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import softmax

from ndt_core.arrays import Floats, Targets, Weights
from ndt_core.tables.encoding.scaling import Scaling, fit_scaling


class TargetCoding(ABC):
    """Codes the targets for the learners of one set of training rows.

    A learner's scores are those that suit the coded targets. `decode` takes the coding out of them again.
    """

    scaling: Scaling | None = None  # what standardises the target, if the scores are in its units

    @abstractmethod
    def labels(self, targets: Targets) -> Targets:
        """Return one value for each row, as a network or one of scikit-learn's estimators takes it."""

    @abstractmethod
    def unlabelled(self, labels: Targets) -> Targets:
        """Return the targets that have these `labels`."""

    @abstractmethod
    def matrix(self, targets: Targets) -> Floats:
        """Return `y[row, output]`, as a `Loss` takes it once it is transposed."""

    @abstractmethod
    def predictions(self, scores: Floats) -> Floats:
        """Return what the task's `scores[..., output]` predict, on the scale of `matrix`."""

    @abstractmethod
    def decode(self, scores: Floats) -> Floats:
        """Return a learner's scores, or its intercepts, as the sums that go through the loss's `model_link`."""

    @abstractmethod
    def decode_increments(self, increments: Floats) -> Floats:
        """Return what a learner adds to its scores, such as coefficients, as what they add to those sums."""


class StandardisedNumber(TargetCoding):
    """A number less its mean in training, over its standard deviation there."""

    scaling: Scaling

    def __init__(self, training: Targets) -> None:
        self.scaling = fit_scaling(training[:, None].astype(np.float64))

    def labels(self, targets: Targets) -> Targets:
        return self.scaling(targets)

    def unlabelled(self, labels: Targets) -> Targets:
        return self.decode(labels)

    def matrix(self, targets: Targets) -> Floats:
        return self.scaling(targets)[:, None]

    def predictions(self, scores: Floats) -> Floats:
        return self.scaling(scores)

    def decode(self, scores: Floats) -> Floats:
        return self.scaling.centre + self.scaling.scale * scores

    def decode_increments(self, increments: Floats) -> Floats:
        return self.scaling.scale * increments


class ScaledAmount(TargetCoding):
    """An amount that is never negative, in the unit in which its variance in training equals its mean.

    A Poisson count has that property, so the deviance then has its usual scale whatever the amount is measured in.
    A learner's scores are logarithms, and so are the sums that `decode` gives.
    """

    def __init__(self, training: Targets, weights: Weights = None) -> None:
        largest = float(training.max()) or 1.0  # so that huge values do not overflow when squared
        shares = training / largest
        # The weights matter for a rate: one event in a very short exposure is a huge rate, but has little weight.
        mean = float(np.average(shares, weights=weights))
        variance = float(np.average((shares - mean) ** 2, weights=weights))
        self.unit = largest
        if variance > 0:
            self.unit = largest * variance / mean

    def labels(self, targets: Targets) -> Targets:
        return targets / self.unit

    def unlabelled(self, labels: Targets) -> Targets:
        return labels * self.unit

    def matrix(self, targets: Targets) -> Floats:
        return self.labels(targets)[:, None]

    def predictions(self, scores: Floats) -> Floats:
        return scores / self.unit

    def decode(self, scores: Floats) -> Floats:
        return scores + np.log(self.unit)

    def decode_increments(self, increments: Floats) -> Floats:
        return increments


class ClassFlags(TargetCoding):
    """A flag for each class. The learners' scores are the task's as they stand."""

    def __init__(self, n_classes: int) -> None:
        self._n_classes = n_classes

    def labels(self, targets: Targets) -> Targets:
        return targets

    def unlabelled(self, labels: Targets) -> Targets:
        return labels

    def matrix(self, targets: Targets) -> Floats:
        return np.eye(self._n_classes)[targets]

    def predictions(self, scores: Floats) -> Floats:
        # NumPy is slow along so short a last axis, so the classes are moved to the front for the softmax.
        classes_first = np.moveaxis(scores, -1, 0).copy()
        return np.moveaxis(softmax(classes_first, axis=0), 0, -1)

    def decode(self, scores: Floats) -> Floats:
        return scores

    def decode_increments(self, increments: Floats) -> Floats:
        return increments
