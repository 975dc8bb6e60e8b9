"""The metrics for classes, for many sets of predictions at once. Leading axes are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import log_softmax

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.tasks.estimate import of_rows
from ndt_core.tasks.metric import Metric

_ROWS_PER_CALIBRATION_BIN = 20
_FEWEST_CALIBRATION_BINS = 2
_MOST_CALIBRATION_BINS = 10


def highest_score(scores: Floats) -> Ints:
    """Return the class with the highest of `scores[..., class]`, or the first of those that tie."""
    if scores.shape[-1] == 2:  # several times quicker than argmax
        return (scores[..., 1] > scores[..., 0]).astype(np.intp)
    return scores.argmax(axis=-1)


def confusion(truth: Ints, predictions: Ints, classes: int, weights: Weights = None) -> Any:
    """Return `counts[..., true class, predicted class]`. Any weights are scaled to a mean of 1."""
    if weights is not None:
        weights = weights / weights.mean()
    cells_by_model = (truth * classes + predictions).reshape(-1, len(truth))
    counts = [np.bincount(cells, weights, minlength=classes**2) for cells in cells_by_model]
    return np.reshape(counts, (*predictions.shape[:-1], classes, classes))


def _hits(counts: Ints) -> Ints:
    """Return the number of rightly predicted rows in each class, from a confusion matrix."""
    return np.diagonal(counts, axis1=-2, axis2=-1)


def _mean_ratio(numerators: Ints, denominators: Ints) -> Floats:
    """Return the mean of a ratio over the classes whose denominator is not 0."""
    ratios = numerators / np.where(denominators, denominators, 1)
    return ratios.sum(axis=-1) / (denominators > 0).sum(axis=-1)


def _accuracy(counts: Ints) -> Floats:
    true_rows = counts.sum(axis=-1)
    return _hits(counts).sum(axis=-1) / true_rows.sum(axis=-1)


def _balanced_accuracy(counts: Ints) -> Floats:
    true_rows = counts.sum(axis=-1)
    return _mean_ratio(_hits(counts), true_rows)


def _macro_f1(counts: Ints) -> Floats:
    true_rows = counts.sum(axis=-1)
    predicted_rows = counts.sum(axis=-2)
    return _mean_ratio(2 * _hits(counts), true_rows + predicted_rows)


# The metrics that need only a confusion matrix.
CONFUSION_METRICS: dict[str, Callable[[Ints], Floats]] = {
    "accuracy": _accuracy,
    "balanced_accuracy": _balanced_accuracy,
    "macro_f1": _macro_f1,
}


def _measure_by_confusion(
    from_counts: Callable[[Ints], Floats], truth: Ints, scores: Floats, weights: Weights
) -> Floats:
    n_classes = scores.shape[-1]
    return from_counts(confusion(truth, highest_score(scores), n_classes, weights))


def _one_against_rest(truth: Ints, scores: Floats) -> list[tuple[Mask, Floats]]:
    """Return for each class that occurs which rows are its members, and how strongly each row is scored as one.

    Of two classes only the second is listed.
    """
    if scores.shape[-1] == 2:
        return [(truth == 1, scores[..., 1] - scores[..., 0])]
    log_probabilities = log_softmax(scores.astype(np.float64), axis=-1)
    return [(truth == label, log_probabilities[..., label]) for label in np.unique(truth)]


def _share_below(others: Floats, weights: Weights, values: Floats) -> Floats:
    """Return the share of `others` that lie below each of `values`, where a tie counts as a half."""
    if weights is None:
        ordered = np.sort(others)
        n_below = ordered.searchsorted(values, "left")
        n_up_to = ordered.searchsorted(values, "right")
        return (n_below + n_up_to) / (2 * len(others))
    order = others.argsort()
    ordered = others[order]
    cumulative_weight = np.append(0, weights[order].cumsum())
    weight_below = cumulative_weight[ordered.searchsorted(values, "left")]
    weight_up_to = cumulative_weight[ordered.searchsorted(values, "right")]
    return (weight_below + weight_up_to) / (2 * cumulative_weight[-1])


def _area_under_curve(is_member: Mask, strength: Floats, weights: Weights) -> float:
    """Return the chance that a member of a class is scored above a row that is not one."""
    of_members = strength[is_member]
    if weights is None:
        of_members = np.sort(of_members)  # sorted values are found faster
    placements = _share_below(strength[~is_member], of_rows(weights, ~is_member), of_members)
    return float(np.average(placements, weights=of_rows(weights, is_member)))


def roc_auc(truth: Ints, scores: Floats, weights: Weights = None) -> Floats:
    """Return the ROC AUC of each class against the rest, averaged over the classes that occur. At least two must."""
    contrasts = _one_against_rest(truth, scores)
    areas = []
    for is_member, strength_by_model in contrasts:
        for strength in strength_by_model.reshape(-1, len(truth)):
            areas.append(_area_under_curve(is_member, strength, weights))
    areas_by_class = np.reshape(areas, (len(contrasts), *scores.shape[:-2]))
    return areas_by_class.mean(axis=0).round(15)


def _accuracy_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    return (highest_score(scores) == truth).astype(np.float64)


def _balanced_accuracy_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    counts = np.bincount(truth, weights)
    class_shares = counts / counts.sum()
    n_classes = np.count_nonzero(class_shares)
    return _accuracy_by_row(truth, scores, weights) / (n_classes * class_shares[truth])


def _macro_f1_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    """Return each row's influence on macro F1, by the delta method.

    A class's F1 is twice its hits over `involved`, which counts its true and its predicted rows together. So a row
    moves the F1 of its true class, and that of the class that it is predicted as.
    """
    predictions = highest_score(scores)
    counts = confusion(truth, predictions, scores.shape[-1], weights)
    involved = counts.sum(axis=0) + counts.sum(axis=1)
    f1 = 2 * counts.diagonal() / np.where(involved, involved, 1)
    through_true_class = (2 * (predictions == truth) - f1[truth]) / involved[truth]
    through_predicted_class = f1[predictions] / involved[predictions]
    change = through_true_class - through_predicted_class
    return (f1.sum() + len(truth) * change) / np.count_nonzero(involved)


def _roc_auc_by_row(truth: Ints, scores: Floats, weights: Weights) -> Floats:
    """Return DeLong's placement values: the share of the other side's rows that a row is rightly ranked against."""
    contrasts = _one_against_rest(truth, scores)
    total = np.zeros(len(truth))
    for is_member, strength in contrasts:
        is_other = ~is_member
        member_share = np.average(is_member, weights=weights)
        others_below = _share_below(strength[is_other], of_rows(weights, is_other), strength[is_member])
        members_above = _share_below(-strength[is_member], of_rows(weights, is_member), -strength[is_other])
        total[is_member] += others_below / member_share
        total[is_other] += members_above / (1 - member_share)
    return total / len(contrasts)


CLASS_METRICS = {
    "accuracy": Metric("accuracy", partial(_measure_by_confusion, _accuracy), _accuracy_by_row),
    "balanced_accuracy": Metric(
        "balanced accuracy",
        partial(_measure_by_confusion, _balanced_accuracy),
        _balanced_accuracy_by_row,
        within_classes=True,
    ),
    "macro_f1": Metric("macro F1", partial(_measure_by_confusion, _macro_f1), _macro_f1_by_row),
    "roc_auc": Metric("ROC AUC", roc_auc, _roc_auc_by_row, within_classes=True),
}


def kappa(first: Ints, second: Ints, classes: int, weights: Weights = None) -> float | None:
    """Return Cohen's kappa of two sets of predictions, or `None` where both predict one and the same class."""
    counts = confusion(first, second, classes, weights)
    first_totals = counts.sum(axis=1)
    second_totals = counts.sum(axis=0)
    if np.count_nonzero(second_totals + first_totals) == 1:
        return None
    # Kappa is (observed - chance) / (1 - chance). Here both shares of agreement are multiplied by the rows squared.
    n_rows = counts.sum().item()
    observed = n_rows * counts.trace().item()
    by_chance = (second_totals @ first_totals).item()
    return (observed - by_chance) / (n_rows**2 - by_chance)


