"""The paper's 36 small comparison networks."""

from dataclasses import replace
from itertools import product

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for
from ndt_core.models.families.network_fitting import Fitted, fit_networks
from ndt_core.models.family import Family, Path
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.training.network import RELU, random_network

# Hidden layers, units in each, and their activation.
ARCHITECTURES = tuple(product((1, 2, 3), range(2, 8), ("tanh", "ReLU")))


def _train(data: TrainingData, epochs: int | None = None) -> Fitted:
    design, random = design_for(data, data.recipe.as_published), data.random("network")
    networks = [
        random_network(
            (len(design.features), *[units] * layers, data.task.outputs), RELU if activation == "ReLU" else 1.0, random
        )
        for layers, units, activation in data.architectures or ARCHITECTURES
    ]
    schedule = data.recipe.network_schedule
    return fit_networks(
        data, design, networks, schedule if epochs is None else replace(schedule, max_epochs=epochs), random
    )


def _best(data: TrainingData) -> tuple[NeuralModel, tuple[int, int, str], int]:
    """The network with the least validation loss, its architecture, and the epoch at which it stopped."""

    def find() -> tuple[NeuralModel, tuple[int, int, str], int]:
        fitted = _train(data)
        best = int(fitted.trained.losses.argmin())
        return fitted.model(best), (data.architectures or ARCHITECTURES)[best], int(fitted.trained.best_epochs[best])

    return data.shared("best network", find)


class NetworkFamily(Family):
    """Its path is the one network with the least validation loss."""

    def fit_path(self, data: TrainingData) -> Path:
        return Path.of([_best(data)[0]], [self.setting(data, 0)], data)

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> NeuralModel:
        """The splits disagree on the architecture, so some of these rows pick it, and its epochs, once more."""
        _, architecture, epochs = _best(data.with_validation())
        return _train(replace(data, architectures=(architecture,)), epochs).model(0)

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        return "{} × {} {}".format(*_best(data.with_validation())[1])


def scores_by_architecture(data: TrainingData, columns: Columns) -> Floats:
    """`[architecture, row, output]`, for the paper's protocol, which picks one architecture for all repetitions."""
    return _train(data).scores(columns)
