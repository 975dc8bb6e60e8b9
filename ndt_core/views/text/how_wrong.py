"""What the brief says of how wrong one prediction may be, in the same plain words as `committee.py`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.numerals import amount, percent
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.text.own_knowledge import event_label
from ndt_core.wording import TitledTable, quote

_MAX_CLASSES_DESCRIBED = 6

# Stated chances are doubted if their misses are beyond chance, and one of them is also large enough to matter.
_SIGNIFICANCE = 0.01
_NOTABLE_MISS = 0.03
_MAX_BANDS = 5
_FEWEST_CASES = 100  # for vouching for the chances
_MIN_VARIANCE = 1e-3  # keeps a stated chance of 0 or 1 from dividing by zero


class ChancesCheck(NamedTuple):
    """Whether a model's stated chances came true, in a sentence and in a table."""

    finding: str
    table: TitledTable


class _ChanceBands(NamedTuple):
    """The test cases in a few bands of like chances. Each array has an entry for each band."""

    stated: Floats
    observed: Floats
    n_rows: Floats


def describe_errors(candidate: Candidate) -> list[str]:
    """Return a paragraph on how wrong one prediction may be, or none if no held-out rows can tell."""
    if candidate.model.classes:
        text = _describe_wrong_actions(candidate) or _describe_wrong_classes(candidate)
    else:
        text = _describe_ranges(candidate)
    if not text:
        return []
    return [text]


def _describe_ranges(candidate: Candidate) -> str:
    """Give a number's typical error, and the range around a low prediction and around a high one."""
    if not candidate.diagnostics:
        return ""
    model = candidate.model
    low = _describe_range(candidate, rank=0.1)
    high = _describe_range(candidate, rank=0.9)
    return (
        f"A prediction of {model.predicted} is typically off by {amount(candidate.held_out[TYPICAL_ERROR])}. "
        f"For eight cases in ten, {low}, and {high}. "
        "The other two in ten lie outside that range, some of them far."
    )


def _describe_range(candidate: Candidate, rank: float) -> str:
    """Give the range around one round prediction. A `rank` of 0 takes the lowest band's, and 1 the highest's."""
    bands = candidate.diagnostics
    _, mean_prediction, *_ = bands[round(rank * (len(bands) - 1))]
    prediction = float(f"{mean_prediction:.3g}")
    scored = candidate.model.decision_rule.columns(np.array([[prediction]]))
    return f"a prediction of {amount(prediction)} means {amount(scored['low'][0])} to {amount(scored['high'][0])}"


def _describe_wrong_actions(candidate: Candidate) -> str:
    """Say how the cases that are acted on and those that are left turn out, if there are some of each."""
    consequences = candidate.consequences
    if not consequences or not consequences.precision or consequences.acted_on >= consequences.rows:
        return ""
    event = quote(event_label(candidate.model))
    right_of_100 = round(100 * consequences.precision.mean)
    rate_among_left = (consequences.events - consequences.caught) / (consequences.rows - consequences.acted_on)
    return (
        f"Of 100 cases that are acted on, about {right_of_100} turn out {event} and {100 - right_of_100} do not. "
        f"Of 100 that are left, about {100 * rate_among_left:.0f} turn out {event} all the same."
    )


def _describe_wrong_classes(candidate: Candidate) -> str:
    """Say how often the model is right when it names each class."""
    classes = candidate.model.classes
    confusion = np.array(candidate.diagnostics).reshape(-1, len(classes))  # [true class, predicted class]
    sentences = []
    for place, label in enumerate(classes):
        n_named = confusion[:, place].sum()
        if n_named:
            right_of_100 = 100 * confusion[place, place] / n_named
            sentences.append(f"Of 100 cases that it calls {quote(label)}, about {right_of_100:.0f} are.")
    return " ".join(sentences[:_MAX_CLASSES_DESCRIBED])


def check_stated_chances(candidate: Candidate) -> ChancesCheck | None:
    """Tell whether the stated chances came true. Return None if the model states none, or they were not tested."""
    model = candidate.model
    if not model.classes or not candidate.calibration:
        return None

    # The bins were measured before any goal: for the second of two classes, and else for the likeliest class.
    event = None
    if len(model.classes) == 2:
        event = model.decision_rule.acted_on_class()
    bands = _merge_into_bands(candidate.calibration, for_other_class=event == 0)

    subject = "of its likeliest outcome"
    if event is not None:
        subject = f"that {model.target} is {quote(model.classes[event])}"
    header = ["Where it said", *map(percent, bands.stated)]
    row = ["It came to", *map(percent, bands.observed)]
    table = TitledTable("", f"The test cases in bands, by the chance {subject}.", pd.DataFrame([row], columns=header))
    return ChancesCheck(_judge_chances(bands), table)


def _merge_into_bands(bins: Sequence[CalibrationBin], for_other_class: bool) -> _ChanceBands:
    """Merge neighbouring bins into a few bands. `for_other_class` turns them to the other of two classes."""
    # Each line holds the numbers of a bin's events that were stated and observed, and then that of its rows.
    counts = np.array([(band.stated * band.rows, band.observed * band.rows, band.rows) for band in bins])
    if for_other_class:
        counts[:, :2] = counts[:, 2:] - counts[:, :2]
        counts = counts[::-1]
    groups = np.array_split(counts, min(len(counts), _MAX_BANDS))
    n_stated, n_observed, n_rows = np.array([group.sum(axis=0) for group in groups]).T
    return _ChanceBands(stated=n_stated / n_rows, observed=n_observed / n_rows, n_rows=n_rows)


def _judge_chances(bands: _ChanceBands) -> str:
    """Say whether the chances can be taken at their word, by Hosmer and Lemeshow's test and by the largest miss.

    The test's statistic is the sum over the bands of `n_rows * (observed - stated)**2 / (stated * (1 - stated))`.
    It is set against the chi-squared distribution with a degree of freedom for each band.
    """
    misses = bands.observed - bands.stated
    variances = np.maximum(bands.stated * (1 - bands.stated), _MIN_VARIANCE)
    statistic = (bands.n_rows * misses**2 / variances).sum()
    p_value = special.chdtrc(len(misses), statistic)

    worst = int(np.abs(misses).argmax())
    if p_value < _SIGNIFICANCE and abs(misses[worst]) > _NOTABLE_MISS:
        return (
            "The chances cannot all be taken at their word: "
            f"where the model said {percent(bands.stated[worst])}, it came to {percent(bands.observed[worst])}."
        )
    if bands.n_rows.sum() < _FEWEST_CASES:
        return "There are too few test cases to tell whether the chances can be taken at their word."
    return "The chances can be taken at their word: what the model said is what happened, give or take chance."
