"""Sentences and tables on what the analyst brought: directions, today's policy and edits."""

from collections.abc import Callable

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Comparison
from ndt_core.decision.sentences import policy_sentence
from ndt_core.models.model import Model
from ndt_core.numerals import amount, percent, points
from ndt_core.study.directing import direction_sentences
from ndt_core.tasks.estimate import Estimate
from ndt_core.views.decision.words import PER
from ndt_core.wording import TitledTable, capital, count, listing, unquoted_listing


def directions(result: Result) -> str:
    """What is guaranteed, and which models are withheld for it. A run with no directions has no words."""
    plan = result.plan
    if not (said := direction_sentences(plan.settings, plan.classes)):
        return ""
    said.append("That holds for every possible row, in every model that is offered.")
    if left := [
        plan.contenders[name].in_a_sentence for name in result.decision.by_family if name not in result.decision.offered
    ]:
        said.append(f"These cannot be shown to obey, and are not offered: {unquoted_listing(left, 9)}.")
    return " ".join(said)


def reversals(model: Model) -> str:
    if not model.reversals:
        return ""
    which = "it" if len(model.reversals) == 1 else "one of these"
    return (
        f"{capital(model.identity.in_a_sentence)} goes both ways with {listing(model.reversals, 8)}: as {which} rises, "
        "the prediction goes up in one place and down in another. If that cannot be right, give it a direction."
    )


def _loss(lost: Estimate, write: Callable[[float], str], unit: str) -> str:
    verb, own = ("cost", lost) if lost.mean >= 0 else ("gain", lost.negated())
    return f"{verb} {write(own.mean)}{unit}{own.ends(write, '90% interval: ')}"


def edit_cost(result: Result) -> list[str]:
    """What the edits cost against the unedited card, and what that card gains over any policy."""
    if (edited := result.decision.edited) is None:
        return []
    if not edited.edits:
        return ["This card is the same as the unedited one."]
    if edited.cost is None:
        return ["The card learnt from every row, so no rows are left to tell what the edits cost."]
    text = (
        f"Against the unedited card, on {count(result.decision.held_out_rows, 'held-out row')}, the edits "
        f"{_loss(edited.cost.gain, points, f' points of {result.plan.scoring.title}')}."
    )
    if edited.cost.profit:
        text += f" For each {PER:,} rows they {_loss(edited.cost.profit.times(PER), amount, '')}."
    found = [text]
    if result.decision.policy and edited.over_policy:
        who = "Against today's policy, on the same rows, the edited card"
        found.append(policy_sentence(None, edited.over_policy, result.plan.metric, who))
    return found + [n.text for n in result.notices if n.kind == "edits"]


def over_policy(result: Result) -> Comparison | None:
    """That of the model to take."""
    policy = result.decision.policy
    return policy.gains.get(result.decision.recommended.key) if policy else None


def sides(result: Result) -> TitledTable | None:
    """Whom the model to take and today's policy act on, and how those rows turned out."""
    found, policy = over_policy(result), result.decision.policy
    if not policy or not found or not found.sides:
        return None
    event = policy.model.classes[policy.model.decision.event or 0]
    who = ("Both", "Only the model to take", "Only today's policy", "Neither")
    rows = [
        {
            "Acted on by": name,
            "Rows": f"{rows:,}",
            "Events": f"{events:,}",
            "Rate": percent(events / rows) if rows else "",
        }
        for name, (rows, events) in zip(who, found.sides, strict=True)
    ]
    return TitledTable(
        "Who changes sides",
        f"The held-out rows, by who acts on them. An event is a row whose {result.plan.settings.target} turned out "
        f"to be {event}. The two middle lines are those that change sides.",
        pd.DataFrame(rows),
    )
