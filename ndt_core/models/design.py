"""Samples as scaled matrices, for the families that weigh every feature; and their targets in a form to match."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import dense_features, one_hot_limit
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.encoding.level_scores import FOLDS, LevelScores, Responses, score_levels
from ndt_core.tables.encoding.scaling import Scaling, fit_scaling
from ndt_core.tasks.losses import Loss, PoissonLoss
from ndt_core.tasks.poisson import PoissonRegression
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.target_coding import TargetCoding
from ndt_core.training.network import LabelledRows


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
    target_coding: TargetCoding

    def scaled(self, columns: Columns) -> Floats:
        """Return the scaled features as `[row, feature]`."""
        if columns is self.training_columns:
            return self.training_matrix
        return self.scaling(columns.matrix(self.features))

    def rows(self, sample: EncodedRows) -> LabelledRows:
        """Return the sample as the arrays that a learner takes."""
        labels = self.target_coding.labels(sample.targets)
        return LabelledRows(self.scaled(sample.columns), labels, sample.training_weight)

    def extended(self, features: tuple[Feature, ...], scaling: Scaling) -> "Design":
        """Return the design for `features` and their `scaling`. Both must begin with those of this design."""
        n_present = len(self.features)
        added_features = features[n_present:]
        if not added_features:
            return self
        added_scaling = Scaling(scaling.centre[n_present:], scaling.scale[n_present:])
        added_matrix = added_scaling(self.training_columns.new_matrix(added_features))
        training_matrix = np.hstack([self.training_matrix, added_matrix])
        return replace(self, features=features, scaling=scaling, training_matrix=training_matrix)


def target_coding(data: TrainingData) -> TargetCoding:
    """Return the coding that the task's loss gives the targets. It is fitted only once for these data."""
    task = data.task
    train = data.train
    return data.shared(
        "target coding", lambda: task.loss.target_coding(train.targets, task.outputs, train.training_weight)
    )


def under_loss(data: TrainingData, loss: Loss) -> TrainingData:
    """Return the same rows with a task that has this loss, and so its coding. Only a number has a choice of losses."""
    if loss.name == data.task.loss.name:
        return data
    task = Regression(data.task.rows)
    if isinstance(loss, PoissonLoss):
        task = PoissonRegression(data.task.rows, exposure=None)
    return data.shared(("under loss", loss.name), lambda: replace(data, task=task))


def target_scaling(data: TrainingData) -> Scaling | None:
    """Return the scaling that standardises a numeric target, or `None` for classes and under the Poisson loss."""
    return target_coding(data).scaling


def target_matrix(data: TrainingData, sample: EncodedRows) -> Floats:
    """Return the sample's targets as `[row, output]`: a standardised number, or a flag for each class."""
    return target_coding(data).matrix(sample.targets)


def targets_to_fit(data: TrainingData) -> Floats:
    """Return the training rows' targets as `y[output, row]`. Of two classes, the second one's flag says it all."""
    y = np.ascontiguousarray(target_matrix(data, data.train).T)
    if data.task.outputs == 2:
        return y[1:]
    return y


def scores_to_predictions(data: TrainingData, scores: Floats) -> Floats:
    """Return what `scores[..., output]` predict: a standardised number, or a probability for each class."""
    return target_coding(data).predictions(scores)


def squared_errors(data: TrainingData, sample: EncodedRows, predictions: Floats) -> Floats:
    """Return each model's weighted squared error, summed over the sample. For classes it is Brier's score.

    `predictions[..., row, output]` are as `scores_to_predictions` gives them.
    """
    squares = (predictions - target_matrix(data, sample)) ** 2
    by_output = np.swapaxes(squares, -1, -2) @ sample.training_weight
    return by_output.sum(axis=-1)


def _make_responses(data: TrainingData) -> Responses:
    """Return the centred targets that a category's levels are scored by, with a fold for each row."""
    y = targets_to_fit(data)
    sample_weight = data.train.training_weight
    means = y @ sample_weight / sample_weight.sum()
    folds = data.random("level scores").permutation(len(data.train)) % FOLDS
    return Responses(y - means[:, None], sample_weight, folds)


def level_scores(data: TrainingData, column: str) -> LevelScores:
    """Return the scores of a category's levels, learnt from the training rows."""
    columns = data.train.columns
    responses = data.shared("responses", lambda: _make_responses(data))
    return data.shared(
        ("level scores", column), lambda: score_levels(columns.inputs[column], columns.arrays[column], responses)
    )


def _score_large_categories(data: TrainingData) -> Mapping[str, LevelScores]:
    """Return the level scores of the categories that have too many levels for a flag each."""
    level_counts = {name: len(source.levels) for name, source in data.train.columns.inputs.items()}
    limit = one_hot_limit(list(level_counts.values()))
    return {name: level_scores(data, name) for name, n_levels in level_counts.items() if n_levels > limit}


def _fit_design(data: TrainingData, as_published: bool) -> Design:
    columns = data.train.columns
    scores_by_column = {} if as_published else _score_large_categories(data)
    features = dense_features(columns, scores_by_column, as_published)
    matrix = columns.new_matrix(features)

    # Give each training row the level scores that were learnt without it. They come in the order of their features.
    cross_fitted: list[Floats] = []
    for scores in scores_by_column.values():
        cross_fitted.extend(scores.cross_fitted)
    score_positions = [position for position, feature in enumerate(features) if feature.role == "score"]
    for position, values in zip(score_positions, cross_fitted, strict=True):
        matrix[:, position] = values

    scaling = fit_scaling(matrix, standardise=not as_published)
    return Design(features, scaling, columns, scaling(matrix), target_coding(data))


def design_for(data: TrainingData, as_published: bool = False) -> Design:
    """Return the design of the training rows. It is fitted only once for these data.

    Wild numbers are held in, each category becomes flags or scores, and all features are standardised. With
    `as_published` the design is the paper's: nothing is scaled, and a category's levels are numbered.
    """
    return data.shared(("design", as_published), lambda: _fit_design(data, as_published))
