"""What the brief says of how wrong one prediction may be, in the same plain words as `committee.py`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.track_record import Tally
from ndt_core.numerals import amount, percent
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.text.lay_words import quoted_class
from ndt_core.wording import TitledTable, in_a_row, quote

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


def describe_errors(candidate: Candidate, tally: Tally | None) -> str:
    """Say how wrong one prediction may be, or return no text if no held-out rows can tell."""
    model = candidate.model
    if not model.classes:
        return _describe_ranges(candidate)
    if model.decision_rule.event is None:
        return _describe_wrong_classes(candidate)
    if tally is None:
        return ""
    return _describe_wrong_actions(tally, quoted_class(model, model.decision_rule.event))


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


def _describe_wrong_actions(tally: Tally, event: str) -> str:
    """Say how the cases that are picked out turn out, and how the others do."""
    sentences = []
    if round(tally.acted_on):
        right_of_100 = round(100 * tally.caught / tally.acted_on)
        sentences.append(
            f"Of 100 cases that it picks out, about {right_of_100} turn out {event} and {100 - right_of_100} do not."
        )
    n_left = tally.rows - tally.acted_on
    if round(n_left):
        missed_of_100 = 100 * (tally.events - tally.caught) / n_left
        sentences.append(f"Of 100 that it does not pick out, about {missed_of_100:.0f} turn out {event} all the same.")
    return " ".join(sentences)


def _describe_wrong_classes(candidate: Candidate) -> str:
    """Say how often the model is right when it names each class. Of many, give those that it names most."""
    labels = candidate.model.words.class_labels
    confusion = np.array(candidate.diagnostics).reshape(-1, len(labels))  # [true class, predicted class]
    n_named = confusion.sum(axis=0)
    named = [place for place in np.argsort(-n_named, kind="stable").tolist() if n_named[place]]
    if not named:
        return ""

    parts = []
    for place in named[:_MAX_CLASSES_DESCRIBED]:
        parts.append(f"{percent(confusion[place, place] / n_named[place])} of the time for {quote(labels[place])}")
    text = f"When it names an outcome, it is right {in_a_row(parts)}."
    if len(named) > _MAX_CLASSES_DESCRIBED:
        text += " Those are the outcomes that it names most."
    return text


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
        subject = f"that {model.words.target_label} is {quoted_class(model, event)}"
    header = ["The chance that it gave", *map(percent, bands.stated)]
    row = ["How often that happened", *map(percent, bands.observed)]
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
            f"what the model gave a chance of {percent(bands.stated[worst])} happened in "
            f"{percent(bands.observed[worst])} of the cases."
        )
    if bands.n_rows.sum() < _FEWEST_CASES:
        return "There are too few test cases to tell whether the chances can be taken at their word."
    return "The chances can be taken at their word: things happened about as often as the model said."
