"""The decision rule for classes."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.numerals import number, percent, signed
from ndt_core.tasks.class_metrics import CalibrationBin, calibration, highest_score
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import NORMAL_QUANTILE, Estimate, mean_of, of_rows, share_of
from ndt_core.wording import capital, quote

_DECIMALS_SHOWN = 2  # of a value that is added to the log-odds
_LONGEST_BARE_LABEL = 5  # letters. A label no longer than this does not say what it is about.
_LONGEST_TARGET_BEFORE_LABEL = 14  # letters


def named_class(target: str, name: str) -> str:
    """Return a class as it can stand alone. A bare "No" or "1" beside an answer of "yes" would confuse."""
    if len(name) > _LONGEST_BARE_LABEL:
        return name
    if len(target) <= _LONGEST_TARGET_BEFORE_LABEL:
        return f"{target}: {name}"
    return f"class {name}"


def _estimate_probability_bias(
    probabilities: Floats, is_event: Mask, clusters: Ints | None, sample_weight: Weights
) -> Estimate:
    """Return the mean probability of the event less its rate.

    A small group may by luck have no event, and so show no spread. Its interval is therefore at least as wide as its
    own probabilities `p` imply, by the standard error `sqrt(sum(w**2 * p * (1 - p))) / sum(w)` for the weights `w`.
    """
    observed = mean_of(probabilities - is_event, clusters, sample_weight)
    if sample_weight is None:
        sample_weight = np.ones(len(is_event))
    variances = probabilities * (1 - probabilities)
    implied_half_width = NORMAL_QUANTILE * np.sqrt(sample_weight**2 @ variances) / sample_weight.sum()
    return Estimate.around(observed.mean, max(observed.half_width, float(implied_half_width)))


@dataclass(frozen=True)
class ClassRule(DecisionRule):
    """Picks a class: the one with the highest score, unless there is a cut-off.

    A model that learnt with `class_weights` scores the classes as if they had those weights. With a `cutoff`, the
    class number `event` is predicted where its probability reaches the cut-off, and the best of the others elsewhere.
    An `event` with no cut-off only asks for its probability to be reported.

    A row whose probability is at least the low end of `review` and below its high end is referred to a person. The
    cut-off lies between those ends, and still gives such a row its prediction.
    """

    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: int | None = None
    cutoff: float | None = None
    review: tuple[float, float] | None = None

    task = "classification"
    default_metric = "accuracy"

    @property
    def _has_cutoff(self) -> bool:
        return self.event is not None and self.cutoff is not None

    # Predicting

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def acting(self, event: str | None, cutoff: float | None = None) -> Self:
        place = None if event is None else self.classes.index(event)
        return replace(self, event=place, cutoff=cutoff, review=None)

    def can_rank(self) -> bool:
        return self.event is not None

    def probabilities(self, scores: Floats) -> Floats:
        # Learning with class weights adds the logarithm of each to its class's score.
        return softmax(scores - np.log(self.class_weights), axis=-1)

    def expected_targets(self, scores: Floats) -> Floats:
        return self.probabilities(scores)

    def choose(self, scores: Floats) -> Ints:
        if self.event is None or self.cutoff is None:
            return highest_score(scores)
        is_event = np.arange(len(self.classes)) == self.event
        best_of_others = highest_score(np.where(is_event, -np.inf, scores))
        reaches_cutoff = self.probabilities(scores)[..., self.event] >= self.cutoff
        return np.where(reaches_cutoff, self.event, best_of_others)

    def predict(self, scores: Floats) -> Any:
        return np.array(self.classes, object)[self.choose(scores)]

    def columns(self, scores: Floats) -> dict[str, Any]:
        chosen = self.choose(scores)
        probabilities = self.probabilities(scores)
        columns = {
            "prediction": np.array(self.classes, object)[chosen],
            "probability": probabilities[np.arange(len(scores)), chosen],
        }
        if self.event is not None:
            columns["event_probability"] = probabilities[:, self.event]
        return columns

    def action(self, scores: Floats) -> str:
        if not self._has_cutoff:
            return ""
        return str(self.named_actions(scores))

    def named_actions(self, scores: Floats) -> Any:
        """Return what to do with each row, as one of `actions`. The rule must have a cut-off."""
        kinds = self.action_kinds(self.probabilities(scores)[..., self.event])
        named = np.empty(kinds.shape, object)
        for kind, name in self.actions._asdict().items():
            named[kinds == kind] = name
        return named

    def action_kinds(self, chances: Floats) -> Any:
        """Return "act", "refer" or "leave" for each chance of the event, or no word where there is no cut-off."""
        if self.cutoff is None:
            return np.full(chances.shape, "")
        leave_below, act_from = self.review or (self.cutoff, self.cutoff)
        return np.select([chances >= act_from, chances >= leave_below], ["act", "refer"], "leave")

    # Checking

    def shares(self, truth: Ints, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        if not self._has_cutoff:
            return {}
        is_acted_on = self.choose(scores) == self.event
        is_event = truth == self.event
        # Each share counts some hits among some rows.
        counted = {
            "acted_on": (is_acted_on, np.ones_like(is_acted_on)),
            "caught": (is_acted_on, is_event),
            "precision": (is_event, is_acted_on),
        }
        shares = {}
        for name, (hits, among) in counted.items():
            if among.any():
                shares[name] = share_of(hits[among], weights=of_rows(weights, among))
        return shares

    def calibration(self, truth: Ints, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        probabilities = self.probabilities(scores)
        if self.event is None:
            return calibration(probabilities, truth, weights)
        # With an event, all other classes count as one.
        chance = probabilities[:, self.event]
        is_event = (truth == self.event).astype(np.intp)
        return calibration(np.column_stack([1 - chance, chance]), is_event, weights)

    def group_measures(
        self, truth: Ints, scores: Floats, clusters: Ints | None = None, weights: Weights = None
    ) -> dict[str, Estimate]:
        event = self.acted_on_class()
        if event is None:
            return {}

        # Three measures are the share that is acted on: of all the group's rows, of its events, and of its other rows.
        is_event = truth == event
        is_acted_on = self.choose(scores) == event
        populations = {
            "share_acted_on": np.ones(len(truth), bool),
            "sensitivity": is_event,
            "false_alarms": ~is_event,
        }
        measures = {}
        for name, among in populations.items():
            if among.any():
                measures[name] = share_of(is_acted_on[among], of_rows(clusters, among), of_rows(weights, among))

        probabilities = self.probabilities(scores)[:, event]
        measures["bias"] = _estimate_probability_bias(probabilities, is_event, clusters, weights)
        return measures

    def is_whole(self) -> bool:
        n_classes = len(self.classes)
        if n_classes < 2 or len(self.class_weights) != n_classes or min(self.class_weights) <= 0:
            return False
        if self.review is not None and (self.cutoff is None or not self.review[0] <= self.cutoff <= self.review[1]):
            return False
        if self.event is None:
            return self.cutoff is None
        return self.event < n_classes

    # The classes that a reader is shown

    def acted_on_class(self) -> int | None:
        if len(self.classes) == 2:
            return self.favoured(0)
        return self.event

    def favoured(self, which: int) -> int:
        """Return the class `which`. Of two classes, return the event, or else the second."""
        if len(self.classes) > 2:
            return which
        return 1 if self.event is None else self.event

    def sides(self, chosen: Ints | int) -> Ints | int:
        if len(self.classes) > 2:  # each class has values of its own
            return 1
        return np.where(chosen == self.favoured(0), 1, -1)

    def compared(self, which: int) -> tuple[str, str]:
        favoured = self.favoured(which)
        against = 1 if favoured == 0 else 0
        return self.classes[favoured], self.classes[against]

    def contrast(self, which: int) -> Floats:
        favoured, against = self.compared(which)
        weights = np.zeros(len(self.classes))
        weights[self.classes.index(favoured)] += 1
        weights[self.classes.index(against)] -= 1
        return weights

    def watched(self, which: int, leaf: Floats | None) -> int:
        if leaf is None:
            return self.favoured(which)
        if self.event is None:
            return int(self.choose(leaf))
        return self.event

    def tells_apart(self, first: Floats, second: Floats) -> bool:
        """Return whether two leaves differ in their class. With an event, two of one class still differ in its rate."""
        return self.event is not None or bool(self.choose(first) != self.choose(second))

    # Explaining

    def followed_output(self) -> int | None:
        return self.acted_on_class()

    def push(self, effects: Any) -> Any:
        """Return the effects as they are, since only a column that speaks for a class is a reason for it."""
        return effects

    def rounded(self, effects: Floats) -> Floats:
        return effects.round(_DECIMALS_SHOWN)

    def effect_text(self, effect: float) -> str:
        return self.added_text(effect)

    def leaf_numbers(self, scores: Floats) -> None:
        return None

    # Wording

    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        favoured, against = self.compared(which)
        if against_one or len(self.classes) == 2:
            return named_class(target, against), named_class(target, favoured)
        return "other classes", named_class(target, favoured)

    def added_text(self, value: float, is_total: bool = False) -> str:
        if round(value, _DECIMALS_SHOWN) == 0:
            return f"{0:.{_DECIMALS_SHOWN}f}"
        return f"{value:+.{_DECIMALS_SHOWN}f}".replace("-", "−")

    def outcome(self, scores: Floats) -> str:
        predicted = f"predict {self.predict(scores)}"
        if self.event is None:
            return predicted
        rate = percent(float(self.probabilities(scores)[self.event]))
        return f"{rate} chance of {self.classes[self.event]}, {self.action(scores) or predicted}"

    def cutoff_sentence(self) -> str:
        if self.event is None or self.cutoff is None:
            return ""
        event = self.classes[self.event]
        opening = f"{capital(self.actions.act)} where the chance of {event} is at least"
        if self.review is None:
            return f"{opening} the cut-off, {number(100 * self.cutoff, 3)}%."
        low, high = (number(100 * end, 3) for end in self.review)
        return f"{opening} {high}%. From {low}% up to that, {self.actions.refer}."

    def leaf_sentence(self, target: str) -> str:
        if self.event is not None:
            chance = f"A leaf gives the chance that {target} is {self.classes[self.event]}."
            return f"{chance} {self.cutoff_sentence()}".rstrip()
        if len(set(self.class_weights)) > 1:
            return "The classes count equally, so a rare one can win a leaf with a minority of its rows."
        return ""

    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        if len(self.classes) > 2:
            return self.cutoff_sentence() or "The class with the highest sum is predicted."
        if self.event is None or self.cutoff is None:
            favoured, against = self.compared(0)
            return f"A sum above 0 predicts {favoured}, and any other {against}."
        ends = self.review or (self.cutoff,)
        if not all(0 < end < 1 for end in ends):  # No sum stands for these.
            return self.cutoff_sentence()
        sums = [signed(scale * self._weighted_log_odds(end, self.event)) for end in ends]
        if self.review is None:
            return f"{self.cutoff_sentence()} That is a sum of {sums[0]} or more."
        return f"{self.cutoff_sentence()} Those two chances are sums of {sums[1]} and {sums[0]}."

    def _weighted_log_odds(self, chance: float, event: int) -> float:
        """Return the log-odds of one of two classes with the class weights, as the sums were learnt with those."""
        true_odds = chance / (1 - chance)
        return math.log(true_odds * self.class_weights[event] / self.class_weights[1 - event])

    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        chosen = int(self.choose(scores))
        probabilities = self.probabilities(scores)
        action = self.action(scores)
        if self.event is not None and action:
            chance = f"the chance of {self.classes[self.event]} is {percent(probabilities[self.event])}"
            return f"{capital(action)}: {chance}", f"Predicted: {self.classes[chosen]}. {self.cutoff_sentence()}"

        headline = f"Predicted: {self.classes[chosen]}, with a probability of {percent(probabilities[chosen])}"
        likeliest = int(probabilities.argmax())
        if likeliest == chosen:
            return headline, ""
        reason = "the classes count equally, so a rare one is called at lower odds"
        return headline, f"{self.classes[likeliest]} is likelier, but {reason}."

    def shares_sentence(self, shares: dict[str, str]) -> str:
        event = quote(self.classes[self.event or 0])
        sentence = f"At its cut-off the model acts on {shares['acted_on']} of the rows"
        if "caught" in shares:
            sentence += f", and catches {shares['caught']} of those that are {event}"
        sentence += "."
        if "precision" in shares:
            sentence += f" Of the rows acted on, {shares['precision']} are {event}."
        return sentence
