"""The model to take: the one that asks the fewest questions among those within the margin of the best."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from ndt_core.study.final.choices import Choices
from ndt_core.study.final.final_models import ADVICE, FinalModels
from ndt_core.study.verdict.answer import Judge
from ndt_core.study.verdict.earlier_advice import earlier_advice
from ndt_core.study.verdict.offers import Choice, offers

READABLE_QUESTIONS = 10
Objection = Literal["too big", "not plain", "black box", "score", "goal", "ranking", "questions"]


@dataclass(frozen=True)
class Advice:
    """`readable` is the best plain rules of at most `READABLE_QUESTIONS` questions.

    `passed_over` holds, for each family with a model that is no bigger than `take` and scores more, the best such model
    and why it is not taken. Advice that `is_earlier` follows the rule of the release that made the run.
    """

    take: Choice
    readable: Choice | None
    passed_over: dict[Choice, Objection] = field(default_factory=dict)
    is_earlier: bool = False


class _Shortlist:
    """Narrows the offers down, and notes why each one left. A demand that none meets is waived."""

    def __init__(self, choices: list[Choice]) -> None:
        self.left, self.objections = choices, dict[Choice, Objection]()

    def demand(self, objection: Objection, is_met: Callable[[Choice], bool]) -> bool:
        if met := list(filter(is_met, self.left)):
            self.objections |= {each: objection for each in self.left if each not in met}
            self.left = met
        return bool(met)

    def demand_ranking(self, within: float) -> None:
        best = max(each.ranking or 0 for each in self.left)
        self.demand("ranking", lambda each: each.ranking is None or each.ranking >= best - within)


def _pick(judge: Judge, shortlist: _Shortlist, asked: Choices) -> Choice:
    is_sized = bool(asked.size or asked.questions)
    least = min(asked.excess(each.size, each.questions) for each in shortlist.left)
    shortlist.demand("too big", lambda each: asked.excess(each.size, each.questions) == least)
    # However well it scores, a model is of no use if its cut-off can reach hardly anybody.
    all_use_capacity = all(each.uses_capacity for each in shortlist.left)
    shortlist.demand("goal", lambda each: each.uses_capacity)
    # That may have ruled out the very rules on which a yes rests.
    rules_are_left = any(each.is_plain and judge.is_good_enough(each.score) for each in shortlist.left)
    if judge.answer in ("yes", "probably_yes") and (all_use_capacity or rules_are_left):
        shortlist.demand("not plain", lambda each: each.is_plain)
    if judge.metric_is_blind:
        shortlist.demand_ranking(judge.margin / 2)
        is_good_enough = not is_sized
    else:
        is_good_enough = not is_sized and shortlist.demand("score", lambda each: judge.is_good_enough(each.score))
    if is_good_enough:
        is_good_enough = shortlist.demand("black box", lambda each: not each.is_black_box)
    if is_good_enough or is_sized:
        serves = shortlist.demand("goal", lambda each: each.serves_goal and not (asked.goal and each.is_black_box))
    if not is_good_enough:
        return max(shortlist.left, key=lambda each: (each.score, -each.questions))
    # Probabilities get sorted and acted on, so a model must rank well too; and all but best if none serves the goal.
    shortlist.demand_ranking(judge.margin if serves else judge.margin / 8)
    return min(shortlist.left, key=lambda each: (each.questions, -each.score, each.size))


def advise(judge: Judge, final: FinalModels | None) -> Advice:
    """Cross-validation picked the sizes that are on offer. The repetitions' scores say which are good enough."""
    choices, asked = offers(judge.board, final), final.choices if final else Choices()
    short = (each for each in choices if each.is_plain and each.questions <= READABLE_QUESTIONS)
    readable = max(short, key=lambda each: (each.score, -each.questions), default=None)
    if final and final.advice < ADVICE and not asked.questions:
        return Advice(earlier_advice(judge, final), readable, is_earlier=True)
    take = _pick(judge, shortlist := _Shortlist(choices), asked)
    better = (each for each in sorted(choices, key=lambda each: each.score) if each.score > take.score)
    by_family = {each.name: each for each in better if each.questions <= take.questions or each.size < take.size}
    objections = {each: why for each, why in shortlist.objections.items() if each.questions <= take.questions}
    return Advice(take, readable, {each: objections.get(each, "questions") for each in by_family.values()})
