"""The decision rule for a number."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.numerals import number, signed
from ndt_core.tasks.class_metrics import CalibrationBin, calibration_bin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows, quantile, share_of
from ndt_core.tasks.exposure import Exposure
from ndt_core.tasks.links import Link, amount_of

_RANGE_QUANTILES = [0.1, 0.9]  # of the residuals, between which lie 80% of them
_ROWS_IN_A_RANGE_BAND = 300  # at least, before the width of a range may depend on the prediction
_MOST_RANGE_BANDS = 5
_ROWS_IN_A_CALIBRATION_BAND = 10  # at least
_MOST_CALIBRATION_BANDS = 10
_ROUNDING = 1e-12  # as a share of a prediction
_DIGITS_SHOWN = 4


def equal_bands(predictions: Floats, count: int) -> tuple[Floats, Ints]:
    """Return edges that part the predictions into at most `count` bands of about equal size, and each one's band."""
    ordered = np.sort(predictions)
    band_size = len(ordered) / count
    # A band never ends among predictions that are equal but for rounding, as no edge would lie safely between them.
    possible_starts = np.flatnonzero(np.diff(ordered) > _ROUNDING * np.abs(ordered[1:])) + 1

    # Take the possible start nearest to each ideal one, unless it leaves a band with under half its size.
    starts = [0]
    if len(possible_starts):
        for ideal_start in band_size * np.arange(1, count):
            start = int(possible_starts[np.abs(possible_starts - ideal_start).argmin()])
            if min(start - starts[-1], len(ordered) - start) >= band_size / 2:
                starts.append(start)

    edges = np.array([ordered[start - 1] / 2 + ordered[start] / 2 for start in starts[1:]])
    return edges, np.searchsorted(edges, predictions)


