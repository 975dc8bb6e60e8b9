"""A family of models: how it is fitted along a path of sizes, and refitted at one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import ClassVar, Generic, Literal, TypeVar

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.directions import Directions
from ndt_core.models.forms.form import Form
from ndt_core.models.model import Identity
from ndt_core.models.shape import ANY_SHAPE, Shape
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.task import TaskName

F = TypeVar("F", bound=Form, covariant=True)
# What a family adds to plain rules. The verdict names the remedy by it.
ModelKind = Literal["baseline", "rules", "slanted", "linear", "smooth", "ensemble"]
BLACK_BOX_KINDS = ("smooth", "ensemble")
# The three that the paper compares: the tree that is relaxed, its smoothed form, and a plain network.
PaperRole = Literal["seed", "smoothed", "network"]


@dataclass(frozen=True, eq=False)
class ModelPath(Generic[F]):
    """One family's models, from the simplest on. A *step* is a place on the path, counted from 0.

    A family has the same steps on every split of a table, so that their scores can be averaged.
    """

    settings: tuple[str, ...]  # each step in words, such as "depth 3"
    sizes: tuple[int, ...]  # the numbers that a reader must take in, at each step
    questions: tuple[int, ...]
    model: Callable[[int], F]  # returns the model of one step
    scores: Callable[[Columns], Floats]  # returns `[step, row, output]`

    # Only a family that is trained has these two.
    epochs: tuple[int, ...] = ()  # where early stopping ended at each step
    losses: tuple[float, ...] = ()  # the validation loss there

    topics: tuple[tuple[str, ...], ...] = ()  # what each step's questions are about. Only a family of cards has them

    @classmethod
    def of(cls, models: Sequence[F], settings: Sequence[str], data: TrainingData) -> "ModelPath[F]":
        """Return the path through models that share no work when they score rows."""

        def scores(columns: Columns) -> Floats:
            # One model may stand at several steps, and is scored only once.
            scores_by_model = {model: model.scores(columns) for model in set(models)}
            return np.array([scores_by_model[model] for model in models])

        topics = tuple(model.topics for model in models)
        return cls(
            settings=tuple(settings),
            sizes=tuple(model.size(data.train.columns.inputs) for model in models),
            questions=tuple(model.questions for model in models),
            model=models.__getitem__,
            scores=scores,
            topics=topics if any(topics) else (),
        )


@dataclass(frozen=True)
class Contender:
    """What a result keeps of a family, so that it can be read where that family is unknown or has changed."""

    name: str  # in results, addresses and file names
    title: str  # such as "Seed tree"
    in_a_sentence: str  # such as "the seed tree"
    kind: ModelKind
    exported: bool = True  # whether every run keeps one of its models. Any other is kept only where it is the best
    # Whether it is trained in epochs or rounds. Its steps then have one size and each takes long, so only the best one
    # is kept, and no goal picks another.
    trained: bool = False
    role: PaperRole | None = None
    directed: bool = False  # whether it obeys the run's directions while it is fitted
    frees: str = ""  # if it is a copy of a contender that is free of the directions or of a demand, that one's name
    shape: Shape = ANY_SHAPE  # that it is fitted to have

    @property
    def competes(self) -> bool:
        """Whether it has a part in the answer. A copy that keeps some of the shape only tells what the rest costs."""
        return not (self.frees and self.shape)

    @property
    def asks_questions(self) -> bool:
        """Whether its models choose a few columns and test them."""
        return self.kind in ("rules", "slanted")

    def identity(self, setting: str) -> Identity:
        """Return the names of this contender's model at one setting."""
        return Identity(self.name, self.title, self.in_a_sentence, setting)


@dataclass(frozen=True)
class SizeControl:
    """A number from 1 to `most` by which the analyst sets a model's size."""

    counted: str  # its name in addresses and file names
    label: str  # on a page
    meaning: str  # the help beside that label
    most: int
    usual: int = 0  # its value where the run has picked none. A family is shown in a run that lacks it only with one
    only_adds: bool = False  # a higher value keeps the parts of a lower one, under their numbers


@dataclass(frozen=True)
class Family(Contender, ABC):
    """A contender that can be fitted. The study, the pages and the estimators fit a model only through its family."""

    tasks: tuple[TaskName, ...] = ("classification", "regression")  # those in which it competes

    can_be_directed: ClassVar[bool] = False  # whether its learner knows how to obey directions
    can_be_shaped: ClassVar[bool] = False  # whether its learner knows how to give a model a `shape`

    def can_ask_about(self, column: Columns, directions: Directions) -> bool:
        """Return whether the training rows of one column are enough for a `shape` to require it."""
        return False

    def directions(self, data: TrainingData) -> Directions:
        """Return the directions that this family must obey while it is fitted."""
        if self.directed:
            return data.directions
        return Directions()

    @property
    def controls(self) -> tuple[SizeControl, ...]:
        """The numbers that set a model's size. The first counts the steps of the path, and any others go to `sized`."""
        return ()

    def sized(self, size: Mapping[str, int]) -> "Family":
        """Return the family whose path holds the model of this size, which has a value for each of `controls`."""
        return self

    def as_contender(self) -> Contender:
        """Return what a result keeps of this family."""
        return Contender(**{field.name: getattr(self, field.name) for field in fields(Contender)})

    @abstractmethod
    def fit_path(self, data: TrainingData) -> ModelPath:
        """Fit every step on the training rows. The caller picks one by its score on other rows."""

    def refit(self, data: TrainingData, step: int, epochs: int = 0) -> Form:
        """Fit one step with no validation rows. A family that is trained stops after `epochs`."""
        return self.kept_path(data).model(step)

    def setting(self, data: TrainingData, step: int, epochs: int = 0) -> str:
        """Return in words the setting of the model that `refit` gives, such as "depth 3"."""
        return self.kept_path(data).settings[step]

    def kept_path(self, data: TrainingData) -> ModelPath:
        """Return the path on these rows. It is fitted only the first time that it is asked for."""
        return data.shared(("path", self), lambda: self.fit_path(data))
