"""The decision rule for classes."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ndt_core import sql
from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.numerals import number, percent, signed
from ndt_core.tasks.class_metrics import CalibrationBin, calibration, highest_score
from ndt_core.tasks.class_sql import many_classes, two_classes
from ndt_core.tasks.decision_rule import DecisionRule, SqlDecision
from ndt_core.tasks.estimate import Estimate, of_rows, share_of
from ndt_core.wording import quote


def named_class(target: str, name: str) -> str:
    """A class as it can stand alone. A bare "No" or "1" beside an answer of "yes" would confuse."""
    if len(name) > 5:
        return name
    return f"{target}: {name}" if len(target) <= 14 else f"class {name}"


@dataclass(frozen=True)
class ClassRule(DecisionRule):
    """Picks a class: the one with the highest score, unless there is a cut-off.

    A model that learnt with `class_weights` scores the classes as if they had those weights. With a `cutoff`, the
    class number `event` is predicted where its probability reaches the cut-off, and the best of the others elsewhere.
    An `event` with no cut-off only asks for its probability to be reported.
    """

    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: int | None = None
    cutoff: float | None = None

    task = "classification"

    @property
    def _cut(self) -> tuple[int, float] | None:
        return None if self.event is None or self.cutoff is None else (self.event, self.cutoff)

    def acting(self, event: str | None, cutoff: float | None = None) -> Self:
        return replace(self, event=None if event is None else self.classes.index(event), cutoff=cutoff)

    def can_rank(self) -> bool:
        return self.event is not None

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(scores - np.log(self.class_weights), axis=-1)

    def choose(self, scores: Floats) -> Ints:
        if self.event is None or self.cutoff is None:
            return highest_score(scores)
        others = np.where(np.arange(len(self.classes)) == self.event, -np.inf, scores)
        return np.where(self.probabilities(scores)[..., self.event] >= self.cutoff, self.event, highest_score(others))

    def predict(self, scores: Floats) -> Any:
        return np.array(self.classes, object)[self.choose(scores)]

    def columns(self, scores: Floats) -> dict[str, Any]:
        chosen, probabilities = self.choose(scores), self.probabilities(scores)
        columns = {
            "prediction": np.array(self.classes, object)[chosen],
            "probability": probabilities[np.arange(len(scores)), chosen],
        }
        return columns if self.event is None else columns | {"event_probability": probabilities[:, self.event]}

    def sql(self, sums: list[str], halved: bool, explain: bool) -> SqlDecision:
        if len(sums) == 1:
            tests, probabilities = two_classes(self.class_weights, self._cut, sums[0], 1 + halved)
        else:
            tests, probabilities = many_classes(self.class_weights, self._cut, sums, halved)
        outputs = {"prediction": sql.case((test, sql.text(self.classes[own])) for test, own in tests)}
        if explain:
            outputs["probability"] = sql.case((test, probabilities[own]) for test, own in tests)
        if self.event is not None:
            outputs["event_probability"] = probabilities[self.event]
        return SqlDecision(outputs, tests)

    def shares(self, truth: Ints, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        acted, events = self.choose(scores) == self.event, truth == self.event
        parts = {"acted_on": (acted, acted | True), "caught": (acted, events), "precision": (events, acted)}
        return {
            name: share_of(hits[among], weights=of_rows(weights, among))
            for name, (hits, among) in parts.items()
            if self._cut and among.any()
        }

    def calibration(self, truth: Ints, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        probabilities = self.probabilities(scores)
        if self.event is None:
            return calibration(probabilities, truth, weights)
        chance = probabilities[:, self.event]
        return calibration(np.column_stack([1 - chance, chance]), (truth == self.event).astype(np.intp), weights)

    def is_whole(self) -> bool:
        if not 2 <= len(self.classes) == len(self.class_weights) or min(self.class_weights) <= 0:
            return False
        return self.cutoff is None if self.event is None else self.event < len(self.classes)

    def favoured(self, which: int) -> int:
        """Of two classes it is the event, or else the second."""
        return which if len(self.classes) > 2 else 1 if self.event is None else self.event

    def weight_shift(self, label: int, counts: list[int]) -> float:
        weights, rest = np.array(self.class_weights), np.arange(len(counts)) != label
        return math.log(weights[label] / np.average(weights[rest], weights=np.maximum(counts, 1)[rest]))

    def compared(self, which: int) -> tuple[str, str]:
        favoured = self.favoured(which)
        return self.classes[favoured], self.classes[0 if favoured else 1]

    def contrast(self, which: int) -> Floats:
        favoured, against = (np.eye(len(self.classes))[self.classes.index(each)] for each in self.compared(which))
        return favoured - against

    def watched(self, which: int, leaf: Floats | None) -> int:
        if leaf is None:
            return self.favoured(which)
        return int(self.choose(leaf)) if self.event is None else self.event

    def tells_apart(self, first: Floats, second: Floats) -> bool:
        """With an event, two leaves of one class still differ in its rate."""
        return self.event is not None or bool(self.choose(first) != self.choose(second))

    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        favoured, against = (named_class(target, each) for each in self.compared(which))
        return against if against_one or len(self.classes) == 2 else "other classes", favoured

    def added_text(self, value: float, is_total: bool = False) -> str:
        return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"

    def outcome(self, scores: Floats) -> str:
        predicted = f"predict {self.predict(scores)}"
        if self.event is None:
            return predicted
        rate = percent(float(self.probabilities(scores)[self.event]))
        return f"{rate} chance of {self.classes[self.event]}, {self.action(scores) or predicted}"

    def action(self, scores: Floats) -> str:
        return "" if self._cut is None else "act" if self.choose(scores) == self.event else "leave"

    def cutoff_sentence(self) -> str:
        if self.event is None or self.cutoff is None:
            return ""
        event = self.classes[self.event]
        return f"Act where the chance of {event} is at least the cut-off, {number(100 * self.cutoff, 3)}%."

    def leaf_sentence(self, target: str) -> str:
        if self.event is not None:
            chance = f"A leaf gives the chance that {target} is {self.classes[self.event]}."
            return f"{chance} {self.cutoff_sentence()}".rstrip()
        weighted = len(set(self.class_weights)) > 1
        return "The classes count equally, so a rare one can win a leaf with a minority of its rows." * weighted

    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        if len(self.classes) > 2:
            return self.cutoff_sentence() or "The class with the highest sum is predicted."
        if self.event is None or self.cutoff is None:
            return "A sum above 0 predicts {}, and any other {}.".format(*self.compared(0))
        if not 0 < self.cutoff < 1:
            return self.cutoff_sentence()
        odds = self.cutoff / (1 - self.cutoff) * self.class_weights[self.event] / self.class_weights[1 - self.event]
        return f"{self.cutoff_sentence()} That is a sum of {signed(scale * math.log(odds))} or more."

    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        label, chances = int(self.choose(scores)), self.probabilities(scores)
        if self.event is not None and (action := self.action(scores)):
            chance = f"the chance of {self.classes[self.event]} is {percent(chances[self.event])}"
            return f"{action.capitalize()}: {chance}", f"Predicted: {self.classes[label]}. {self.cutoff_sentence()}"
        headline = f"Predicted: {self.classes[label]}, with a probability of {percent(chances[label])}"
        if (likeliest := int(chances.argmax())) == label:
            return headline, ""
        reason = "the classes count equally, so a rare one is called at lower odds"
        return headline, f"{self.classes[likeliest]} is likelier, but {reason}."

    def shares_sentence(self, shares: dict[str, str]) -> str:
        event = quote(self.classes[self.event or 0])
        caught = f", and catches {shares['caught']} of those that are {event}" if "caught" in shares else ""
        precision = f" Of the rows acted on, {shares['precision']} are {event}." if "precision" in shares else ""
        return f"At its cut-off the model acts on {shares['acted_on']} of the rows{caught}.{precision}"
