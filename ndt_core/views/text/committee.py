"""What the brief says, in words for someone who has never seen the product. Nothing here names a family or a test."""

from collections.abc import Callable

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate, Comparison
from ndt_core.decision.consequences import Consequences
from ndt_core.decision.goal import Goal
from ndt_core.models.drivers import Driver
from ndt_core.models.model import Model
from ndt_core.numerals import amount, percent, points
from ndt_core.study.answer import Obstacle
from ndt_core.tasks.estimate import Estimate
from ndt_core.views.decision.words import PER, is_worth_acting
from ndt_core.views.text.own_knowledge import event_label
from ndt_core.wording import count, quote

_METRIC_MEANINGS = {
    "accuracy": "the share of the cases that it gets right",
    "balanced_accuracy": "the share that it gets right, with every outcome counting equally however rare",
    "macro_f1": "a blend of how many of each outcome it finds and how often it is right when it names one",
    "roc_auc": "how often it ranks a case with an outcome above one without",
    "r2": "the share of the variation that it explains",
    "d2_absolute_error": "the share of a plain guess's error that it removes",
    "d2_poisson": "the share of the misfit of one rate for all that it removes",
}
_WHY_NO_MODEL: dict[Obstacle | None, str] = {
    None: "Several kinds of model were tried. On cases that it had not seen, none clearly did better than guessing.",
    "fails on later rows": (
        "Each model learnt from earlier cases, and was tested on later ones. None clearly did better than making one "
        "and the same guess for all of those."
    ),
    "fails on the latest rows": (
        "The models work on the earlier cases, but hardly or not at all on the latest. Something has changed, and "
        "new cases will be like the latest."
    ),
    "one-sided test": (
        "The cases on which the models are tested nearly all had the same outcome, unlike those that they learnt "
        "from. So the test cannot show whether a model works."
    ),
    "no usable stretches": (
        "In the order of time, long stretches of the cases all had the same outcome. So no model could learn from "
        "earlier cases, and then be tested on later ones."
    ),
}
_LIKELY = "likely "  # what the brief calls a 90% interval
_LONGEST_LEVEL = 30  # letters


# The decision


def headline(result: Result, candidate: Candidate) -> str:
    """Return in one line what the committee is asked to do."""
    model = candidate.model
    if result.verdict and result.verdict.obstacle:
        return f"Do not act on a model: none is shown to predict {model.predicted} for new cases"
    if not is_worth_acting(result):
        return f"Do not act on a model: none predicts {model.predicted} better than chance"
    cutoff = model.decision_rule.cutoff
    if cutoff is None:
        return f"Predict {model.predicted} with {_name_kind_of_model(model)}"

    text = f"Act where {_name_prediction(model)} is {percent(cutoff)} or more"
    sheet = model.wording.sheet()
    if sheet and sheet.first_passing:
        text += f": that is, from {count(sheet.first_passing.lowest, 'point')} on the card"
    return text


def decision_paragraphs(result: Result, candidate: Candidate) -> list[str]:
    """Say what the model is, what acting on it is worth, and how it stands against today's policy and other models."""
    if result.verdict and not result.verdict.has_model_to_take:
        return [_WHY_NO_MODEL[result.verdict.obstacle]]
    model = candidate.model
    texts = []
    if model.decision_rule.cutoff is not None:  # Without a cut-off, the headline has said this.
        texts.append(f"The model is {_name_kind_of_model(model)}. It gives {_name_prediction(model)} for each case.")
    goal = result.decision.choices.goal
    if goal and candidate.consequences:
        texts.append(_describe_worth(goal, candidate.consequences))
    texts.append(_compare_with_policy(result, candidate))
    texts.append(_compare_with_other_models(result, candidate))
    return [text for text in texts if text]


