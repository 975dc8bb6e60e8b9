"""How well each step of a family's path serves a goal, by cross-validation on the fitted rows."""

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.family import Family
from ndt_core.study.decision import cutoffs
from ndt_core.study.decision.consequences import earnings
from ndt_core.study.decision.goal import Goal
from ndt_core.study.final.refitter import Refitter
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.decision_rule import ClassRule

SERVES = 0.95  # of the best model's worth


def _worth(probabilities: Floats, events: Mask, goal: Goal) -> float:
    """The profit, the events caught within the capacity, the precision at the sensitivity, or the ranking's quality."""
    if goal.money:
        return float(earnings(probabilities >= cutoffs.break_even(*goal.money), events, *goal.money).mean())
    if goal.capacity is not None:
        return float((events & (probabilities >= cutoffs.within_capacity(probabilities, goal.capacity))).mean())
    if events.all() or not events.any():
        return 0.0
    if goal.sensitivity is not None:
        return float(
            events[probabilities >= cutoffs.reaching_sensitivity(probabilities, events, [], goal.sensitivity)].mean()
        )
    return float(roc_auc(events.astype(np.intp), np.column_stack([0 * probabilities, probabilities]))) - 0.5


def worth_by_step(refitter: Refitter, family: Family, goal: Goal) -> Floats:
    problem, found = refitter.problem, []
    event = problem.classes.index(goal.event)
    for index, fold in zip(refitter.tuning_splits, refitter.cross_validation(family), strict=True):
        rule = problem.task.decision_rule(problem.targets[refitter.tuning_splits[index].train])
        assert isinstance(rule, ClassRule)
        events = problem.targets[fold.rows] == event
        found.append([_worth(step[:, event], events, goal) for step in rule.probabilities(fold.scores)])
    return np.mean(found, axis=0)
