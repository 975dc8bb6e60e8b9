"""The paper's 36 small comparison networks."""

from itertools import product

from ndt_core.arrays import Floats
from ndt_core.models.design import Design, design_for
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.models.weighted import NeuralModel
from ndt_core.tables.encoding.columns import Columns
from ndt_core.training.lane_engine import logits
from ndt_core.training.network import RELU, random_network
from ndt_core.training.trainer import Trained, train

# Hidden layers, units in each, and their activation.
ARCHITECTURES = tuple(product((1, 2, 3), range(2, 8), ("tanh", "ReLU")))


def _train(data: TrainingData) -> tuple[Design, Trained]:
    design, random = design_for(data, data.recipe.as_published), data.random("network")
    networks = [
        random_network(
            (len(design.features), *[units] * layers, data.task.outputs), RELU if activation == "ReLU" else 1.0, random
        )
        for layers, units, activation in data.architectures or ARCHITECTURES
    ]
    validation = None if data.validation is None else design.rows(data.validation)
    return design, train(networks, design.rows(data.train), validation, data.recipe.schedule, random, data.engine)


class NetworkFamily(Family):
    """Its path is the one network with the least validation loss."""

    def fit_path(self, data: TrainingData) -> Path:
        design, trained = _train(data)
        best = int(trained.losses.argmin())
        model = NeuralModel(design.features, design.scaling, trained.networks[best])
        return Path(
            ("{} × {} {}".format(*(data.architectures or ARCHITECTURES)[best]),),
            (model.size(data.train.columns.inputs),),
            [model].__getitem__,
            lambda columns: logits([model.network], design.scaled(columns)),
        )


def scores_by_architecture(data: TrainingData, columns: Columns) -> Floats:
    """`[architecture, row, output]`, for the paper's protocol, which picks one architecture for all repetitions."""
    design, trained = _train(data)
    return logits(trained.networks, design.scaled(columns))
