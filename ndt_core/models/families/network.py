"""The paper's 36 small comparison networks."""

from itertools import product

from ndt_core.arrays import Floats
from ndt_core.models.design import design_for
from ndt_core.models.families.network_fitting import Fitted, fit_networks
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.training.network import RELU, random_network

# Hidden layers, units in each, and their activation.
ARCHITECTURES = tuple(product((1, 2, 3), range(2, 8), ("tanh", "ReLU")))


def _train(data: TrainingData) -> Fitted:
    design, random = design_for(data, data.recipe.as_published), data.random("network")
    networks = [
        random_network(
            (len(design.features), *[units] * layers, data.task.outputs), RELU if activation == "ReLU" else 1.0, random
        )
        for layers, units, activation in data.architectures or ARCHITECTURES
    ]
    return fit_networks(data, design, networks, data.recipe.network_schedule, random)


class NetworkFamily(Family):
    """Its path is the one network with the least validation loss."""

    def fit_path(self, data: TrainingData) -> Path:
        fitted = _train(data)
        best = int(fitted.trained.losses.argmin())
        setting = "{} × {} {}".format(*(data.architectures or ARCHITECTURES)[best])
        return Path.of([fitted.model(best)], [setting], data)


def scores_by_architecture(data: TrainingData, columns: Columns) -> Floats:
    """`[architecture, row, output]`, for the paper's protocol, which picks one architecture for all repetitions."""
    return _train(data).scores(columns)
