"""Judges a family's sizes by a goal, and gives a final model the cut-off that serves it."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.family import Family
from ndt_core.study.decision import cutoffs
from ndt_core.study.decision.consequences import MoneyPrice, consequences, earnings, mean_profit
from ndt_core.study.decision.goal import Goal
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.final_models import validated_model
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.decision_rule import DecisionRule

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
        events = problem.targets[fold.rows] == event
        found.append([_worth(step[:, event], events, goal) for step in rule.probabilities(fold.scores)])
    return np.mean(found, axis=0)


def _held_out_groups(refitter: Refitter) -> Ints:
    rows, groups = refitter.fold.split.test, refitter.problem.groups
    return rows if groups is None else groups[rows]


def _cutoff(refitter: Refitter, family: Family, final: FinalModel, rule: DecisionRule, goal: Goal) -> float | None:
    if goal.money:
        return cutoffs.break_even(*goal.money)
    problem, rows = refitter.problem, refitter.fold.split.train
    scores = final.model.form.scores(final.model.encoder.encode(problem.cells, rows))
    fitted = rule.probabilities(scores)[:, rule.event]
    if goal.capacity is not None:
        return cutoffs.within_capacity(fitted, goal.capacity)
    if goal.sensitivity is None:
        return None
    unseen = [
        (
            rule.probabilities(fold.scores[min(final.step, len(fold.scores) - 1)])[:, rule.event],
            problem.targets[fold.rows] == rule.event,
        )
        for fold in refitter.cross_validation(family)
    ]
    return cutoffs.reaching_sensitivity(fitted, problem.targets[rows] == rule.event, unseen, goal.sensitivity)


def with_goal(refitter: Refitter, family: Family, final: FinalModel, goal: Goal | None) -> FinalModel:
    """The model with the goal's event and cut-off, and what follows from them. With no goal, it has neither."""
    rule, found = final.model.decision.acting(None), None
    if goal:
        rule = rule.acting(goal.event, _cutoff(refitter, family, final, rule.acting(goal.event), goal))
        if len(rows := refitter.fold.split.test):
            scores = final.model.form.scores(final.model.encoder.encode(refitter.problem.cells, rows))
            acted, events = rule.choose(scores) == rule.event, refitter.fold.test.targets == rule.event
            probabilities = rule.probabilities(scores)[:, rule.event]
            found = consequences(probabilities, acted, events, _held_out_groups(refitter), goal.money)
    if rule == final.model.decision:
        return replace(final, consequences=found)
    model = replace(final.model, decision=rule)
    return replace(final, model=model, consequences=found, printed=refitter.printed(model))


def _acts_on(refitter: Refitter, name: str, finals: dict[str, FinalModel], goal: Goal, cutoff: float) -> Mask:
    """Which held-out rows a contender acts on. One that the run lacks is fitted on the same rows as the others."""
    model = (finals.get(name) or validated_model(refitter, refitter.plan.family(name), 0)).model
    scores = model.form.scores(model.encoder.encode(refitter.problem.cells, refitter.fold.split.test))
    return model.decision.acting(goal.event, cutoff).predict(scores) == goal.event


def money_price(refitter: Refitter, board: Scoreboard, finals: dict[str, FinalModel], goal: Goal) -> MoneyPrice | None:
    """The price of plain rules in the analyst's money. `finals` holds each exported family at its best size.

    Acting depends on how well rows are ranked, so the two sides are those with the best mean ROC AUC.
    """
    if goal.money is None or board.plan.settings.sweep_only:
        return None
    sides = (board.of_kind("rules"), board.rivals)
    rules, rival = (max(names, key=lambda name: board.mean(name, "roc_auc")) for names in sides)
    events = refitter.fold.test.targets == board.plan.classes.index(goal.event)
    own, other = (
        earnings(_acts_on(refitter, name, finals, goal, cutoffs.break_even(*goal.money)), events, *goal.money)
        for name in (rules, rival)
    )
    difference = mean_profit(other - own, _held_out_groups(refitter), *goal.money)
    return MoneyPrice(rules, rival, float(own.mean()), float(other.mean()), difference)
