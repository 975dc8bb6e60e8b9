"""The metrics for classes, for many sets of predictions at once. Leading axes are kept."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import log_softmax

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tasks.metric import Metric


def highest_score(scores: Floats) -> Ints:
    """The class with the highest of `scores[..., class]`; the first where they tie."""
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
    """Accuracy, balanced accuracy or macro F1."""
    right, true = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1)
    if metric == "accuracy":
        return right.sum(axis=-1) / true.sum(axis=-1)
    if metric == "balanced_accuracy":
        return _mean_ratio(right, true)
    return _mean_ratio(2 * right, true + counts.sum(axis=-2))


def _measure_predictions(metric: str, truth: Ints, scores: Floats) -> Floats:
    return from_confusion(metric, confusion(truth, highest_score(scores), scores.shape[-1]))


def _against_the_rest(truth: Ints, scores: Floats) -> list[tuple[Mask, Floats]]:
    """For each class that occurs, its rows and how strongly each row is scored as one of them."""
    if scores.shape[-1] == 2:
        return [(truth == 1, scores[..., 1] - scores[..., 0])]
    logs = log_softmax(scores.astype(np.float64), axis=-1)
    return [(truth == label, logs[..., label]) for label in np.unique(truth)]


def _twice_the_count_below(ordered: Floats, values: Floats) -> Ints:
    """Twice how many of `ordered` lie below each value, where a tie counts as a half."""
    return np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")


def roc_auc(truth: Ints, scores: Floats) -> Floats:
    """Each class against the rest, averaged over the classes that occur. At least two must."""
    sides, areas = _against_the_rest(truth, scores), []
    for inside, values in sides:
        for row in values.reshape(-1, len(truth)):
            others, own = np.sort(row[~inside]), np.sort(row[inside])
            areas.append(_twice_the_count_below(others, own).sum() / (2 * len(own) * len(others)))
    return np.reshape(areas, (len(sides), *scores.shape[:-2])).mean(axis=0)


def _accuracy_by_row(truth: Ints, scores: Floats) -> Floats:
    return (highest_score(scores) == truth).astype(np.float64)


def _balanced_accuracy_by_row(truth: Ints, scores: Floats) -> Floats:
    counts = np.bincount(truth)
    return _accuracy_by_row(truth, scores) * len(truth) / (np.count_nonzero(counts) * counts[truth])


def _macro_f1_by_row(truth: Ints, scores: Floats) -> Floats:
    """By the delta method: a class's F1 is twice its hits over its true and its predicted rows together."""
    guesses = highest_score(scores)
    counts = confusion(truth, guesses, scores.shape[-1])
    involved = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal() / np.maximum(involved, 1)
    change = (2 * (guesses == truth) - f1[truth]) / involved[truth] - f1[guesses] / involved[guesses]
    return (f1.sum() + len(truth) * change) / np.count_nonzero(involved)


def _roc_auc_by_row(truth: Ints, scores: Floats) -> Floats:
    """DeLong's placement values: the share of the other side's rows that a row is rightly ranked against."""
    sides, total = _against_the_rest(truth, scores), np.zeros(len(truth))
    for inside, values in sides:
        own, others = values[inside], values[~inside]
        pairs = 2 * len(own) * len(others)
        total[inside] += _twice_the_count_below(np.sort(others), own) / pairs
        total[~inside] += _twice_the_count_below(np.sort(-own), -others) / pairs
    return total * len(truth) / len(sides)


CLASS_METRICS = {
    "accuracy": Metric("accuracy", partial(_measure_predictions, "accuracy"), _accuracy_by_row),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        partial(_measure_predictions, "balanced_accuracy"),
        _balanced_accuracy_by_row,
        within_classes=True,
    ),
    "macro_f1": Metric("macro F1", partial(_measure_predictions, "macro_f1"), _macro_f1_by_row),
    "roc_auc": Metric("ROC AUC", roc_auc, _roc_auc_by_row, within_classes=True),
}


def kappa(first: Ints, second: Ints, classes: int) -> float | None:
    """Cohen's kappa. It is undefined where both predict one and the same class."""
    counts = confusion(first, second, classes)
    rows = int(counts.sum())
    by_chance = int(counts.sum(axis=0) @ counts.sum(axis=1))
    return None if by_chance == rows**2 else (rows * int(counts.trace()) - by_chance) / (rows**2 - by_chance)


@dataclass(frozen=True)
class CalibrationBin:
    stated: float
    observed: float
    rows: int


def calibration(probabilities: Floats, labels: Ints) -> tuple[CalibrationBin, ...]:
    """Whether the probability of the second of two classes, or else of the likeliest, can be taken at its word."""
    which = np.ones_like(labels) if probabilities.shape[1] == 2 else highest_score(probabilities)
    stated = probabilities[np.arange(len(labels)), which]
    count = int(np.clip(len(labels) // 20, 2, 10))
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    members = (bins == index for index in np.unique(bins))
    return tuple(
        CalibrationBin(float(stated[rows].mean()), float((labels == which)[rows].mean()), int(rows.sum()))
        for rows in members
    )
