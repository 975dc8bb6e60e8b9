"""The rounds of gradient boosting.

This is the algorithm of scikit-learn's histogram boosting, and a test holds it to the same predictions. It is not used
itself because it grows its trees in Python, which is three times slower and holds up the other threads.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import lean
from ndt_core.models.design import design_for
from ndt_core.models.families.boosting.inputs import Binned, binned_inputs, bins_of
from ndt_core.models.families.boosting.trees import Grower, Tree, add_values
from ndt_core.models.family import Family, Path
from ndt_core.models.forms.form import Form
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.dense import Scaling
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.wording import count

RATE, MOST_ROUNDS, PATIENCE = 0.15, 200, 5
_REAL_FALL = 1e-7  # in the validation loss


@dataclass(frozen=True, eq=False)
class BoostedTrees(Form):
    inputs: tuple[Binned, ...]
    start: Floats  # each output's score before any tree
    rounds: tuple[tuple[int, Tree], ...]  # trees, each with the output that it adds to
    target: Scaling | None

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(each.feature for each in self.inputs)

    def size(self, inputs: Mapping[str, Input]) -> int:
        return sum(len(tree.values) for _, tree in self.rounds)

    def scores(self, columns: Columns) -> Floats:
        bins, scores = bins_of(self.inputs, columns), np.repeat(self.start[:, None], len(columns), axis=1)
        for output, tree in self.rounds:
            add_values(scores[output], bins, *tree)
        return self.target.centre + self.target.scale * scores.T if self.target else scores.T


@lean
def _loss(scores: Floats, wanted: Floats, weights: Floats, slopes: Floats) -> float:
    """The weighted squared loss of a single output, or else the cross-entropy. It fills in `slopes`."""
    total = 0.0
    for row, weight in enumerate(weights):
        if len(scores) == 1:
            error = scores[0, row] - wanted[0, row]
            slopes[0, row, 0], slopes[0, row, 1] = weight * error, weight
            total += weight * error**2 / 2
            continue
        top, all_odds = scores[0, row], 0.0
        for output in range(len(scores)):
            top = max(top, scores[output, row])
        for output in range(len(scores)):
            slopes[output, row, 0] = np.exp(scores[output, row] - top)
            all_odds += slopes[output, row, 0]
            total += weight * wanted[output, row] * (top - scores[output, row])
        total += weight * np.log(all_odds)
        for output in range(len(scores)):
            predicted = slopes[output, row, 0] / all_odds
            slopes[output, row, 0] = weight * (predicted - wanted[output, row])
            slopes[output, row, 1] = weight * predicted * (1 - predicted)
    return total


class _Rows:
    """Some rows with their scores so far. `wanted[output, row]` is a standardised target, or a flag for each class."""

    def __init__(self, bins: Ints, wanted: Floats, weights: Floats, start: Floats) -> None:
        self.bins, self._wanted, self._weights = bins, wanted, weights.astype(np.float64)
        self.slopes, self._total_weight = np.empty((*wanted.shape, 2)), float(weights.sum())
        self.scores = np.repeat(start[:, None], len(weights), axis=1)

    def measure(self) -> float:
        """The mean loss. It also brings `slopes[output, row]`, the loss's gradient and curvature, up to date."""
        return _loss(self.scores, self._wanted, self._weights, self.slopes) / self._total_weight


def smallest_leaf(data: TrainingData) -> int:
    return int(np.clip(len(data.train) // (5 * max(data.task.outputs, 2)), 2, 20))


def _boost(grower: Grower, train: _Rows, check: _Rows | None, outputs: Ints) -> list[tuple[int, Tree]]:
    """Each round adds a tree to each of `outputs`, until `PATIENCE` rounds have not lowered the loss on `check`."""
    trees, losses = list[tuple[int, Tree]](), [check.measure()] if check else []
    for _ in range(MOST_ROUNDS):
        train.measure()
        for output in outputs.tolist():
            trees.append((output, tree := grower.grow(train.slopes[output], RATE)))
            for rows in (train, check) if check else (train,):
                add_values(rows.scores[output], rows.bins, *tree)
        if check:
            losses.append(check.measure())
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
        trees = _boost(grower, _Rows(bins, wanted, train.weights, start), check, outputs)
        model = BoostedTrees(inputs, start, tuple(trees), target)
        return Path.of([model], [count(len(trees) // len(outputs), "round")], data)
