"""What a check on a later file found, in sentences."""

import math

from ndt_core.exports.evaluation.evaluation import Evaluation
from ndt_core.exports.evaluation.scores import TITLES, Score
from ndt_core.models.words.values import number, percent
from ndt_core.tables.wording import count, listing, quote
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.tasks.regression import TYPICAL_ERROR


def score_text(metric: str, value: float) -> str:
    if metric == TYPICAL_ERROR:
        return number(value, 4)
    return f"{value:.1%}" if metric.endswith("accuracy") else f"{value:.3f}".replace("-", "−")


def share_text(share: Score) -> str:
    """A share with its interval, such as "35% (31% to 39%)"."""
    ends = "" if share.low is None or share.high is None else f" ({percent(share.low)} to {percent(share.high)})"
    return percent(share.mean) + ends


def change(evaluation: Evaluation) -> int | None:
    """-1 if the run's metric fell by more than chance explains, 1 if it rose so, and else 0. None if unknown."""
    now, then = evaluation.scores.get(evaluation.metric), evaluation.promised.get(evaluation.metric)
    if not now or not then or now.low is None or now.high is None or then.low is None or then.high is None:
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
    metric, target = evaluation.metric, quote(evaluation.model.target)
    if not evaluation.labelled:
        return f"None of the {count(evaluation.rows, 'row')} has a usable {target}, so there are no scores."
    if metric not in evaluation.scores:
        return ""
    now, then = evaluation.scores[metric], evaluation.promised.get(metric)
    promise = f", against {score_text(metric, then.mean)} promised" if then else ""
    return f"On {count(evaluation.labelled, 'row')}, the {TITLES[metric]} is {score_text(metric, now.mean)}{promise}."


def _decision_sentence(evaluation: Evaluation) -> str:
    shares, rule = {name: share_text(each) for name, each in evaluation.decision.items()}, evaluation.model.decision
    if not shares:
        return ""
    if not isinstance(rule, ClassRule):
        return f"The predicted ranges should hold 80% of the true values, and hold {shares['in_range']}."
    event = quote(rule.classes[rule.event or 0])
    caught = f", and catches {shares['caught']} of those that are {event}" if "caught" in shares else ""
    precision = f" Of the rows acted on, {shares['precision']} are {event}." if "precision" in shares else ""
    return f"At its cut-off the model acts on {shares['acted_on']} of the rows{caught}.{precision}"


def _drift_sentence(evaluation: Evaluation) -> str:
    if flagged := [drift.column for drift in evaluation.drift if drift.flagged]:
        return (
            f"The values of {listing(flagged)} differ from those in training. Check the units and the "
            "spelling of levels. If the change is real, run the analysis again on recent rows."
        )
    if change(evaluation) == -1 and evaluation.drift:
        return "The columns look as they did, so their link to the target may have changed. Run the analysis again."
    return ""
