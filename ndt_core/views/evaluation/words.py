"""What a check on a later file found, in sentences."""

import math

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.numerals import number, percent, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.tasks.scores import TITLES
from ndt_core.wording import count, listing, quote


def graded_text(metric: str, value: float) -> str:
    return number(value, 4) if metric == TYPICAL_ERROR else score_text(metric, value)


def change(evaluation: Evaluation) -> int | None:
    """-1 if the run's metric fell by more than chance explains, 1 if it rose so, and else 0. None if unknown."""
    now, then = evaluation.scores.get(evaluation.metric), evaluation.promised.get(evaluation.metric)
    if not now or not then or not (now.has_interval and then.has_interval):
        return None
    if then.mean - now.mean > math.hypot(now.high - now.mean, then.mean - then.low):
        return -1
    return int(now.mean - then.mean > math.hypot(now.mean - now.low, then.high - then.mean))


def needs_attention(evaluation: Evaluation) -> bool:
    return change(evaluation) == -1 or any(drift.flagged for drift in evaluation.drift)


def headline(evaluation: Evaluation) -> str:
    flagged = sum(drift.flagged for drift in evaluation.drift)
    drifted = f"{count(flagged, 'column has', 'columns have')} drifted" if flagged else "no column has drifted"
    verdicts = {
        -1: "The model scores worse than promised",
        0: "The model's score is within chance of its promise",
        1: "The model scores better than promised",
    }
    if (found := change(evaluation)) is not None:
        return verdicts[found] + (f", and {drifted}" if evaluation.drift else "")
    if evaluation.drift:
        return drifted.capitalize()
    return "There is no promise to compare these scores with" if evaluation.scores else "There is nothing to compare"


def paragraphs(evaluation: Evaluation) -> list[str]:
    sentences = (_score_sentence(evaluation), _decision_sentence(evaluation), _drift_sentence(evaluation))
    return [sentence for sentence in sentences if sentence]


def _score_sentence(evaluation: Evaluation) -> str:
    metric, target = evaluation.metric, quote(evaluation.words.target)
    if not evaluation.labelled:
        return f"None of the {count(evaluation.rows, 'row')} has a usable {target}, so there are no scores."
    if metric not in evaluation.scores:
        return ""
    now, then = evaluation.scores[metric], evaluation.promised.get(metric)
    promise = f", against {graded_text(metric, then.mean)} promised" if then else ""
    return f"On {count(evaluation.labelled, 'row')}, the {TITLES[metric]} is {graded_text(metric, now.mean)}{promise}."


def _decision_sentence(evaluation: Evaluation) -> str:
    shares = {name: each.text(percent) for name, each in evaluation.decision.items()}
    return evaluation.words.decision.shares_sentence(shares) if shares else ""


def _drift_sentence(evaluation: Evaluation) -> str:
    if flagged := [drift.column for drift in evaluation.drift if drift.flagged]:
        return (
            f"The values of {listing(flagged)} differ from those in training. Check the units and the "
            "spelling of levels. If the change is real, run the analysis again on recent rows."
        )
    if change(evaluation) == -1 and evaluation.drift:
        return "The columns look as they did, so their link to the target may have changed. Run the analysis again."
    return ""
