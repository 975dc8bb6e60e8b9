"""What a check on a later file found, in sentences."""

import math

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.notices import texts_of, without_cells
from ndt_core.numerals import number, percent, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.tasks.scores import TITLES
from ndt_core.wording import capital, count, listing, quote


def graded_text(metric: str, value: float) -> str:
    return number(value, 4) if metric == TYPICAL_ERROR else score_text(metric, value)


def _lost_metric(evaluation: Evaluation) -> str | None:
    """The run's own metric, if these rows do not define it."""
    own = evaluation.training.metric if evaluation.training else None
    return own if evaluation.scores and own not in evaluation.scores else None


def change(evaluation: Evaluation) -> int | None:
    """-1 if the run's metric fell by more than chance explains, 1 if it rose so, and else 0. None if unknown."""
    now, then = evaluation.scores.get(evaluation.metric), evaluation.promised.get(evaluation.metric)
    if _lost_metric(evaluation) or not now or not then or not (now.has_interval and then.has_interval):
        return None
    if then.mean - now.mean > math.hypot(now.high - now.mean, then.mean - then.low):
        return -1
    return int(now.mean - then.mean > math.hypot(now.mean - now.low, then.high - then.mean))


def needs_attention(evaluation: Evaluation) -> bool:
    doubts = (evaluation.alarms, _lost_metric(evaluation), *(drift.flagged for drift in evaluation.drift))
    return change(evaluation) == -1 or any(doubts)


def headline(evaluation: Evaluation) -> str:
    if evaluation.unknown_labels:
        return f"{evaluation.words.target} has a label that the model does not know, so its promise cannot be checked"
    flagged = sum(drift.flagged for drift in evaluation.drift)
    drifted = (
        f"{count(flagged, 'column has', 'columns have')} drifted"
        if flagged
        else "none of the model's columns has drifted"
    )
    verdicts = {
        -1: "The model scores worse than promised",
        0: "The model's score is within chance of its promise",
        1: "The model scores better than promised",
    }
    if (found := change(evaluation)) is not None:
        return verdicts[found] + (f", and {drifted}" if evaluation.drift else "")
    if evaluation.drift:
        return capital(drifted)
    return "There is no promise to compare these scores with" if evaluation.scores else "There is nothing to compare"


def paragraphs(evaluation: Evaluation, with_cells: bool = True) -> list[str]:
    alarms = texts_of(evaluation.alarms if with_cells else without_cells(evaluation.alarms))
    if evaluation.unknown_labels:
        alarms[0] += " Spell it as in training, and evaluate again. Until then the scores below mislead."
        return [*alarms, *filter(None, [_drift_sentence(evaluation)])]
    sentences = (*alarms, _score_sentence(evaluation), _decision_sentence(evaluation), _drift_sentence(evaluation))
    return [sentence for sentence in sentences if sentence]


def _score_sentence(evaluation: Evaluation) -> str:
    metric, target = evaluation.metric, quote(evaluation.words.target)
    if not evaluation.labelled:
        return f"None of the {count(evaluation.rows, 'row')} has a usable {target}, so there are no scores."
    if metric not in evaluation.scores:
        return ""
    now, then = evaluation.scores[metric], evaluation.promised.get(metric)
    found = f"On {count(evaluation.labelled, 'row')}, the {TITLES[metric]} is {graded_text(metric, now.mean)}"
    if lost := _lost_metric(evaluation):
        return f"The model was judged by {TITLES[lost]}, which needs more than one outcome among the rows. {found}."
    return f"{found}, against {graded_text(metric, then.mean)} promised." if then else f"{found}."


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
    watched = count(len(evaluation.drift), "column")
    return (
        f"Only the {watched} that the model reads {'is' if len(evaluation.drift) == 1 else 'are'} watched for drift."
        if evaluation.drift
        else ""
    )
