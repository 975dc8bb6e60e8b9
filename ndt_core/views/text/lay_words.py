"""The brief's phrases for a model, a score and a range, for someone who has never seen the product."""

from collections.abc import Callable

from ndt_core.models.model import Model
from ndt_core.numerals import score_text
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import count, quote


def model_with_size(model: Model) -> str:
    """Name a model by how it looks and how long it is, such as "scorecard of 9 questions". It has no article."""
    layout = model.description.layout
    questions = count(model.questions, "question")
    if model.form.name == "checklist":
        return f"checklist of {count(model.questions, 'box', 'boxes')}"
    if layout == "card":
        return f"scorecard of {questions}"
    if layout == "rate_sheet":
        return f"rate sheet of {count(len(model.description.rate_lines), 'line')}"
    if layout == "leaf_tree":
        return f"decision tree of {questions}"
    if layout == "rule_list":
        return f"list of rules with {questions}"
    if layout == "formula":
        return f"formula of {count(model.questions, 'term')}"
    return f"black box of {count(model.size, 'number')}"


def quoted_class(model: Model, place: int) -> str:
    """Return the label of one of a model's classes, in quotes."""
    return quote(model.words.class_labels[place])


def what_it_gives(model: Model) -> str:
    """Return what a model gives for a case: the chance of its event if it has one, and else its target."""
    event = model.decision_rule.acted_on_class()
    if event is None:
        return model.predicted
    return f"the chance that {model.words.target_label} is {quoted_class(model, event)}"


def score_in_percent(score: float) -> str:
    """Write a score as a percentage, whatever its metric."""
    return score_text("accuracy", score)


def likely_range(estimate: Estimate, write: Callable[[float], str], below: str, above: str) -> str:
    """Return an interval as words in brackets, or no text if there is none. It never has a minus sign.

    `below` and `above` are templates for an end on each side of zero.

    >>> likely_range(Estimate(3, -2, 8), str, "{} less", "{} more")
    ' (probably between 2 less and 8 more)'
    >>> likely_range(Estimate(-5, -8, -2), str, "{} less", "{} more")
    ' (probably between 2 and 8)'
    """
    if not estimate.has_interval:
        return ""
    if estimate.low < 0 < estimate.high:
        return f" (probably between {below.format(write(-estimate.low))} and {above.format(write(estimate.high))})"
    size, _ = estimate.size_and_side()
    return f" (probably between {write(abs(size.low))} and {write(size.high)})"
