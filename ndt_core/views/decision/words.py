"""A decision in sentences and tables."""

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.consequences import Consequences, MoneyPrice
from ndt_core.decision.cutoffs import ENOUGH_OF_THE_CAPACITY
from ndt_core.decision.goal import Goal
from ndt_core.numerals import amount
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import TitledTable, count

PER = 1_000  # Figures are scaled to this many rows, which any file can be compared with.


def is_worth_acting(result: Result) -> bool:
    """Return whether a cut-off may be advised, which it may not where the answer has no model to take."""
    return result.verdict is None or result.verdict.has_model_to_take


def headline(result: Result, candidate: Candidate, goal: Goal) -> str:
    """Return in one line where to act with this candidate."""
    if not is_worth_acting(result):
        return "With no model to take, no cut-off is worth acting on"
    cutoff = candidate.model.decision_rule.cutoff
    if cutoff is None:
        return f"Rows are ranked by the probability of {goal.event}, with no cut-off"
    return f"Act where the probability of {goal.event} is {_precise_percent(cutoff)} or more"


def paragraphs(result: Result, candidate: Candidate, goal: Goal) -> list[str]:
    """Say why the cut-off lies where it does, what it did on the held-out rows, and what plain rules cost."""
    if not is_worth_acting(result):
        return []
    decision = result.decision
    consequences = candidate.consequences
    is_policy = candidate is decision.policy

    opening = _explain_cutoff(goal)
    if is_policy:
        opening = "The policy's own pass mark decides, whatever the goal."
    if consequences:
        opening += f" {_describe_consequences(consequences, decision.held_out_in_words)}"
    texts = [opening]

    if consequences and not is_policy:
        texts.append(_warn_of_shortfall(goal, consequences))
    if decision.choices.refit_all and not is_policy:
        texts.append("These figures are those of the same model before it was refitted on the held-out rows too.")
    if decision.money_price:
        texts.append(price_sentence(decision.money_price, result))
    return [text for text in texts if text]


def price_sentence(price: MoneyPrice, result: Result) -> str:
    """Say what the best plain rules and their strongest rival earn, and what the difference is."""
    rules = _name_best_of_family(result, price.rules)
    rival = _name_best_of_family(result, price.rival)
    cost = price.difference.times(PER)
    conclusion = "So plain rules cost nothing: their price is"
    if cost.mean > 0:
        conclusion = "So plain rules cost"
    return (
        f"For each {PER:,} rows, the best plain rules, {rules}, make {amount(PER * price.rules_profit)}. Their "
        f"strongest rival, {rival}, makes {amount(PER * price.rival_profit)}. {conclusion} {_money_text(cost)}."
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
            row[f"Profit for {PER:,} rows"] = amount(PER * consequences.profit.mean)
        rows.append(row)
    reading = (
        "On the same held-out rows. The best of several always looks a little better here than it will on new rows."
    )
    return TitledTable("The same goal with each model", reading, pd.DataFrame(rows))


def _precise_percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _money_text(money: Estimate) -> str:
    return money.text(amount, "90% interval: ")


def _explain_cutoff(goal: Goal) -> str:
    """Say how the goal sets the cut-off."""
    if goal.money:
        return f"From there on, the gain of {goal.gain:,g} for each event reached pays for the cost of {goal.cost:,g}."
    if goal.capacity is not None:
        capacity = _precise_percent(goal.capacity)
        return f"That is the lowest cut-off that acts on at most {capacity} of the fitted rows."
    if goal.sensitivity is not None:
        sensitivity = _precise_percent(goal.sensitivity)
        return f"By cross-validation on the fitted rows, that should catch {sensitivity} of the events."
    return (
        "The model's own prediction counts as acting. Give a gain and a cost, a capacity or a sensitivity to set one."
    )


def _describe_consequences(consequences: Consequences, rows: str) -> str:
    n_missed = consequences.events - consequences.caught
    text = (
        f"On {rows} it acts on {consequences.acted_on:,}, catches "
        f"{consequences.caught:,} of the {count(consequences.events, 'event')} and misses {n_missed:,}."
    )
    if consequences.profit and consequences.acted_on:
        text += f" For each {PER:,} rows, that is a profit of {_money_text(consequences.profit.times(PER))}."
    return text


def _warn_of_shortfall(goal: Goal, consequences: Consequences) -> str:
    """Return a warning if the held-out rows do not bear the goal out, and else no text."""
    sensitivity = consequences.sensitivity
    profit = consequences.profit
    if goal.capacity is not None and consequences.share_acted_on.high < ENOUGH_OF_THE_CAPACITY * goal.capacity:
        return (
            "Much of your capacity is left unused: this model gives many rows the same probability, and the next "
            "group would not fit. A larger model ranks rows more finely."
        )
    if goal.sensitivity is not None and sensitivity and sensitivity.high < goal.sensitivity:
        return "The held-out rows fall short of that sensitivity. Ask for a higher one, or try another model."
    if not consequences.acted_on:
        return "No held-out row reaches the cut-off. A larger model may find a few that do."
    if profit and profit.high < 0:
        return (
            "Acting lost money on these rows: the model's probabilities were too high there. Do not use this cut-off."
        )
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
