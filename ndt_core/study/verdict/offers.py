"""The models from which the advice is picked."""

from dataclasses import dataclass

from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.final.refitter import FinalModel


@dataclass(frozen=True)
class Choice:
    """One model at one size. `score` is the mean, over the repetitions, of its family at that very step."""

    name: str
    step: int | None  # `None` while a run has no final models yet
    setting: str
    size: int
    questions: int
    score: float
    is_plain: bool  # whether it is plain rules
    is_black_box: bool
    serves_goal: bool = True
    uses_capacity: bool = True
    ranking: float | None = None  # as in `FinalModel`


def choice_of(board: Scoreboard, name: str, final: FinalModel) -> Choice:
    model = final.model
    return Choice(
        name=name,
        step=final.step,
        setting=model.identity.setting,
        size=model.size,
        questions=model.questions,
        score=board.step_score(name, final.step),
        is_plain=board.contenders[name].kind == "rules",
        is_black_box=not model.description.is_readable,
        serves_goal=final.serves_goal,
        uses_capacity=final.uses_capacity,
        ranking=final.ranking,
    )


def offers(board: Scoreboard, final: FinalModels | None) -> list[Choice]:
    """Every model that a run keeps. An unfinished run has none yet, so each contender's typical one stands in."""
    if final:
        return [choice_of(board, name, each) for name in board.models for each in final.obeying(name)]
    found = []
    for name in (
        each for each in board.models if board.contenders[each].directed == board.plan.settings.has_directions
    ):
        kind, typical = board.contenders[name].kind, board.typical(name)
        facts = (typical.setting, typical.size, typical.questions or typical.size, board.mean(name))
        found.append(Choice(name, None, *facts, kind == "rules", kind in ("smooth", "ensemble")))
    return found
