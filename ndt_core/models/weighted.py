"""The forms of the models that weigh all their features at once: a linear model, and a network."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import Scaling
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.training.network import Network


def _level_scores(features: tuple[Feature, ...]) -> int:
    """The numbers in the features' own tables of levels, beyond one for each feature."""
    return sum(max(len(feature.scores) - 1, 0) for feature in features)


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Each output is its intercept plus `coefficient * (feature - centre)`, summed, in the features' own units.

    Of two classes, the first has no coefficients, so the second's are log odds ratios.
    """

    features: tuple[Feature, ...]
    centre: Floats  # each feature's mean in training
    coefficients: Floats  # [output, feature]
    intercepts: Floats

    def size(self, inputs: Mapping[str, Input]) -> int:
        outputs = 1 if len(self.intercepts) == 2 else len(self.intercepts)
        return int(np.count_nonzero(self.coefficients)) + outputs + _level_scores(self.features)

    def scores(self, columns: Columns) -> Floats:
        return (columns.matrix(self.features) - self.centre) @ self.coefficients.T + self.intercepts


@dataclass(frozen=True, eq=False)
class NeuralModel:
    """A network that reads scaled features."""

    features: tuple[Feature, ...]
    scaling: Scaling
    network: Network

    def size(self, inputs: Mapping[str, Input]) -> int:
        return self.network.weight_count + _level_scores(self.features)

    def scores(self, columns: Columns) -> Floats:
        return self.network.logits(self.scaling(columns.matrix(self.features)))
