"""What a family is given to learn from."""

import threading
import zlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.models.directions import Directions
from ndt_core.models.recipes import RECIPES, Recipe
from ndt_core.stopping import stop_if_asked
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import of_rows
from ndt_core.tasks.task import Task
from ndt_core.training.trainer import EngineName

T = TypeVar("T")
_FEWEST_HELD_BACK = 4


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows with their targets, and how much each counts.

    `importance` is the analyst's own weight, by which models are judged. They learn by `weights`, which also holds any
    weights of the classes.
    """

    columns: Columns
    targets: Targets
    weights: Floats
    importance: Weights = None

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints) -> "Sample":
        return Sample(self.columns.take(rows), self.targets[rows], self.weights[rows], of_rows(self.importance, rows))


def random_stream(seed: tuple[int, ...], purpose: str) -> np.random.Generator:
    """A stream for each purpose, so that leaving a contender out changes no other."""
    return np.random.default_rng([*seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Models learn from `train`. They may stop early on `validation`, which is `None` when a model is refitted."""

    task: Task
    train: Sample
    validation: Sample | None = None
    seed: tuple[int, ...] = (0,)
    depth: int = 4  # of the seed tree
    recipe: Recipe = RECIPES["standard"]
    engine: EngineName = "lanes"
    architectures: tuple[tuple[int, int, str], ...] = ()  # of the comparison networks to try; all if empty
    directions: Directions = field(default_factory=Directions)  # for the families that are `directed`
    # Costly work that no direction changes. It is stored with the repetition, for a later run with other directions.
    lasting: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _locks: dict[Hashable, threading.Lock] = field(default_factory=dict, init=False, repr=False)

    @property
    def decision_rule(self) -> DecisionRule:
        """How the scores of a model that learnt from these rows become predictions."""
        return self.task.decision_rule(self.train.targets, self.train.importance)

    def tally(self, rows: Ints) -> list[int]:
        """Of some training rows."""
        return self.task.tally(self.train.targets[rows], of_rows(self.train.importance, rows))

    def random(self, purpose: str) -> np.random.Generator:
        return random_stream(self.seed, purpose)

    def with_validation(self) -> "TrainingData":
        """This data if it has validation rows. Or else a quarter of its rows is held back, if there are enough."""

        def hold_back() -> "TrainingData":
            strata, rows = self.task.strata(self.train.targets), len(self.train)
            line = np.lexsort((self.random("held back").random(rows), strata))
            held = np.zeros(rows, bool)
            held[line] = (np.arange(rows) - np.searchsorted(strata[line], strata[line])) % 4 == 2
            kept = self.train.take(np.flatnonzero(~held))
            if held.sum() < _FEWEST_HELD_BACK or kept.targets.min() == kept.targets.max():
                return self
            return replace(self, train=kept, validation=self.train.take(np.flatnonzero(held)))

        return self if self.validation is not None else self.shared("with validation", hold_back)

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Work that several families or threads need is done once, and kept under `key`. Nobody may change it."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._shared:
                stop_if_asked()
                self._shared[key] = compute()
        return self._shared[key]
