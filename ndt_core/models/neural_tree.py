"""A seed tree rewritten as a network: split units, leaf units, classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.seed_tree import SeedTree
from ndt_core.tables.encoding import Scaling
from ndt_core.training.network import Network, Schedule


@dataclass(frozen=True)
class Recipe:
    """How a protocol builds and trains its networks."""

    gammas: tuple[float, ...]  # falling: sharpest first
    standardise: bool
    published_tree: bool
    leaf_values: Literal["counts", "log_shares"]
    schedule: Schedule


RECIPES = {
    "standard": Recipe(
        gammas=(9000, 1000, 300, 100, 50, 30, 20, 10, 7, 5, 3, 2, 1, 0.7, 0.5, 0.25),
        standardise=True,
        published_tree=False,
        leaf_values="log_shares",
        schedule=Schedule(rate=0.01, batch=128, count_untrained=True, sparsity=(0.5, 0.1)),
    ),
    "paper": Recipe(
        gammas=tuple(digit * power for power in (1000, 100, 10, 1) for digit in range(9, 0, -1)),
        standardise=False,
        published_tree=True,
        leaf_values="counts",
        schedule=Schedule(rate=0.001, batch=32),
    ),
}


@dataclass(frozen=True, eq=False)
class NeuralTree:
    """With a single layer it also serves as a logistic regression."""

    network: Network
    scaling: Scaling
    form: Literal["network"] = "network"

    @property
    def size(self) -> int:
        return self.network.weight_count

    def scores(self, matrix: Floats) -> Floats:
        return self.network.logits(self.scaling(matrix))


def linked(gamma: float) -> tuple[float, float]:
    """The steepness of the split units and of the leaf units, by the paper's equation 1."""
    return gamma, gamma ** (1 / 1.1)


def seed_networks(
    tree: SeedTree, scaling: Scaling, gammas: Sequence[tuple[float, float]], recipe: Recipe
) -> list[Network]:
    """Untrained networks that predict as `tree` does once their units are crisp."""
    units = {index: unit for unit, index in enumerate(i for i, node in enumerate(tree.nodes) if node.condition)}
    splits = np.zeros((len(units), len(scaling.centre) + 1))
    for unit, condition in enumerate(tree.conditions):
        feature = condition.features[0]
        splits[unit, feature] = 1
        splits[unit, -1] = (scaling.centre[feature] - condition.threshold) / scaling.scale[feature]

    leaves = np.zeros((len(tree.leaves), len(units) + 1))
    for unit, leaf in enumerate(tree.leaves):
        for index, answer in tree.paths[leaf]:
            leaves[unit, units[index]] = 1 if answer else -1
        leaves[unit, -1] = 0.5 - len(tree.paths[leaf])

    if recipe.leaf_values == "counts":
        values = tree.class_weights[tree.leaves] / tree.class_weights[0].sum()
    else:
        values = tree.node_scores[tree.leaves]
        values = values - values.mean(axis=1, keepdims=True)
    # A leaf unit is +1 in its leaf and -1 elsewhere, so these weights give the leaf's own values.
    classes = np.column_stack([values.T / 2, values.sum(axis=0) / 2])
    if not units:  # one leaf: a unit that nothing reads keeps the layer from being empty
        splits, leaves = np.zeros((1, splits.shape[1])), np.array([[0, 0.5]])
    return [Network((splits, leaves, classes), pair) for pair in gammas]