def prediction_bands(predictions: Floats) -> list[Mask]:
    """Return the rows in each of up to ten bands of like predictions."""
    n_bands = int(np.clip(len(predictions) // _ROWS_IN_A_CALIBRATION_BAND, 1, _MOST_CALIBRATION_BANDS))
    edges, band_of_row = equal_bands(predictions, n_bands)
    return [band_of_row == band for band in range(len(edges) + 1)]


@dataclass(frozen=True)
class NumberRule(DecisionRule):
    """Predicts the score itself, with a range that holds 80% of the true values.

    `edges` part the predictions into bands: one that is above an edge lies in a later band. The range runs from the
    prediction plus its band's entry in `below` to the prediction plus its entry in `above`. If no target in training
    was below 0, it is `never_negative`, and nor is its range. With an `exposure`, the prediction is a rate.
    """

    edges: tuple[float, ...] = ()
    below: tuple[float, ...] = (0.0,)
    above: tuple[float, ...] = (0.0,)
    never_negative: bool = False
    exposure: Exposure | None = None

    task = "regression"
    default_metric = "r2"
    has_ranges = True
    classes = ()
    event = None
    cutoff = None

    # Predicting

    @property
    def outputs(self) -> int:
        return 1

    def choose(self, scores: Floats) -> Ints:
        return np.zeros(scores.shape[:-1], np.intp)

    def predict(self, scores: Floats) -> Floats:
        return self.bounded(scores[..., 0])

    def bounded(self, scores: Floats) -> Floats:
        return np.maximum(scores, 0) if self.never_negative else scores

    def probabilities(self, scores: Floats) -> Floats:
        raise InputError("This model predicts a number, so it has no probabilities. Use `predict`.")

    def expected_targets(self, scores: Floats) -> Floats:
        return scores

    def with_ranges(self, truth: Targets, scores: Floats, rows: int, weights: Weights = None) -> Self:
        predictions = self.predict(scores)
        residuals = truth - predictions
        n_bands = int(np.clip(rows // _ROWS_IN_A_RANGE_BAND, 1, _MOST_RANGE_BANDS))
        edges, band_of_row = equal_bands(predictions, n_bands)

        ends = []
        for band in range(len(edges) + 1):
            in_band = band_of_row == band
            ends.append(quantile(residuals[in_band], _RANGE_QUANTILES, of_rows(weights, in_band)))
        low_ends, high_ends = np.transpose(ends)

        # A range always holds its own prediction.
        below = low_ends.clip(max=0)
        above = high_ends.clip(min=0)
        return replace(self, edges=tuple(edges.tolist()), below=tuple(below.tolist()), above=tuple(above.tolist()))

    def ranges(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return the low and the high end of each row's range."""
        predictions = self.predict(scores)
        band_of_row = np.searchsorted(self.edges, predictions)
        low = self.bounded(predictions + np.take(self.below, band_of_row))
        high = predictions + np.take(self.above, band_of_row)
        return low, high

    def columns(self, scores: Floats) -> dict[str, Any]:
        low, high = self.ranges(scores)
        return {"prediction": self.predict(scores), "low": low, "high": high}

    # Checking

    def shares(self, truth: Floats, scores: Floats, weights: Weights = None) -> dict[str, Estimate]:
        low, high = self.ranges(scores)
        return {"in_range": share_of((low <= truth) & (truth <= high), weights=weights)}

    def calibration(self, truth: Floats, scores: Floats, weights: Weights = None) -> tuple[CalibrationBin, ...]:
        stated = self.predict(scores).astype(np.float64)
        return tuple(calibration_bin(stated, truth, rows, weights) for rows in prediction_bands(stated))

    def group_measures(
        self, truth: Floats, scores: Floats, clusters: Ints | None = None, weights: Weights = None
    ) -> dict[str, Estimate]:
        return {"bias": mean_of(self.predict(scores) - truth, clusters, weights)}

    def is_whole(self) -> bool:
        n_bands = len(self.edges) + 1
        return len(self.below) == len(self.above) == n_bands and sorted(self.edges) == list(self.edges)

    # Explaining

    def followed_output(self) -> int:
        return 0

    def push(self, effects: Any) -> Any:
        """Return the effects' sizes, since a column that lowers a number is as much a reason as one that raises it."""
        return np.abs(effects)

    def rounded(self, effects: Floats) -> Floats:
        """Return the effects as they are, since they are shown to significant digits, and not to decimals."""
        return effects

    def effect_text(self, effect: float) -> str:
        return signed(effect)

    def leaf_numbers(self, scores: Floats) -> Floats:
        return scores[..., 0]

    # Wording

    def predicted(self, target: str) -> str:
        if self.exposure is None:
            return target
        return self.exposure.rate_of(target)

    def worded_for(self, link: Link) -> DecisionRule:
        if link == "log":
            return _FactorWords(**vars(self))
        return self

    def bound_words(self) -> str:
        return ", but never below 0" if self.never_negative else ""

    def contrast(self, which: int) -> Floats:
        return np.ones(1)

    def directions(self, target: str, which: int, against_one: bool = False) -> tuple[str, str]:
        return "lower", "higher"

    def added_text(self, value: float, is_total: bool = False) -> str:
        if is_total:
            return number(value, _DIGITS_SHOWN)
        return signed(value, _DIGITS_SHOWN)

    def outcome(self, scores: Floats) -> str:
        return f"predict {_shown(self.predict(scores))}"

    def leaf_sentence(self, target: str) -> str:
        return f"A leaf gives the predicted {self.predicted(target)}."

    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        return f"The sum is the predicted {self.predicted(target)}{self.bound_words()}."

    def prediction_words(self, target: str, scores: Floats) -> tuple[str, str]:
        low, high = self.ranges(scores)
        between = f"between {_shown(low)} and {_shown(high)}"
        remark = f"For 80% of rows like this one, the true value lies {between}."
        if self.exposure is not None:
            remark = f"For 80% of the {self.exposure.column} in rows like this one, the row's own rate lies {between}."
        return f"Predicted {self.predicted(target)}: {_shown(self.predict(scores))}", remark

    def shares_sentence(self, shares: dict[str, str]) -> str:
        return f"The predicted ranges should hold 80% of the true values, and hold {shares['in_range']}."


class _FactorWords(NumberRule):
    """The rule of a model that adds up logarithms. It words each as a factor, and their sum as the product."""

    multiplies = True
    combine = "multiply"

    def effect_text(self, effect: float) -> str:
        return f"×{number(amount_of(effect), _DIGITS_SHOWN - 1)}"

    def bound_words(self) -> str:
        return ""

    def added_text(self, value: float, is_total: bool = False) -> str:
        text = number(amount_of(value), _DIGITS_SHOWN)
        return text if is_total else f"×{text}"

    def sum_sentence(self, target: str, scale: float = 0.5) -> str:
        return f"The product is the predicted {self.predicted(target)}."


def _shown(value_of_one_row: Floats) -> str:
    return number(float(value_of_one_row), _DIGITS_SHOWN)
