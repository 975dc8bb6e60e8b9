"""What a check on a later file found, in sentences."""

from typing import Literal

from ndt_core.models.evaluation.drift import Drift
from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.models.evaluation.rule_rates import RuleRate
from ndt_core.models.evaluation.subgroups import is_clearly_above
from ndt_core.notices import texts_of, without_cells
from ndt_core.numerals import number, percent, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.tasks.scores import TITLES
from ndt_core.wording import capital, count, listing, quote

_MAX_RULES_DESCRIBED = 3
_MEAN_DIGITS = 4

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
        return number(value, _MEAN_DIGITS)
    return score_text(metric, value)


def drift_label(drift: Drift, evaluation: Evaluation) -> str:
    """Return how a drift's column reads. The drift of the model's own result has words in place of a column."""
    if drift is evaluation.score_drift:
        return drift.column
    return evaluation.words.column_label(drift.column)


def needs_attention(evaluation: Evaluation) -> bool:
    """Tell whether the evaluation should be shown as a warning."""
    if evaluation.alarms or _find_undefined_metric(evaluation) or _name_change(evaluation):
        return True
    if _name_failed_outcome(evaluation):
        return True
    return _compare_with_promise(evaluation) == "worse"


def headline(evaluation: Evaluation) -> str:
    """Return the evaluation's finding in one line."""
    if evaluation.unknown_labels:
        target = evaluation.words.target_label
        return f"{target} has a label that the model does not know, so its promise cannot be checked"

    standing = _compare_with_promise(evaluation)
    change = _name_change(evaluation)
    failed_outcome = _name_failed_outcome(evaluation)
    drift_clause = change or "none of the model's columns has drifted"
    if failed_outcome and change and standing == "worse":
        return f"{_HEADLINES[standing]}, and {change}. Its {failed_outcome}"
    if failed_outcome and standing == "worse":
        return f"{_HEADLINES[standing]}, and its {failed_outcome}"
    # A score may keep its promise while the chances fail, and must then not read as an all-clear.
    if failed_outcome and change:
        return f"The model's {failed_outcome}. {capital(change)}"
    if failed_outcome:
        return f"The model's {failed_outcome}"

    if standing and evaluation.drift:
        joint = "but" if change and standing != "worse" else "and"
        return f"{_HEADLINES[standing]}, {joint} {drift_clause}"
    if standing:
        return _HEADLINES[standing]
    if evaluation.drift:
        return capital(drift_clause)
    if evaluation.scores:
        return "There is no promise to compare these scores with"
    return "There is nothing to compare"


def paragraphs(evaluation: Evaluation, with_cells: bool = True) -> list[str]:
    """Return the texts below the headline: any alarms, then the score and the decision, and what changed."""
    alarms = evaluation.alarms if with_cells else without_cells(evaluation.alarms)
    texts = texts_of(alarms)
    if evaluation.unknown_labels:
        # The unknown labels are the first alarm. Scores that mislead are not put into words.
        texts[0] += " Spell it as in training, and evaluate again. Until then the scores below mislead."
    else:
        texts.append(_describe_score(evaluation))
        texts.append(_describe_decision(evaluation))
        texts.append(_describe_outcome(evaluation))
    texts.append(_describe_drift(evaluation))
    texts.append(_describe_rules(evaluation))
    texts.append(_describe_score_drift(evaluation))
    return [text for text in texts if text]


def _list_drifted_columns(evaluation: Evaluation) -> list[str]:
    return [drift_label(drift, evaluation) for drift in evaluation.drift if drift.flagged]


def _list_changed_rules(evaluation: Evaluation) -> list[RuleRate]:
    """Return the flagged rules, beginning with the one whose share has grown or shrunk the most times."""

    def ratio_of_shares(rate: RuleRate) -> float:
        shares = (rate.share_then or 0, rate.share_now)
        return min(shares) / max(shares)

    return sorted((rate for rate in evaluation.rules if rate.flagged), key=ratio_of_shares)


