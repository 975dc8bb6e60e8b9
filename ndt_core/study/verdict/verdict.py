"""Puts the answer, the recommendation and their sentences together."""

from dataclasses import dataclass

from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.request import MARGIN, check_margin
from ndt_core.study.verdict import sentences
from ndt_core.study.verdict.answer import Answer, Judge, Price
from ndt_core.study.verdict.offers import Choice
from ndt_core.study.verdict.recommendation import Advice, advise
from ndt_core.tasks.estimate import Estimate


@dataclass(frozen=True)
class Verdict:
    """`recommended` is the contender of `take`, unless there is no signal or an earlier run kept no model good enough.

    `readable_cost` is what `readable` scores below the best contender.
    """

    answer: Answer
    outcome: str
    price: Price
    remedy: str | None
    recommended: str
    take: Choice
    readable: Choice | None
    readable_cost: Estimate | None
    headline: str
    paragraphs: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)


def _recommended(judge: Judge, advice: Advice, size: int | None) -> str:
    take = advice.take
    if judge.answer == "no_signal":
        return judge.baseline
    if not advice.is_earlier or size or judge.metric_is_blind or judge.is_good_enough(judge.board.mean(take.name)):
        return take.name
    good = (name for name in judge.models if judge.is_good_enough(judge.board.mean(name)))
    return min(good, key=lambda name: judge.board.typical(name).size)


def decide(board: Scoreboard, margin: float = MARGIN, final: FinalModels | None = None) -> Verdict | None:
    """The verdict, or None for a sweep alone: beating one tree does not show that smoothness is needed.

    An unfinished run has no `final` models, so its model to take goes by the sizes in the repetitions.
    """
    check_margin(margin)
    if not board.of_kind("baseline"):
        return None
    judge, asked = Judge(board, margin), final.choices if final else Choices()
    advice = advise(judge, final)
    remedy, readable = judge.remedy_model(advice.take.name), None if judge.answer == "no_signal" else advice.readable
    cost = (
        None if readable is None or readable.step is None else board.step_cost(readable.name, readable.step, judge.best)
    )
    policy = final and final.policy
    over = policy and policy.gains.get(f"{advice.take.name} {advice.take.step}")
    versus = sentences.policy_sentence(policy.score, over, board.plan.metric) if policy and over else ""
    return Verdict(
        answer=judge.answer,
        outcome=judge.outcome,
        price=judge.price,
        remedy=remedy and board.contenders[remedy].kind,
        recommended=_recommended(judge, advice, asked.size),
        take=advice.take,
        readable=readable if cost else None,
        readable_cost=cost,
        headline=sentences.headline(judge),
        paragraphs=sentences.paragraphs(judge, advice, asked, cost, versus),
    )
