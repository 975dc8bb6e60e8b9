"""Trains networks on a design, for the NDT and the comparison networks alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import Design
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.links import NumberLink, link_scores
from ndt_core.training.lane_engine import logits
from ndt_core.training.network import Network, Schedule
from ndt_core.training.trainer import TrainedNetworks, train


@dataclass(frozen=True, eq=False)
class FittedNetworks:
    """Trained networks with the design that they read.

    The networks learn a numeric target as it is coded, but their models and scores are in the target's own units.
    """

    design: Design
    trained: TrainedNetworks
    link: NumberLink

    def model(self, index: int) -> NeuralModel:
        """Return one of the networks as a model."""
        network = self.trained.networks[index]
        # The last layer is linear, so it can take in the step back to the task's scores.
        coding = self.design.target_coding
        weights = coding.decode_increments(network.layers[-1][:, :-1])
        biases = coding.decode(network.layers[-1][:, -1])
        network = replace(network, layers=(*network.layers[:-1], np.column_stack([weights, biases])))
        return NeuralModel(self.design.features, self.design.scaling, network, self.link)

    def scores(self, columns: Columns) -> Floats:
        """Return the rows' scores as `[network, row, output]`."""
        values = self.design.scaling(columns.matrix(self.design.features))
        outputs = logits(self.trained.networks, values)
        return link_scores(self.link, self.design.target_coding.decode(outputs))


def fit_networks(
    data: TrainingData, design: Design, networks: Sequence[Network], schedule: Schedule, random: np.random.Generator
) -> FittedNetworks:
    """Train the networks by the task's loss, and stop early on the validation rows if there are any."""
    validation = None
    if data.validation is not None:
        validation = design.rows(data.validation)
    schedule = replace(schedule, loss=data.task.loss.name)
    trained = train(networks, design.rows(data.train), validation, schedule, random, data.engine)
    return FittedNetworks(design, trained, data.task.loss.output_link)
