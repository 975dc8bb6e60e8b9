"""From a model's scores to its predictions. Nothing else in the package makes that step."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.sql import Expressions
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate


class SqlDecision(NamedTuple):
    outputs: Expressions
    tests: list[tuple[str, int]]  # the first that holds gives the number that `choose` would


class DecisionRule(ABC):
    """It makes the step in Python, in SQL and in words, so that no caller asks what kind of target it has.

    `which` is the place of a class, for a model that has a sum for each.
    """

    task: ClassVar[str]
    has_ranges: ClassVar[bool] = False  # which must be measured on rows that the model has not seen
    classes: tuple[str, ...]
    event: int | None
    cutoff: float | None

    @abstractmethod
    def choose(self, scores: Floats) -> Ints:
        """The place of the output that is predicted, from `scores[..., output]`."""

    @abstractmethod
    def predict(self, scores: Floats) -> Any:
        """The predicted label as text, or the number."""

    @abstractmethod
    def probabilities(self, scores: Floats) -> Floats:
        """Each class's probability, at the classes' real shares."""

    @abstractmethod
    def columns(self, scores: Floats) -> dict[str, Any]:
        """What scoring adds to a table, beginning with `prediction`. Nothing is rounded."""

    @abstractmethod
    def sql(self, sums: list[str], halved: bool, explain: bool) -> SqlDecision:
        """The same from the columns named in `sums`. Two classes have one sum; `halved` ones are half log-odds."""

    @abstractmethod
    def shares(self, truth: Any, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        """How often its cut-off or its ranges do what they should."""

    @abstractmethod
    def calibration(self, truth: Any, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        """What it states against what is observed, in bands of like predictions."""

    @abstractmethod
    def is_whole(self) -> bool:
        """Whether its parts fit together, as those from a damaged file may not."""

    @abstractmethod
    def contrast(self, which: int) -> Floats:
        """The weights that make of the scores the one number that is shown: a log-odds, or the prediction."""

    @abstractmethod
    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        """What a negative and a positive value speak for. A class stands against all the others, or `against_one`."""

    @abstractmethod
    def added_text(self, value: float, is_total: bool = False) -> str:
        """A value that is added, or the total of such values."""

    @abstractmethod
    def outcome(self, scores: Floats) -> str:
        """What follows for the rows of one rule, as the end of a sentence."""

    @abstractmethod
    def leaf_sentence(self, target: str) -> str:
        """How to read a leaf of a drawing."""

    @abstractmethod
    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        """How a sum becomes a prediction. For two classes, the sum is `scale` times the log-odds."""

    @abstractmethod
    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        """A headline with the prediction for a single row, and a sentence that qualifies it."""

    @abstractmethod
    def shares_sentence(self, shares: dict[str, str]) -> str:
        """What `shares` found, given each one as text."""

    # The rest is for one kind of target alone.

    def bounded(self, scores: Floats) -> Floats:
        """The scores, held to what the target can be."""
        return scores

    def bound_words(self) -> str:
        """The same as the end of a sentence about the prediction."""
        return ""

    def closest_rival(self, scores: Floats, which: int) -> int:
        """The best of the other classes, for one row."""
        return max((each for each in range(len(scores)) if each != which), key=lambda each: scores[each])

    def can_rank(self) -> bool:
        """Whether rows have an order of urgency."""
        return True

    def acting(self, event: str | None, cutoff: float | None = None) -> Self:
        """This rule with another event and cut-off, or with none."""
        return self

    def favoured(self, which: int) -> int:
        """The output towards which added values are shown."""
        return 0

    def weight_shift(self, label: int, counts: list[int]) -> float:
        """How far class weights raised the log-odds of one class against the rest, given each class's rows."""
        return 0.0

    def compared(self, which: int) -> tuple[str, ...]:
        """The class that odds are given for, and the one that they are against."""
        return ()

    def watched(self, which: int, leaf: Floats | None) -> int | None:
        """The class whose rate is followed among a rule's rows. `leaf` holds the rule's scores, if it decides alone."""
        return None

    def tells_apart(self, first: Floats, second: Floats) -> bool:
        """Whether a reader needs two leaves with these scores to be shown as two."""
        return True

    def cutoff_sentence(self) -> str:
        return ""

    def action(self, scores: Floats) -> str:
        """What to do with one row: "act" or "leave", or no word where there is no cut-off."""
        return ""
