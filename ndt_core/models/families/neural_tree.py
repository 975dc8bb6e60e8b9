"""The neural decision tree (NDT): a seed tree rewritten as a network of split units, leaf units and outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.models.design import Design, design_for
from ndt_core.models.families.network_fitting import Fitted, fit_networks
from ndt_core.models.families.split_units import split_units
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.family import Family, Path
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.recipes import Gammas, linked_gammas
from ndt_core.models.training_data import TrainingData
from ndt_core.training.network import Network


def seed_networks(data: TrainingData, gammas: Sequence[Gammas]) -> tuple[Design, list[Network]]:
    """What the NDT reads, and untrained networks that predict as the seed tree does once their units are crisp."""
    grown, recipe = seed_tree(data), data.recipe
    tree = grown.full
    design, splits = data.shared("split units", lambda: split_units(tree, design_for(data, recipe.as_published)))

    ends = sorted(tree.leaves, key=tree.paths.__getitem__)  # from left to right
    leaves = np.zeros((len(ends), len(tree.decisions) + 1))
    for unit, leaf in enumerate(ends):
        for decision_number, answer in tree.paths[leaf]:
            leaves[unit, decision_number] = 1 if answer else -1
        leaves[unit, -1] = 0.5 - len(tree.paths[leaf])

    if design.target_scaling:
        values = design.target_scaling(tree.values[ends])
    elif recipe.leaf_values == "counts":
        values = grown.weights[ends] / grown.weights[0].sum()
    else:
        values = tree.values[ends] - tree.values[ends].mean(axis=1, keepdims=True)
    # A leaf unit is +1 in its leaf and -1 elsewhere, so these weights give the leaf's own values.
    outputs = np.column_stack([values.T / 2, values.sum(axis=0) / 2])
    if not tree.decisions:  # one leaf: a unit that nothing reads keeps the layer from being empty
        splits, leaves = np.zeros((1, splits.shape[1])), np.array([[0, 0.5]])
    return design, [Network((splits, leaves, outputs), pair) for pair in gammas]


def _train(data: TrainingData, gammas: Sequence[Gammas], epochs: int | None = None) -> Fitted:
    schedule = data.recipe.schedule if epochs is None else replace(data.recipe.schedule, max_epochs=epochs)
    return fit_networks(data, *seed_networks(data, gammas), schedule, data.random("ndt"))


def train_at(data: TrainingData, gammas: Gammas, epochs: int) -> NeuralModel:
    """Train at any steepness of the splits and of the leaves, on or off the path."""
    return _train(data, [gammas], epochs).model(0)


class NeuralTreeFamily(Family):
    """Its path runs through the recipe's gammas, sharpest first."""

    def fit_path(self, data: TrainingData) -> Path[NeuralModel]:
        fitted = _train(data, [linked_gammas(gamma) for gamma in data.recipe.gammas])
        steps = range(len(data.recipe.gammas))
        return Path(
            tuple(self.setting(data, step) for step in steps),
            (fitted.model(0).size(data.train.columns.inputs),) * len(steps),
            (fitted.model(0).questions,) * len(steps),
            fitted.model,
            fitted.scores,
            tuple(fitted.trained.best_epochs.tolist()),
            tuple(fitted.trained.losses.tolist()),
        )

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> NeuralModel:
        return train_at(data, linked_gammas(data.recipe.gammas[step]), epochs)

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        return f"gamma {data.recipe.gammas[step]:g}"
