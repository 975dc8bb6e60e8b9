"""Whether what a model states still comes true on average: the rate of a class, or the mean of a number."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Weights
from ndt_core.models.evaluation.chance import OUTCOME_FALSE_ALARM_RATE, effective_rows
from ndt_core.models.evaluation.subgroups import Outcomes
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.tasks.estimate import mean_and_error

_MIN_ROWS = 20
_NOTABLE_ODDS_RATIO = 1.3
_NOTABLE_SHARE_OF_SPREAD = 0.15  # of the standard deviation of a number


@dataclass(frozen=True)
class OutcomeRate:
    """The mean chance that the model `stated` for the class `label`, and the share of it that was `observed`.

    For a number there is no label, and the two are the mean prediction and the mean.
    """

    label: str | None
    stated: float
    observed: float
    flagged: bool

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def measure_outcome(outcomes: Outcomes, training: TrainingSummary | None) -> OutcomeRate:
    """Compare what was stated for some labelled rows with what happened. A flag takes a large gap beyond chance."""
    rule = outcomes.rule
    if not rule.classes:
        return _measure_mean(outcomes, training)

    if rule.event is not None:
        return _measure_rate(outcomes, training, rule.event, n_tests=1)

    # Without an event, the rarer of two classes stands for both. Of more, the one that is furthest off stands for all.
    n_classes = len(rule.classes)
    if n_classes == 2:
        mean_chances = np.average(rule.probabilities(outcomes.scores), axis=0, weights=outcomes.weights)
        return _measure_rate(outcomes, training, int(mean_chances.argmin()), n_tests=1)
    rates = [_measure_rate(outcomes, training, place, n_tests=n_classes) for place in range(n_classes)]
    return max(rates, key=lambda rate: (rate.flagged, abs(rate.observed - rate.stated)))


def _measure_rate(outcomes: Outcomes, training: TrainingSummary | None, event: int, n_tests: int) -> OutcomeRate:
    chances = outcomes.rule.probabilities(outcomes.scores)[:, event]
    is_event = outcomes.truth == event
    stated = float(np.average(chances, weights=outcomes.weights))
    observed = float(np.average(is_event, weights=outcomes.weights))

    # The two odds are multiplied out, as either rate may be 0 or 1.
    odds = (observed * (1 - stated), stated * (1 - observed))
    is_notable = max(odds) > _NOTABLE_ODDS_RATIO * min(odds)
    usual_error = float(np.sqrt(stated * (1 - stated)))
    errors = chances - is_event - _find_known_bias(training, event, stated - observed)
    is_beyond_chance = _is_beyond_chance(errors, outcomes.weights, usual_error, training, n_tests)
    return OutcomeRate(outcomes.rule.classes[event], stated, observed, flagged=is_notable and is_beyond_chance)


def _measure_mean(outcomes: Outcomes, training: TrainingSummary | None) -> OutcomeRate:
    predictions = outcomes.rule.predict(outcomes.scores)
    stated = float(np.average(predictions, weights=outcomes.weights))
    observed = float(np.average(outcomes.truth, weights=outcomes.weights))
    with np.errstate(over="ignore"):
        spread = float(np.sqrt(np.average((outcomes.truth - observed) ** 2, weights=outcomes.weights)))
    is_notable = abs(observed - stated) > _NOTABLE_SHARE_OF_SPREAD * spread

    usual_error = 0.0
    if training and training.score and training.score.error:
        usual_error = training.score.error
    errors = predictions - outcomes.truth - _find_known_bias(training, 0, stated - observed)
    is_beyond_chance = _is_beyond_chance(errors, outcomes.weights, usual_error, training, n_tests=1)
    return OutcomeRate(None, stated, observed, flagged=is_notable and is_beyond_chance)


def _find_known_bias(training: TrainingSummary | None, output: int, bias_now: float) -> float:
    """Return the part of the later rows' bias that the model had on its held-out rows too, and that is no change."""
    if training is None or training.score is None or not training.score.bias:
        return 0.0
    return float(np.clip(training.score.bias[output], min(bias_now, 0), max(bias_now, 0)))


def _is_beyond_chance(
    errors: Floats, sample_weight: Weights, usual_error: float, training: TrainingSummary | None, n_tests: int
) -> bool:
    """Tell whether the mean of the rows' errors is further from 0 than chance explains.

    A few rows may by luck hold no event and no large value, and so show too little spread. One row's error is therefore
    taken to be at least `usual_error`.
    """
    n_rows = effective_rows(len(errors), sample_weight)
    if n_rows < _MIN_ROWS:
        return False
    mean_error, standard_error, _ = mean_and_error(errors, None, sample_weight)
    row_error = max(standard_error * np.sqrt(n_rows), usual_error)

    # The model learnt its level from a sample too, so that is off by chance as well.
    variance_factor = 1 / n_rows
    if training and training.rows_worth:
        variance_factor += 1 / training.rows_worth
    n_standard_errors = special.stdtrit(n_rows - 1, 1 - OUTCOME_FALSE_ALARM_RATE / (2 * n_tests))
    return bool(abs(mean_error) > n_standard_errors * row_error * np.sqrt(variance_factor))
