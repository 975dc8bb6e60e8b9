"""A family of models: how it is fitted along a path of sizes, and refitted at one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.task import TaskName

# What a family adds to plain rules. The verdict names the remedy by it.
Kind = Literal["baseline", "rules", "slanted", "linear", "smooth", "ensemble"]


class Predictor(Protocol):
    """A fitted model, without the reading of its table. Only `Rules`, `LinearModel` and `NeuralModel` are exported."""

    @property
    def features(self) -> tuple[Feature, ...]: ...

    def size(self, inputs: Mapping[str, Input]) -> int:
        """The numbers that a reader must take in. It means the same for every family."""

    def scores(self, columns: Columns) -> Floats:
        """`[row, output]`."""


@dataclass(frozen=True, eq=False)
class Path:
    """One family's models, from the simplest on. A *step* is a place on the path, counted from 0.

    A family has the same steps on every split of a table, so that their scores can be averaged.
    """

    settings: tuple[str, ...]  # each step in words, such as "depth 3"
    sizes: tuple[int, ...]
    model: Callable[[int], Predictor]
    scores: Callable[[Columns], Floats]  # [step, row, output]
    epochs: tuple[int, ...] = ()  # where early stopping ended at each step, for a family that is trained
    losses: tuple[float, ...] = ()  # and the validation loss there

    @classmethod
    def of(cls, models: Sequence[Predictor], settings: Sequence[str], data: TrainingData) -> "Path":
        """The path through models that share no work when they score rows."""
        sizes = tuple(model.size(data.train.columns.inputs) for model in models)
        return cls(
            tuple(settings), sizes, models.__getitem__, lambda columns: np.array([m.scores(columns) for m in models])
        )


@dataclass(frozen=True)
class Family(ABC):
    """The study, the exports and the estimators fit a model only through its family."""

    title: str
    in_a_sentence: str
    kind: Kind
    exported: bool = True  # whether a run keeps one of its models, to be taken away
    tasks: tuple[TaskName, ...] = ("classification", "regression")

    @abstractmethod
    def fit_path(self, data: TrainingData) -> Path:
        """Fit every step on the training rows. The caller picks one by its score on other rows."""

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> Predictor:
        """Fit one step with no validation rows. A family that is trained stops after `epochs`."""
        return self.kept_path(data).model(step)

    def setting(self, data: TrainingData, step: int) -> str:
        """A refitted step in words."""
        return self.kept_path(data).settings[step]

    def kept_path(self, data: TrainingData) -> Path:
        """The path, fitted only the first time that it is asked for."""
        return data.shared(("path", self), lambda: self.fit_path(data))