def _describe_worth(goal: Goal, consequences: Consequences) -> str:
    def scaled(n_held_out_rows: int) -> str:
        return f"{round(PER * n_held_out_rows / consequences.rows):,}"

    events = scaled(consequences.events)
    text = (
        f"Of every {PER:,} cases, {events} turn out {quote(goal.event)}. The model picks out "
        f"{scaled(consequences.acted_on)} cases, and {scaled(consequences.caught)} of those {events} are among them."
    )
    if consequences.profit:
        text += (
            f" With a gain of {goal.gain:,g} for each one reached and a cost of {goal.cost:,g} for each case acted on,"
            f" that is worth {consequences.profit.times(PER).text(amount, _LIKELY)}."
        )
    elif goal.capacity is not None:
        text += f" It is set to act on at most {percent(goal.capacity)} of the cases."
    elif goal.sensitivity is not None:
        text += f" It is set to catch {percent(goal.sensitivity)} of them."
    return text


def _compare_with_policy(result: Result, candidate: Candidate) -> str:
    """Say what the model gains over today's policy. If the two were not compared, return no text."""
    decision = result.decision
    if not decision.policy:
        return ""
    comparison = decision.policy.gains.get(candidate.key)
    if decision.edited:
        comparison = decision.edited.over_policy
    if not comparison:
        return ""

    text = f"Against today's policy it scores {_points_more_or_less(comparison.gain)}"
    if comparison.profit:
        text += f", and for every {PER:,} cases earns {_more_or_less(comparison.profit.times(PER), amount)}"
    text += "."

    difference = comparison.profit or comparison.gain
    if difference.low < 0 < difference.high:
        text += " That difference could be chance."
    if comparison.sides:
        text += f" {_describe_changed_sides(comparison, decision.held_out_rows, event_label(decision.policy.model))}"
    return text


def _describe_changed_sides(comparison: Comparison, n_test_cases: int, event: str) -> str:
    _, only_model, only_policy, _ = comparison.sides
    n_added, n_added_events = only_model
    n_dropped, n_dropped_events = only_policy
    return (
        f"Of the {count(n_test_cases, 'test case')}, it acts on {n_added:,} that the policy leaves, "
        f"of which {n_added_events:,} turned out {quote(event)}. It leaves {n_dropped:,} that the policy acts on, "
        f"of which {n_dropped_events:,} did."
    )


def _compare_with_other_models(result: Result, candidate: Candidate) -> str:
    """Give the model's score beside that of guessing, and beside the strongest model's or the unedited card's."""
    board = result.board
    metric = result.plan.metric
    edited = result.decision.edited
    promised = _find_promised_score(candidate.model, metric)
    if promised is None:
        return "The model was fitted on all the cases, so it has no test score of its own."

    score = promised.text(_score_as_percent, _LIKELY)
    sentences = [f"On cases that it had not seen it scores {score}, which is {_METRIC_MEANINGS[metric]}."]
    if result.verdict:
        sentences.append(f"Guessing scores {_score_as_percent(board.mean_guess)}.")
    if result.verdict and not edited:
        best_score = max(board.mean(name) for name in (*board.rules, *board.rivals))
        sentences.append(_describe_lead(best_score - result.verdict.take.score))
    if edited and edited.cost and edited.edits:
        change = _points_more_or_less(edited.cost.gain.negated())
        sentences.append(f"With the analyst's edits it scores {change} than without.")
    return " ".join(sentences)


def _describe_lead(lead: float) -> str:
    """Say how far the strongest model is ahead. A lead that would be printed as 0.0 points is none."""
    if round(100 * lead, 1) > 0:
        return f"The strongest model that was tried, readable or not, scores {points(lead)} percentage points more."
    return "No model that was tried, readable or not, does better."


# The model, and what drives it


def offer_alternative(model: Model, cost: Estimate) -> str:
    """Introduce the best short rules, which score `cost` less than a model that nobody can read."""
    change = _points_more_or_less(cost.negated())
    return f"The best short alternative is {_name_kind_of_model(model)}, which follows. It scores {change}."


