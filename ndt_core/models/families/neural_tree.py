"""The neural decision tree (NDT): a seed tree rewritten as a network, which is then trained.

The network has three layers. While its tanh units are steep, each is close to +1 or -1:

1. A *split unit* for each decision is +1 where the answer is yes. `split_units.py` builds these.
2. A *leaf unit* for each leaf is +1 where all the split units on its path give the answers that lead to it.
3. The outputs give the values of the one leaf whose unit is +1.

The *gammas* are the steepness of the split units and of the leaf units. The lower they are, the smoother is the tree.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import Design, design_for
from ndt_core.models.families.cart.prunable import PrunableTree
from ndt_core.models.families.network_fitting import FittedNetworks, fit_networks
from ndt_core.models.families.split_units import build_split_layer
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.recipes import Gammas, linked_gammas
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.training_data import TrainingData
from ndt_core.training.network import Network


def _build_leaf_layer(tree: RuleTree, leaves: list[int]) -> Floats:
    """Return the weights `[leaf, decisions + 1]` of the leaf units.

    On a path of n decisions, the weighted split units add up to n if all of them agree with the path, and else to at
    most n - 2. With a bias of 0.5 - n, the unit's sum is positive only in its leaf.
    """
    layer = np.zeros((len(leaves), len(tree.decisions) + 1))
    for unit, leaf in enumerate(leaves):
        path = tree.paths[leaf]
        for decision, answer in path:
            layer[unit, decision] = 1 if answer else -1
        layer[unit, -1] = 0.5 - len(path)
    return layer


def _leaf_outputs(seed: PrunableTree, leaves: list[int], design: Design, data: TrainingData) -> Floats:
    """Return `[leaf, output]`: what the untrained network is to give in each leaf."""
    values = seed.full.values[leaves]
    if not data.task.classes:
        return data.task.loss.link(design.target_coding.predictions(values))
    if data.recipe.leaf_values == "counts":
        total_weight = seed.weights[0].sum()
        return seed.weights[leaves] / total_weight
    # The values are the logarithms of the class shares. Centring them changes no probability.
    return values - values.mean(axis=1, keepdims=True)


def _build_output_layer(leaf_outputs: Floats) -> Floats:
    """Return the weights `[output, leaves + 1]` that give each leaf's own outputs.

    A leaf unit u is +1 in its leaf and -1 elsewhere. So the output is the sum of `leaf_output * (u + 1) / 2`.
    """
    weights = leaf_outputs.T / 2
    biases = leaf_outputs.sum(axis=0) / 2
    return np.column_stack([weights, biases])


def seed_networks(data: TrainingData, gammas: Sequence[Gammas]) -> tuple[Design, list[Network]]:
    """Return the design that the NDT reads, and an untrained network for each pair of gammas.

    The networks share their weights, and predict as the seed tree does once their units are crisp.
    """
    seed = seed_tree(data)
    tree = seed.full
    design, split_layer = data.shared(
        "split units", lambda: build_split_layer(tree, design_for(data, data.recipe.as_published))
    )

    leaves = sorted(tree.leaves, key=lambda leaf: tree.paths[leaf])  # from left to right
    leaf_layer = _build_leaf_layer(tree, leaves)
    output_layer = _build_output_layer(_leaf_outputs(seed, leaves, design, data))
    if not tree.decisions:
        # The tree is one leaf. A split unit that nothing reads keeps the first layer from being empty.
        split_layer = np.zeros((1, split_layer.shape[1]))
        leaf_layer = np.array([[0, 0.5]])

    layers = (split_layer, leaf_layer, output_layer)
    return design, [Network(layers, steepness) for steepness in gammas]


def _train_at_gammas(data: TrainingData, gammas: Sequence[Gammas], epochs: int | None = None) -> FittedNetworks:
    """Train an NDT for each pair of gammas. `epochs` replaces the recipe's most epochs."""
    schedule = data.recipe.schedule
    if epochs is not None:
        schedule = replace(schedule, max_epochs=epochs)
    design, networks = seed_networks(data, gammas)
    return fit_networks(data, design, networks, schedule, data.random("ndt"))


def train_at(data: TrainingData, gammas: Gammas, epochs: int) -> NeuralModel:
    """Train one NDT at any steepness of the splits and of the leaves, on or off the path."""
    return _train_at_gammas(data, [gammas], epochs).model(0)


class NeuralTreeFamily(Family):
    """The family whose path runs through the recipe's gammas, sharpest first."""

    def fit_path(self, data: TrainingData) -> ModelPath[NeuralModel]:
        fitted = _train_at_gammas(data, [linked_gammas(gamma) for gamma in data.recipe.gammas])
        n_steps = len(data.recipe.gammas)
        # Every step has the same shape, and so the same size.
        first_model = fitted.model(0)
        return ModelPath(
            settings=tuple(self.setting(data, step) for step in range(n_steps)),
            sizes=(first_model.size(data.train.columns.inputs),) * n_steps,
            questions=(first_model.questions,) * n_steps,
            model=fitted.model,
            scores=fitted.scores,
            epochs=tuple(fitted.trained.best_epochs.tolist()),
            losses=tuple(fitted.trained.losses.tolist()),
        )

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> NeuralModel:
        return train_at(data, linked_gammas(data.recipe.gammas[step]), epochs)

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        return f"gamma {data.recipe.gammas[step]:g}"
