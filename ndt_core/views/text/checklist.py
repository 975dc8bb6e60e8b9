"""Sentences on a run's checklist: what it costs, and whether it has all the boxes that were asked for."""

from collections.abc import Callable
from functools import partial

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.cutoffs import ENOUGH_OF_THE_CAPACITY
from ndt_core.decision.sentences import policy_sentence
from ndt_core.numerals import percent, score_text
from ndt_core.tasks.estimate import Estimate
from ndt_core.views.decision.words import PER, is_worth_acting
from ndt_core.views.plain_text import paragraph
from ndt_core.wording import count


def checklist_cost(result: Result) -> list[str]:
    """Say what the checklist costs against the model to take, and what else its owner must know. It may be nothing."""
    decision = result.decision
    checklist = decision.checklist
    if checklist is None:
        return []
    if not is_worth_acting(result):
        return ["No model is shown to work on new rows, so do not act on this checklist."]

    texts = [_against_model_to_take(result, checklist), _missing_boxes(result, checklist), _reach(result, checklist)]
    if checklist.over_policy:
        subject = "Against today's policy, on the same rows, the checklist"
        currency = checklist.model.words.own.currency
        texts.append(policy_sentence(None, checklist.over_policy, result.plan.metric, subject, currency))
    return [text for text in texts if text]


def terminal_blocks(result: Result) -> list[str]:
    """Return the checklist and what it costs, if the run has one."""
    checklist = result.decision.checklist
    if checklist is None:
        return []
    cost = "\n".join([checklist.model.title, *map(paragraph, checklist_cost(result))])
    if checklist is result.decision.in_hand:  # It stands under the answer already.
        return [cost]
    reading, *lines = checklist.model.wording.lines()
    return [cost, "\n".join([paragraph(reading), *lines])]


def _against_model_to_take(result: Result, checklist: Candidate) -> str:
    decision = result.decision
    take = decision.recommended
    comparison = checklist.gains.get(take.key)
    if comparison is None:  # No fitted model obeys the directions.
        return ""
    subject = "the checklist"
    if decision.choices.refit_all:
        subject = "such a checklist, fitted without them,"

    loss, more_or_less = comparison.gain.size_and_side(above="less", below="more")
    write_score = partial(score_text, result.plan.metric)
    text = (
        f"On {decision.held_out_in_words}, {subject} scores {write_score(loss.mean)} {more_or_less} in "
        f"{result.plan.scoring.title} than the model to take ({take.model.title}).{_doubt(loss, write_score)}"
    )
    if comparison.profit:
        loss, more_or_less = comparison.profit.times(PER).size_and_side(above="less", below="more")
        money = checklist.model.words.money
        text += f" For each {PER:,} rows it earns {money(loss.mean)} {more_or_less}.{_doubt(loss, money)}"
    return text


def _doubt(size: Estimate, write: Callable[[float], str]) -> str:
    """Return a sentence, after a space, on how sure a difference is. `size` has been turned so as not to be below 0."""
    if not size.has_interval or size.low == size.high:
        return ""
    if size.low <= 0:
        return " That could be chance."
    return f" The 90% interval is {write(size.low)} to {write(size.high)}."


def _missing_boxes(result: Result, checklist: Candidate) -> str:
    asked = result.decision.choices.checklist
    n_boxes = checklist.model.questions
    if asked is None or n_boxes >= asked:
        return ""
    verb = "is" if n_boxes == 1 else "are"
    return (
        f"You asked for {count(asked, 'box', 'boxes')}, but only {n_boxes} {verb} worth having: no further box "
        "makes the count a clearly better guide."
    )


def _reach(result: Result, checklist: Candidate) -> str:
    """Say so if the goal leaves the checklist with no row to act on, or with much of the capacity unused."""
    goal = result.decision.choices.goal
    if goal is None or checklist.consequences is None:
        return ""
    sheet = checklist.model.wording.sheet()
    assert sheet is not None
    if sheet.first_passing is None:
        return (
            "No count of ticks meets your goal, so the checklist acts on no row. Ask for more boxes, or ease the goal."
        )
    share = checklist.consequences.share_acted_on.mean
    if goal.capacity is not None and share < ENOUGH_OF_THE_CAPACITY * goal.capacity:
        return (
            f"It acts on only {percent(share)} of the rows, where you can act on {percent(goal.capacity)}: from one "
            "tick fewer it would act on too many."
        )
    return ""
