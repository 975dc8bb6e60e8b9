"""Where the seed tree loses to its smoothed form, leaf by leaf."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.models.condition import Condition
from ndt_core.models.model import Model
from ndt_core.study.fold import Fold
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

_NEAR = 0.5  # A row is near a threshold if it lies within this many standard deviations of it.
_NO_DECISION = -1


@dataclass(frozen=True)
class LeafLoss:
    """Counts of held-out rows in one leaf of the seed tree."""

    leaf: int
    rows: int
    corrected: int  # the NDT does clearly better than the tree
    spoiled: int  # the reverse
    near: tuple[tuple[int, int], ...]  # a decision above the leaf, and the corrected rows nearest its threshold


def _robust_spreads(features: tuple[Feature, ...], columns: Columns) -> dict[Feature, float]:
    """Return a standard deviation that outliers do not sway, for each of the features that measures something.

    It is half the distance from the 16th percentile to the 84th, which for a normal variable is its standard deviation.
    """
    spreads = {}
    for feature in features:
        if columns.inputs[feature.column].kind == "categorical" or feature.role == "gap":
            continue
        high, low = np.quantile(columns.values(feature), [0.84, 0.16])
        spreads[feature] = float(high / 2 - low / 2)
    return spreads


def _count_near_thresholds(
    conditions: Mapping[int, Condition], spreads: Mapping[Feature, float], columns: Columns, rows: Ints
) -> tuple[tuple[int, int], ...]:
    """Return pairs of a decision's number and the count of rows that are nearest to its threshold, most rows first.

    `conditions` holds the decisions' conditions by number. A row that is near no threshold is not counted.
    """
    least_distance = np.full(len(rows), _NEAR)
    nearest_decision = np.full(len(rows), _NO_DECISION)
    for number, condition in conditions.items():
        spread = spreads.get(condition.features[0])
        if not spread:
            continue
        with np.errstate(over="ignore"):
            distance = np.abs(condition.project(columns, rows) - condition.threshold) / spread
        nearest_decision = np.where(distance < least_distance, number, nearest_decision)
        least_distance = np.minimum(distance, least_distance)

    numbers, counts = np.unique(nearest_decision[nearest_decision != _NO_DECISION], return_counts=True)
    pairs = zip(numbers.tolist(), counts.tolist(), strict=True)
    return tuple(sorted(pairs, key=lambda pair: -pair[1]))


def leaf_losses(fold: Fold, seed_tree: Model, ndt: Model) -> tuple[LeafLoss, ...]:
    """Compare the two models on the fold's test rows in every leaf. Those with the most corrected rows come first."""
    columns = fold.test.columns
    (tree,) = seed_tree.description.trees
    # For each row: 1 if the NDT does clearly better, -1 if clearly worse, and else 0.
    change = fold.problem.task.compare_rows(fold.test.targets, seed_tree.form.scores(columns), ndt.form.scores(columns))
    spreads = _robust_spreads(seed_tree.form.features, fold.data.train.columns)
    rows_at_node = tree.rows_at(columns)

    losses = []
    for leaf in tree.leaves:
        rows = rows_at_node[leaf]
        corrected_rows = rows[change[rows] > 0]
        conditions_above = {number: tree.decisions[number].condition for number, _ in tree.paths[leaf]}
        losses.append(
            LeafLoss(
                leaf=leaf,
                rows=len(rows),
                corrected=len(corrected_rows),
                spoiled=int((change[rows] < 0).sum()),
                near=_count_near_thresholds(conditions_above, spreads, columns, corrected_rows),
            )
        )
    return tuple(sorted(losses, key=lambda loss: (-loss.corrected, loss.spoiled)))
