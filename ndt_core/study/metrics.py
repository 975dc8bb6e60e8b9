"""Scores and agreement, for many sets of predictions at once. Leading axes are kept."""

import numpy as np
from scipy.special import log_softmax

from ndt_core.arrays import Floats, Ints

METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "macro_f1": "macro F1",
    "roc_auc": "ROC AUC",
}


def predicted(scores: Floats) -> Ints:
    """The class with the highest score; the first where they tie."""
    if scores.shape[-1] == 2:  # several times quicker than argmax
        return (scores[..., 1] > scores[..., 0]).astype(np.intp)
    return scores.argmax(axis=-1)


def confusion(truth: Ints, predictions: Ints, classes: int) -> Ints:
    """`[..., true class, predicted class]`."""
    cells = (truth * classes + predictions).reshape(-1, len(truth))
    counts = [np.bincount(each, minlength=classes**2) for each in cells]
    return np.reshape(counts, (*predictions.shape[:-1], classes, classes))


def _mean_ratio(top: Ints, bottom: Ints) -> Floats:
    """Over the classes for which the ratio exists."""
    return (top / np.maximum(bottom, 1)).sum(axis=-1) / (bottom > 0).sum(axis=-1)


def from_confusion(metric: str, counts: Ints) -> Floats:
    right, true = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1)
    if metric == "accuracy":
        return right.sum(axis=-1) / true.sum(axis=-1)
    if metric == "balanced_accuracy":
        return _mean_ratio(right, true)
    return _mean_ratio(2 * right, true + counts.sum(axis=-2))


def roc_auc(truth: Ints, scores: Floats) -> Floats:
    """Each class against the rest, averaged over the classes that occur. At least two must."""
    if scores.shape[-1] == 2:
        sides = [(truth == 1, scores[..., 1] - scores[..., 0])]
    else:
        logs = log_softmax(scores.astype(np.float64), axis=-1)
        sides = [(truth == label, logs[..., label]) for label in np.unique(truth)]
    areas = []
    for inside, values in sides:
        for row in values.reshape(-1, len(truth)):
            others, own = np.sort(row[~inside]), np.sort(row[inside])
            below = np.searchsorted(others, own, "left") + np.searchsorted(others, own, "right")
            areas.append(below.sum() / (2 * len(own) * len(others)))
    return np.reshape(areas, (len(sides), *scores.shape[:-2])).mean(axis=0)


def measure(metric: str, truth: Ints, scores: Floats) -> Floats:
    """From `scores[..., row, class]`, whose softmax is the probability."""
    if metric == "roc_auc":
        return roc_auc(truth, scores)
    return from_confusion(metric, confusion(truth, predicted(scores), scores.shape[-1]))


def kappa(first: Ints, second: Ints, classes: int) -> float | None:
    """Cohen's kappa. It is undefined where both predict one and the same class."""
    counts = confusion(first, second, classes)
    rows = int(counts.sum())
    by_chance = int(counts.sum(axis=0) @ counts.sum(axis=1))
    return None if by_chance == rows**2 else (rows * int(counts.trace()) - by_chance) / (rows**2 - by_chance)
