"""A target of classes."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import CLASS_METRICS, CONFUSION_METRICS, confusion, highest_score, kappa, roc_auc
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.losses import Loss, MultinomialLoss
from ndt_core.tasks.task import Task

UNSEEN_CLASS_SCORE = -1e9  # what a model gives a class that its training rows lack
_PRIOR_ROWS = 0.5  # added to each class's count in the baseline, so that a class with no rows has a finite score


@dataclass(frozen=True)
class Classification(Task):
    """A row's target is an index into `classes`. A model gives a score for each class.

    The softmax of the scores gives the probabilities. With `weighted`, every model learns as if the classes were
    equally common.
    """

    classes: tuple[str, ...]
    counts: tuple[int, ...]
    weighted: bool = False

    name = "classification"
    metrics = CLASS_METRICS
    ranking_metric = "roc_auc"
    agreement_title = "Cohen's kappa"

    @property
    def loss(self) -> Loss:
        return MultinomialLoss()

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def rows(self) -> int:
        return sum(self.counts)

    def strata(self, targets: Targets) -> Ints:
        return targets

    def output_of_rows(self, targets: Targets) -> Ints:
        return targets

    def _weight_by_class(self, training: Targets, weights: Weights) -> Floats:
        """Return each class's weight. If the task is `weighted`, the classes that occur get equal total weights."""
        if not self.weighted:
            return np.ones(self.outputs)
        counts = np.bincount(training, weights, self.outputs)
        occurs = counts > 0
        weight_by_class = np.ones(self.outputs)
        weight_by_class[occurs] = counts.sum() / (np.count_nonzero(counts) * counts[occurs])
        return weight_by_class

    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        return self._weight_by_class(training, weights)[targets]

    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        counts = np.bincount(training, weights, self.outputs)
        return np.log(counts + _PRIOR_ROWS)

    def decision_rule(self, training: Targets, weights: Weights = None) -> ClassRule:
        weight_by_class = self._weight_by_class(training, weights)
        return ClassRule(self.classes, tuple(weight_by_class.tolist()))

    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        # One confusion matrix serves every metric but ROC AUC.
        counts = confusion(truth, highest_score(scores), self.outputs, weights)
        grades = {name: float(from_counts(counts)) for name, from_counts in CONFUSION_METRICS.items()}
        grades["roc_auc"] = float(roc_auc(truth, scores, weights))
        return grades

    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """Return the confusion matrix: a row for each true class, and a column for each predicted one."""
        return confusion(truth, highest_score(scores), self.outputs, weights).tolist()

    def are_diagnostics(self, table: list[list[float]]) -> bool:
        return [len(line) for line in table] == [self.outputs] * self.outputs

    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        return kappa(highest_score(first), highest_score(second), self.outputs, weights)

    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        first_is_right = highest_score(first) == truth
        second_is_right = highest_score(second) == truth
        return second_is_right.astype(np.intp) - first_is_right

    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        counts = np.bincount(targets, weights, self.outputs)
        return counts.round().astype(int).tolist()

    def mean_target(self, targets: Targets, weights: Weights = None) -> None:
        return None