@dataclass(frozen=True)
class CalibrationBin:
    """The mean that a model stated for some rows, and the mean that was observed in them."""

    stated: float
    observed: float
    rows: int


def calibration_bin(stated: Floats, observed: Floats | Mask, rows: Mask, weights: Weights) -> CalibrationBin:
    """Return the means of what was stated and what was observed, over the marked rows."""
    bin_weights = of_rows(weights, rows)
    return CalibrationBin(
        stated=float(np.average(stated[rows], weights=bin_weights)),
        observed=float(np.average(observed[rows], weights=bin_weights)),
        rows=int(rows.sum()),
    )


def calibration(probabilities: Floats, labels: Ints, weights: Weights = None) -> tuple[CalibrationBin, ...]:
    """Return bins of like size that show whether a probability can be taken at its word.

    The probability is that of the second of two classes, or else that of each row's likeliest class.
    """
    has_two_classes = probabilities.shape[1] == 2
    judged_class = np.ones_like(labels) if has_two_classes else highest_score(probabilities)
    stated = probabilities[np.arange(len(labels)), judged_class]
    came_true = labels == judged_class

    n_bins = int(np.clip(len(labels) // _ROWS_PER_CALIBRATION_BIN, _FEWEST_CALIBRATION_BINS, _MOST_CALIBRATION_BINS))
    edges = np.quantile(stated, np.arange(1, n_bins) / n_bins)
    bin_of_row = np.searchsorted(edges, stated)
    return tuple(calibration_bin(stated, came_true, bin_of_row == number, weights) for number in np.unique(bin_of_row))
