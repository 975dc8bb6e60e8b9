"""Epochs and early stopping, the same for both engines."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.stopping import stop_if_asked
from ndt_core.training.lane_engine import LaneEngine
from ndt_core.training.network import Network, Rows, Schedule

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


class EarlyStopping:
    """Follows the networks' validation losses from epoch to epoch.

    `live` lists the networks that are still training; `losses` and `best_epochs` hold every network's best so far.
    """

    def __init__(self, schedule: Schedule, rows: int, starting_losses: Floats) -> None:
        self.live = np.arange(len(starting_losses))
        self.losses, self.best_epochs = starting_losses.copy(), np.zeros_like(self.live)
        self._schedule, self._field = schedule, len(self.live)
        steps_per_epoch = math.ceil(rows / schedule.batch)
        self._bars, self._last_falls = starting_losses * (1 - schedule.tolerance), np.zeros_like(self.live)
        self._round_epochs = math.ceil((schedule.race_steps or 0) / steps_per_epoch)

    def record(self, epoch: int, losses: Floats) -> Ints:
        """Take the live networks' losses after `epoch`, and return the networks that are now at their best."""
        better = losses < self.losses[self.live]
        improved = self.live[better]
        self.losses[improved], self.best_epochs[improved] = losses[better], epoch
        fallen = self.live[losses < self._bars[self.live]]
        self._bars[fallen], self._last_falls[fallen] = self.losses[fallen] * (1 - self._schedule.tolerance), epoch
        self.live = self.live[self._last_falls[self.live] > epoch - self._schedule.patience]
        if self._round_epochs and epoch % self._round_epochs == 0:
            self._halve_the_field()
        return improved

    def _halve_the_field(self) -> None:
        """A round of successive halving. A network that has stopped by itself keeps its place in the ranking."""
        self._field = max(self._schedule.finalists, math.ceil(self._field / 2))
        ranks = self.losses.argsort(kind="stable").argsort()
        self.live = self.live[ranks[self.live] < self._field]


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
            stop_if_asked()
            engine.run_epoch(random.permutation(len(rows)), everyone)
        engine.keep(everyone)
        epochs = np.full(len(networks), schedule.max_epochs)
        return Trained(engine.kept(), unknown, epochs, epochs.copy())

    stopping = EarlyStopping(schedule, len(rows), engine.losses(everyone) if schedule.count_untrained else unknown)
    epochs_run = np.zeros_like(everyone)
    for epoch in range(1, schedule.max_epochs + 1):
        stop_if_asked()
        live = stopping.live
        if not len(live):
            break
        engine.run_epoch(random.permutation(len(rows)), live)
        epochs_run[live] = epoch
        engine.keep(stopping.record(epoch, engine.losses(live)))
    return Trained(engine.kept(), stopping.losses, stopping.best_epochs, epochs_run)
