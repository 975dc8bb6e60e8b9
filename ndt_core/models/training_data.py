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

_FEWEST_HELD_BACK = 4  # rows, below which none are held back for validation


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Some rows with their targets, and how much each counts.

    Attributes:
        training_weight: What each row counts for when a model learns: its `sample_weight` times its class's weight.
        sample_weight: The analyst's own weight for each row, if there is one. Models are judged by this alone.
    """

    columns: Columns
    targets: Targets
    training_weight: Floats
    sample_weight: Weights = None

    def __len__(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints) -> "EncodedRows":
        """Return some of these rows."""
        return EncodedRows(
            self.columns.take(rows), self.targets[rows], self.training_weight[rows], of_rows(self.sample_weight, rows)
        )


def random_stream(seed: tuple[int, ...], purpose: str) -> np.random.Generator:
    """Return the random numbers for one purpose. Each has its own, so that leaving a contender out changes no other."""
    return np.random.default_rng([*seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Models learn from `train`. They may stop early on `validation`, which is `None` when a model is refitted."""

    task: Task
    train: EncodedRows
    validation: EncodedRows | None = None
    seed: tuple[int, ...] = (0,)
    depth: int = 4  # of the seed tree
    recipe: Recipe = RECIPES["standard"]
    engine: EngineName = "lanes"
    architectures: tuple[tuple[int, int, str], ...] = ()  # of the comparison networks to try; all if empty
    directions: Directions = field(default_factory=Directions)  # for the families that are `directed`

    # Costly work that no direction changes. It is stored with the repetition, for a later run with other directions.
    lasting: dict[str, Floats] = field(default_factory=dict, init=False, repr=False)
    # What `shared` has computed, and a lock for each key.
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _locks: dict[Hashable, threading.Lock] = field(default_factory=dict, init=False, repr=False)

    @property
    def decision_rule(self) -> DecisionRule:
        """How the scores of a model that learnt from these rows become predictions."""
        return self.task.decision_rule(self.train.targets, self.train.sample_weight)

    def tally(self, rows: Ints) -> list[int]:
        """Return `Task.tally` of some of the training rows."""
        return self.task.tally(self.train.targets[rows], of_rows(self.train.sample_weight, rows))

    def random(self, purpose: str) -> np.random.Generator:
        """Return the random numbers for one purpose. Each call begins the same stream anew."""
        return random_stream(self.seed, purpose)

    def with_validation(self) -> "TrainingData":
        """Return data that has validation rows: its own, or else a quarter of its rows, if it has enough of them."""
        if self.validation is not None:
            return self
        return self.shared("with validation", self._hold_back_a_quarter)

    def _hold_back_a_quarter(self) -> "TrainingData":
        n_rows = len(self.train)
        strata = self.task.strata(self.train.targets)

        # Line the rows up by stratum, at random within each, and hold back the third of every four in a stratum.
        line = np.lexsort((self.random("held back").random(n_rows), strata))
        strata_in_line = strata[line]
        place_in_stratum = np.arange(n_rows) - np.searchsorted(strata_in_line, strata_in_line)
        is_held_back = np.zeros(n_rows, bool)
        is_held_back[line] = place_in_stratum % 4 == 2

        train = self.train.take(np.flatnonzero(~is_held_back))
        if is_held_back.sum() < _FEWEST_HELD_BACK or train.targets.min() == train.targets.max():
            return self
        return replace(self, train=train, validation=self.train.take(np.flatnonzero(is_held_back)))

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, which is called only the first time that `key` is asked for.

        This is for work that several families or threads need. They all get the same object, so none may change it.
        """
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._shared:
                stop_if_asked()
                self._shared[key] = compute()
        return self._shared[key]
