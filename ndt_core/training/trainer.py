"""Epochs and early stopping, the same for both engines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.stopping import stop_if_asked
from ndt_core.training.lane_engine import LaneEngine
from ndt_core.training.network import LabelledRows, Network, Schedule

EngineName = Literal["lanes", "torch"]


class Engine(Protocol):
    """Holds some networks' weights, and does the arithmetic of training them.

    A network is named by its index among those that the engine was given. `live` lists the ones still in training.
    """

    def __init__(
        self, networks: Sequence[Network], rows: LabelledRows, validation: LabelledRows | None, schedule: Schedule
    ) -> None: ...

    def run_epoch(self, order: Ints, live: Ints) -> None:
        """Take one step of Adam for each batch of the rows in `order`, for each live network."""

    def validation_losses(self, live: Ints) -> Floats:
        """Return the live networks' losses on the validation rows."""

    def keep_as_best(self, networks: Ints) -> None:
        """Remember these networks' present weights as their best."""

    def best_networks(self) -> list[Network]:
        """Return every network with the weights that were last kept, or else with its starting weights."""


@dataclass(frozen=True, eq=False)
class TrainedNetworks:
    """The networks at their best epochs, in the order that they were given."""

    networks: list[Network]
    losses: Floats  # on the validation rows, at the best epoch. Without validation rows they are infinite
    best_epochs: Ints
    epochs_run: Ints


class EarlyStopping:
    """Follows the networks' validation losses from epoch to epoch, and decides which of them train on.

    A network stops when it runs out of patience, or when it drops out of the race. `Schedule` describes both.

    Attributes
    ----------
    live : ndarray of int
        The networks that are still training.
    losses : ndarray of float
        Every network's least loss so far.
    best_epochs : ndarray of int
        The epoch at which each network had that loss.
    """

    def __init__(self, schedule: Schedule, n_rows: int, starting_losses: Floats) -> None:
        n_networks = len(starting_losses)
        self._schedule = schedule
        self.live = np.arange(n_networks)
        self.losses = starting_losses.copy()
        self.best_epochs = np.zeros_like(self.live)

        # Patience: the loss that each network must get below to renew it, and the epoch at which it last did.
        self._losses_to_beat = starting_losses * (1 - schedule.tolerance)
        self._renewal_epochs = np.zeros_like(self.live)

        # The race: how many networks are still in it, and the length of a round, which is 0 if there is no race.
        self._field_size = n_networks
        steps_per_epoch = math.ceil(n_rows / schedule.batch)
        self._epochs_per_round = math.ceil((schedule.race_steps or 0) / steps_per_epoch)

    def record(self, epoch: int, losses: Floats) -> Ints:
        """Take the live networks' losses after `epoch`, and return the networks that are at their best so far."""
        # Any fall in the loss gives the best weights. A loss of NaN fails both comparisons here.
        is_best = losses < self.losses[self.live]
        improved = self.live[is_best]
        self.losses[improved] = losses[is_best]
        self.best_epochs[improved] = epoch

        # Only a fall by the tolerance renews the patience.
        renewed = self.live[losses < self._losses_to_beat[self.live]]
        self._losses_to_beat[renewed] = self.losses[renewed] * (1 - self._schedule.tolerance)
        self._renewal_epochs[renewed] = epoch
        has_patience = self._renewal_epochs[self.live] > epoch - self._schedule.patience
        self.live = self.live[has_patience]

        if self._epochs_per_round and epoch % self._epochs_per_round == 0:
            self._halve_the_field()
        return improved

    def _halve_the_field(self) -> None:
        """End a round of successive halving. A network that has stopped by itself keeps its place in the ranking."""
        self._field_size = max(self._schedule.finalists, math.ceil(self._field_size / 2))
        ranks = self.losses.argsort(kind="stable").argsort()
        self.live = self.live[ranks[self.live] < self._field_size]


def _engine_class(name: EngineName) -> type[Engine]:
    if name == "lanes":
        return LaneEngine
    from ndt_core.training.torch_engine import TorchEngine  # torch is slow to import

    return TorchEngine


def _train_for_all_epochs(
    engine: Engine, n_networks: int, n_rows: int, schedule: Schedule, random: np.random.Generator
) -> TrainedNetworks:
    all_networks = np.arange(n_networks)
    for _ in range(schedule.max_epochs):
        stop_if_asked()
        engine.run_epoch(random.permutation(n_rows), all_networks)
    engine.keep_as_best(all_networks)
    return TrainedNetworks(
        networks=engine.best_networks(),
        losses=np.full(n_networks, np.inf),
        best_epochs=np.full(n_networks, schedule.max_epochs),
        epochs_run=np.full(n_networks, schedule.max_epochs),
    )


def _train_with_early_stopping(
    engine: Engine, n_networks: int, n_rows: int, schedule: Schedule, random: np.random.Generator
) -> TrainedNetworks:
    all_networks = np.arange(n_networks)
    starting_losses: Floats = np.full(n_networks, np.inf)
    if schedule.count_untrained:
        starting_losses = engine.validation_losses(all_networks)
    stopping = EarlyStopping(schedule, n_rows, starting_losses)

    epochs_run = np.zeros_like(all_networks)
    for epoch in range(1, schedule.max_epochs + 1):
        stop_if_asked()
        live = stopping.live
        if len(live) == 0:
            break
        engine.run_epoch(random.permutation(n_rows), live)
        epochs_run[live] = epoch
        improved = stopping.record(epoch, engine.validation_losses(live))
        engine.keep_as_best(improved)
    return TrainedNetworks(engine.best_networks(), stopping.losses, stopping.best_epochs, epochs_run)


def train(
    networks: Sequence[Network],
    rows: LabelledRows,
    validation: LabelledRows | None,
    schedule: Schedule,
    random: np.random.Generator,
    engine_name: EngineName = "lanes",
) -> TrainedNetworks:
    """Train every network on the same batches, each until its loss on the `validation` rows stops falling.

    With no validation rows, each network runs for `schedule.max_epochs` and keeps its last weights.
    """
    if schedule.loss != "cross_entropy" and any(network.sizes[-1] != 1 for network in networks):
        raise ValueError(f"The {schedule.loss} loss needs networks with one output.")
    engine = _engine_class(engine_name)(networks, rows, validation, schedule)
    if validation is None:
        return _train_for_all_epochs(engine, len(networks), len(rows), schedule, random)
    return _train_with_early_stopping(engine, len(networks), len(rows), schedule, random)
