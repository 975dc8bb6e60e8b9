"""The paper's 36 small comparison networks."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for, target_matrix
from ndt_core.models.families.network_fitting import FittedNetworks, fit_networks
from ndt_core.models.family import Family, ModelPath
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.training.network import RELU, random_network

# An architecture is the number of hidden layers, the units in each, and their activation.
Architecture = tuple[int, int, str]
ARCHITECTURES: tuple[Architecture, ...] = tuple(product((1, 2, 3), range(2, 8), ("tanh", "ReLU")))


class _BestNetwork(NamedTuple):
    model: NeuralModel
    architecture: Architecture
    epochs: int  # after which its validation loss was least


def _architectures_to_try(data: TrainingData) -> tuple[Architecture, ...]:
    return data.architectures or ARCHITECTURES


def _train_architectures(data: TrainingData, epochs: int | None = None) -> FittedNetworks:
    """Train a network of each architecture from random weights. `epochs` replaces the recipe's most epochs."""
    design = design_for(data, data.recipe.as_published)
    random = data.random("network")
    starting_scores = data.task.loss.starting_scores(target_matrix(data, data.train).T, data.train.training_weight)
    networks = []
    for n_hidden_layers, n_units, activation in _architectures_to_try(data):
        hidden_sizes = [n_units] * n_hidden_layers
        sizes = (len(design.features), *hidden_sizes, data.task.outputs)
        steepness = RELU if activation == "ReLU" else 1.0
        network = random_network(sizes, steepness, random)
        network.layers[-1][:, -1] = starting_scores  # the outputs' biases
        networks.append(network)

    schedule = data.recipe.network_schedule
    if epochs is not None:
        schedule = replace(schedule, max_epochs=epochs)
    return fit_networks(data, design, networks, schedule, random)


def _best_network(data: TrainingData) -> _BestNetwork:
    """Return the network with the least validation loss. The networks are trained only once for these data."""

    def train_and_pick() -> _BestNetwork:
        fitted = _train_architectures(data)
        best = int(fitted.trained.losses.argmin())
        return _BestNetwork(
            model=fitted.model(best),
            architecture=_architectures_to_try(data)[best],
            epochs=int(fitted.trained.best_epochs[best]),
        )

    return data.shared("best network", train_and_pick)


class NetworkFamily(Family):
    """The family whose path is one step: the network with the least validation loss."""

    def fit_path(self, data: TrainingData) -> ModelPath:
        return ModelPath.of([_best_network(data).model], [self.setting(data, 0)], data)

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> NeuralModel:
        """Fit one network to all the rows.

        The splits disagree on the architecture. So some of these rows are first held back to pick it once more, and its
        epochs with it. The `epochs` that are given are not used.
        """
        best = _best_network(data.with_validation())
        only_best = replace(data, architectures=(best.architecture,))
        return _train_architectures(only_best, best.epochs).model(0)

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        n_hidden_layers, n_units, activation = _best_network(data.with_validation()).architecture
        return f"{n_hidden_layers} × {n_units} {activation}"


def scores_by_architecture(data: TrainingData, columns: Columns) -> Floats:
    """Return the rows' scores as `[architecture, row, output]`.

    The paper's protocol uses them to pick one architecture for all repetitions.
    """
    return _train_architectures(data).scores(columns)
