"""A decision in sentences and tables, in the analyst's words and currency."""

import math

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.consequences import Consequences, MoneyPrice
from ndt_core.decision.cutoffs import ENOUGH_OF_THE_CAPACITY
from ndt_core.decision.goal import Goal
from ndt_core.models.description.zones import review_of, review_totals, total_chances
from ndt_core.models.model import Model
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number, percent
from ndt_core.tasks.estimate import Estimate
from ndt_core.views.decision.phrases import amount_text, event_label, precise_percent
from ndt_core.wording import TitledTable, capital, count, quote

PER = 1_000  # Figures are scaled to this many rows, which any file can be compared with.


def is_worth_acting(result: Result) -> bool:
    """Return whether a cut-off may be advised, which it may not where the answer has no model to take."""
    return result.verdict is None or result.verdict.has_model_to_take


def headline(result: Result, candidate: Candidate, goal: Goal) -> str:
    """Return in one line where to act with this candidate."""
    if not is_worth_acting(result):
        return "With no model to take, no cut-off is worth acting on"
    if candidate.model.decision_rule.cutoff is None:
        event = quote(candidate.model.words.class_label(goal.event))
        return f"Rows are ranked by their chance of {event}, with no cut-off"
    return instruction(candidate.model)


def instruction(model: Model) -> str:
    """Say when to act and when to refer, with no final stop. A card goes by its total, and any other by the chance.

    The model must have a cut-off.
    """
    words = model.words
    rule = model.decision_rule
    assert rule.cutoff is not None
    review = review_of(rule)
    refer_from, act_from = review or (rule.cutoff, rule.cutoff)

    totals = _acting_totals(model, act_from)
    if not totals:
        chance = f"the chance of {quote(event_label(words))} is {precise_percent(act_from)} or more"
        if review is None:
            return f"{capital(words.act)} where {chance}"
        return f"{capital(words.act)} where {chance}, and {words.refer} from {precise_percent(refer_from)} up to that"

    text = f"{capital(words.act)} at {totals}"
    referred = review_totals(model.description, rule)
    if referred is None:
        return text
    lowest, highest = referred
    if lowest == highest:
        return f"{text}, and {words.refer} at {number(lowest)}"
    return f"{text}, and {words.refer} from {number(lowest)} to {number(highest)}"


def _acting_totals(model: Model, act_from: float) -> str:
    """Return words such as "a total of 21 or more", and none unless the model is a card that acts on some totals."""
    by_total = total_chances(model.description, model.decision_rule)
    if by_total is None:
        return ""
    acting = by_total.within(act_from, math.inf)
    if acting is None or by_total.chances.min() >= act_from:
        return ""
    lowest, highest = acting
    if highest == by_total.totals[-1]:
        return f"a total of {number(lowest)} or more"
    return f"a total of {number(highest)} or less"


def paragraphs(result: Result, candidate: Candidate, goal: Goal) -> list[str]:
    """Say why the cut-off lies where it does, what it did on the held-out rows, and what plain rules cost."""
    if not is_worth_acting(result):
        return []
    decision = result.decision
    consequences = candidate.consequences
    words = candidate.model.words
    is_policy = candidate is decision.policy

    texts = [_explain_cutoff(goal, candidate.model)]
    if is_policy:
        texts = ["The policy's own pass mark decides, whatever the goal."]
    if consequences:
        texts.append(_describe_consequences(consequences, decision.held_out_in_words, words))
    if consequences and not is_policy:
        texts.append(_warn_of_shortfall(goal, consequences))
    if consequences and consequences.referred:
        texts.append(review_sentences(candidate))
    elif goal.refer is not None and review_of(candidate.model.decision_rule) is None and not is_policy:
        texts.append(
            f"No row gets {quote(words.refer)}: next to its cut-off this model gives too many rows the same chance, or "
            "has none to spare. A larger model ranks rows more finely."
        )
    if decision.choices.refit_all and not is_policy:
        texts.append("These figures are those of the same model before it was refitted on the held-out rows too.")
    if decision.money_price:
        texts.append(price_sentence(decision.money_price, result))
    return [text for text in texts if text]


