"""The tables of a check on a later file."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.numerals import number, percent
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.scores import TITLES
from ndt_core.views.evaluation.words import graded_text
from ndt_core.wording import Listing, capital, count

_NONE = "–"


def _outcome_text(evaluation: Evaluation) -> Callable[[float], str]:
    """How to write a rate, or a regression's mean target."""
    return percent if evaluation.words.decision.classes else partial(number, digits=4)


def _with_interval(score: Estimate | None, text: Callable[[float], str]) -> str:
    return score.text(text) if score else _NONE


def scores_table(evaluation: Evaluation) -> Listing | None:
    if not evaluation.scores:
        return None
    rows, training = [], evaluation.training
    for metric, now in evaluation.scores.items():
        title, text = TITLES[metric], partial(graded_text, metric)
        promised = {"Promised": _with_interval(evaluation.promised.get(metric), text)} if evaluation.promised else {}
        rows.append({"Score": capital(title), "Now": _with_interval(now, text), **promised})
    reading = "Each has its 90% interval."
    if training and training.promised:
        reading += f" The promise comes from {count(training.held_out_rows, 'row')} that the run held out."
    return Listing("Scores", reading, pd.DataFrame(rows))


def drift_table(evaluation: Evaluation) -> Listing | None:
    if not evaluation.drift:
        return None
    rows = [
        {
            "Column": drift.column,
            "Drifted": "yes" if drift.flagged else "no",
            "PSI": f"{drift.psi:.2f}",
            "Largest change": drift.largest_change,
        }
        for drift in evaluation.drift
    ]
    reading = (
        "The population stability index (PSI) is 0 where a column is spread as in training. A column has drifted if "
        "its index reaches 0.1 and chance does not explain the change."
    )
    return Listing("Drift in each column", reading, pd.DataFrame(rows))


def rules_table(evaluation: Evaluation) -> Listing | None:
    if not evaluation.rules:
        return None
    text, labels = _outcome_text(evaluation), {rate.label for rate in evaluation.rules}
    what, rows = "Rate" if evaluation.words.decision.classes else "Mean", []
    for rate in evaluation.rules:
        row = {"Rule": f"{rate.rule}. {rate.when}"} | ({"Class": rate.label or ""} if len(labels) > 1 else {})
        if rate.share_then is not None:
            row["Rows then"] = percent(rate.share_then)
        row["Rows now"] = percent(rate.share_now)
        if evaluation.labelled:
            if rate.share_then is not None:
                row[f"{what} then"] = _NONE if rate.then is None else text(rate.then)
            row[f"{what} now"] = _with_interval(rate.now, text)
        rows.append(row)
    reading = "The share of the rows that each rule fits"
    if evaluation.labelled and evaluation.words.decision.classes:
        reading += f", and how many of those are {'of its class' if len(labels) > 1 else labels.pop()}"
    elif evaluation.labelled:
        reading += f", and their mean {evaluation.words.target}"
    then = ' "Then" means the training rows, on which a rule looks a little better.' if evaluation.training else ""
    return Listing("Each rule, then and now", f"{reading}.{then}", pd.DataFrame(rows))


def calibration_table(evaluation: Evaluation) -> Listing | None:
    """For a terminal, where the chart cannot be drawn."""
    if not evaluation.calibration:
        return None
    text = _outcome_text(evaluation)
    rows = [(text(each.stated), text(each.observed), f"{each.rows:,}") for each in evaluation.calibration]
    reading = "Each line is a band of rows with like predictions. What was observed should be near what was predicted."
    return Listing("Calibration", reading, pd.DataFrame(rows, columns=["Predicted", "Observed", "Rows"]))
