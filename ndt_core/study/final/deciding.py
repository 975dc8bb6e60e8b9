"""Judges a family's sizes by a goal, and gives a final model the cut-off that serves it."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.family import Family
from ndt_core.study.decision import cutoffs
from ndt_core.study.decision.consequences import MoneyPrice, consequences, earnings, mean_profit
from ndt_core.study.decision.cutoffs import Ranked
from ndt_core.study.decision.goal import Goal
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.final_models import candidates_of
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.problem import Problem
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import of_rows

SERVES = 0.95  # of the best model's worth


def _worth(ranked: Ranked, goal: Goal) -> float:
    """The profit, the events caught within the capacity, the precision at the sensitivity, or the ranking's quality."""
    probabilities, events, weights = ranked
    if goal.money:
        acted = probabilities >= cutoffs.break_even(*goal.money)
        return float(np.average(earnings(acted, events, *goal.money), weights=weights))
    if goal.capacity is not None:
        acted = probabilities >= cutoffs.within_capacity(probabilities, goal.capacity, weights)
        return float(np.average(events & acted, weights=weights))
    if events.all() or not events.any():
        return 0.0
    if goal.sensitivity is not None:
        acted = probabilities >= cutoffs.reaching_sensitivity(ranked, [], goal.sensitivity)
        return float(np.average(events[acted], weights=of_rows(weights, acted)))
    return float(roc_auc(events.astype(np.intp), np.column_stack([0 * probabilities, probabilities]), weights)) - 0.5


def _ranked(problem: Problem, rule: DecisionRule, rows: Ints, scores: Floats) -> Ranked:
    """These rows by their scores, for the rule's event."""
    events = problem.targets[rows] == rule.event
    return Ranked(rule.probabilities(scores)[:, rule.event], events, of_rows(problem.weights, rows))


def _validation_rankings(refitter: Refitter, family: Family, goal: Goal) -> list[list[Ranked]]:
    """Rank the validation rows of each tuning split by the family's model at each step: `[step][split]`."""
    problem = refitter.problem
    by_split = []
    for split, fold in zip(refitter.tuning_splits.values(), refitter.cross_validation(family), strict=True):
        rule = problem.task.decision_rule(problem.targets[split.train], of_rows(problem.weights, split.train))
        rule = rule.acting(goal.event)
        by_split.append([_ranked(problem, rule, fold.rows, scores) for scores in fold.scores])
    return [list(rankings) for rankings in zip(*by_split, strict=True)]


def _share_within_capacity(ranked: Ranked, capacity: float) -> float:
    """Return the share of these rows that can be acted on. Rows that tie keep it below the capacity."""
    cutoff = cutoffs.within_capacity(ranked.probabilities, capacity, ranked.weights)
    return float(np.average(ranked.probabilities >= cutoff, weights=ranked.weights))


def _final_shares(refitter: Refitter, family: Family, event: str, capacity: float) -> Floats:
    """Return the share of the fitted rows that the family's final model would act on, at each step of its path."""
    fold = refitter.fold
    rule = fold.data.decision_rule.acting(event)
    scores_by_step = family.kept_path(fold.data).scores(fold.data.train.columns)
    rankings = [_ranked(refitter.problem, rule, fold.split.train, scores) for scores in scores_by_step]
    return np.array([_share_within_capacity(ranked, capacity) for ranked in rankings])


class PathWorth(NamedTuple):
    """For each step of a family's path, what its final model is worth to a goal, and whether it fills any capacity."""

    worth: Floats
    fills_capacity: Mask


def worth_by_step(refitter: Refitter, family: Family, goal: Goal) -> PathWorth:
    rankings = _validation_rankings(refitter, family, goal)
    worth = np.array([np.mean([_worth(ranked, goal) for ranked in splits]) for splits in rankings])
    if goal.capacity is None:
        return PathWorth(worth, np.ones(len(worth), bool))
    # A band that just fits the capacity in cross-validation may be just too large for the final model, which then
    # acts on far fewer rows. It catches fewer events in proportion.
    final_shares = _final_shares(refitter, family, goal.event, goal.capacity)
    for step, splits in enumerate(rankings):
        validation_share = np.mean([_share_within_capacity(ranked, goal.capacity) for ranked in splits])
        if final_shares[step] < cutoffs.ENOUGH_OF_THE_CAPACITY * validation_share:
            worth[step] *= final_shares[step] / validation_share
    return PathWorth(worth, final_shares >= cutoffs.ENOUGH_OF_THE_CAPACITY * goal.capacity)


