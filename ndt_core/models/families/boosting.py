"""Gradient boosting, as the reference for what a model that nobody can read would score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for, level_scores
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import FEW_LEVELS, Scaling, measured_roles
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tables.wording import count
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.training.network import Rows

Estimator: TypeAlias = HistGradientBoostingClassifier | HistGradientBoostingRegressor

_MOST_BINS = 255
_SETS_FROM = 5  # levels; fewer do as well with a flag each, and scikit-learn reads flags faster
_COMMON_LEVEL = 10  # rows; scikit-learn puts no rarer level into a set
_CLEAR_EVIDENCE = 4  # standard errors


@dataclass(frozen=True, eq=False)
class Binned:
    """A feature as a bin's number, or NaN for a gap. scikit-learn's own binning is slow when rows have weights."""

    feature: Feature
    edges: Floats
    is_category: bool = False

    def bins(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), np.nan, self.edges.searchsorted(values))


def _binned(feature: Feature, values: Floats, bins: int) -> tuple[Binned, Floats]:
    ordered = np.sort(values[~np.isnan(values)])
    if len(distinct := np.unique(ordered)) > bins:
        distinct = np.unique(ordered[np.linspace(0, len(ordered) - 1, bins).astype(np.intp)])
    binned = Binned(feature, distinct[:-1] / 2 + distinct[1:] / 2)
    return binned, binned.bins(values)


def _as_category(data: TrainingData, source: Input) -> tuple[Binned, Floats] | None:
    """A category for boosting's own sets, if most of its rows are in common levels. The rarest share one bin."""
    codes = data.train.columns.arrays[source.name]
    counts = np.bincount(codes[codes >= 0], minlength=len(source.levels))
    if len(counts) < _SETS_FROM or 2 * counts[counts >= _COMMON_LEVEL].sum() < counts.sum():
        return None
    # Sets of many levels fit noise, so such a column must first show that its levels differ.
    if len(counts) > FEW_LEVELS and level_scores(data, source.name).evidence < _CLEAR_EVIDENCE:
        return None
    numbers = np.minimum((-counts).argsort(kind="stable").argsort(), _MOST_BINS - 1)
    feature = Feature(source.name, "score", np.nan, other=np.nan, scores=tuple(numbers.tolist()))
    return Binned(feature, np.arange(_MOST_BINS - 1) + 0.5, is_category=True), data.train.columns.values(feature)


def _inputs(data: TrainingData, bins: int) -> Iterator[tuple[Binned, Floats]]:
    """What boosting reads, each with its bins for the training rows."""
    columns, design, categories = data.train.columns, design_for(data), set()
    for name, source in columns.inputs.items():
        if source.kind != "categorical":
            for feature in (Feature(name, role, np.nan) for role in measured_roles(source)):
                yield _binned(feature, columns.values(feature), bins)
        elif category := _as_category(data, source):
            categories.add(name)
            yield category
    for place, feature in enumerate(design.features):
        if feature.role == "score":  # cross-fitted. It also tells apart the levels that are too rare for a set
            values = design.training_matrix[:, place] * design.scaling.scale[place] + design.scaling.centre[place]
            yield _binned(feature, values, bins)
        elif columns.inputs[feature.column].kind == "categorical" and (
            feature.role == "code" or feature.column not in categories
        ):
            yield _binned(feature, columns.values(feature), bins)


def _matrix(inputs: tuple[Binned, ...], columns: Columns) -> Floats:
    return np.array([each.bins(columns.values(each.feature)) for each in inputs]).T


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    inputs: tuple[Binned, ...]
    estimator: Estimator
    outputs: int
    target: Scaling | None

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(each.feature for each in self.inputs)

    def size(self, inputs: Mapping[str, Input]) -> int:
        # scikit-learn has no public count of the nodes.
        return sum(len(tree.nodes) for trees in self.estimator._predictors for tree in trees)

    def scores(self, columns: Columns) -> Floats:
        matrix = _matrix(self.inputs, columns)
        if self.target:
            return self.target.centre + self.target.scale * self.estimator.predict(matrix)[:, None]
        found = self.estimator.decision_function(matrix)
        scores = np.full((len(columns), self.outputs), UNSEEN_CLASS_SCORE)
        scores[:, self.estimator.classes_] = found if found.ndim == 2 else np.column_stack([0 * found, found])
        return scores


def _fit(data: TrainingData, inputs: tuple[Binned, ...], rows: Rows, check: Rows) -> Estimator:
    """Boost until the loss on `check`, if it has any rows, stops falling."""
    is_regression = data.task.loss == "squared"
    estimator = (HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier)(
        learning_rate=0.15,
        max_iter=200,
        max_leaf_nodes=16,
        max_bins=max(int(np.nanmax(rows.values)) + 1, 2),
        n_iter_no_change=5,
        min_samples_leaf=int(np.clip(len(rows) // (5 * max(data.task.outputs, 2)), 2, 20)),
        categorical_features=[each.is_category for each in inputs],
        early_stopping=len(check) > 0,
        random_state=int(data.random("boosting").integers(2**31)),
    )
    given: dict[str, Any] = {"X_val": check.values, "y_val": check.labels} if len(check) else {}
    if np.ptp(rows.weights):
        given |= {"sample_weight": rows.weights, "sample_weight_val": check.weights if len(check) else None}
    return estimator.fit(rows.values, rows.labels, **given)


class BoostingFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        train, validation, design = data.train, data.validation, design_for(data)
        assert validation is not None
        bins = int(np.clip(len(train) // 4, 16, _MOST_BINS))
        found = [(binned, numbers) for binned, numbers in _inputs(data, bins) if not np.isnan(numbers).all()]
        found = found or [_binned(design.features[0], np.zeros(len(train)), 1)]  # it needs one to look at
        inputs = tuple(binned for binned, _ in found)
        rows = Rows(np.array([numbers for _, numbers in found]).T, design.labels(train), train.weights)
        check = Rows(_matrix(inputs, validation.columns), design.labels(validation), validation.weights)
        if design.target_scaling is None:
            check = check[np.isin(check.labels, rows.labels)]
        model = BoostedTrees(inputs, _fit(data, inputs, rows, check), data.task.outputs, design.target_scaling)
        return Path.of([model], [count(model.estimator.n_iter_, "round")], data)
