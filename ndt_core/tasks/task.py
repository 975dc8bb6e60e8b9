"""What every kind of target must supply, so that the models and the study need not know which it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.metric import Metric

TaskName = Literal["classification", "regression"]


class Task(ABC):
    """One table's target. A model gives each row `outputs` scores, which a decision rule turns into a prediction."""

    name: ClassVar[TaskName]
    loss: ClassVar[Literal["cross_entropy", "squared"]]
    metrics: ClassVar[Mapping[str, Metric]]
    agreement_title: ClassVar[str]
    ranking_metric: ClassVar[str | None] = None  # judges the order of the scores, where the other metrics do not
    classes: tuple[str, ...]  # a number has none
    weighted: bool  # whether models learn as if the classes were equally common
    counts: tuple[int, ...]  # of each class's rows

    @property
    def class_counts(self) -> dict[str, int]:
        return dict(zip(self.classes, self.counts, strict=True))

    @property
    @abstractmethod
    def outputs(self) -> int:
        """How many scores a model gives for a row."""

    @property
    @abstractmethod
    def rows(self) -> int:
        """How many rows of the table have a target."""

    @abstractmethod
    def strata(self, targets: Targets) -> Ints:
        """Groups of rows, numbered from 0, that each part of a split should get its share of."""

    @abstractmethod
    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        """What each of `targets` weighs by its class, for a model that learns from `training` with those `weights`."""

    @abstractmethod
    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        """The scores of a model that reads no column."""

    @abstractmethod
    def decision_rule(self, training: Targets, weights: Weights = None) -> DecisionRule:
        """How the scores of a model that learnt from `training` become predictions."""

    @abstractmethod
    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        """Every metric of one model's `scores[row, output]`."""

    @abstractmethod
    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """A small table of where one model goes wrong. It holds no single row."""

    @abstractmethod
    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        """How alike two models predict: 1 if the same and 0 at chance. `None` where that is undefined."""

    @abstractmethod
    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        """For each row, 1 if the second model does clearly better than the first, -1 if worse, and else 0."""

    @abstractmethod
    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        """How many rows there are: one count for each class, or one in all. Weighted counts are rounded."""
