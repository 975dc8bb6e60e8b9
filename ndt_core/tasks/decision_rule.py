"""From a model's scores to its predictions. Nothing else in the package makes that step in Python."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.exposure import Exposure
from ndt_core.tasks.links import Link


class ActionNames(NamedTuple):
    """What is done with a row: from the cut-off on, below it, and in a zone for review around it."""

    act: str
    leave: str
    refer: str


USUAL_ACTIONS = ActionNames(act="flag", leave="do not flag", refer="review by hand")


class DecisionRule(ABC):
    """Makes the step from scores to predictions, and puts it into words, so that no caller asks for the kind of target.

    Scores have the shape `[..., output]`, with an output for each class or a single one for a number. `which` is the
    place of a class, for a model that has a sum for each. `exports/sql/scoring/decisions.py` makes the step in SQL.
    """

    task: ClassVar[str]
    default_metric: ClassVar[str]  # for a model whose file does not say which its run used
    has_ranges: ClassVar[bool] = False  # which must be measured on rows that the model has not seen
    multiplies: ClassVar[bool] = False  # whether its words give a model's values as factors. See `worded_for`
    combine: ClassVar[str] = "add up"  # what a reader is told to do with those values
    exposure: Exposure | None = None  # if the prediction is a rate, the column that it is per unit of
    actions: ActionNames = USUAL_ACTIONS  # The rule of a `Vocabulary` has the analyst's own.
    classes: tuple[str, ...]  # none for a number
    event: int | None  # the place of the class to act on
    cutoff: float | None  # the event's probability from which to act

    # Predicting

    @property
    @abstractmethod
    def outputs(self) -> int:
        """The number of scores that a model gives for a row."""

    @abstractmethod
    def choose(self, scores: Floats) -> Ints:
        """Return the place of the output that is predicted."""

    @abstractmethod
    def predict(self, scores: Floats) -> Any:
        """Return the predicted label as text, or the number."""

    @abstractmethod
    def probabilities(self, scores: Floats) -> Floats:
        """Return each class's probability, at the classes' real shares."""

    @abstractmethod
    def expected_targets(self, scores: Floats) -> Floats:
        """Return what the model expects for each output: a class's probability, or the number before any bound."""

    @abstractmethod
    def columns(self, scores: Floats) -> dict[str, Any]:
        """Return the columns that scoring adds to a table, beginning with `prediction`. Nothing is rounded."""

    # Checking

    @abstractmethod
    def shares(self, truth: Any, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        """Return how often the cut-off or the ranges do what they should."""

    @abstractmethod
    def calibration(self, truth: Any, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        """Return what the model states against what is observed, in bands of like predictions."""

    @abstractmethod
    def group_measures(
        self, truth: Any, scores: Floats, clusters: Ints | None = None, weights: Weights = None
    ) -> dict[str, Estimate]:
        """Return the measures, besides the score, by which these rows are compared with other groups of rows.

        `bias` is the mean predicted less the mean actual. Rows of one of the `clusters` are not independent.
        """

    @abstractmethod
    def is_whole(self) -> bool:
        """Return whether the rule's parts fit together, as those from a damaged file may not."""

    # Explaining. An *effect* is what one column adds to a row's score.

    @abstractmethod
    def followed_output(self) -> int | None:
        """Return the output whose rise or fall a reader follows, if there is a single one."""

    @abstractmethod
    def push(self, effects: Any) -> Any:
        """Return how far effects on the predicted output count as reasons for the prediction."""

    @abstractmethod
    def rounded(self, effects: Floats) -> Floats:
        """Return effects, or their totals, without the decimals that are never shown."""

    @abstractmethod
    def effect_text(self, effect: float) -> str:
        """Return the text of an effect, as it stands beside a reason."""

    @abstractmethod
    def leaf_numbers(self, scores: Floats) -> Floats | None:
        """Return the numbers that leaves with these scores state, or `None` if they state a class."""

    # Wording

    @abstractmethod
    def contrast(self, which: int) -> Floats:
        """Return the weights that make of the scores the one number that is shown: a log-odds, or the prediction."""

    @abstractmethod
    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        """Return what a negative and a positive value speak for.

        A class stands against all the others, or `against_one` alone.
        """

    @abstractmethod
    def added_text(self, value: float, is_total: bool = False) -> str:
        """Return the text of a value that is added, or of the total of such values."""

    @abstractmethod
    def outcome(self, scores: Floats) -> str:
        """Return what follows for the rows of one rule, as the end of a sentence."""

    @abstractmethod
    def leaf_sentence(self, target: str) -> str:
        """Return how to read a leaf of a drawing."""

    @abstractmethod
    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        """Return how a sum becomes a prediction. For two classes, the sum is `scale` times the log-odds."""

    @abstractmethod
    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        """Return a headline with the prediction for a single row, and a sentence that qualifies it."""

    @abstractmethod
    def shares_sentence(self, shares: dict[str, str]) -> str:
        """Return a sentence on what the method `shares` found, given each share as text."""

    # For a number alone. These defaults are right for classes.

    def bounded(self, scores: Floats) -> Floats:
        """Return the scores, held to what the target can be."""
        return scores

    def with_ranges(self, truth: Targets, scores: Floats, rows: int, weights: Weights = None) -> Self:
        """Return the rule with 80% ranges, from its residuals on rows that the model had not seen.

        `rows` is the number of different rows among them.
        """
        return self

    def bound_words(self) -> str:
        """Return what `bounded` does, as the end of a sentence about the prediction."""
        return ""

    def predicted(self, target: str) -> str:
        """Return what is predicted, in words: the target, or its rate."""
        return target

    def rate_sentence(self, target: str) -> str:
        """Return the sentence that says that a prediction is a rate, and none where it is not."""
        if self.exposure is None:
            return ""
        return f"A prediction is of {self.predicted(target)}."

    def worded_for(self, link: Link) -> "DecisionRule":
        """Return the rule whose words suit a model that has this link. It is for words only, and is never stored."""
        return self

    # For classes alone. Most of these defaults are those for a number.

    def closest_rival(self, scores: Floats, which: int) -> int:
        """Return the best of the other classes, for one row."""
        others = [place for place in range(len(scores)) if place != which]
        return max(others, key=lambda place: scores[place])

    def can_rank(self) -> bool:
        """Return whether rows have an order of urgency."""
        return True

    def acting(self, event: str | None, cutoff: float | None = None) -> Self:
        """Return the same rule with another event and cut-off, or with none."""
        return self

    def acted_on_class(self) -> int | None:
        """Return the class that is acted on, if there is one. With no event named, that of two is the second."""
        return None

    def favoured(self, which: int) -> int:
        """Return the output towards which added values are shown."""
        return 0

    def sides(self, chosen: Ints | int) -> Ints | int:
        """Return -1 where a value that is shown as positive speaks against the `chosen` output, and elsewhere 1."""
        return 1

    def compared(self, which: int) -> tuple[str, ...]:
        """Return the class that odds are given for, and the one that they are against."""
        return ()

    def watched(self, which: int, leaf: Floats | None) -> int | None:
        """Return the class whose rate is followed among the rows of one of a model's rules.

        `leaf` holds that rule's scores, if it decides alone.
        """
        return None

    def tells_apart(self, first: Floats, second: Floats) -> bool:
        """Return whether a reader needs two leaves with these scores to be shown as two."""
        return True

    def cutoff_sentence(self) -> str:
        """Return the sentence that says when to act, and none where there is no cut-off."""
        return ""

    def action(self, scores: Floats) -> str:
        """Return what to do with one row, as one of `actions`, or no word where there is no cut-off."""
        return ""
