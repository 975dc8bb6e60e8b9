"""The neural decision tree (NDT): a seed tree rewritten as a network of split units, leaf units and outputs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.models.design import Design, design_for
from ndt_core.models.families.tree import GrownTree, seed_tree
from ndt_core.models.family import Family, Path
from ndt_core.models.recipes import Recipe
from ndt_core.models.training_data import TrainingData
from ndt_core.models.weighted import NeuralModel
from ndt_core.training.lane_engine import logits
from ndt_core.training.network import Network
from ndt_core.training.trainer import Trained, train

Gammas = tuple[float, float]


def linked_gammas(gamma: float) -> Gammas:
    """The steepness of the split units and of the leaf units, by the paper's equation 1."""
    return gamma, gamma ** (1 / 1.1)


def seed_networks(grown: GrownTree, design: Design, gammas: Sequence[Gammas], recipe: Recipe) -> list[Network]:
    """Untrained networks that predict as the tree does once their units are crisp."""
    tree, scaling = grown.full, design.scaling
    places = {feature: place for place, feature in enumerate(design.features)}
    splits = np.zeros((len(tree.decisions), len(places) + 1))
    for unit, decision in enumerate(tree.decisions):
        feature = places[decision.condition.features[0]]
        splits[unit, feature] = 1
        splits[unit, -1] = (scaling.centre[feature] - decision.condition.threshold) / scaling.scale[feature]

    ends = sorted(tree.leaves, key=tree.paths.__getitem__)  # from left to right
    leaves = np.zeros((len(ends), len(tree.decisions) + 1))
    for unit, leaf in enumerate(ends):
        for decision_number, answer in tree.paths[leaf]:
            leaves[unit, decision_number] = 1 if answer else -1
        leaves[unit, -1] = 0.5 - len(tree.paths[leaf])

    if recipe.leaf_values == "counts":
        values = grown.class_weights[ends] / grown.class_weights[0].sum()
    else:
        values = tree.values[ends] - tree.values[ends].mean(axis=1, keepdims=True)
    # A leaf unit is +1 in its leaf and -1 elsewhere, so these weights give the leaf's own values.
    outputs = np.column_stack([values.T / 2, values.sum(axis=0) / 2])
    if not tree.decisions:  # one leaf: a unit that nothing reads keeps the layer from being empty
        splits, leaves = np.zeros((1, splits.shape[1])), np.array([[0, 0.5]])
    return [Network((splits, leaves, outputs), pair) for pair in gammas]


def _train(data: TrainingData, gammas: Sequence[Gammas], epochs: int | None = None) -> tuple[Design, Trained]:
    design, recipe = design_for(data, data.recipe.as_published), data.recipe
    untrained = seed_networks(seed_tree(data), design, gammas, recipe)
    schedule = recipe.schedule if epochs is None else replace(recipe.schedule, max_epochs=epochs)
    validation = None if data.validation is None else design.rows(data.validation)
    return design, train(untrained, design.rows(data.train), validation, schedule, data.random("ndt"), data.engine)


def train_at(data: TrainingData, gammas: Gammas, epochs: int) -> NeuralModel:
    """Train at any steepness of the splits and of the leaves, on or off the path."""
    design, trained = _train(data, [gammas], epochs)
    return NeuralModel(design.features, design.scaling, trained.networks[0])


class NeuralTreeFamily(Family):
    """Its path runs through the recipe's gammas, sharpest first."""

    def fit_path(self, data: TrainingData) -> Path:
        design, trained = _train(data, [linked_gammas(gamma) for gamma in data.recipe.gammas])
        models = [NeuralModel(design.features, design.scaling, network) for network in trained.networks]
        return Path(
            tuple(self.setting(data, step) for step in range(len(models))),
            (models[0].size(data.train.columns.inputs),) * len(models),
            models.__getitem__,
            lambda columns: logits(trained.networks, design.scaled(columns)),
            tuple(trained.best_epochs.tolist()),
            tuple(trained.losses.tolist()),
        )

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> NeuralModel:
        return train_at(data, linked_gammas(data.recipe.gammas[step]), epochs)

    def setting(self, data: TrainingData, step: int) -> str:
        return f"gamma {data.recipe.gammas[step]:g}"