def describe_way(driver: Driver, model: Model) -> str:
    """Say which way a column moves the prediction. If that cannot be said, return no text."""
    if driver.ends:
        highest, lowest = driver.ends
        if highest == lowest:
            return ""
        return f"highest for {quote(highest, _LONGEST_LEVEL)}, lowest for {quote(lowest, _LONGEST_LEVEL)}"
    if driver.way is None:
        return ""
    if driver.way == 0:
        return "it goes both ways"

    is_date = model.encoder.by_name[driver.column].kind == "date"
    more = "later" if is_date else "higher"
    if driver.way > 0:
        return f"{more} raises it"
    return f"{more} lowers it"


def drivers_reading(model: Model) -> str:
    """Say how to read the bars of the columns that drive a model."""
    return (
        f"Each bar is a column's share in moving {_name_prediction(model)}, with the other columns held still. "
        "That is what the model goes by, and need not be a cause."
    )


# Using it


def limits_of_use(result: Result) -> list[str]:
    """Say where a model must not be relied on."""
    tested_on = "cases from the same period that it learnt from"
    if result.plan.preparation.column_as("time"):
        tested_on = "later cases than it learnt from"
    if result.decision.choices.test:
        tested_on = result.decision.held_out_in_words
    return [
        f"It holds for cases like those in the table. It was tested on {tested_on}, and will age as they change.",
        "It knows only the cases whose outcome was recorded. It has not seen the like of any that were turned away.",
        "It predicts, and does not show what would happen if a case, or what is done with it, were changed.",
    ]


def checks_for_next_month(result: Result, candidate: Candidate) -> list[str]:
    """Say what to look for in a later file."""
    checks = ["That no column has shifted, as when a unit or a spelling changes."]
    if candidate.consequences and candidate.model.decision_rule.cutoff is not None:
        share = candidate.consequences.share_acted_on.text(percent, _LIKELY)
        checks.append(f"That the share acted on stays near {share}.")
    promised = _find_promised_score(candidate.model, result.plan.metric)
    if promised and promised.has_interval:
        lowest = _score_as_percent(promised.low)
        checks.append(f"Once outcomes are known, that the score has not fallen clearly below {lowest}.")
    if result.decision.choices.by:
        checks.append("That the gaps between groups have not grown.")
    return checks


# Phrases


def _name_kind_of_model(model: Model) -> str:
    layout = model.description.layout
    questions = count(model.questions, "question")
    if layout == "card":
        return f"a scorecard of {questions}"
    if layout == "rate_sheet":
        return f"a rate sheet of {count(len(model.description.rate_lines), 'line')}"
    if layout == "leaf_tree":
        return f"a decision tree of {questions}"
    if layout == "rule_list":
        return f"a list of rules with {questions}"
    if layout == "formula":
        return f"a formula of {count(model.questions, 'term')}"
    return "a black box, which nobody can read"


def _name_prediction(model: Model) -> str:
    """Return what a model gives for a case: the chance of its event if it has one, and else its target."""
    event = model.decision_rule.acted_on_class()
    if event is None:
        return model.predicted
    return f"the chance that {model.target} is {quote(model.classes[event])}"


def _find_promised_score(model: Model, metric: str) -> Estimate | None:
    if model.training is None:
        return None
    return model.training.promised.get(metric)


def _score_as_percent(score: float) -> str:
    return f"{points(score)}%"


def _more_or_less(gain: Estimate, write: Callable[[float], str], unit: str = "") -> str:
    """Return words such as "12 more (likely 8 to 16)". A gain below zero is worded as so much less."""
    size, direction = gain.size_and_side()
    return f"{write(size.mean)}{unit} {direction}{size.ends(write, _LIKELY)}"


def _points_more_or_less(gain: Estimate) -> str:
    return _more_or_less(gain, points, unit=" percentage points")
