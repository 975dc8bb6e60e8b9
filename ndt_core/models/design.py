"""Samples as scaled matrices, for the families that weigh every feature."""

from dataclasses import dataclass

from ndt_core.arrays import Floats
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import Scaling, dense_features, fit_scaling
from ndt_core.tables.encoding.features import Feature
from ndt_core.training.network import Rows


@dataclass(frozen=True, eq=False)
class Design:
    """Features and their scaling, both learnt from the training rows alone."""

    features: tuple[Feature, ...]
    scaling: Scaling

    def scaled(self, columns: Columns) -> Floats:
        return self.scaling(columns.matrix(self.features))

    def rows(self, sample: Sample) -> Rows:
        return Rows(self.scaled(sample.columns), sample.targets, sample.weights)


def design_for(data: TrainingData, as_published: bool = False) -> Design:
    """One-hot and standardised, or as in the paper: unscaled, with levels numbered."""

    def fit() -> Design:
        features = dense_features(data.train.columns, one_hot=not as_published)
        return Design(features, fit_scaling(data.train.columns.matrix(features), standardise=not as_published))

    return data.shared(("design", as_published), fit)
