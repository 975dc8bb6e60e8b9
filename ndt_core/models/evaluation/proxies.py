"""How well a model's columns tell a column that it may not read, so that it could act on that one all the same."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.models.evaluation.grouping import Grouping
from ndt_core.models.evaluation.subgroups import Proxy
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import OTHER, Role
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.estimate import of_rows

# The regression.
_MAX_ROWS = 6_000
_MAX_COLUMNS = 30
_N_QUANTILES = 8
_MAX_LEVELS = 30
_RIDGE_PENALTY = 10.0

# A column is named as a proxy if its ROC AUC reaches a minimum, and lies some standard errors above chance.
_CHANCE_AUC = 0.5
_MIN_AUC_TO_NAME = 0.53
_MIN_STANDARD_ERRORS = 3
_MAX_NAMED = 5


class ProxyFinder:
    """Measures how well sets of the `columns` tell the `groups` apart.

    A ridge regression on bands of the columns predicts each group. It is fitted on half the rows and tested on the
    others, in turn. What it finds is kept, as the models of one run read many of the same columns.
    """

    def __init__(self, groups: Grouping, columns: Columns, weights: Weights) -> None:
        grouped_rows = np.flatnonzero(groups.codes >= 0)
        rows = np.random.default_rng(0).permutation(grouped_rows)[:_MAX_ROWS]
        self._group_column = groups.column
        self._codes = groups.codes[rows]
        self._columns = columns.take(rows)
        self._sample_weight = of_rows(weights, rows)
        self._membership = np.eye(len(groups.names))[self._codes]  # [row, group], 1 for the row's own group

        self._indicators_by_column: dict[str, sparse.csr_array] = {}
        self._auc_by_columns: dict[tuple[str, ...], float] = {}

    def find_for_model(self, read: Iterable[str]) -> Proxy | None:
        """Return the proxies of a model that reads the columns `read`, or None if there are no two groups."""
        _, group_sizes = np.unique(self._codes, return_counts=True)
        if len(group_sizes) < 2:
            return None

        # Each column alone.
        auc_alone = {name: self._measure_auc((name,)) for name in read if name != self._group_column}
        ranked = sorted(auc_alone, key=lambda name: (-auc_alone[name], name))[:_MAX_COLUMNS]
        beyond_chance = _CHANCE_AUC + _MIN_STANDARD_ERRORS * _standard_error_at_chance(group_sizes)
        threshold = max(_MIN_AUC_TO_NAME, beyond_chance)
        named = [name for name in ranked if auc_alone[name] >= threshold][:_MAX_NAMED]

        # All together. They are never said to tell less than chance, or than the best that is named does alone.
        auc = _CHANCE_AUC
        if ranked:
            auc = self._measure_auc(tuple(sorted(ranked)))
        if named:
            auc = max(auc, auc_alone[named[0]])
        return Proxy(auc=max(auc, _CHANCE_AUC), through=tuple(named))

    def _measure_auc(self, names: tuple[str, ...]) -> float:
        """Return how well these columns tell each group from the rest, as the mean ROC AUC over the groups."""
        if names in self._auc_by_columns:
            return self._auc_by_columns[names]

        predictions = self._predict_membership(names)
        aucs = []
        for group in np.unique(self._codes):
            # Each group's own estimate ranks the rows for it. `roc_auc` takes a score for each of two classes.
            is_member = (self._codes == group).astype(int)
            scores = np.outer(predictions[:, group], [0, 1])
            aucs.append(roc_auc(is_member, scores, self._sample_weight))
        self._auc_by_columns[names] = float(np.mean(aucs))
        return self._auc_by_columns[names]

    def _predict_membership(self, names: tuple[str, ...]) -> Floats:
        """Return `[row, group]`: each row's membership, as a regression on the other half of the rows predicts it.

        The coefficients solve `(X'X + penalty * I) coefficients = X'(Y - mean(Y))`, where `X` has the indicators of
        the named columns' bins and `Y` the membership.
        """
        X = sparse.hstack([self._encode_column(name) for name in names], "csr")
        first_half = slice(len(self._codes) // 2)
        second_half = slice(len(self._codes) // 2, None)

        predictions: Floats = np.empty(self._membership.shape)
        for train, test in ((first_half, second_half), (second_half, first_half)):
            X_train = X[train]
            Y_train = self._membership[train]
            gram = (X_train.T @ X_train).toarray() + _RIDGE_PENALTY * np.eye(X_train.shape[1])
            coefficients = np.linalg.solve(gram, X_train.T @ (Y_train - Y_train.mean(axis=0)))
            predictions[test] = X[test] @ coefficients
        return predictions

    def _encode_column(self, name: str) -> sparse.csr_array:
        """Return `[row, bin]`, which is 1 at the band or level of each row."""
        if name in self._indicators_by_column:
            return self._indicators_by_column[name]

        kind = self._columns.inputs[name].kind
        if kind == "categorical":
            bins = _bin_by_frequency(self._columns.arrays[name])
        else:
            role: Role = "date" if kind == "date" else "value"
            bins = _bin_by_quantile(self._columns.measured(name, role))
        rows = np.arange(len(bins))
        self._indicators_by_column[name] = sparse.csr_array((np.ones(len(bins)), (rows, bins)))
        return self._indicators_by_column[name]


def _bin_by_frequency(codes: Ints) -> Ints:
    """Return the rank of each row's level, from the commonest down. The levels past `_MAX_LEVELS` share a bin."""
    # The codes of new levels and of gaps are negative, and they count as two more levels.
    levels = codes - OTHER
    commonest_first = np.argsort(-np.bincount(levels), kind="stable")
    rank_of_level = np.argsort(commonest_first)
    return rank_of_level[levels].clip(max=_MAX_LEVELS)


def _bin_by_quantile(values: Floats) -> Ints:
    """Return each row's bin. Each quantile has a bin of its own, as has each stretch between two, and as have gaps."""
    is_gap = np.isnan(values)
    sorted_values = np.sort(values[~is_gap])
    gap_bin = 2 * _N_QUANTILES + 1
    if not len(sorted_values):
        return np.full(len(values), gap_bin)

    quantiles = np.unique(sorted_values[np.arange(_N_QUANTILES) * len(sorted_values) // _N_QUANTILES])
    # The two searches differ only for a value that is a quantile. So such a value gets an odd bin, and any other an
    # even one.
    bins = quantiles.searchsorted(values, "left") + quantiles.searchsorted(values, "right")
    return np.where(is_gap, gap_bin, bins)


def _standard_error_at_chance(group_sizes: Ints) -> float:
    """Return about how far the mean ROC AUC over the groups strays from 0.5, for a column that tells nothing.

    For `m` members among `n` rows, the variance of the AUC is about `1 / (12 m (1 - m / n))`, after Mann and Whitney.
    The mean is taken to be over one independent AUC fewer than there are groups, as two groups have the same one.
    """
    variances = 1 / (12 * group_sizes * (1 - group_sizes / group_sizes.sum()))
    n_independent = len(group_sizes) - 1
    return np.mean(variances) ** 0.5 / n_independent**0.5
