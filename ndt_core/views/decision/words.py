"""A decision in sentences and tables. Figures are scaled to 1,000 rows, which any file can be compared with."""

import pandas as pd

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.consequences import Consequences, MoneyPrice
from ndt_core.decision.cutoffs import ENOUGH_OF_THE_CAPACITY
from ndt_core.decision.goal import Goal
from ndt_core.numerals import amount
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import TitledTable, count

PER = 1_000


def _share(value: float) -> str:
    return f"{100 * value:.4g}%"


def _with_interval(estimate: Estimate) -> str:
    return estimate.text(amount, "90% interval: ")


def headline(result: Result, final: Candidate, goal: Goal) -> str:
    if result.verdict and result.verdict.answer == "no_signal":
        return "With no signal, no cut-off is worth acting on"
    if (cutoff := final.model.decision.cutoff) is None:
        return f"Rows are ranked by the probability of {goal.event}, with no cut-off"
    return f"Act where the probability of {goal.event} is {_share(cutoff)} or more"


def _why(goal: Goal) -> str:
    if goal.money:
        return f"From there on, the gain of {goal.gain:,g} for each event reached pays for the cost of {goal.cost:,g}."
    if goal.capacity is not None:
        return f"That is the lowest cut-off that acts on at most {_share(goal.capacity)} of the fitted rows."
    if goal.sensitivity is not None:
        return f"By cross-validation on the fitted rows, that should catch {_share(goal.sensitivity)} of the events."
    return (
        "The model's own prediction counts as acting. Give a gain and a cost, a capacity or a sensitivity to set one."
    )


def _warning(goal: Goal, found: Consequences) -> str:
    if goal.capacity is not None and found.share_acted_on.high < ENOUGH_OF_THE_CAPACITY * goal.capacity:
        return (
            "Much of your capacity is left unused: this model gives many rows the same probability, and the next "
            "group would not fit. A larger model ranks rows more finely."
        )
    if goal.sensitivity is not None and found.sensitivity and found.sensitivity.high < goal.sensitivity:
        return "The held-out rows fall short of that sensitivity. Ask for a higher one, or try another model."
    if not found.acted_on:
        return "No held-out row reaches the cut-off. A larger model may find a few that do."
    if found.profit and found.profit.high < 0:
        return (
            "Acting lost money on these rows: the model's probabilities were too high there. Do not use this cut-off."
        )
    if found.profit and found.profit.low <= 0:
        return "The interval includes zero, so these rows cannot show that acting pays."
    return ""


def _at_its_best(result: Result, name: str) -> str:
    """With its size, as the model on screen may be another of the same family."""
    called = result.plan.contenders[name].in_a_sentence
    model = result.decision.best(name).model if name in result.decision.by_family else None
    size = ", ".join(model.form.size_words(model.identity.setting)) if model else ""
    return f"{called} ({size})" if size else called


def price_sentence(price: MoneyPrice, result: Result) -> str:
    rules, rival = (_at_its_best(result, name) for name in (price.rules, price.rival))
    cost = price.difference.times(PER)
    verdict = "So plain rules cost" if cost.mean > 0 else "So plain rules cost nothing: their price is"
    return (
        f"For each {PER:,} rows, the best plain rules, {rules}, make {amount(PER * price.rules_profit)}. Their "
        f"strongest rival, {rival}, makes {amount(PER * price.rival_profit)}. {verdict} {_with_interval(cost)}."
    )


def paragraphs(result: Result, final: Candidate, goal: Goal) -> list[str]:
    """Why the cut-off lies there, what it did on the held-out rows, and what plain rules cost."""
    is_policy = result.decision.policy is not None and final is result.decision.policy
    found, texts = (
        final.consequences,
        ["The policy's own pass mark decides, whatever the goal." if is_policy else _why(goal)],
    )
    if found:
        texts[0] += (
            f" On {count(found.rows, 'held-out row')} it acts on {found.acted_on:,}, catches {found.caught:,} of the "
            f"{count(found.events, 'event')} and misses {found.events - found.caught:,}."
        )
        if found.profit and found.acted_on:
            texts[0] += f" For each {PER:,} rows, that is a profit of {_with_interval(found.profit.times(PER))}."
        texts.append("" if is_policy else _warning(goal, found))
    if result.decision.choices.refit_all and not is_policy:
        texts.append("These figures are those of the same model before it was refitted on the held-out rows too.")
    if result.decision.money_price:
        texts.append(price_sentence(result.decision.money_price, result))
    return [text for text in texts if text]


def consequences_table(found: Consequences) -> TitledTable:
    def row(what: str, rows: str, share: Estimate | None) -> dict[str, str]:
        shares = (f"{share.mean:.1%}", f"{share.low:.1%} to {share.high:.1%}") if share else ("undefined", "")
        return {"What": what, "Held-out rows": rows, "Share": shares[0], "90% interval": shares[1]}

    caught = found.sensitivity
    missed = caught and Estimate(1 - caught.mean, 1 - caught.high, 1 - caught.low)
    return TitledTable(
        "What follows from the cut-off",
        "These rows played no part in the model or in its cut-off.",
        pd.DataFrame(
            [
                row("Acted on", f"{found.acted_on:,} of {found.rows:,}", found.share_acted_on),
                row("Events caught (sensitivity)", f"{found.caught:,} of {found.events:,}", caught),
                row("Events missed", f"{found.events - found.caught:,} of {found.events:,}", missed),
                row("Rightly acted on (precision)", f"{found.caught:,} of {found.acted_on:,}", found.precision),
            ]
        ),
    )


def every_model(result: Result) -> TitledTable:
    rows = [
        {
            "Model": final.model.title,
            "Acted on": f"{found.acted_on:,}",
            "Caught": f"{found.caught:,}",
            **({f"Profit for {PER:,} rows": amount(PER * found.profit.mean)} if found.profit else {}),
        }
        for final in result.decision.offered.values()
        if (found := final.consequences)
    ]
    return TitledTable(
        "The same goal with each model",
        "On the same held-out rows. The best of several always looks a little better here than it will on new rows.",
        pd.DataFrame(rows),
    )
