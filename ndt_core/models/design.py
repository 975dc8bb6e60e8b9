"""Samples as scaled matrices, for the families that weigh every feature."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from ndt_core.arrays import Floats, Targets
from ndt_core.models.training_data import Sample, TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import dense_features, one_hot_limit
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.encoding.level_scores import FOLDS, LevelScores, Responses, score_levels
from ndt_core.tables.encoding.scaling import Scaling, fit_scaling
from ndt_core.training.network import Rows


@dataclass(frozen=True, eq=False)
class Design:
    """Features and their scaling, both learnt from the training rows alone.

    A level's score holds the targets of its training rows. So learn from `scaled` or `rows`, which give each training
    row the scores that were learnt without it, and not from the features' own values.
    """

    features: tuple[Feature, ...]
    scaling: Scaling
    training_columns: Columns
    training_matrix: Floats  # scaled; it is shared, so it must not be changed
    target_scaling: Scaling | None  # for a regression

    def scaled(self, columns: Columns) -> Floats:
        """`[row, feature]`."""
        if columns is self.training_columns:
            return self.training_matrix
        return self.scaling(columns.matrix(self.features))

    def labels(self, sample: Sample) -> Targets:
        """The sample's classes, or its numeric target standardised."""
        return sample.targets if self.target_scaling is None else self.target_scaling(sample.targets)

    def rows(self, sample: Sample) -> Rows:
        return Rows(self.scaled(sample.columns), self.labels(sample), sample.weights)

    def extended(self, features: tuple[Feature, ...], scaling: Scaling) -> "Design":
        """The design for `features`, which begin with this one's own."""
        if not (further := features[(own := len(self.features)) :]):
            return self
        added = Scaling(scaling.centre[own:], scaling.scale[own:])(self.training_columns.new_matrix(further))
        return replace(
            self, features=features, scaling=scaling, training_matrix=np.hstack([self.training_matrix, added])
        )


def target_scaling(data: TrainingData) -> Scaling | None:
    """What standardises a numeric target, or `None` for classes."""
    if data.task.loss != "squared":
        return None
    return data.shared("target scaling", lambda: fit_scaling(data.train.targets[:, None].astype(np.float64)))


def wanted_of(data: TrainingData, sample: Sample) -> Floats:
    """`[row, output]`: a standardised number, or a flag for each class."""
    if scaling := target_scaling(data):
        return scaling(sample.targets)[:, None]
    return np.eye(data.task.outputs)[sample.targets]


def predicted(data: TrainingData, scores: Floats) -> Floats:
    """What `scores[..., output]` make of `wanted_of`. NumPy is slow along so short an axis, so it is moved."""
    if scaling := target_scaling(data):
        return scaling(scores)
    return np.moveaxis(softmax(np.moveaxis(scores, -1, 0).copy(), axis=0), 0, -1)


def squared_errors(data: TrainingData, sample: Sample, found: Floats) -> Floats:
    """Of each model's `predicted` values, summed over the sample. For classes it is Brier's score."""
    return (np.swapaxes((found - wanted_of(data, sample)) ** 2, -1, -2) @ sample.weights).sum(axis=-1)


def _responses(data: TrainingData) -> Responses:
    targets, weights, classes = data.train.targets, data.train.weights, data.task.outputs
    if scaling := target_scaling(data):
        values = scaling(targets)[None]
    else:
        values = (targets == np.arange(1 if classes == 2 else 0, classes)[:, None]).astype(np.float64)
    folds = data.random("level scores").permutation(len(targets)) % FOLDS
    return Responses(values - (values @ weights / weights.sum())[:, None], weights, folds)


def level_scores(data: TrainingData, column: str) -> LevelScores:
    """The scores of a category's levels, learnt from the training rows."""
    columns, responses = data.train.columns, data.shared("responses", lambda: _responses(data))
    return data.shared(
        ("level scores", column), lambda: score_levels(columns.inputs[column], columns.arrays[column], responses)
    )


def _scored_columns(data: TrainingData) -> Mapping[str, LevelScores]:
    """The categories with too many levels for a flag each."""
    counts = {name: len(source.levels) for name, source in data.train.columns.inputs.items()}
    limit = one_hot_limit(list(counts.values()))
    return {name: level_scores(data, name) for name, count in counts.items() if count > limit}


def _fit_design(data: TrainingData, as_published: bool) -> Design:
    columns, scored = data.train.columns, {} if as_published else _scored_columns(data)
    features = dense_features(columns, scored, as_published)
    matrix = columns.new_matrix(features)
    places = [place for place, feature in enumerate(features) if feature.role == "score"]
    for place, cross_fitted in zip(places, (row for each in scored.values() for row in each.cross_fitted), strict=True):
        matrix[:, place] = cross_fitted
    scaling = fit_scaling(matrix, standardise=not as_published)
    return Design(features, scaling, columns, scaling(matrix), target_scaling(data))


def design_for(data: TrainingData, as_published: bool = False) -> Design:
    """Held, one-hot or scored, and standardised; or as in the paper: unscaled, with levels numbered."""
    return data.shared(("design", as_published), lambda: _fit_design(data, as_published))
