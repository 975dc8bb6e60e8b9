"""What the recommendation needs to know of each model that it could pick."""

from dataclasses import dataclass

from ndt_core.decision.candidate import Candidate, candidate_key
from ndt_core.decision.decision import Decision
from ndt_core.models.family import BLACK_BOX_KINDS
from ndt_core.models.registry import RATE_SHEET
from ndt_core.study.scoreboard import Scoreboard


@dataclass(frozen=True)
class Offer:
    """One model at one size, in figures."""

    name: str
    step: int | None  # None while a run has no candidates yet
    setting: str
    size: int
    questions: int
    score: float  # the mean, over the repetitions, of its family at that very step
    is_plain: bool  # whether it is plain rules
    is_black_box: bool
    # These three are as in `Candidate`.
    serves_goal: bool = True
    uses_capacity: bool = True
    ranking: float | None = None

    @property
    def is_rate_sheet(self) -> bool:
        return self.name == RATE_SHEET.name

    @property
    def key(self) -> str:
        return candidate_key(self.name, self.step)


def offer_of(board: Scoreboard, candidate: Candidate) -> Offer:
    model = candidate.model
    return Offer(
        name=candidate.name,
        step=candidate.step,
        setting=model.identity.setting,
        size=model.size,
        questions=model.questions,
        score=board.step_score(candidate.name, candidate.step),
        is_plain=board.contenders[candidate.name].kind == "rules",
        is_black_box=not model.description.is_readable,
        serves_goal=candidate.serves_goal,
        uses_capacity=candidate.uses_capacity,
        ranking=candidate.ranking,
    )


def offers(board: Scoreboard, decision: Decision) -> list[Offer]:
    """Return an offer for every fitted candidate that obeys the directions, and has any shape that is asked for."""
    return [offer_of(board, candidate) for name in board.takeable for candidate in decision.obeying(name)]


def provisional_offers(board: Scoreboard) -> list[Offer]:
    """Return offers for an unfinished run. It has no candidates yet, so each contender's typical model stands in."""
    stand_ins = []
    for name in board.takeable:
        contender = board.contenders[name]
        if contender.directed != board.plan.settings.has_directions:
            continue
        typical = board.typical(name)
        stand_ins.append(
            Offer(
                name=name,
                step=None,
                setting=typical.setting,
                size=typical.size,
                questions=typical.questions or typical.size,
                score=board.mean(name),
                is_plain=contender.kind == "rules",
                is_black_box=contender.kind in BLACK_BOX_KINDS,
            )
        )
    return stand_ins