def money_sentence(goal: Goal, words: Vocabulary) -> str:
    """Say what acting costs and what it gains, as numbers or as formulas. The goal must name money."""
    assert goal.money is not None
    gain, cost = goal.money
    return (
        f"{quote(capital(words.act))} costs {amount_text(cost, words)} for a row, and gains {amount_text(gain, words)} "
        f"if that row is {quote(event_label(words))}."
    )


def review_sentences(candidate: Candidate) -> str:
    """Say how many held-out rows are referred and what the figures assume of them, or nothing if there is no zone."""
    consequences = candidate.consequences
    if consequences is None or consequences.referred is None:
        return ""
    referred = consequences.referred
    words = candidate.model.words
    if not referred.rows:
        return f"None of those rows lies in the zone for {quote(words.refer)}."
    text = (
        f"{quote(capital(words.refer))} applies to {count(referred.rows, 'row')}, or "
        f"{percent(referred.rows / consequences.rows)}, with {referred.events:,} {quote(event_label(words))} among "
        "them. Nobody knows what a reviewer would decide, so all other figures count each of them as the cut-off "
        "alone would decide it"
    )
    if referred.most_to_gain is None:
        return f"{text}."
    return (
        f"{text}, and charge nothing for the review. Reviewers who were never wrong would add "
        f"{words.money(PER * referred.most_to_gain)} for every {PER:,} rows, and poor ones could lose money."
    )


def price_sentence(price: MoneyPrice, result: Result) -> str:
    """Say what the best plain rules and their strongest rival earn, and what the difference is."""
    words = result.decision.recommended.model.words
    rules = _name_best_of_family(result, price.rules)
    rival = _name_best_of_family(result, price.rival)
    cost = price.difference.times(PER)
    conclusion = f"So plain rules cost {_money_text(cost, words)}."
    if cost.mean <= 0:
        conclusion = f"So plain rules cost nothing: they are ahead by {_money_text(cost.negated(), words)}."
    return (
        f"For every {PER:,} rows, the best plain rules, {rules}, make {words.money(PER * price.rules_profit)}. Their "
        f"strongest rival, {rival}, makes {words.money(PER * price.rival_profit)}. {conclusion}"
    )


def consequences_table(consequences: Consequences) -> TitledTable:
    """Return the table of the held-out rows that are acted on, and of the events that are caught and missed."""
    n_acted_on = consequences.acted_on
    n_events = consequences.events
    n_caught = consequences.caught
    sensitivity = consequences.sensitivity
    miss_rate = None
    if sensitivity:
        miss_rate = Estimate(1 - sensitivity.mean, low=1 - sensitivity.high, high=1 - sensitivity.low)

    rows = [
        _share_row("Acted on", n_acted_on, consequences.rows, consequences.share_acted_on),
        _share_row("Events caught (sensitivity)", n_caught, n_events, sensitivity),
        _share_row("Events missed", n_events - n_caught, n_events, miss_rate),
        _share_row("Rightly acted on (precision)", n_caught, n_acted_on, consequences.precision),
    ]
    reading = "These rows played no part in the model or in its cut-off."
    if consequences.referred:
        reading += " A row in the zone for review counts as the cut-off alone would decide it."
    return TitledTable("What follows from the cut-off", reading, pd.DataFrame(rows))


def every_model(result: Result) -> TitledTable:
    """Return the table of what each offered model does for the analyst's goal."""
    rows = []
    for candidate in result.decision.offered.values():
        consequences = candidate.consequences
        if not consequences:
            continue
        row = {
            "Model": candidate.model.title,
            "Acted on": f"{consequences.acted_on:,}",
            "Caught": f"{consequences.caught:,}",
        }
        if consequences.profit:
            row[f"Profit for {PER:,} rows"] = candidate.model.words.money(PER * consequences.profit.mean)
        rows.append(row)
    reading = (
        "On the same held-out rows. The best of several always looks a little better here than it will on new rows."
    )
    return TitledTable("The same goal with each model", reading, pd.DataFrame(rows))