def _name_change(evaluation: Evaluation) -> str:
    """Return a clause on how the rows differ from those of training, or no text if they do not.

    A column that drifts moves the rules and the score with it, so only the first of these that has changed is named.
    """
    n_drifted = len(_list_drifted_columns(evaluation))
    if n_drifted:
        return f"{count(n_drifted, 'column has', 'columns have')} drifted"
    changed_rules = _list_changed_rules(evaluation)
    if changed_rules:
        return f"a rule that {_compare_shares(changed_rules[0], joint='')}"
    if evaluation.score_drift and evaluation.score_drift.flagged:
        return "the predictions are spread otherwise than in training"
    return ""


def _compare_shares(rate: RuleRate, joint: str) -> str:
    """Return words such as "held for 5% of the rows now holds for none", with the `joint` between their halves."""
    share_now = percent(rate.share_now) if rate.share_now else "none"
    return f"held for {percent(rate.share_then or 0)} of the rows{joint} now holds for {share_now}"


def _name_failed_outcome(evaluation: Evaluation) -> str:
    """Return what follows "The model's" if its chances or its numbers are off on average, and else no text."""
    outcome = evaluation.outcome
    if outcome is None or not outcome.flagged:
        return ""
    if outcome.label is None:
        stated = number(outcome.stated, _MEAN_DIGITS)
        observed = number(outcome.observed, _MEAN_DIGITS)
        return f"predictions no longer hold: they average {stated}, and the true mean is {observed}"
    label = quote(evaluation.words.class_label(outcome.label))
    return f"chances no longer hold: it states {percent(outcome.stated)} {label}, and {percent(outcome.observed)} are"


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
    return evaluation.words.worded_rule.shares_sentence(shares)


def _describe_outcome(evaluation: Evaluation) -> str:
    """Say what follows if the model is off on average, or else give the two averages."""
    outcome = evaluation.outcome
    if outcome is None:
        return ""
    if outcome.flagged:
        side = "low" if outcome.stated < outcome.observed else "high"
        subject = "The predictions are"
        if outcome.label is not None:
            subject = f"The chances of {quote(evaluation.words.class_label(outcome.label))} are"
        return (
            f"{subject} too {side} on average, by more than chance explains. Unless these rows were picked by their "
            "outcome, run the analysis again on recent rows."
        )
    if outcome.label is None:
        stated = number(outcome.stated, _MEAN_DIGITS)
        return f"The predictions average {stated}, and the true mean is {number(outcome.observed, _MEAN_DIGITS)}."
    label = quote(evaluation.words.class_label(outcome.label))
    return f"The model states that {percent(outcome.stated)} are {label}, and {percent(outcome.observed)} are."


def _describe_rules(evaluation: Evaluation) -> str:
    changed_rules = _list_changed_rules(evaluation)
    sentences = []
    for rate in changed_rules[:_MAX_RULES_DESCRIBED]:
        sentences.append(f"Rule {rate.rule} ({rate.when}) {_compare_shares(rate, joint=', and')}.")
    n_more = len(changed_rules) - _MAX_RULES_DESCRIBED
    if n_more > 0:
        sentences.append(f"The share of {count(n_more, 'more rule')} has changed too.")
    return " ".join(sentences)


def _describe_score_drift(evaluation: Evaluation) -> str:
    drift = evaluation.score_drift
    if drift is None or not drift.flagged:
        return ""
    return f"{drift.column} is spread otherwise than in training ({drift.largest_change})."


def _describe_drift(evaluation: Evaluation) -> str:
    if not evaluation.drift:
        return ""
    drifted = _list_drifted_columns(evaluation)
    if drifted:
        return (
            f"The values of {listing(drifted)} differ from those in training. Check the units and the "
            "spelling of levels. If the change is real, run the analysis again on recent rows."
        )
    if _name_change(evaluation):
        return (
            "No column's own spread has changed much, so the change lies in a few rows or in how the columns go "
            "together. If it is real, run the analysis again on recent rows."
        )
    if _compare_with_promise(evaluation) == "worse":
        return "The columns look as they did, so their link to the target may have changed. Run the analysis again."
    n_watched = len(evaluation.drift)
    verb = "is" if n_watched == 1 else "are"
    return f"Only the {count(n_watched, 'column')} that the model reads {verb} watched for drift."
