"""The rounds of gradient boosting.

This is the algorithm of scikit-learn's histogram boosting, and a test holds it to the same predictions. It is not used
itself because it grows its trees in Python, which is three times slower and holds up the other threads.
LightGBM would be quick too, but it needs an OpenMP library that pip does not install.
"""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import lean
from ndt_core.models.design import target_scaling
from ndt_core.models.families.boosting.inputs import binned_inputs
from ndt_core.models.families.boosting.trees import Grower
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, Path
from ndt_core.models.forms.boosted import BoostedTrees, Tree, add_values, bins_of
from ndt_core.models.training_data import TrainingData
from ndt_core.stopping import stop_if_asked
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.wording import count

RATE, MOST_ROUNDS, PATIENCE = 0.15, 200, 5
_REAL_FALL = 1e-7  # in the validation loss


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


def _boost(grower: Grower, train: _Rows, check: _Rows | None, outputs: Ints, most: int) -> list[tuple[int, Tree]]:
    """Each round adds a tree to each of `outputs`, until `PATIENCE` rounds have not lowered the loss on `check`."""
    trees, losses = list[tuple[int, Tree]](), [check.measure()] if check else []
    for _ in range(most):
        stop_if_asked()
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


def _fit(data: TrainingData, most: int) -> tuple[BoostedTrees, int]:
    """The model after at most this many rounds, and how many it took. It stops early on any validation rows."""
    train, validation, target = data.train, data.validation or data.train.take(np.arange(0)), target_scaling(data)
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
    trees = _boost(grower, _Rows(bins, wanted, train.weights, start), check, outputs, most)
    if target:
        start = target.centre + target.scale * start
        trees = [(output, tree._replace(values=target.scale * tree.values)) for output, tree in trees]
    return BoostedTrees(inputs, start, tuple(trees)), len(trees) // len(outputs)


class BoostingFamily(Family):
    """Its epochs are its rounds."""

    def fit_path(self, data: TrainingData) -> Path:
        model, rounds = _fit(shortlisted(data), MOST_ROUNDS)
        return replace(Path.of([model], [self.setting(data, 0, rounds)], data), epochs=(rounds,))

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> BoostedTrees:
        return _fit(shortlisted(data), epochs)[0].trimmed()

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        return count(epochs, "round")
