"""The paper's 36 comparison networks."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ndt_core.study.repetitions.fold import Fold
from ndt_core.training.network import RELU, random_network
from ndt_core.training.trainer import Trained, train


class Architecture(NamedTuple):
    layers: int
    units: int
    activation: str

    def __str__(self) -> str:
        return f"{self.layers} × {self.units} {self.activation}"


ARCHITECTURES = tuple(Architecture(*each) for each in product((1, 2, 3), range(2, 8), ("tanh", "ReLU")))


def train_architectures(fold: Fold, architectures: Sequence[Architecture]) -> Trained:
    design, random = fold.seeded, fold.random("network")
    networks = [
        random_network(
            (len(design.encoder.features), *[units] * layers, fold.classes),
            RELU if activation == "ReLU" else 1.0,
            random,
        )
        for layers, units, activation in architectures
    ]
    schedule, engine = fold.problem.protocol.recipe.schedule, fold.problem.settings.engine
    return train(networks, design.scaled(design.train), design.scaled(design.validation), schedule, random, engine)
