"""A target of classes."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import CLASS_METRICS, confusion, from_confusion, highest_score, kappa, roc_auc
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.task import Task

UNSEEN_CLASS_SCORE = -1e9  # what a model gives a class that its training rows lack


@dataclass(frozen=True)
class Classification(Task):
    """A target is a place in `classes`. A model gives a score for each class, whose softmax is its probability.

    With `weighted`, every model learns as if the classes were equally common.
    """

    classes: tuple[str, ...]
    counts: tuple[int, ...]
    weighted: bool = False

    name = "classification"
    loss = "cross_entropy"
    metrics = CLASS_METRICS
    ranking_metric = "roc_auc"
    agreement_title = "Cohen's kappa"

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def rows(self) -> int:
        return sum(self.counts)

    def strata(self, targets: Targets) -> Ints:
        return targets

    def _balancing(self, training: Targets, weights: Weights) -> Floats:
        if not self.weighted:
            return np.ones(self.outputs)
        counts = np.bincount(training, weights, self.outputs)
        return np.where(counts > 0, counts.sum() / (np.count_nonzero(counts) * np.where(counts, counts, 1)), 1.0)

    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        return self._balancing(training, weights)[targets]

    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        return np.log(np.bincount(training, weights, self.outputs) + 0.5)

    def decision_rule(self, training: Targets, weights: Weights = None) -> ClassRule:
        return ClassRule(self.classes, tuple(self._balancing(training, weights).tolist()))

    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        counts = confusion(truth, highest_score(scores), self.outputs, weights)
        return {
            name: float(roc_auc(truth, scores, weights) if name == "roc_auc" else from_confusion(name, counts))
            for name in self.metrics
        }

    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """The confusion matrix: a row for each true class, and a column for each predicted one."""
        return confusion(truth, highest_score(scores), self.outputs, weights).tolist()

    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        return kappa(highest_score(first), highest_score(second), self.outputs, weights)

    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        return (highest_score(second) == truth).astype(np.intp) - (highest_score(first) == truth)

    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        return np.bincount(targets, weights, self.outputs).round().astype(int).tolist()
