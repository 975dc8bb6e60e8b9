"""Epochs and early stopping, the same for both engines."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training.lane_engine import LaneEngine
from ndt_core.training.network import Network, Rows, Schedule
from ndt_core.training.stopping import EarlyStopping

EngineName = Literal["lanes", "torch"]


class Engine(Protocol):
    """Holds some networks' weights and does the arithmetic of training them."""

    def __init__(self, networks: Sequence[Network], rows: Rows, check: Rows | None, schedule: Schedule) -> None: ...

    def run_epoch(self, order: Ints, live: Ints) -> None:
        """Take one Adam step a batch, with the rows in `order`, for each live network."""

    def losses(self, live: Ints) -> Floats:
        """The live networks' losses on the validation rows."""

    def keep(self, networks: Ints) -> None:
        """Remember these networks' weights as their best."""

    def kept(self) -> list[Network]:
        """Every network with the weights last kept, or else its starting weights."""


@dataclass(frozen=True, eq=False)
class Trained:
    """The networks at their best epochs, in the order that they were given."""

    networks: list[Network]
    losses: Floats  # on the validation rows, at the best epoch
    best_epochs: Ints
    epochs_run: Ints


def _engine_class(name: EngineName) -> type[Engine]:
    if name == "lanes":
        return LaneEngine
    from ndt_core.training.torch_engine import TorchEngine  # torch is slow to import

    return TorchEngine


def train(
    networks: Sequence[Network],
    rows: Rows,
    check: Rows | None,
    schedule: Schedule,
    random: np.random.Generator,
    engine_name: EngineName = "lanes",
) -> Trained:
    """Train every network on the same batches, each until its loss on `check` stops falling.

    With no `check`, each runs for `max_epochs` and keeps its last weights.
    """
    if schedule.loss == "squared" and any(network.sizes[-1] != 1 for network in networks):
        raise ValueError("The squared loss needs networks with one output.")
    engine = _engine_class(engine_name)(networks, rows, check, schedule)
    everyone, unknown = np.arange(len(networks)), np.full(len(networks), np.inf)
    if check is None:
        for _ in range(schedule.max_epochs):
            engine.run_epoch(random.permutation(len(rows)), everyone)
        engine.keep(everyone)
        epochs = np.full(len(networks), schedule.max_epochs)
        return Trained(engine.kept(), unknown, epochs, epochs.copy())

    stopping = EarlyStopping(schedule, len(rows), engine.losses(everyone) if schedule.count_untrained else unknown)
    epochs_run = np.zeros_like(everyone)
    for epoch in range(1, schedule.max_epochs + 1):
        live = stopping.live
        if not len(live):
            break
        engine.run_epoch(random.permutation(len(rows)), live)
        epochs_run[live] = epoch
        engine.keep(stopping.record(epoch, engine.losses(live)))
    return Trained(engine.kept(), stopping.losses, stopping.best_epochs, epochs_run)
