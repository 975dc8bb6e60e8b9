"""Trains networks on a design, for the NDT and the comparison networks alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.design import Design
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.training.lane_engine import logits
from ndt_core.training.network import Network, Schedule
from ndt_core.training.trainer import Trained, train


@dataclass(frozen=True, eq=False)
class Fitted:
    """Trained networks. They learn a numeric target standardised, but models and scores are in its own units."""

    design: Design
    trained: Trained

    def model(self, index: int) -> NeuralModel:
        network = self.trained.networks[index]
        if target := self.design.target_scaling:
            last = network.layers[-1].astype(np.float64) * target.scale
            last[:, -1] += target.centre
            network = replace(network, layers=(*network.layers[:-1], last))
        return NeuralModel(self.design.features, self.design.scaling, network)

    def scores(self, columns: Columns) -> Floats:
        """`[network, row, output]`."""
        found = logits(self.trained.networks, self.design.scaling(columns.matrix(self.design.features)))
        return target.centre + target.scale * found if (target := self.design.target_scaling) else found


def fit_networks(
    data: TrainingData, design: Design, networks: Sequence[Network], schedule: Schedule, random: np.random.Generator
) -> Fitted:
    """Train by the task's loss, and stop early on the validation rows if there are any."""
    validation = None if data.validation is None else design.rows(data.validation)
    schedule = replace(schedule, loss=data.task.loss)
    return Fitted(design, train(networks, design.rows(data.train), validation, schedule, random, data.engine))
