"""Where the seed tree loses to its smoothed form, leaf by leaf."""

from dataclasses import dataclass

import numpy as np

from ndt_core.models.model import Model
from ndt_core.study.fold import Fold

NEAR = 0.5  # standard deviations


@dataclass(frozen=True)
class LeafLoss:
    """Counts of held-out rows in one leaf of the seed tree."""

    leaf: int
    rows: int
    corrected: int  # the NDT does clearly better than the tree
    spoiled: int  # the reverse
    near: tuple[tuple[int, int], ...]  # a decision above the leaf, and the corrected rows nearest its threshold


def leaf_losses(fold: Fold, seed_tree: Model, ndt: Model) -> tuple[LeafLoss, ...]:
    """Every leaf, those with the most corrected rows first."""
    rules, columns = seed_tree.form, fold.test.columns
    (tree,) = seed_tree.description.trees
    change = fold.problem.task.compare_rows(fold.test.targets, rules.scores(columns), ndt.form.scores(columns))
    spreads = {
        feature: float(np.subtract(*np.quantile(fold.data.train.columns.values(feature), [0.84, 0.16]) / 2))
        for feature in rules.features
        if columns.inputs[feature.column].kind != "categorical" and feature.role != "gap"
    }
    reached, losses = tree.rows_at(columns), []
    for leaf in tree.leaves:
        corrected = reached[leaf][change[reached[leaf]] > 0]
        closest, nearest = np.full(len(corrected), NEAR), np.full(len(corrected), -1)
        for number, _ in tree.paths[leaf]:
            condition = tree.decisions[number].condition
            if spread := spreads.get(condition.features[0]):
                with np.errstate(over="ignore"):
                    distance = np.abs(condition.project(columns, corrected) - condition.threshold) / spread
                nearest, closest = np.where(distance < closest, number, nearest), np.minimum(distance, closest)
        numbers, counts = np.unique(nearest[nearest >= 0], return_counts=True)
        near = sorted(zip(numbers.tolist(), counts.tolist(), strict=True), key=lambda pair: -pair[1])
        spoiled = int((change[reached[leaf]] < 0).sum())
        losses.append(LeafLoss(leaf, len(reached[leaf]), len(corrected), spoiled, tuple(near)))
    return tuple(sorted(losses, key=lambda loss: (-loss.corrected, loss.spoiled)))
