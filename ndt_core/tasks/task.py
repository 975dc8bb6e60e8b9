"""What every kind of target must supply, so that the models and the study need not know which it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Literal

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.losses import Loss
from ndt_core.tasks.metric import Metric

TaskName = Literal["classification", "regression"]


class Task(ABC):
    """One table's target. A model gives each row `outputs` scores, which a decision rule turns into a prediction.

    In the methods, `training` holds the targets of the rows that a model learns from, and `truth` those of the rows
    that it is judged on.
    """

    name: ClassVar[TaskName]
    metrics: ClassVar[Mapping[str, Metric]]
    agreement_title: ClassVar[str]
    ranking_metric: ClassVar[str | None] = None  # judges the order of the scores, where the other metrics do not
    classes: tuple[str, ...]  # empty for a number
    weighted: bool  # whether models learn as if the classes were equally common
    counts: tuple[int, ...]  # the number of rows in each class

    @property
    def class_counts(self) -> dict[str, int]:
        """The number of rows in each class, by the class's name."""
        return dict(zip(self.classes, self.counts, strict=True))

    @property
    @abstractmethod
    def loss(self) -> Loss:
        """The loss that the learners minimise, with its link."""

    def losses_to_try(self, training: Targets) -> tuple[Loss, ...]:
        """Return the losses between which a card or a rate sheet chooses on validation rows, the plainest first."""
        return (self.loss,)

    def predicted(self, target: str) -> str:
        """Return what is predicted, in words: the target, or its rate."""
        return target

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The number of scores that a model gives for a row."""

    @property
    @abstractmethod
    def rows(self) -> int:
        """The number of rows in the table that have a target."""

    @abstractmethod
    def strata(self, targets: Targets) -> Ints:
        """Return each row's stratum, numbered from 0. Each part of a split should get its share of every stratum."""

    @abstractmethod
    def output_of_rows(self, targets: Targets) -> Ints:
        """Return the output that each row is an example of: its class, or the single one of a number."""

    @abstractmethod
    def class_weights(self, training: Targets, targets: Targets, weights: Weights = None) -> Floats:
        """Return what each of `targets` weighs by its class. `weights` belong to the rows of `training`."""

    @abstractmethod
    def baseline(self, training: Targets, weights: Weights = None) -> Floats:
        """Return the scores of a model that reads no column."""

    @abstractmethod
    def decision_rule(self, training: Targets, weights: Weights = None) -> DecisionRule:
        """Return the rule that turns a model's scores into predictions."""

    @abstractmethod
    def grade(self, truth: Targets, scores: Floats, weights: Weights = None) -> dict[str, float]:
        """Return every metric of one model's `scores[row, output]`."""

    @abstractmethod
    def diagnostics(self, truth: Targets, scores: Floats, weights: Weights = None) -> list[list[float]]:
        """Return a small table of where one model goes wrong. The table holds no single row."""

    @abstractmethod
    def are_diagnostics(self, table: list[list[float]]) -> bool:
        """Return whether a table has the shape that `diagnostics` gives, as one from a damaged file may not."""

    @abstractmethod
    def agreement(self, first: Floats, second: Floats, weights: Weights = None) -> float | None:
        """Return how alike two models' scores predict: 1 if the same, 0 at chance, and `None` if undefined."""

    @abstractmethod
    def compare_rows(self, truth: Targets, first: Floats, second: Floats) -> Ints:
        """Return for each row 1 if the second model does clearly better than the first, -1 if worse, and else 0."""

    @abstractmethod
    def tally(self, targets: Targets, weights: Weights = None) -> list[int]:
        """Count the rows of each class, or for a number all the rows. Weighted counts are rounded."""

    @abstractmethod
    def mean_target(self, targets: Targets, weights: Weights = None) -> float | None:
        """Return the mean of the targets, or `None` for classes, of which the tally says all."""
