"""The decision rule for a number."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ndt_core import sql
from ndt_core.arrays import Floats, Ints, Mask, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.numerals import number, signed
from ndt_core.tasks.class_metrics import CalibrationBin, calibration_bin
from ndt_core.tasks.decision_rule import DecisionRule, SqlDecision
from ndt_core.tasks.estimate import Estimate, of_rows, quantile, share_of

_ROWS_IN_A_BAND = 300  # at least, before the width of a range may depend on the prediction


def equal_bands(predictions: Floats, count: int) -> tuple[Floats, Ints]:
    """Edges that part the predictions into at most `count` bands of about equal size, and each one's band."""
    ordered = np.sort(predictions)
    # A band never ends among predictions that are equal but for rounding, as no edge would lie safely between them.
    cuts = np.flatnonzero(np.diff(ordered) > 1e-12 * np.abs(ordered[1:])) + 1
    chosen, least = [0], len(ordered) / count
    for wanted in least * np.arange(1, count) if len(cuts) else ():
        cut = int(cuts[np.abs(cuts - wanted).argmin()])
        if min(cut - chosen[-1], len(ordered) - cut) >= least / 2:
            chosen.append(cut)
    edges = np.array([ordered[cut - 1] / 2 + ordered[cut] / 2 for cut in chosen[1:]])
    return edges, np.searchsorted(edges, predictions)


def prediction_bands(predictions: Floats) -> list[Mask]:
    """The rows in each of up to ten bands of like predictions."""
    edges, band = equal_bands(predictions, int(np.clip(len(predictions) // 10, 1, 10)))
    return [band == each for each in range(len(edges) + 1)]


@dataclass(frozen=True)
class NumberRule(DecisionRule):
    """Predicts the score itself, with a range that holds 80% of the true values.

    `edges` part the predictions into bands: one that is above an edge lies in a later band. The range runs from the
    prediction plus its band's entry in `below` to the prediction plus its entry in `above`. If no target in training
    was below 0, it is `never_negative`, and nor is its range.
    """

    edges: tuple[float, ...] = ()
    below: tuple[float, ...] = (0.0,)
    above: tuple[float, ...] = (0.0,)
    never_negative: bool = False

    task, has_ranges, classes, event, cutoff = "regression", True, (), None, None

    def choose(self, scores: Floats) -> Ints:
        return np.zeros(scores.shape[:-1], np.intp)

    def predict(self, scores: Floats) -> Floats:
        return self.bounded(scores[..., 0])

    def bounded(self, scores: Floats) -> Floats:
        return np.maximum(scores, 0) if self.never_negative else scores

    def bound_words(self) -> str:
        return ", but never below 0" * self.never_negative

    def probabilities(self, scores: Floats) -> Floats:
        raise InputError("This model predicts a number, so it has no probabilities. Use `predict`.")

    def ranges(self, scores: Floats) -> tuple[Floats, Floats]:
        """The low and the high end of each row's range."""
        predictions = self.predict(scores)
        band = np.searchsorted(self.edges, predictions)
        return self.bounded(predictions + np.take(self.below, band)), predictions + np.take(self.above, band)

    def columns(self, scores: Floats) -> dict[str, Any]:
        low, high = self.ranges(scores)
        return {"prediction": self.predict(scores), "low": low, "high": high}

    def sql(self, sums: list[str], halved: bool, explain: bool) -> SqlDecision:
        floor = 0 if self.never_negative else None
        score = sql.held_between(sums[0], floor, None)
        bands = [f"{score} <= {sql.number(edge)}" for edge in self.edges]
        low, high = (
            f"{score} + {sql.case(zip(bands, map(sql.number, offsets), strict=False), sql.number(offsets[-1]))}"
            for offsets in (self.below, self.above)
        )
        return SqlDecision(
            {"low": sql.held_between(low, floor, None), "high": high, "prediction": score},
            [(f"{sums[0]} IS NOT NULL", 0)],
        )

    def shares(self, truth: Floats, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        low, high = self.ranges(scores)
        return {"in_range": share_of((low <= truth) & (truth <= high), weights=weights)}

    def calibration(self, truth: Floats, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        stated = self.predict(scores).astype(np.float64)
        return tuple(calibration_bin(stated, truth, rows, weights) for rows in prediction_bands(stated))

    def is_whole(self) -> bool:
        return len(self.edges) + 1 == len(self.below) == len(self.above) and sorted(self.edges) == list(self.edges)

    def contrast(self, which: int) -> Floats:
        return np.ones(1)

    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        return "lower", "higher"

    def added_text(self, value: float, is_total: bool = False) -> str:
        return number(value, 4) if is_total else signed(value, 4)

    def outcome(self, scores: Floats) -> str:
        return f"predict {number(float(self.predict(scores)), 4)}"

    def leaf_sentence(self, target: str) -> str:
        return f"A leaf gives the predicted {target}."

    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        return f"The sum is the predicted {target}{self.bound_words()}."

    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        value, low, high = (number(float(each), 4) for each in (self.predict(scores), *self.ranges(scores)))
        remark = f"For 80% of rows like this one, the true value lies between {low} and {high}."
        return f"Predicted {target}: {value}", remark

    def shares_sentence(self, shares: dict[str, str]) -> str:
        return f"The predicted ranges should hold 80% of the true values, and hold {shares['in_range']}."


def fit_ranges(rule: DecisionRule, truth: Targets, scores: Floats, rows: int, weights: Weights = None) -> NumberRule:
    """80% ranges from the residuals of predictions for `rows` different rows, none of which the model had seen."""
    assert isinstance(rule, NumberRule)
    predictions = rule.predict(scores)
    edges, band = equal_bands(predictions, int(np.clip(rows // _ROWS_IN_A_BAND, 1, 5)))
    bands = (band == each for each in range(len(edges) + 1))
    ends = [quantile((truth - predictions)[own], [0.1, 0.9], of_rows(weights, own)) for own in bands]
    below, above = np.transpose(ends)
    offsets = (tuple(each.tolist()) for each in (edges, below.clip(max=0), above.clip(min=0)))
    return replace(rule, edges=next(offsets), below=next(offsets), above=next(offsets))
