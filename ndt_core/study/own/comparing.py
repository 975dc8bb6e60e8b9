"""Sets one model beside another on the held-out rows."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.study.decision.consequences import earnings, mean_profit
from ndt_core.study.decision.goal import Goal
from ndt_core.study.final.deciding import with_goal
from ndt_core.study.final.own_model import Comparison, key_of
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.result import Result
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.scores import score_gain


def held_out_scores(refitter: Refitter, final: FinalModel) -> Floats:
    model = final.model
    return model.form.scores(model.encoder.encode(refitter.problem.all_cells, refitter.fold.split.test))


def compare(refitter: Refitter, first: FinalModel, second: FinalModel, goal: Goal | None) -> Comparison:
    """Neither may have learnt from the held-out rows."""
    problem, truth, groups = refitter.problem, refitter.fold.test.targets, refitter.held_out_groups
    scores = [held_out_scores(refitter, each) for each in (first, second)]
    gain = score_gain(problem.task.metrics[problem.metric], truth, scores[0], scores[1], groups)
    if (event := second.model.decision.event) is None:
        return Comparison(gain, None, ())
    own, other = (
        each.model.decision.choose(found) == event for each, found in zip((first, second), scores, strict=True)
    )
    events, profit = truth == event, None
    if goal and goal.money:
        difference = earnings(own, events, *goal.money) - earnings(other, events, *goal.money)
        profit = mean_profit(difference, groups, *goal.money) if (own != other).any() else Estimate(0, 0, 0)
    sides = (own & other, own & ~other, ~own & other, ~own & ~other)
    return Comparison(gain, profit, tuple((int(rows.sum()), int(np.sum(events[rows]))) for rows in sides))


def contenders(result: Result, refitter: Refitter) -> dict[str, FinalModel]:
    """Every model that the run may offer, by `key_of`, as it was before it learnt from any held-out rows."""
    final, found = result.final, {}
    for name in final.candidates:
        for each in final.obeying(name):
            if final.choices.refit_all:
                family = result.plan.family(name)
                each = with_goal(refitter, family, refitter.refit(family, each.step, each.epochs), final.choices.goal)
            found[key_of(each)] = each
    return found
