"""The rounds of gradient boosting.

This is the algorithm of scikit-learn's histogram boosting, and a test holds it to the same predictions. It is not used
itself because it grows its trees in Python, which is three times slower and holds up the other threads.
LightGBM would be quick too, but it needs an OpenMP library that pip does not install.
"""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.design import target_coding, target_matrix
from ndt_core.models.families.boosting.inputs import binned_inputs
from ndt_core.models.families.boosting.trees import TreeGrower
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.boosted import BinnedTree, BoostedTrees, add_values, bins_of
from ndt_core.models.training_data import EncodedRows, TrainingData
from ndt_core.stopping import stop_if_asked
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE
from ndt_core.wording import count

LEARNING_RATE = 0.15
MOST_ROUNDS = 200
PATIENCE = 5  # rounds with no real fall in the validation loss, after which boosting stops
_REAL_FALL = 1e-7


class BoostingFamily(Family):
    """Gradient boosting. Its path has one step, and its epochs are its rounds."""

    def fit_path(self, data: TrainingData) -> ModelPath:
        model, n_rounds = _fit(shortlisted(data), MOST_ROUNDS)
        path = ModelPath.of([model], [self.setting(data, 0, n_rounds)], data)
        return replace(path, epochs=(n_rounds,))

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> BoostedTrees:
        model, _ = _fit(shortlisted(data), epochs)
        return model.trimmed()

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        return count(epochs, "round")


class _RunningScores:
    """The scores of some rows under the trees so far, and the task's loss at those scores."""

    def __init__(self, data: TrainingData, sample: EncodedRows, bins: Ints, start: Floats) -> None:
        self.loss = data.task.loss
        self._bins = bins
        self._y = _targets_by_output(data, sample)
        self._sample_weight = sample.training_weight.astype(np.float64)
        self._total_weight = float(sample.training_weight.sum())
        self._scores = np.repeat(start[:, None], len(sample), axis=1)
        self.derivatives = np.empty((*self._y.shape, 2))  # `[output, row]` holds a gradient and a Hessian

    def add_tree(self, output: int, tree: BinnedTree) -> None:
        add_values(self._scores[output], self._bins, *tree)

    def evaluate(self) -> float:
        """Bring `derivatives` up to date with the scores, and return the mean loss."""
        total_loss = self.loss.fill_derivatives(self._y, self._scores, self._sample_weight, self.derivatives)
        return total_loss / self._total_weight


def smallest_leaf(data: TrainingData) -> int:
    """Return the fewest rows of a leaf: a fifth of an average class, or a tenth for a number, and from 2 to 20."""
    n_classes = max(data.task.outputs, 2)
    return int(np.clip(len(data.train) // (5 * n_classes), 2, 20))


def _targets_by_output(data: TrainingData, sample: EncodedRows) -> Floats:
    """Return `y[output, row]`: the coded number, or a flag for each class."""
    return np.ascontiguousarray(target_matrix(data, sample).T)


def _fit(data: TrainingData, max_rounds: int) -> tuple[BoostedTrees, int]:
    """Return the model after at most this many rounds, and how many it took. It stops early on any validation rows."""
    train = data.train
    validation = data.validation

    # A class that training lacks cannot be learnt, so its rows have no say in when to stop.
    is_seen_output = np.bincount(data.task.output_of_rows(train.targets), minlength=data.task.outputs) > 0
    seen_outputs = np.flatnonzero(is_seen_output)
    if validation and not is_seen_output.all():
        is_seen_row = is_seen_output[data.task.output_of_rows(validation.targets)]
        validation = validation.take(np.flatnonzero(is_seen_row))
    # Of two classes, the first one's score can stay as it is.
    boosted_outputs = seen_outputs[1:] if len(seen_outputs) == 2 else seen_outputs

    start = np.full(data.task.outputs, UNSEEN_CLASS_SCORE)
    seen_y = _targets_by_output(data, train)[seen_outputs]
    start[seen_outputs] = data.task.loss.best_constant(seen_y, train.training_weight)

    inputs, bins = binned_inputs(data)
    grower = TreeGrower(inputs, bins, min_leaf_rows=smallest_leaf(data))
    on_train = _RunningScores(data, train, bins, start)
    on_validation = None
    if validation:
        on_validation = _RunningScores(data, validation, bins_of(inputs, validation.columns), start)
    trees = _boost(grower, on_train, on_validation, boosted_outputs.tolist(), max_rounds)

    # The trees were grown on the coded targets, and the model gives the task's scores.
    coding = target_coding(data)
    decoded_trees = []
    for output, tree in trees:
        values = coding.decode_increments(tree.values)
        decoded_trees.append((output, BinnedTree(tree.columns, tree.children, tree.answers, values)))
    model = BoostedTrees(inputs, coding.decode(start), tuple(decoded_trees), data.task.loss.output_link)
    return model, len(trees) // len(boosted_outputs)


def _boost(
    grower: TreeGrower, train: _RunningScores, validation: _RunningScores | None, outputs: list[int], max_rounds: int
) -> list[tuple[int, BinnedTree]]:
    """Return the trees, each with the output that it adds to. A round grows one tree for each of `outputs`."""
    trees = []
    validation_losses = []
    if validation:
        validation_losses.append(validation.evaluate())
    for _ in range(max_rounds):
        stop_if_asked()
        train.evaluate()
        for output in outputs:
            tree = grower.grow(train.derivatives[output], learning_rate=1.0)
            tree = tree._replace(values=LEARNING_RATE * train.loss.leaf_steps(tree.values))
            trees.append((output, tree))
            train.add_tree(output, tree)
            if validation:
                validation.add_tree(output, tree)
        if validation:
            validation_losses.append(validation.evaluate())
            if _has_stopped_falling(validation_losses):
                break
    return trees


def _has_stopped_falling(losses: list[float]) -> bool:
    """Return whether none of the last `PATIENCE` losses is really below the one before them."""
    if len(losses) <= PATIENCE:
        return False
    return min(losses[-PATIENCE:]) >= losses[-PATIENCE - 1] - _REAL_FALL
