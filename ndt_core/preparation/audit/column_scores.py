"""Statistics of how well one column alone predicts the target.

A score sorts the rows into bins by the column, and predicts every row from the *other* rows of its bin. Leaving the
row out is what keeps a column of all-different values, in which each row has a bin to itself, from looking perfect.
"""

from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats, Ints

_MAX_QUANTILE_BINS = 50


def leave_one_out_balanced_accuracy(bins: Ints, y: Ints) -> float:
    """Return the balanced accuracy of predicting each row's class from the other rows in its bin.

    Classes weigh alike, so a bin votes for the class that has the largest *share* of its rows there. With `n[b, k]`
    rows of class k in bin b, and `n[k]` in all, those rows are predicted right if

        (n[b, k] - 1) / n[k]  >  n[b, j] / n[j]  for every other class j.

    A tie counts as wrong. The score is the mean, over the classes, of the share of rows that are predicted right.
    """
    class_sizes = np.bincount(y)
    n_classes = len(class_sizes)
    n_bins = bins.max() + 1
    counts = np.bincount(bins * n_classes + y, minlength=n_bins * n_classes).reshape(n_bins, n_classes)
    shares = counts / class_sizes

    # The rival of a bin's leading class is the runner-up, and the rival of any other class is the leader.
    sorted_shares = np.sort(shares, axis=1)
    leader = sorted_shares[:, -1:]
    runner_up = sorted_shares[:, -2:-1]
    rival_shares = np.where(shares == leader, runner_up, leader)

    is_right = (counts - 1) / class_sizes > rival_shares
    return float((shares * is_right).sum() / n_classes)


def leave_one_out_r2(bins: Ints, y: Floats) -> float:
    """Return the R² of predicting each row's value as the mean of the other rows in its bin.

    A row that is alone in its bin is predicted as the mean of all rows.
    """
    n_others = np.bincount(bins)[bins] - 1
    sum_of_others = np.bincount(bins, weights=y)[bins] - y
    predictions = np.where(n_others > 0, sum_of_others / np.maximum(n_others, 1), y.mean())
    return float(1 - np.mean((y - predictions) ** 2) / y.var())


def bin_for_classes(cells: np.ndarray, y: Ints) -> Ints:
    """Return a bin for each cell of a column, chosen to show whether the column gives the classes `y` away.

    Each level of a category, or each value of a number that has few, is a bin. Any other number is cut into one band
    for each class, with a further bin for its gaps: classes that a number gives away lie in bands along it.
    """
    n_classes = y.max() + 1
    distinct, ranks = np.unique(cells, return_inverse=True)
    if cells.dtype.kind != "f" or len(distinct) <= 2 * n_classes:
        return ranks

    # Line the classes up by their medians, and put one cut between each two neighbours.
    ranks_by_class = [np.sort(ranks[y == code]) for code in range(n_classes)]
    ranks_by_class.sort(key=np.median)
    cuts = [_find_best_cut(lower, upper) for lower, upper in pairwise(ranks_by_class)]
    bands = np.searchsorted(np.sort(cuts), ranks)
    return np.where(np.isnan(cells), n_classes, bands)


def _find_best_cut(lower: Ints, upper: Ints) -> int:
    """Return the value that best parts two classes, whose sorted values are `lower` and `upper`.

    It is where the lower class's distribution function leads the upper's most, as in the Kolmogorov-Smirnov test.
    """
    lead = _share_at_or_below(lower, lower) - _share_at_or_below(upper, lower)
    return lower[lead.argmax()]


def _share_at_or_below(sorted_values: Ints, thresholds: Ints) -> Floats:
    """Return the share of `sorted_values` that lie at or below each threshold."""
    return np.searchsorted(sorted_values, thresholds, side="right") / len(sorted_values)


def bin_by_quantile(cells: np.ndarray) -> Ints:
    """Return a bin for each cell of a column, without regard to the target.

    Each level of a category, or each value of a number that has few, is a bin. Any other number is cut into bins of
    about equal size, with a further bin for its gaps.
    """
    n_bins = min(_MAX_QUANTILE_BINS, len(cells) // 2)
    distinct, ranks = np.unique(cells, return_inverse=True)
    if cells.dtype.kind != "f" or len(distinct) <= n_bins:
        return ranks

    # Equal values stay together, in the bin in which the middle of their rows falls.
    value_counts = np.bincount(ranks)
    middle_rows = np.cumsum(value_counts) - value_counts / 2
    bin_of_value = (middle_rows * n_bins / len(cells)).astype(np.int64)
    return np.where(np.isnan(cells), n_bins, bin_of_value[ranks])
