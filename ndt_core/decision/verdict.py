"""The verdict: the study's answer and the decision's recommendation, side by side and in words."""

from dataclasses import dataclass, replace

from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision, Recommendation
from ndt_core.decision.grounds import GroundsWriter
from ndt_core.decision.model_names import ModelNames
from ndt_core.decision.no_answer import NoAnswerWriter
from ndt_core.decision.offers import Offer, offer_of, offers, provisional_offers
from ndt_core.decision.recommending import READABLE_QUESTIONS, recommend, sheet_for_paper
from ndt_core.decision.sentences import AnswerWriter, policy_sentence
from ndt_core.models.family import ModelKind
from ndt_core.study.answer import Answer, Judge, Obstacle, Price
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import MARGIN
from ndt_core.tasks.estimate import Estimate
from ndt_core.wording import capital, quote


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    obstacle: Obstacle | None  # the cause of a `no_signal` under which no score or price means much
    price: Price
    remedy: ModelKind | None  # the kind of model that makes up for what plain rules lack
    recommended: str  # see `Recommendation.contender`
    take: Offer  # see `Decision.to_take`
    readable: Offer | None
    readable_cost: Estimate | None  # what `readable` scores below the best contender
    sheet_for_paper: Offer | None  # a rate sheet that stands in for a black box better than `readable` does
    headline: str
    summary: tuple[str, ...]  # three short sentences or, with no model to take, the cause and the way on
    grounds: tuple[str, ...]  # the paragraphs that are folded away, or come after the model
    against_policy: str = ""  # the one of those that sets the model to take beside today's policy, if there is one

    @property
    def paragraphs(self) -> tuple[str, ...]:
        return (" ".join(self.summary), *self.grounds)

    @property
    def text(self) -> str:
        return " ".join(self.paragraphs)

    @property
    def has_model_to_take(self) -> bool:
        return self.answer != "no_signal"

    @property
    def take_can_be_read_aloud(self) -> bool:
        return self.take.is_plain and self.take.questions <= READABLE_QUESTIONS


def _verdict(
    judge: Judge,
    all_offers: list[Offer],
    recommendation: Recommendation,
    choices: Choices,
    policy: Candidate | None = None,
) -> Verdict:
    board = judge.board
    by_key = {offer.key: offer for offer in all_offers}
    take = by_key[recommendation.take]

    remedy = None
    remedy_name = judge.remedy_model(take.name)
    if remedy_name is not None:
        remedy = board.contenders[remedy_name].kind

    readable = None
    readable_cost = None
    short_rules = by_key.get(recommendation.readable or "")
    if short_rules is not None and short_rules.step is not None:
        readable = short_rules
        readable_cost = board.step_cost(short_rules.name, short_rules.step, judge.best)

    against_policy = ""
    if policy is not None and recommendation.take in policy.gains:
        who = capital(ModelNames(board).sized(take))
        gains = policy.gains[recommendation.take]
        currency = choices.words.currency if choices.words else ""
        against_policy = policy_sentence(policy.score, gains, board.plan.metric, who, currency)
        if choices.test:
            against_policy += f" That is on the test rows of {quote(choices.test.name)}."

    writer: AnswerWriter | NoAnswerWriter
    if judge.answer == "no_signal":
        writer = NoAnswerWriter(judge)
        grounds = []
    else:
        writer = AnswerWriter(judge, take, recommendation.reason, choices)
        grounds = GroundsWriter(judge, by_key, recommendation, choices).paragraphs(readable_cost, against_policy)

    return Verdict(
        answer=judge.answer,
        obstacle=judge.obstacle,
        price=judge.price,
        remedy=remedy,
        recommended=recommendation.contender,
        take=take,
        readable=readable,
        readable_cost=readable_cost,
        sheet_for_paper=sheet_for_paper(judge, by_key, recommendation),
        headline=writer.headline(),
        summary=tuple(writer.summary()),
        grounds=tuple(grounds),
        against_policy=against_policy,
    )


def verdict_on(board: Scoreboard, decision: Decision) -> Verdict | None:
    """Return a finished run's verdict. A sweep alone has none: beating one tree does not show that rules fail."""
    if board.plan.settings.sweep_only or decision.recommendation is None:
        return None
    judge = Judge(board, decision.choices.margin)
    verdict = _verdict(judge, offers(board, decision), decision.recommendation, decision.choices, decision.policy)
    return replace(verdict, take=offer_of(board, decision.to_take))


def provisional_verdict(board: Scoreboard, margin: float = MARGIN) -> Verdict | None:
    """Return the verdict on an unfinished run, whose model to take goes by the sizes in the repetitions so far."""
    if not board.of_kind("baseline"):  # Only the sweep has been fitted.
        return None
    choices = Choices(margin=margin)
    choices.check()
    judge = Judge(board, margin)
    stand_ins = provisional_offers(board)
    return _verdict(judge, stand_ins, recommend(judge, stand_ins, choices), choices)