def _cutoff(refitter: Refitter, family: Family, final: FinalModel, rule: DecisionRule, goal: Goal) -> float | None:
    if goal.money:
        return cutoffs.break_even(*goal.money)
    problem, rows = refitter.problem, refitter.fold.split.train
    scores = final.model.scores_at(problem.cells, rows)
    fitted = _ranked(problem, rule, rows, scores)
    if goal.capacity is not None:
        return cutoffs.within_capacity(fitted.probabilities, goal.capacity, fitted.weights)
    if goal.sensitivity is None:
        return None
    folds = refitter.cross_validation(family)
    unseen = [_ranked(problem, rule, each.rows, each.scores[min(final.step, len(each.scores) - 1)]) for each in folds]
    return cutoffs.reaching_sensitivity(fitted, unseen, goal.sensitivity)


def with_consequences(refitter: Refitter, final: FinalModel, goal: Goal | None) -> FinalModel:
    """The model with what follows from acting on its event, if there is a goal and there are held-out rows."""
    if not goal or not len(rows := refitter.fold.split.test):
        return replace(final, consequences=None)
    rule, scores = (
        final.model.decision,
        final.model.scores_at(refitter.problem.all_cells, rows),
    )
    ranked, acted = _ranked(refitter.problem, rule, rows, scores), rule.choose(scores) == rule.event
    return replace(final, consequences=consequences(ranked, acted, refitter.held_out_groups, goal.money))


def with_goal(refitter: Refitter, family: Family, final: FinalModel, goal: Goal | None) -> FinalModel:
    """The model with the goal's event and cut-off, and what follows from them. With no goal, it has neither."""
    rule = final.model.decision.acting(None)
    if goal:
        rule = rule.acting(goal.event, _cutoff(refitter, family, final, rule.acting(goal.event), goal))
    if rule != final.model.decision:
        model = replace(final.model, decision=rule)
        final = replace(final, model=model)
    return with_consequences(refitter, final, goal)


class Finisher:
    """Turns a model that was fitted on three quarters of the rows into the one that the choices ask for."""

    def __init__(self, refitter: Refitter, choices: Choices) -> None:
        self.refitter, self.choices = refitter, choices

    @cached_property
    def on_all_rows(self) -> Refitter:
        return self.refitter.with_no_rows_held_out()

    def __call__(self, family: Family, final: FinalModel) -> FinalModel:
        """A model that learns from all rows keeps the ranges and consequences that were measured on `final`."""
        final = with_goal(self.refitter, family, final, self.choices.goal)
        if not self.choices.refit_all:
            return final
        whole = with_goal(
            self.on_all_rows, family, self.on_all_rows.refit(family, final.step, final.epochs), self.choices.goal
        )
        if final.model.decision.has_ranges:
            whole = replace(whole, model=replace(whole.model, decision=final.model.decision))
        measured = ("validation_score", "ranking_loss", "ranking", "serves_goal", "uses_capacity", "consequences")
        return replace(whole, **{name: getattr(final, name) for name in measured})


def _acts_on(refitter: Refitter, name: str, finals: dict[str, FinalModel], goal: Goal, cutoff: float) -> Mask:
    """Which held-out rows a contender acts on. One that the run lacks is fitted on the same rows as the others."""
    model = (finals.get(name) or candidates_of(refitter, None, refitter.plan.family(name))[-1]).model
    scores = model.scores_at(refitter.problem.cells, refitter.fold.split.test)
    return model.decision.acting(goal.event, cutoff).predict(scores) == goal.event


def money_price(refitter: Refitter, board: Scoreboard, finals: dict[str, FinalModel], goal: Goal) -> MoneyPrice | None:
    """The price of plain rules in the analyst's money. `finals` holds each exported family at its best size.

    Acting depends on how well rows are ranked, so the two sides are those with the best mean ROC AUC.
    """
    if goal.money is None or board.plan.settings.sweep_only:
        return None
    sides = (board.rules, board.rivals)
    rules, rival = (max(names, key=lambda name: board.mean(name, "roc_auc")) for names in sides)
    events = refitter.fold.test.targets == board.plan.classes.index(goal.event)
    own, other = (
        earnings(_acts_on(refitter, name, finals, goal, cutoffs.break_even(*goal.money)), events, *goal.money)
        for name in (rules, rival)
    )
    weights = refitter.fold.test.importance
    difference = mean_profit(other - own, refitter.held_out_groups, *goal.money, weights)
    return MoneyPrice(
        rules, rival, float(np.average(own, weights=weights)), float(np.average(other, weights=weights)), difference
    )
