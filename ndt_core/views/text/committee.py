"""What the brief says, in words for someone who has never seen the product. Nothing here names a family or a test."""

from collections.abc import Sequence

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.goal import Goal
from ndt_core.decision.track_record import Tally, promised_score
from ndt_core.models.drivers import Driver
from ndt_core.models.model import Model
from ndt_core.numerals import percent
from ndt_core.study.answer import Obstacle
from ndt_core.views.decision.phrases import amount_text
from ndt_core.views.decision.words import PER, instruction, is_worth_acting, review_sentences
from ndt_core.views.text.lay_words import likely_range, model_with_size, quoted_class, score_in_percent, what_it_gives
from ndt_core.views.text.reliance import ONLY_IF_KNOWN
from ndt_core.views.text.standing import Standing, per_thousand
from ndt_core.wording import in_a_row, quote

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
_MOST_COLUMNS_NAMED = 8
_LONGEST_LEVEL = 30  # letters


# The decision


def headline(result: Result, candidate: Candidate) -> str:
    """Return in one line what the committee is asked to do."""
    model = candidate.model
    if result.verdict and result.verdict.obstacle:
        return f"Do not act on a model: none is shown to predict {model.predicted} for new cases"
    if not is_worth_acting(result):
        return f"Do not act on a model: none predicts {model.predicted} better than chance"
    if model.decision_rule.cutoff is None:
        return f"Predict {model.predicted} with a {model_with_size(model)}"
    return instruction(model)


def decision_paragraphs(result: Result, candidate: Candidate, standing: Standing) -> list[str]:
    """Say what the model is, what acting on it is worth, and how it stands against today's policy and other models."""
    if result.verdict and not result.verdict.has_model_to_take:
        return [_WHY_NO_MODEL[result.verdict.obstacle]]
    texts = [
        _describe_model(candidate),
        _describe_actions(candidate, standing.tally(), result.decision.choices.goal),
        standing.score_paragraph(),
        standing.against_policy(),
        standing.against_model_to_take(),
    ]
    return [text for text in texts if text]


def _describe_model(candidate: Candidate) -> str:
    model = candidate.model
    sentences = []
    if model.decision_rule.cutoff is not None:  # Without a cut-off, the headline has said this.
        sentences.append(f"The model is a {model_with_size(model)}, which gives {what_it_gives(model)}.")
    if candidate.edits:
        sentences.append(f"The analyst has edited the {model.description.paper_noun}.")
    return " ".join(sentences)


def _describe_actions(candidate: Candidate, tally: Tally | None, goal: Goal | None) -> str:
    """Say how many cases the model picks out, how many of the events are among them, and what that is worth."""
    model = candidate.model
    event = model.decision_rule.event
    if tally is None or event is None:
        return ""
    events = per_thousand(tally.events, tally)
    sentences = [
        f"Of every {PER:,} cases, {events} turn out {quoted_class(model, event)}.",
        f"The model picks out {per_thousand(tally.acted_on, tally)} cases, and finds "
        f"{per_thousand(tally.caught, tally)} of those {events}.",
    ]
    if goal is not None:
        sentences.append(_describe_goal(candidate, goal))
    if candidate.consequences and candidate.consequences.referred:
        sentences.append(review_sentences(candidate))
    return " ".join(sentence for sentence in sentences if sentence)


def _describe_goal(candidate: Candidate, goal: Goal) -> str:
    """Say what acting earns or, where the goal is not money, what the analyst asked for."""
    words = candidate.model.words
    profit = candidate.consequences.profit if candidate.consequences else None
    if profit and goal.gain is not None and goal.cost is not None:
        profit = profit.times(PER)
        size, verb = profit.size_and_side(above="earns", below="loses")
        likely = likely_range(profit, words.money, "a loss of {}", "a gain of {}")
        return (
            f"That {verb} {words.money(size.mean)}{likely}, if each one found gains {amount_text(goal.gain, words)} "
            f"and each case picked out costs {amount_text(goal.cost, words)}."
        )
    if goal.capacity is not None:
        return f"The aim was to pick out at most {percent(goal.capacity)} of the cases."
    if goal.sensitivity is not None:
        return f"The aim was to find {percent(goal.sensitivity)} of them."
    return ""


# The model, and what drives it


def rests_on(model: Model, drivers: Sequence[Driver]) -> str:
    """Name the columns that this very model goes by most. Their shares are given once, beside their bars."""
    if not drivers:
        return ""
    columns = in_a_row([quote(model.words.column_label(driver.column)) for driver in drivers[:_MOST_COLUMNS_NAMED]])
    if len(drivers) > _MOST_COLUMNS_NAMED:
        columns += " above all"
    return f"This answer rests on {columns}. {ONLY_IF_KNOWN}"


def describe_way(driver: Driver, model: Model) -> str:
    """Say which way a column moves the prediction. If that cannot be said, return no text."""
    if driver.ends:
        highest, lowest = (model.words.level_label(driver.column, level) for level in driver.ends)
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
        f"Each bar is a column's share in moving {what_it_gives(model)}, with the other columns held still. "
        "That is what the model goes by, and need not be a cause."
    )


# Using it


def limits_of_use(result: Result) -> list[str]:
    """Say where a model must not be relied on."""
    tested_on = "cases from the same period that it learnt from"
    if result.plan.preparation.column_as("time"):
        tested_on = "later cases than it learnt from"
    group = result.plan.preparation.column_as("group")
    if group:
        label = result.decision.in_hand.model.words.column_label(group)
        tested_on += f", each with a value of {quote(label)} that it had never seen"
    if result.decision.choices.test:
        tested_on = result.decision.held_out_in_words
    return [
        f"It holds for cases like those in the table, and will age as they change. It was tested on {tested_on}.",
        "It knows only the cases whose outcome was recorded. It has not seen the like of any that were turned away.",
        "It predicts, and does not show what would happen if a case, or what is done with it, were changed.",
    ]


def checks_for_next_month(result: Result, candidate: Candidate, tally: Tally | None) -> list[str]:
    """Say what to look for in a later file. Each is a figure that `evaluate` gives."""
    model = candidate.model
    event = model.decision_rule.event
    checks = ["That no column has shifted, as when a unit or a spelling changes."]
    if model.decision_rule.cutoff is None:
        promised = promised_score(candidate, result.plan.metric)
        if promised and promised.low > 0:
            lowest = score_in_percent(promised.low)
            checks.append(f"Once outcomes are known, that the score has not fallen clearly below {lowest}.")
    elif tally and tally.events and event is not None:
        checks.append(f"That it still picks out about {percent(tally.acted_on / tally.rows)} of the cases.")
        checks.append(
            f"Once outcomes are known, that it still finds about {percent(tally.caught / tally.events)} of those "
            f"that turn out {quoted_class(model, event)}."
        )
    if result.decision.choices.by:
        checks.append("That the gaps between groups have not grown.")
    return checks
