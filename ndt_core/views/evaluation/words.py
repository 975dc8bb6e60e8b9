"""What a check on a later file found, in sentences."""

from typing import Literal

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.models.evaluation.subgroups import is_clearly_above
from ndt_core.notices import texts_of, without_cells
from ndt_core.numerals import number, percent, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.tasks.scores import TITLES
from ndt_core.wording import capital, count, listing, quote

# How the score on the later rows compares with the promised one.
_Standing = Literal["worse", "as promised", "better"]

_HEADLINES: dict[_Standing, str] = {
    "worse": "The model scores worse than promised",
    "as promised": "The model's score is within chance of its promise",
    "better": "The model scores better than promised",
}


def metric_value_text(metric: str, value: float) -> str:
    """Write a score, or a regression's mean absolute error, which is in the target's own unit."""
    if metric == TYPICAL_ERROR:
        return number(value, 4)
    return score_text(metric, value)


def needs_attention(evaluation: Evaluation) -> bool:
    """Tell whether the evaluation should be shown as a warning."""
    if evaluation.alarms or _find_undefined_metric(evaluation) or _list_drifted_columns(evaluation):
        return True
    return _compare_with_promise(evaluation) == "worse"


def headline(evaluation: Evaluation) -> str:
    """Return the evaluation's finding in one line."""
    if evaluation.unknown_labels:
        return f"{evaluation.words.target} has a label that the model does not know, so its promise cannot be checked"

    n_drifted = len(_list_drifted_columns(evaluation))
    drift_clause = "none of the model's columns has drifted"
    if n_drifted:
        drift_clause = f"{count(n_drifted, 'column has', 'columns have')} drifted"

    standing = _compare_with_promise(evaluation)
    if standing and evaluation.drift:
        return f"{_HEADLINES[standing]}, and {drift_clause}"
    if standing:
        return _HEADLINES[standing]
    if evaluation.drift:
        return capital(drift_clause)
    if evaluation.scores:
        return "There is no promise to compare these scores with"
    return "There is nothing to compare"


def paragraphs(evaluation: Evaluation, with_cells: bool = True) -> list[str]:
    """Return the texts below the headline: any alarms, and then the score, the decision and the drift."""
    alarms = evaluation.alarms if with_cells else without_cells(evaluation.alarms)
    texts = texts_of(alarms)
    if evaluation.unknown_labels:
        # The unknown labels are the first alarm. Scores that mislead are not put into words.
        texts[0] += " Spell it as in training, and evaluate again. Until then the scores below mislead."
    else:
        texts.append(_describe_score(evaluation))
        texts.append(_describe_decision(evaluation))
    texts.append(_describe_drift(evaluation))
    return [text for text in texts if text]


def _list_drifted_columns(evaluation: Evaluation) -> list[str]:
    return [drift.column for drift in evaluation.drift if drift.flagged]


def _find_undefined_metric(evaluation: Evaluation) -> str | None:
    """Return the run's own metric, if the later rows have scores but do not define that one."""
    if evaluation.training is None or not evaluation.scores:
        return None
    if evaluation.training.metric in evaluation.scores:
        return None
    return evaluation.training.metric


def _compare_with_promise(evaluation: Evaluation) -> _Standing | None:
    """Tell whether the run's metric fell or rose by more than chance explains. Return None if that is unknown."""
    if _find_undefined_metric(evaluation):
        return None
    now = evaluation.scores.get(evaluation.metric)
    promised = evaluation.promised.get(evaluation.metric)
    if now is None or promised is None or not (now.has_interval and promised.has_interval):
        return None
    if is_clearly_above(promised, now):
        return "worse"
    if is_clearly_above(now, promised):
        return "better"
    return "as promised"


def _describe_score(evaluation: Evaluation) -> str:
    if not evaluation.labelled:
        target = quote(evaluation.words.target)
        return f"None of the {count(evaluation.rows, 'row')} has a usable {target}, so there are no scores."
    metric = evaluation.metric
    if metric not in evaluation.scores:
        return ""

    score = metric_value_text(metric, evaluation.scores[metric].mean)
    finding = f"On {count(evaluation.labelled, 'row')}, the {TITLES[metric]} is {score}"
    undefined_metric = _find_undefined_metric(evaluation)
    if undefined_metric:
        title = TITLES[undefined_metric]
        return f"The model was judged by {title}, which needs more than one outcome among the rows. {finding}."
    promised = evaluation.promised.get(metric)
    if promised:
        return f"{finding}, against {metric_value_text(metric, promised.mean)} promised."
    return f"{finding}."


def _describe_decision(evaluation: Evaluation) -> str:
    """Say how the cut-off or the ranges did, if the model has either."""
    if not evaluation.decision:
        return ""
    shares = {name: share.text(percent) for name, share in evaluation.decision.items()}
    return evaluation.words.decision_rule.shares_sentence(shares)


def _describe_drift(evaluation: Evaluation) -> str:
    if not evaluation.drift:
        return ""
    drifted = _list_drifted_columns(evaluation)
    if drifted:
        return (
            f"The values of {listing(drifted)} differ from those in training. Check the units and the "
            "spelling of levels. If the change is real, run the analysis again on recent rows."
        )
    if _compare_with_promise(evaluation) == "worse":
        return "The columns look as they did, so their link to the target may have changed. Run the analysis again."
    n_watched = len(evaluation.drift)
    verb = "is" if n_watched == 1 else "are"
    return f"Only the {count(n_watched, 'column')} that the model reads {verb} watched for drift."
