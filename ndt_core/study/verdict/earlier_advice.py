"""How release 0.2 picked the model to take. Its runs keep the advice that they were given, so this never changes."""

import math

from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.verdict.answer import Judge
from ndt_core.study.verdict.offers import Choice, choice_of


def _smallest_and_best(judge: Judge, final: FinalModels, name: str) -> list[Choice]:
    """A family's smallest step that is within the margin on validation, in score and in ranking, and its best one."""
    bar = math.inf if final.best_validation_score is None else final.best_validation_score - judge.margin
    good = (
        each
        for each in final.allowed(name)
        if (each.validation_score or 0) > bar and each.ranking_loss < judge.margin and each.serves_goal
    )
    return [choice_of(judge.board, name, each) for each in (next(good, final.best(name)), final.best(name))]


def earlier_advice(judge: Judge, final: FinalModels) -> Choice:
    """The model with the fewest numbers among those within the margin, or else the best."""
    board, names = judge.board, [name for name in judge.models if name in final.candidates]
    unjudged = {name for name in names if board.contenders[name].trained}  # by the goal
    pairs = {name: _smallest_and_best(judge, final, name) for name in names}
    if size := final.choices.size:
        return max(
            (best for _, best in pairs.values()),
            key=lambda each: (-max(each.size, size), each.serves_goal and each.name not in unjudged, each.score),
        )
    if judge.metric_is_blind:
        return pairs[max(names, key=lambda name: board.mean(name, "roc_auc"))][-1]
    good = [name for name in names if judge.is_good_enough(board.mean(name))]
    if choices := [each for name in good for each in pairs[name] if judge.is_good_enough(each.score)]:
        choices = [each for each in choices if each.name not in unjudged or not final.choices.goal] or choices
        return min(choices, key=lambda each: (not each.serves_goal, each.size))
    return max((pairs[name][-1] for name in good or names), key=lambda each: each.score)
