"""Gradient boosting, as the reference for what a model that nobody can read would score."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.training.network import Rows


def _binner(matrix: Floats, bins: int) -> Callable[[Floats], Floats]:
    """Values to at most `bins` ranks. scikit-learn's own binning, given weights, takes longer than its fit."""
    edges = []
    for column in np.sort(matrix, axis=0).T:
        distinct = np.unique(column)
        if len(distinct) > bins:
            distinct = np.unique(column[np.linspace(0, len(column) - 1, bins).astype(np.intp)])
        edges.append(distinct[:-1] / 2 + distinct[1:] / 2)
    return lambda values: np.array(list(map(np.searchsorted, edges, values.T)), float).T


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    features: tuple[Feature, ...]
    binned: Callable[[Floats], Floats]
    estimator: HistGradientBoostingClassifier
    outputs: int

    def size(self, inputs: Mapping[str, Input]) -> int:
        # scikit-learn has no public count of the nodes.
        return sum(len(tree.nodes) for trees in self.estimator._predictors for tree in trees)

    def scores(self, columns: Columns) -> Floats:
        found = self.estimator.decision_function(self.binned(columns.matrix(self.features)))
        scores = np.full((len(columns), self.outputs), UNSEEN_CLASS_SCORE)
        scores[:, self.estimator.classes_] = found if found.ndim == 2 else np.column_stack([0 * found, found])
        return scores


class BoostingFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        assert data.validation is not None
        features, bins = design_for(data).features, int(np.clip(len(data.train) // 4, 16, 255))
        binned = _binner(data.train.columns.matrix(features), bins)
        rows, check = (
            Rows(binned(part.columns.matrix(features)), part.targets, part.weights)
            for part in (data.train, data.validation)
        )
        check = check[np.isin(check.labels, rows.labels)]
        estimator = HistGradientBoostingClassifier(
            learning_rate=0.15,
            max_iter=200,
            max_leaf_nodes=16,
            max_bins=bins,
            n_iter_no_change=5,
            min_samples_leaf=int(np.clip(len(rows) // (5 * data.task.outputs), 2, 20)),
            early_stopping=len(check) > 0,
            random_state=int(data.random("boosting").integers(2**31)),
        )
        weights = {"sample_weight": rows.weights, "sample_weight_val": check.weights} if np.ptp(rows.weights) else {}
        if len(check):
            estimator.fit(rows.values, rows.labels, X_val=check.values, y_val=check.labels, **weights)
        else:
            estimator.fit(rows.values, rows.labels, weights.get("sample_weight"))
        model = BoostedTrees(features, binned, estimator, data.task.outputs)
        return Path.of([model], [f"{estimator.n_iter_} rounds"], data)
