"""Decides which networks go on training: early stopping for each, and a race among them."""

import math

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.training.network import Schedule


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
