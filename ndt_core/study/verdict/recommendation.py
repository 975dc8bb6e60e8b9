"""The model to take: the smallest that is within the margin of the best."""

from dataclasses import dataclass

from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.verdict.answer import Judge


@dataclass(frozen=True)
class Choice:
    """One model at one size. `score` is the mean, over the repetitions, of its family at that very step."""

    name: str
    step: int | None  # `None` while a run has no final models yet
    setting: str
    size: int
    score: float
    serves_goal: bool = True


def _choices(judge: Judge, final: FinalModels | None, name: str) -> list[Choice]:
    """A family's smallest step that is within the margin on validation, then its best step on validation."""
    board = judge.board
    if final is None or name not in final.candidates:
        typical = board.typical(name)
        return [Choice(name, None, typical.setting, typical.size, board.mean(name))]
    return [
        Choice(
            name,
            each.step,
            each.model.identity.setting,
            each.model.size,
            board.step_score(name, each.step),
            each.serves_goal,
        )
        for each in (final.smallest_within(name, judge.margin), final.best(name))
    ]


def model_to_take(judge: Judge, final: FinalModels | None) -> Choice:
    """The smallest model within the margin among those that can be taken away, or else the best of them.

    Its size was picked on validation. The repetitions' test scores only say whether that size is good enough. Where
    the analyst asked for a size, it is the best model within that.
    """
    board = judge.board
    names = [name for name in judge.models if (name in final.candidates if final else board.contenders[name].exported)]
    unjudged = {name for name in names if board.contenders[name].trained}  # by the goal
    if final and (size := final.choices.size):
        sized = [_choices(judge, final, name)[-1] for name in names]
        return max(
            sized, key=lambda each: (-max(each.size, size), each.serves_goal and each.name not in unjudged, each.score)
        )
    if judge.metric_is_blind:
        return _choices(judge, final, max(names, key=lambda name: board.mean(name, "roc_auc")))[-1]
    has_goal = final is not None and final.choices.goal is not None
    good = [name for name in names if judge.is_good_enough(board.mean(name))]
    choices = [each for name in good for each in _choices(judge, final, name) if judge.is_good_enough(each.score)]
    if choices:  # a model that the goal did not judge comes in only where no other is good enough
        choices = [each for each in choices if each.name not in unjudged or not has_goal] or choices
        return min(choices, key=lambda each: (not each.serves_goal, each.size))
    return max((_choices(judge, final, name)[-1] for name in good or names), key=lambda each: each.score)
