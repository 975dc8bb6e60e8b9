"""What the brief says, in words for someone who has never seen the product. Nothing here names a family or a test."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.models.drivers import Driver
from ndt_core.models.evaluation.subgroups import acted_on_class
from ndt_core.models.model import Model
from ndt_core.numerals import amount, percent, points
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.decision.words import PER
from ndt_core.wording import TitledTable, count, quote

_MEANINGS = {
    "accuracy": "the share of the cases that it gets right",
    "balanced_accuracy": "the share that it gets right, with every outcome counting equally however rare",
    "macro_f1": "a blend of how many of each outcome it finds and how often it is right when it names one",
    "roc_auc": "how often it ranks a case with an outcome above one without",
    "r2": "the share of the variation that it explains",
    "d2_absolute_error": "the share of a plain guess's error that it removes",
}
_NOTABLE_MISS, _BY_CHANCE, _BANDS = 0.03, 0.01, 5


def kind_of(model: Model) -> str:
    layout, questions = model.description.layout, count(model.questions, "question")
    if layout == "card":
        return f"a scorecard of {questions}"
    if layout in ("leaf_tree", "rule_list"):
        return f"a decision tree of {questions}" if layout == "leaf_tree" else f"a list of rules with {questions}"
    return (
        f"a formula of {count(model.questions, 'term')}"
        if layout == "formula"
        else "a black box, which nobody can read"
    )


def _score(score: float) -> str:
    return f"{points(score)}%"


def _likely(estimate: Estimate, write: Callable[[float], str] = amount) -> str:
    return estimate.text(write, "likely ")


def _subject(model: Model) -> str:
    event = acted_on_class(model.decision)
    return model.target if event is None else f"the chance that {model.target} is {quote(model.classes[event])}"


def headline(result: Result, final: Candidate) -> str:
    model = final.model
    if result.verdict and result.verdict.answer == "no_signal":
        return f"Do not act on a model: none predicts {model.target} better than chance"
    if (cutoff := model.decision.cutoff) is None:
        return f"Predict {model.target} with {kind_of(model)}"
    sheet = model.wording.sheet()
    mark = next((each.lowest for each in sheet.ranges if each.passes), None) if sheet else None
    where = f"Act where {_subject(model)} is {percent(cutoff)} or more"
    return where if mark is None else f"{where}: that is, from {count(mark, 'point')} on the card"


def _worth(result: Result, final: Candidate) -> list[str]:
    goal, found = result.decision.choices.goal, final.consequences
    if not goal or not found:
        return []
    acted, caught, events = (round(PER * each / found.rows) for each in (found.acted_on, found.caught, found.events))
    text = f"Of every {PER:,} cases, {events:,} turn out {quote(goal.event)}."
    text += f" The model picks out {acted:,} cases, and {caught:,} of those {events:,} are among them."
    if found.profit:
        text += (
            f" With a gain of {goal.gain:,g} for each one reached and a cost of {goal.cost:,g} for each case acted on,"
        )
        text += f" that is worth {_likely(found.profit.times(PER))}."
    elif goal.capacity is not None:
        text += f" It is set to act on at most {percent(goal.capacity)} of the cases."
    elif goal.sensitivity is not None:
        text += f" It is set to catch {percent(goal.sensitivity)} of them."
    return [text]


def _more_or_less(gain: Estimate, write: Callable[[float], str], unit: str = "") -> str:
    own = gain if gain.mean >= 0 else gain.negated()
    return f"{write(own.mean)}{unit} {'more' if own is gain else 'less'}{own.ends(write, 'likely ')}"


def alternative(model: Model, cost: Estimate) -> str:
    change = _more_or_less(cost.negated(), points, " percentage points")
    return f"The best short alternative is {kind_of(model)}, which follows. It scores {change}."


def _against_policy(result: Result, final: Candidate) -> list[str]:
    policy, edited = result.decision.policy, result.decision.edited
    if not policy or not (found := edited.over_policy if edited else policy.gains.get(final.key)):
        return []
    text = f"Against today's policy it scores {_more_or_less(found.gain, points, ' percentage points')}"
    text += (
        f", and for every {PER:,} cases earns {_more_or_less(found.profit.times(PER), amount)}."
        if found.profit
        else "."
    )
    if (found.profit or found.gain).low < 0 < (found.profit or found.gain).high:
        text += " That difference could be chance."
    if found.sides:
        (new, new_events), (dropped, dropped_events) = found.sides[1:3]
        event = quote(policy.model.classes[policy.model.decision.event or 0])
        text += (
            f" Of the {count(result.decision.held_out_rows, 'test case')}, it acts on {new:,} that the policy leaves, "
            f"of which {new_events:,} turned out {event}. It leaves {dropped:,} that the policy acts on, "
            f"of which {dropped_events:,} did."
        )
    return [text]


def _against_the_best(result: Result, final: Candidate) -> list[str]:
    """An edited card is as far behind as the one that it came from, and further by what its edits cost."""
    board, edited, metric = result.board, result.decision.edited, result.plan.metric
    promised = final.model.training.promised.get(metric) if final.model.training else None
    if promised is None:
        return ["The model was fitted on all the cases, so it has no test score of its own."]
    score = _likely(promised, _score)
    text = f"On cases that it had not seen it scores {score}, which is {_MEANINGS[metric]}."
    if verdict := result.verdict:
        text += f" Guessing scores {_score(board.mean(board.of_kind('baseline')[0]))}."
        behind = max(board.mean(name) for name in (*board.rules, *board.rivals)) - verdict.take.score
        if not edited:
            text += (
                f" The strongest model that was tried, readable or not, scores {points(behind)} percentage points more."
                if round(100 * behind, 1) > 0
                else " No model that was tried, readable or not, does better."
            )
    if edited and edited.cost and edited.edits:
        change = _more_or_less(edited.cost.gain.negated(), points, " percentage points")
        text += f" With the analyst's edits it scores {change} than without."
    return [text]


def decision(result: Result, final: Candidate) -> list[str]:
    first = f"The model is {kind_of(final.model)}. It gives {_subject(final.model)} for each case."
    said = [first] * (final.model.decision.cutoff is not None)  # else the headline has said it
    return [*said, *_worth(result, final), *_against_policy(result, final), *_against_the_best(result, final)]


def way_of(driver: Driver, model: Model) -> str:
    if driver.ends:
        return (
            ""
            if driver.ends[0] == driver.ends[1]
            else f"highest for {quote(driver.ends[0], 30)}, lowest for {quote(driver.ends[1], 30)}"
        )
    more = "later" if model.encoder.by_name[driver.column].kind == "date" else "higher"
    return {1: f"{more} raises it", -1: f"{more} lowers it", 0: "it goes both ways", None: ""}[driver.way]


def drivers_reading(model: Model) -> str:
    return (
        f"Each bar is a column's share in moving {_subject(model)}, with the other columns held still. "
        "That is what the model goes by, and need not be a cause."
    )


def errors(result: Result, final: Candidate) -> list[str]:
    """How wrong one prediction may be."""
    model, found = final.model, final.consequences
    if not model.classes:
        if not final.diagnostics:
            return []
        bands = [final.diagnostics[round(share * (len(final.diagnostics) - 1))][1] for share in (0.1, 0.9)]
        bands = [float(f"{each:.3g}") for each in bands]
        ranges = model.decision.columns(np.array(bands)[:, None])
        low, high = (
            f"a prediction of {amount(each)} means {amount(start)} to {amount(end)}"
            for each, start, end in zip(bands, ranges["low"], ranges["high"], strict=True)
        )
        return [
            f"A prediction of {model.target} is typically off by {amount(final.held_out[TYPICAL_ERROR])}. "
            f"For eight cases in ten, {low}, and {high}. "
            "The other two in ten lie outside that range, some of them far."
        ]
    if found and found.precision and found.acted_on < found.rows:
        event, left = (
            quote(model.classes[model.decision.event or 0]),
            (found.events - found.caught) / (found.rows - found.acted_on),
        )
        return [
            f"Of 100 cases that are acted on, about {100 * found.precision.mean:.0f} turn out {event} and "
            f"{100 - round(100 * found.precision.mean)} do not. "
            f"Of 100 that are left, about {100 * left:.0f} turn out {event} all the same."
        ]
    counts = np.array(final.diagnostics).reshape(-1, len(model.classes))
    said = [
        f"Of 100 cases that it calls {quote(label)}, about {100 * counts[place, place] / total:.0f} are."
        for place, (label, total) in enumerate(zip(model.classes, counts.sum(axis=0), strict=True))
        if total
    ]
    return [" ".join(said[:6])] if said else []


def at_their_word(final: Candidate) -> tuple[str, TitledTable] | None:
    """Whether the stated chances came true, by Hosmer and Lemeshow's test and by the size of the misses."""
    if not final.model.classes or not final.calibration:
        return None
    bins = np.array([(each.stated * each.rows, each.observed * each.rows, each.rows) for each in final.calibration])
    event = acted_on_class(final.model.decision) if len(final.model.classes) == 2 else None
    if event == 0:  # the bins were measured before any goal, for the second class
        bins[:, :2] = bins[:, 2:] - bins[:, :2]
        bins = bins[::-1]
    sums = np.array([part.sum(axis=0) for part in np.array_split(bins, min(len(bins), _BANDS))])
    stated, observed, rows = sums[:, 0] / sums[:, 2], sums[:, 1] / sums[:, 2], sums[:, 2]
    misses, worst = observed - stated, int(np.abs(observed - stated).argmax())
    surprise = special.chdtrc(len(rows), (rows * misses**2 / np.maximum(stated * (1 - stated), 1e-3)).sum())
    if surprise < _BY_CHANCE and abs(misses[worst]) > _NOTABLE_MISS:
        text = "The chances cannot all be taken at their word: "
        text += f"where the model said {percent(stated[worst])}, it came to {percent(observed[worst])}."
    elif rows.sum() < 100:
        text = "There are too few test cases to tell whether the chances can be taken at their word."
    else:
        text = "The chances can be taken at their word: what the model said is what happened, give or take chance."
    whose = "its likeliest outcome" if event is None else _subject(final.model).removeprefix("the chance ")
    frame = pd.DataFrame([["It came to", *map(percent, observed)]], columns=["Where it said", *map(percent, stated)])
    return text, TitledTable(
        "", f"The test cases in bands, by the chance of {whose}.".replace("of that ", "that "), frame
    )


def limits(result: Result, final: Candidate) -> list[str]:
    tested = (
        "later cases than it learnt from"
        if result.plan.settings.time
        else "cases from the same period that it learnt from"
    )
    return [
        f"It holds for cases like those in the table. It was tested on {tested}, and will age as they change.",
        "It knows only the cases whose outcome was recorded. It has not seen the like of any that were turned away.",
        "It predicts, and does not show what would happen if a case, or what is done with it, were changed.",
    ]


def next_month(result: Result, final: Candidate) -> list[str]:
    model, metric, found = final.model, result.plan.metric, final.consequences
    checks = ["That no column has shifted, as when a unit or a spelling changes."]
    if found and model.decision.cutoff is not None:
        checks.append(f"That the share acted on stays near {_likely(found.share_acted_on, percent)}.")
    if model.training and (promised := model.training.promised.get(metric)) and promised.has_interval:
        checks.append(f"Once outcomes are known, that the score has not fallen clearly below {_score(promised.low)}.")
    return checks + ["That the gaps between groups have not grown."] * bool(result.decision.choices.by)
