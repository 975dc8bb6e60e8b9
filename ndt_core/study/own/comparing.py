"""Sets one model beside another on the held-out rows."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from ndt_core.arrays import Floats, Ints
from ndt_core.study.decision.consequences import earnings, mean_profit
from ndt_core.study.decision.goal import Goal
from ndt_core.study.final.deciding import with_goal
from ndt_core.study.final.own_model import Comparison, key_of
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.result import Result
from ndt_core.tasks.estimate import Estimate, rows_in
from ndt_core.tasks.scores import half_width


class Judged(NamedTuple):
    """A model on the held-out rows: its score, each row's influence on that, and the output that it picks for each."""

    score: float
    influence: Floats
    chosen: Ints


def judged(refitter: Refitter, final: FinalModel) -> Judged:
    """It is kept for as long as the model is, since every edit is compared with all the run's models."""
    kept = refitter.fold.data.shared("judged", WeakKeyDictionary[FinalModel, Judged])
    if final not in kept:
        model, problem, truth = final.model, refitter.problem, refitter.fold.test.targets
        scores = model.scores_at(problem.all_cells, refitter.fold.split.test)
        metric, weights = problem.task.metrics[problem.metric], refitter.fold.test.importance
        kept[final] = Judged(
            float(metric.measure(truth, scores, weights)),
            metric.by_row(truth, scores, weights),
            model.decision.choose(scores),
        )
    return kept[final]


def compare(refitter: Refitter, first: FinalModel, second: FinalModel, goal: Goal | None) -> Comparison:
    """Neither may have learnt from the held-out rows."""
    problem, truth, groups = refitter.problem, refitter.fold.test.targets, refitter.held_out_groups
    weights = refitter.fold.test.importance
    one, other, gain = judged(refitter, first), judged(refitter, second), Estimate(0, 0, 0)
    if first.model.form is not second.model.form:
        metric = problem.task.metrics[problem.metric]
        reach = half_width(metric, truth, one.influence - other.influence, groups, weights)
        gain = Estimate.around(one.score - other.score, reach)
    if (event := second.model.decision.event) is None:
        return Comparison(gain, None, ())
    own, others, events, profit = one.chosen == event, other.chosen == event, truth == event, None
    if goal and goal.money:
        difference = earnings(own, events, *goal.money) - earnings(others, events, *goal.money)
        profit = (
            gain if first.model.form is second.model.form else mean_profit(difference, groups, *goal.money, weights)
        )
    sides = (own & others, own & ~others, ~own & others, ~own & ~others)
    return Comparison(gain, profit, tuple((rows_in(each, weights), rows_in(each & events, weights)) for each in sides))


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
