"""The rounds of gradient boosting.

This is the algorithm of scikit-learn's histogram boosting, and a test holds it to the same predictions. That one grows
its trees in Python, which took a quarter of a repetition and held up the other threads.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.design import design_for
from ndt_core.models.families.boosting.inputs import Binned, binned_inputs, bins_of
from ndt_core.models.families.boosting.trees import Grower, Tree, add_values
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import Scaling
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tables.wording import count
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE

RATE, MOST_ROUNDS, PATIENCE = 0.15, 200, 5
_REAL_FALL = 1e-7  # in the validation loss


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    inputs: tuple[Binned, ...]
    start: Floats  # each output's score before any tree
    trees: tuple[tuple[int, Tree], ...]  # each with the output that it adds to
    target: Scaling | None

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(each.feature for each in self.inputs)

    def size(self, inputs: Mapping[str, Input]) -> int:
        return sum(len(tree.values) for _, tree in self.trees)

    def scores(self, columns: Columns) -> Floats:
        bins, scores = bins_of(self.inputs, columns), np.repeat(self.start[:, None], len(columns), axis=1)
        for output, tree in self.trees:
            add_values(scores[output], bins, *tree)
        return self.target.centre + self.target.scale * scores.T if self.target else scores.T


class _Rows:
    """Some rows with their scores so far. `wanted[output, row]` is a standardised target, or a flag for each class."""

    def __init__(self, bins: Ints, wanted: Floats, weights: Floats, start: Floats) -> None:
        self.bins, self._wanted, self._weights = bins, wanted, weights
        self.scores = np.repeat(start[:, None], len(weights), axis=1)

    def _log_probabilities(self) -> Floats:
        shifted = self.scores - self.scores.max(axis=0)
        return shifted - np.log(np.exp(shifted).sum(axis=0))

    def slopes(self, squared: bool) -> tuple[Floats, Floats]:
        """The loss's gradient and curvature in each score."""
        if squared:
            return (self.scores - self._wanted) * self._weights, self._weights[None]
        predicted = np.exp(self._log_probabilities())
        return (predicted - self._wanted) * self._weights, predicted * (1 - predicted) * self._weights

    def loss(self, squared: bool) -> float:
        losses = (self.scores - self._wanted) ** 2 / 2 if squared else -self._wanted * self._log_probabilities()
        return float(losses.sum(axis=0) @ self._weights / self._weights.sum())


def smallest_leaf(data: TrainingData) -> int:
    return int(np.clip(len(data.train) // (5 * max(data.task.outputs, 2)), 2, 20))


def _boost(grower: Grower, train: _Rows, check: _Rows | None, outputs: Ints, squared: bool) -> list[tuple[int, Tree]]:
    """Each round adds a tree to each of `outputs`, until `PATIENCE` rounds have not lowered the loss on `check`."""
    trees, losses = list[tuple[int, Tree]](), [check.loss(squared)] if check else []
    for _ in range(MOST_ROUNDS):
        gradients, curvatures = train.slopes(squared)
        for output in outputs.tolist():
            trees.append((output, tree := grower.grow(gradients[output], curvatures[output], RATE)))
            for rows in (train, check) if check else (train,):
                add_values(rows.scores[output], rows.bins, *tree)
        if check:
            losses.append(check.loss(squared))
            if len(losses) > PATIENCE and min(losses[-PATIENCE:]) >= losses[-PATIENCE - 1] - _REAL_FALL:
                break
    return trees


class BoostingFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        train, validation, target = data.train, data.validation, design_for(data).target_scaling
        assert validation is not None
        if target:
            wanted, checked = target(train.targets)[None], target(validation.targets)[None]
            start, outputs = np.average(wanted, axis=1, weights=train.weights), np.zeros(1, np.intp)
        else:
            classes, seen = np.arange(data.task.outputs)[:, None], np.unique(train.targets)
            if not (known := np.isin(validation.targets, seen)).all():
                validation = validation.take(np.flatnonzero(known))
            wanted, checked = 1.0 * (train.targets == classes), 1.0 * (validation.targets == classes)
            start = np.full(len(classes), UNSEEN_CLASS_SCORE)
            start[seen] = np.log(np.average(wanted[seen], axis=1, weights=train.weights))
            outputs = seen[1:] if len(seen) == 2 else seen  # of two classes, the first one's score can stay as it is

        inputs, bins = binned_inputs(data)
        sizes, categorical = np.array([each.size for each in inputs]), np.array([each.is_category for each in inputs])
        check = _Rows(bins_of(inputs, validation.columns), checked, validation.weights, start) if validation else None
        grower = Grower(bins, sizes, categorical, smallest_leaf(data))
        trees = _boost(grower, _Rows(bins, wanted, train.weights, start), check, outputs, target is not None)
        model = BoostedTrees(inputs, start, tuple(trees), target)
        return Path.of([model], [count(len(trees) // len(outputs), "round")], data)
