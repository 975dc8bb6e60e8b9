"""Sentences and tables on what the analyst brought: directions, a shape, today's policy and edits."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.score_words import interval_text
from ndt_core.decision.sentences import policy_sentence
from ndt_core.decision.shape_costs import shape_costs
from ndt_core.models.model import Model
from ndt_core.models.shape import Shape
from ndt_core.numerals import percent, score_text
from ndt_core.study.directing import direction_sentences
from ndt_core.study.settings import MOST_REQUIRED_COLUMNS
from ndt_core.tasks.estimate import Estimate
from ndt_core.views.decision.words import PER, is_worth_acting
from ndt_core.wording import TitledTable, capital, listing, unquoted_listing

_MAX_MODELS_NAMED = 9
_MAX_COLUMNS_NAMED = 8
_SIDES = ("Both", "Only the model to take", "Only today's policy", "Neither")  # in the order of `Comparison.sides`


def directions(result: Result) -> str:
    """Say what the directions guarantee, and which models are withheld for them. Without any, return no text."""
    plan = result.plan
    sentences = direction_sentences(plan.settings, plan.classes)
    if not sentences:
        return ""
    sentences.append("That holds for every possible row, in every model that is offered.")

    withheld = [name for name in result.decision.by_family if name not in result.decision.offered]
    if withheld:
        names = unquoted_listing([plan.contenders[name].in_a_sentence for name in withheld], _MAX_MODELS_NAMED)
        sentences.append(f"These cannot be shown to obey, and are not offered: {names}.")
    return " ".join(sentences)


def shape(result: Result) -> list[str]:
    """Say what shape was asked for, and what it costs the card and any sheet. Without one, return no text."""
    costs_by_model = shape_costs(result.board, result.decision)
    if not costs_by_model:
        return []
    asked = result.plan.contenders[costs_by_model[0].name].shape
    demands = _demands_in_words(asked)
    texts = [
        f"You asked for this shape: {shape_in_words(asked)}. The yes or no on plain rules is for rules of any shape."
    ]
    for model in costs_by_model:
        name = result.plan.contenders[model.name].in_a_sentence
        whole = _costs_or_gains(model.whole, result.plan.metric, f" of {result.plan.scoring.title}")
        sentences = [f"For {name} ({model.setting}), the shape {whole}, against one of the same size with any shape."]
        if len(demands) > 1:
            for demand, (_, subject) in demands.items():
                sentences.append(f"{subject} {_costs_or_gains(model.by_demand[demand], result.plan.metric)}.")
        texts.append(" ".join(sentences))
    return texts


def shape_in_words(asked: Shape) -> str:
    """Return a shape's demands as a list within a sentence."""
    return "; ".join(wish for wish, _ in _demands_in_words(asked).values())


def _demands_in_words(asked: Shape) -> dict[str, tuple[str, str]]:
    """Return each demand that a shape makes as a wish, and as the subject of a sentence."""
    columns = listing(asked.must, MOST_REQUIRED_COLUMNS)
    phrases = {
        "bands": (f"at most {asked.bands} bands a question", "The limit on bands"),
        "must": (f"always ask about {columns}", f"Asking about {columns}"),
        "no_only_if": ('no "only if"', 'Having no "only if"'),
    }
    return {demand: phrases[demand] for demand in asked.demands}


def _costs_or_gains(cost: Estimate, metric: str, unit: str = "") -> str:
    """Return words such as "costs 1.2%", with the interval."""
    if cost.mean == cost.low == cost.high == 0:
        return "costs nothing"
    size, verb = cost.size_and_side(above="costs", below="gains")
    return f"{verb} {score_text(metric, size.mean)}{unit}{interval_text(metric, size)}"


def reversals(model: Model) -> str:
    """Name the columns with which a model's prediction both rises and falls. Without any, return no text."""
    if not model.reversals:
        return ""
    columns = listing(model.reversals, _MAX_COLUMNS_NAMED)
    which = "it" if len(model.reversals) == 1 else "one of these"
    return (
        f"{capital(model.identity.in_a_sentence)} goes both ways with {columns}: as {which} rises, "
        "the prediction goes up in one place and down in another. If that cannot be right, give it a direction."
    )


def edit_cost(result: Result) -> list[str]:
    """Say what the edits cost against the unedited card, and what the edited card gains over any policy."""
    decision = result.decision
    edited = decision.edited
    if edited is None:
        return []
    noun = edited.model.description.paper_noun
    if not edited.edits:
        return [f"This {noun} is the same as the unedited one."]
    if edited.cost is None:
        return [f"The {noun} learnt from every row, so no rows are left to tell what the edits cost."]

    words = edited.model.words
    write_score = partial(score_text, result.plan.metric)
    in_score = _cost_or_gain(edited.cost.gain, write_score, unit=f" of {result.plan.scoring.title}")
    cost = f"Against the unedited {noun}, on {decision.held_out_in_words}, the edits {in_score}."
    if edited.cost.profit:
        cost += f" For each {PER:,} rows they {_cost_or_gain(edited.cost.profit.times(PER), words.money)}."
    texts = [*edited.model.edit_log[:1], cost]  # The first names the unedited one, with its size.

    if decision.policy and edited.over_policy:
        subject = f"Against today's policy, on the same rows, the edited {noun}"
        texts.append(policy_sentence(None, edited.over_policy, result.plan.metric, subject, words.own.currency))
    texts += [notice.text for notice in result.notices if notice.kind == "edits"]
    return texts


def sides(result: Result) -> TitledTable | None:
    """Return the table of whom the model to take and today's policy act on, and how those rows turned out."""
    policy = result.decision.policy
    if not policy or not is_worth_acting(result):
        return None
    comparison = policy.gains.get(result.decision.recommended.key)
    if not comparison or not comparison.sides:
        return None

    rows = []
    for side, (n_rows, n_events) in zip(_SIDES, comparison.sides, strict=True):
        rate = percent(n_events / n_rows) if n_rows else ""
        rows.append({"Acted on by": side, "Rows": f"{n_rows:,}", "Events": f"{n_events:,}", "Rate": rate})
    reading = (
        f"The held-out rows, by who acts on them. An event is a row whose {result.plan.settings.target} turned out "
        f"to be {event_label(policy.model)}. The two middle lines are those that change sides."
    )
    return TitledTable("Who changes sides", reading, pd.DataFrame(rows))


def event_label(model: Model) -> str:
    """Return the name of the class that a model acts on."""
    return model.classes[model.decision_rule.event or 0]


def _cost_or_gain(loss: Estimate, write: Callable[[float], str], unit: str = "") -> str:
    """Return words such as "cost 1.2%", with the interval. A loss below zero is worded as a gain."""
    size, verb = loss.size_and_side(above="cost", below="gain")
    return f"{verb} {write(size.mean)}{unit}{size.ends(write, '90% interval: ')}"
