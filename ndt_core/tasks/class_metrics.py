"""The metrics for classes, for many sets of predictions at once. Leading axes are kept."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.tasks.estimate import of_rows
from ndt_core.tasks.metric import Metric


def highest_score(scores: Floats) -> Ints:
    """The class with the highest of `scores[..., class]`; the first where they tie."""
    if scores.shape[-1] == 2:  # several times quicker than argmax
        return (scores[..., 1] > scores[..., 0]).astype(np.intp)
    return scores.argmax(axis=-1)


def confusion(truth: Ints, predictions: Ints, classes: int, weights: Weights = None) -> Any:
    """`[..., true class, predicted class]`. Any weights are scaled to a mean of 1."""
    weights = None if weights is None else weights / weights.mean()
    cells = (truth * classes + predictions).reshape(-1, len(truth))
    counts = [np.bincount(each, weights, minlength=classes**2) for each in cells]
    return np.reshape(counts, (*predictions.shape[:-1], classes, classes))


def _mean_ratio(top: Ints, bottom: Ints) -> Floats:
    """Over the classes for which the ratio exists."""
    return (top / np.where(bottom, bottom, 1)).sum(axis=-1) / (bottom > 0).sum(axis=-1)


def from_confusion(metric: str, counts: Ints) -> Floats:
    """Accuracy, balanced accuracy or macro F1."""
    right, true = np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1)
    if metric == "accuracy":
        return right.sum(axis=-1) / true.sum(axis=-1)
    if metric == "balanced_accuracy":
        return _mean_ratio(right, true)
    return _mean_ratio(2 * right, true + counts.sum(axis=-2))


def _measure_predictions(metric: str, truth: Ints, scores: Floats, weights: Weights) -> Floats:
    return from_confusion(metric, confusion(truth, highest_score(scores), scores.shape[-1], weights))


def _against_the_rest(truth: Ints, scores: Floats) -> list[tuple[Mask, Floats]]:
    """For each class that occurs, its rows and how strongly each row is scored as one of them."""
    if scores.shape[-1] == 2:
        return [(truth == 1, scores[..., 1] - scores[..., 0])]
    logs = log_softmax(scores.astype(np.float64), axis=-1)
    return [(truth == label, logs[..., label]) for label in np.unique(truth)]


def _share_below(others: Floats, weights: Weights, values: Floats) -> Floats:
    """The share of `others` that lie below each value, where a tie counts as a half."""
    if weights is None:
        ordered = np.sort(others)
        return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))
    order = others.argsort()
    ordered, below = others[order], np.append(0, weights[order].cumsum())
    return (below[ordered.searchsorted(values, "left")] + below[ordered.searchsorted(values, "right")]) / (
        2 * below[-1]
    )


def roc_auc(truth: Ints, scores: Floats, weights: Weights = None) -> Floats:
    """Each class against the rest, averaged over the classes that occur. At least two must."""
    sides, areas = _against_the_rest(truth, scores), []
    for inside, values in sides:
        for row in values.reshape(-1, len(truth)):
            own = np.sort(row[inside]) if weights is None else row[inside]  # sorted values are found faster
            ranked = _share_below(row[~inside], of_rows(weights, ~inside), own)
            areas.append(np.average(ranked, weights=of_rows(weights, inside)))
    return np.reshape(areas, (len(sides), *scores.shape[:-2])).mean(axis=0).round(15)


def _class_shares(truth: Ints, weights: Weights) -> Floats:
    counts = np.bincount(truth, weights)
    return counts / counts.sum()


def _accuracy_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    return (highest_score(scores) == truth).astype(np.float64)


def _balanced_accuracy_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    shares = _class_shares(truth, weights)
    return _accuracy_by_row(truth, scores, weights) / (np.count_nonzero(shares) * shares[truth])


def _macro_f1_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    """By the delta method: a class's F1 is twice its hits over its true and its predicted rows together."""
    guesses = highest_score(scores)
    counts = confusion(truth, guesses, scores.shape[-1], weights)
    involved = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal() / np.where(involved, involved, 1)
    change = (2 * (guesses == truth) - f1[truth]) / involved[truth] - f1[guesses] / involved[guesses]
    return (f1.sum() + len(truth) * change) / np.count_nonzero(involved)


def _roc_auc_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    """DeLong's placement values: the share of the other side's rows that a row is rightly ranked against."""
    sides, total = _against_the_rest(truth, scores), np.zeros(len(truth))
    for inside, values in sides:
        share = np.average(inside, weights=weights)
        total[inside] += _share_below(values[~inside], of_rows(weights, ~inside), values[inside]) / share
        total[~inside] += _share_below(-values[inside], of_rows(weights, inside), -values[~inside]) / (1 - share)
    return total / len(sides)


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


def kappa(first: Ints, second: Ints, classes: int, weights: Weights = None) -> float | None:
    """Cohen's kappa. It is undefined where both predict one and the same class."""
    counts = confusion(first, second, classes, weights)
    if np.count_nonzero(counts.sum(axis=0) + counts.sum(axis=1)) == 1:
        return None
    rows, by_chance = counts.sum().item(), (counts.sum(axis=0) @ counts.sum(axis=1)).item()
    return (rows * counts.trace().item() - by_chance) / (rows**2 - by_chance)


@dataclass(frozen=True)
class CalibrationBin:
    stated: float
    observed: float
    rows: int


def calibration_bin(stated: Floats, observed: Floats | Mask, rows: Mask, weights: Weights) -> CalibrationBin:
    said, seen = (float(np.average(each[rows], weights=of_rows(weights, rows))) for each in (stated, observed))
    return CalibrationBin(said, seen, int(rows.sum()))


def calibration(probabilities: Floats, labels: Ints, weights: Weights = None) -> tuple[CalibrationBin, ...]:
    """Whether the probability of the second of two classes, or else of the likeliest, can be taken at its word."""
    which = np.ones_like(labels) if probabilities.shape[1] == 2 else highest_score(probabilities)
    stated = probabilities[np.arange(len(labels)), which]
    count = int(np.clip(len(labels) // 20, 2, 10))
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    return tuple(calibration_bin(stated, labels == which, bins == each, weights) for each in np.unique(bins))
