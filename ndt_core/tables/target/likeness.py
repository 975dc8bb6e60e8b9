"""How alike the targets of some rows are: those of neighbours in an order, and those within a group."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints

# Rows share their target if it varies within a group by less than this share of how it varies among all rows.
_MAX_VARIATION_WITHIN = 0.1


def measure_class_likeness(y: Ints) -> float:
    """Return Cohen's kappa between each class in `y` and the next: `(agreement - chance) / (1 - chance)`."""
    chance = _chance_agreement(y)
    if chance == 1:
        return 0.0
    agreement = np.mean(y[1:] == y[:-1])
    return float((agreement - chance) / (1 - chance))


def measure_value_likeness(y: Floats) -> float:
    """Return about the correlation between the rank of each value in `y` and that of the next.

    It is `1 - mean(step²) / (2 variance)`, since steps between unrelated ranks have twice the ranks' variance.
    """
    ranks = pd.Series(y).rank().to_numpy()
    variance = ranks.var()
    if variance == 0:
        return 0.0
    mean_squared_step = np.mean(np.diff(ranks) ** 2)
    return float(1 - mean_squared_step / (2 * variance))


def share_a_value(groups: Ints, y: Floats) -> bool:
    """Return whether the pooled variance of the ranks of `y` within groups is a small part of their whole variance."""
    ranks = pd.Series(y).rank().to_numpy()
    group_sizes = np.bincount(groups)
    group_means = np.bincount(groups, weights=ranks) / group_sizes
    degrees_of_freedom = len(groups) - len(group_sizes)
    variance_within = ((ranks - group_means[groups]) ** 2).sum() / degrees_of_freedom
    return bool(variance_within < _MAX_VARIATION_WITHIN * ranks.var())


def share_a_class(groups: Ints, y: Ints) -> bool:
    """Return whether two rows of one group differ in class far less often than any two rows do."""
    # Count the ordered pairs of rows within a group, and those among them that also have the same class.
    group_sizes = np.bincount(groups).astype(float)
    n_pairs = (group_sizes * (group_sizes - 1)).sum()
    group_and_class = groups * (y.max() + 1) + y
    class_sizes_in_groups = np.unique(group_and_class, return_counts=True)[1].astype(float)
    n_agreeing_pairs = (class_sizes_in_groups * (class_sizes_in_groups - 1)).sum()

    agreement = n_agreeing_pairs / n_pairs
    return bool(1 - agreement < _MAX_VARIATION_WITHIN * (1 - _chance_agreement(y)))


def _chance_agreement(y: Ints) -> float:
    """Return the probability that two rows drawn at random have the same class: the sum of the squared class shares."""
    class_shares = np.bincount(y) / len(y)
    return float((class_shares**2).sum())
