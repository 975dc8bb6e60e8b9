"""How well a model's columns tell a column that it may not read, so that it could act on that one all the same."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from scipy import sparse

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.models.evaluation.grouping import Grouping
from ndt_core.models.evaluation.subgroups import Proxy
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.estimate import of_rows

_MOST_ROWS, _MOST_COLUMNS, _MOST_NAMED = 6_000, 30, 5
_BINS, _MOST_LEVELS, _RIDGE = 8, 30, 10.0
_TELLING = 0.53  # the ROC AUC from which a column is named, if that is also beyond chance


class Proxies:
    """A ridge regression on bands of the `columns` predicts each group. It is fitted on half the rows, in turn."""

    def __init__(self, groups: Grouping, columns: Columns, weights: Weights) -> None:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(groups.codes >= 0))[:_MOST_ROWS]
        self._column, self._codes, self._columns = groups.column, groups.codes[rows], columns.take(rows)
        self._weights, self._wanted = of_rows(weights, rows), np.eye(len(groups.names))[self._codes]
        self._auc, self._flags = cache(self._told_by), cache(self._flags_of)

    def _flags_of(self, name: str) -> sparse.csr_array:
        """`[row, band or level]`."""
        source, cells = self._columns.inputs[name], self._columns.arrays[name]
        if source.kind == "categorical":
            ranks: Ints = np.argsort(np.argsort(-np.bincount(cells + 2), kind="stable"))
            bins = ranks[cells + 2].clip(max=_MOST_LEVELS)
        else:
            values = self._columns.measured(name, "date" if source.kind == "date" else "value")
            known = np.sort(values[~np.isnan(values)])
            edges = np.unique(known[(np.arange(_BINS if len(known) else 0) * len(known)) // _BINS])
            bins = np.where(
                np.isnan(values), 2 * _BINS + 1, edges.searchsorted(values) + edges.searchsorted(values, "right")
            )
        return sparse.csr_array((np.ones(len(bins)), (np.arange(len(bins)), bins)))

    def _told_by(self, names: tuple[str, ...]) -> float:
        flags, half = sparse.hstack(list(map(self._flags, names)), "csr"), len(self._codes) // 2
        found: Floats = np.empty(self._wanted.shape)
        for learnt, tested in ((slice(half), slice(half, None)), (slice(half, None), slice(half))):
            own, wanted = flags[learnt], self._wanted[learnt]
            gram = (own.T @ own).toarray() + _RIDGE * np.eye(own.shape[1])
            found[tested] = flags[tested] @ np.linalg.solve(gram, own.T @ (wanted - wanted.mean(axis=0)))
        # Each group's own estimate ranks the rows for it.
        sides = ((self._codes == each, found[:, each]) for each in np.unique(self._codes))
        return float(np.mean([roc_auc(1 * own, np.outer(told, [0, 1]), self._weights) for own, told in sides]))

    def of(self, read: Iterable[str]) -> Proxy | None:
        """For a model that reads these columns. None if there are no two groups to tell apart."""
        if len(sizes := np.unique(self._codes, return_counts=True)[1]) < 2:
            return None
        alone = {name: self._auc((name,)) for name in read if name != self._column}
        ranked = sorted(alone, key=lambda name: (-alone[name], name))[:_MOST_COLUMNS]
        chance = np.mean(1 / (12 * sizes * (1 - sizes / sizes.sum()))) ** 0.5 / max(len(sizes) - 1, 1) ** 0.5
        through = [name for name in ranked if alone[name] >= max(_TELLING, 0.5 + 3 * chance)][:_MOST_NAMED]
        together = self._auc(tuple(sorted(ranked))) if ranked else 0.5
        return Proxy(max(together, *(alone[name] for name in through[:1]), 0.5), tuple(through))
