"""The tables of a check on a later file. Each function returns None if its table would have no rows."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.models.evaluation.rule_rates import RuleRate
from ndt_core.numerals import percent
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.scores import TITLES
from ndt_core.views.evaluation.words import drift_label, metric_value_text
from ndt_core.views.targets.choice import display_of
from ndt_core.wording import TitledTable, capital, count, quote

_UNDEFINED = "–"


def estimate_text(estimate: Estimate | None, write: Callable[[float], str]) -> str:
    """Return a table's cell for a value with its interval, or a dash if there is no value."""
    if estimate is None:
        return _UNDEFINED
    return estimate.text(write)


def scores_table(evaluation: Evaluation) -> TitledTable | None:
    """Return the table of each score, beside the one that was promised."""
    if not evaluation.scores:
        return None
    rows = []
    for metric, score in evaluation.scores.items():
        write = partial(metric_value_text, metric)
        row = {"Score": capital(TITLES[metric]), "Now": estimate_text(score, write)}
        if evaluation.promised:
            row["Promised"] = estimate_text(evaluation.promised.get(metric), write)
        rows.append(row)

    reading = "Each has its 90% interval."
    training = evaluation.training
    if training and evaluation.promised and training.test_file:
        reading += f" The promise comes from {count(training.held_out_rows, 'row')} of {quote(training.test_file)}."
    elif training and evaluation.promised:
        reading += f" The promise comes from {count(training.held_out_rows, 'row')} that the run held out."
    return TitledTable("Scores", reading, pd.DataFrame(rows))


def drift_table(evaluation: Evaluation) -> TitledTable | None:
    """Return the table of each column's drift, and last that of the model's score."""
    if not evaluation.drift:
        return None
    drifts = list(evaluation.drift)
    if evaluation.score_drift:
        drifts.append(evaluation.score_drift)
    rows = [
        {
            "Column": drift_label(drift, evaluation),
            "Drifted": "yes" if drift.flagged else "no",
            "PSI": f"{drift.psi:.2f}",
            "Largest change": drift.largest_change,
        }
        for drift in drifts
    ]
    reading = (
        "The population stability index (PSI) is 0 where a column is spread as in training. A column has drifted if "
        "its index reaches 0.1 and chance does not explain the change, or if scoring would refuse it."
    )
    if evaluation.score_drift:
        reading += " The last line is the model's own result."
    return TitledTable("Drift in each column", reading, pd.DataFrame(rows))


def calibration_table(evaluation: Evaluation) -> TitledTable | None:
    """Return the table of what was predicted and what was observed, for a terminal, where no chart can be drawn."""
    if not evaluation.calibration:
        return None
    write = display_of(evaluation.words).outcome_text
    rows = [
        {"Predicted": write(band.stated), "Observed": write(band.observed), "Rows": f"{band.rows:,}"}
        for band in evaluation.calibration
    ]
    reading = "Each line is a band of rows with like predictions. What was observed should be near what was predicted."
    return TitledTable("Calibration", reading, pd.DataFrame(rows))


def rules_table(evaluation: Evaluation) -> TitledTable | None:
    """Return the table of each rule's rows and their outcome, in training and now."""
    if not evaluation.rules:
        return None
    # If all the rules follow one class, it is named once, and not in a column.
    follows_several_classes = len({rate.label for rate in evaluation.rules}) > 1
    rows = [_rule_row(rate, evaluation, follows_several_classes) for rate in evaluation.rules]

    outcome = ""
    if evaluation.labelled:
        label = None if follows_several_classes else evaluation.rules[0].label
        label = label and evaluation.words.class_label(label)
        outcome = f", and {display_of(evaluation.words).describe_outcome(label)}"
    reading = f"The share of the rows that each rule fits{outcome}."
    if evaluation.training:
        reading += ' "Then" means the training rows, on which a rule looks a little better.'
    return TitledTable("Each rule, then and now", reading, pd.DataFrame(rows))


def _rule_row(rate: RuleRate, evaluation: Evaluation, names_class: bool) -> dict[str, str]:
    """Return one rule's cells, by the titles of their columns."""
    row = {"Rule": f"{rate.rule}. {rate.when}"}
    if names_class:
        row["Class"] = evaluation.words.class_label(rate.label or "")
    if rate.share_then is not None:
        row["Rows then"] = percent(rate.share_then)
    row["Rows now"] = percent(rate.share_now)
    if rate.share_then is not None:
        row["Share changed"] = "yes" if rate.flagged else "no"
    if not evaluation.labelled:
        return row

    display = display_of(evaluation.words)
    outcome = display.outcome_title
    write = display.outcome_text
    if rate.share_then is not None:
        row[f"{outcome} then"] = _UNDEFINED if rate.then is None else write(rate.then)
    row[f"{outcome} now"] = estimate_text(rate.now, write)
    return row