def _money_text(money: Estimate, words: Vocabulary) -> str:
    return money.text(words.money, "90% interval: ")


def _explain_cutoff(goal: Goal, model: Model) -> str:
    """Say how the goal sets the cut-off."""
    words = model.words
    cutoff = model.decision_rule.cutoff
    if cutoff is None:
        return (
            f"The model's own prediction counts as {quote(words.act)}. Give a gain and a cost, a capacity or a "
            "sensitivity to set a cut-off."
        )
    chance = f"a chance of {precise_percent(cutoff)}"
    event = quote(event_label(words))
    if goal.formulas:
        return (
            f"{money_sentence(goal, words)} Over the rows that the model learnt from, a cut-off at {chance} has the "
            "most expected profit."
        )
    if goal.money:
        return f"{money_sentence(goal, words)} So that pays from {chance}, which is the cut-off."
    if goal.capacity is not None:
        return (
            f"At most {precise_percent(goal.capacity)} of the rows can get {quote(words.act)}. The cut-off, {chance} "
            f"of {event}, is the lowest that keeps to that on the rows that the model learnt from."
        )
    if goal.sensitivity is not None:
        return (
            f"You must catch {precise_percent(goal.sensitivity)} of the rows that are {event}. By cross-validation, a "
            f"cut-off at {chance} should do that."
        )
    return f"The cut-off, {chance} of {event}, is where the model's own prediction changes."


def _describe_consequences(consequences: Consequences, rows: str, words: Vocabulary) -> str:
    n_missed = consequences.events - consequences.caught
    subject = "The model"
    if consequences.referred:
        subject = "The cut-off alone"
    text = (
        f"Among {rows} there were {consequences.events:,} {quote(event_label(words))}. {subject} would say "
        f"{quote(words.act)} for {count(consequences.acted_on, 'row')}, and so catch {consequences.caught:,} and miss "
        f"{n_missed:,}."
    )
    if consequences.profit and consequences.acted_on:
        profit = _money_text(consequences.profit.times(PER), words)
        text += f" For every {PER:,} rows that is a profit of {profit}, against {quote(words.leave)} for all."
    if consequences.estimated_rows:
        text += f" The average amount stands in for a missing one in {count(consequences.estimated_rows, 'row')}."
    return text


def _warn_of_shortfall(goal: Goal, consequences: Consequences) -> str:
    """Return a warning if the held-out rows do not bear the goal out, and else no text."""
    sensitivity = consequences.sensitivity
    profit = consequences.profit
    if goal.capacity is not None and consequences.share_acted_on.high < ENOUGH_OF_THE_CAPACITY * goal.capacity:
        return (
            "Much of your capacity is left unused: this model gives many rows the same chance, and the next "
            "group would not fit. A larger model ranks rows more finely."
        )
    if goal.sensitivity is not None and sensitivity and sensitivity.high < goal.sensitivity:
        return "The held-out rows fall short of that sensitivity. Ask for a higher one, or try another model."
    if not consequences.acted_on:
        return "No held-out row reaches the cut-off. A larger model may find a few that do."
    if profit and profit.high < 0:
        return "Acting lost money on these rows: the model's chances were too high there. Do not use this cut-off."
    if profit and profit.low <= 0:
        return "The interval includes zero, so these rows cannot show that acting pays."
    return ""


def _name_best_of_family(result: Result, name: str) -> str:
    """Name a family's best model with its size, as the model on screen may be another of the same family."""
    family = result.plan.contenders[name].in_a_sentence
    if name not in result.decision.by_family:
        return family
    model = result.decision.best(name).model
    size = ", ".join(model.form.size_words(model.identity.setting))
    if not size:
        return family
    return f"{family} ({size})"


def _share_row(what: str, part: int, whole: int, share: Estimate | None) -> dict[str, str]:
    row = {"What": what, "Held-out rows": f"{part:,} of {whole:,}", "Share": "undefined", "90% interval": ""}
    if share:
        row["Share"] = f"{share.mean:.1%}"
        row["90% interval"] = f"{share.low:.1%} to {share.high:.1%}"
    return row
