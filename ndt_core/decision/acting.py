"""Gives a candidate the cut-off that serves the analyst's goal, and measures what follows from it."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.decision import cutoffs
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.consequences import MoneyPrice, consequences, earnings, mean_profit
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter, with_ranges_of
from ndt_core.decision.sizing import best_candidate
from ndt_core.decision.worth import rank_rows
from ndt_core.models.family import Family
from ndt_core.study.scoreboard import Scoreboard


def _cutoff(refitter: Refitter, family: Family, candidate: Candidate, goal: Goal) -> float | None:
    """Return the probability from which to act, or None if the goal only names an event. It sees no held-out row."""
    if goal.money:
        return cutoffs.break_even(*goal.money)

    problem = refitter.problem
    rule = candidate.model.decision_rule.acting(goal.event)
    if goal.capacity is None and goal.sensitivity is None:
        return None
    fold = refitter.fold
    scores = candidate.model.scores_at(problem.cells, fold.split.train)
    fitted = rank_rows(rule, scores, fold.data.train.targets, fold.data.train.sample_weight)
    if goal.capacity is not None:
        return cutoffs.within_capacity(fitted.probabilities, goal.capacity, fitted.weights)

    assert goal.sensitivity is not None
    unseen = []
    step = refitter.step_like(family, candidate)
    for path in refitter.cross_validation.paths(family):
        unseen.append(rank_rows(rule, path.scores[step], problem.targets[path.rows], path.weights))
    return cutoffs.reaching_sensitivity(fitted, unseen, goal.sensitivity)


def with_consequences(refitter: Refitter, candidate: Candidate, goal: Goal | None) -> Candidate:
    """Return the candidate with what follows from acting on its event, if there is a goal and rows are held out."""
    if goal is None or not len(refitter.fold.test):
        return replace(candidate, consequences=None)
    rule = candidate.model.decision_rule
    scores = refitter.held_out.scores_of(candidate.model)
    ranked = rank_rows(rule, scores, refitter.fold.test.targets, refitter.fold.test.sample_weight)
    acted = rule.choose(scores) == rule.event
    return replace(candidate, consequences=consequences(ranked, acted, refitter.held_out_groups, goal.money))


def with_goal(refitter: Refitter, family: Family, candidate: Candidate, goal: Goal | None) -> Candidate:
    """Return the candidate with the goal's event and cut-off, and their consequences. With no goal it has neither."""
    rule = candidate.model.decision_rule.acting(None)
    if goal:
        rule = rule.acting(goal.event, _cutoff(refitter, family, candidate, goal))
    if rule != candidate.model.decision_rule:
        # Any results by group were those of the other cut-off.
        candidate = replace(candidate, model=replace(candidate.model, decision_rule=rule), subgroups=())
    return with_consequences(refitter, candidate, goal)


def as_chosen(refitter: Refitter, family: Family, candidate: Candidate, choices: Choices) -> Candidate:
    """Turn a candidate that was fitted on three quarters of the rows into the one that the choices ask for."""
    candidate = with_goal(refitter, family, candidate, choices.goal)
    if not choices.refit_all:
        return candidate

    on_all_rows = refitter.on_all_rows()
    whole = with_goal(on_all_rows, family, on_all_rows.refit_like(family, candidate), choices.goal)
    # No rows are left to measure this model on, so it keeps what was measured on the other.
    return replace(
        with_ranges_of(candidate, whole),
        ranking=candidate.ranking,
        serves_goal=candidate.serves_goal,
        uses_capacity=candidate.uses_capacity,
        consequences=candidate.consequences,
    )


def before_refitting(refitter: Refitter, candidate: Candidate, choices: Choices) -> Candidate:
    """Return a fitted candidate as it was before it learnt from any held-out rows, so that those can judge it."""
    if not choices.refit_all:
        return candidate
    family = refitter.plan.family(candidate.name)
    return with_goal(refitter, family, refitter.refit_like(family, candidate), choices.goal)


def money_price(refitter: Refitter, board: Scoreboard, decision: Decision) -> MoneyPrice | None:
    """Return the price of plain rules in the analyst's money, for candidates that have seen no held-out row."""
    goal = decision.choices.goal
    if goal is None or goal.money is None or board.plan.settings.sweep_only:
        return None
    gain, cost = goal.money
    held_out = refitter.fold.test
    events = held_out.targets == board.plan.classes.index(goal.event)

    def earnings_of(name: str) -> Floats:
        if name in decision.by_family:
            model = decision.best(name).model
        else:  # The run keeps no model of this contender, so one is fitted on the same rows as the others.
            model = best_candidate(refitter, board.plan.family(name)).model
        rule = model.decision_rule.acting(goal.event, cutoffs.break_even(gain, cost))
        acted = rule.predict(refitter.held_out.scores_of(model)) == goal.event
        return earnings(acted, events, gain, cost)

    # Acting depends on how well rows are ranked, so the two sides are those with the best mean ROC AUC.
    rules = max(board.rules, key=lambda name: board.mean(name, "roc_auc"))
    rival = max(board.rivals, key=lambda name: board.mean(name, "roc_auc"))
    by_rules = earnings_of(rules)
    by_rival = earnings_of(rival)
    return MoneyPrice(
        rules=rules,
        rival=rival,
        rules_profit=float(np.average(by_rules, weights=held_out.sample_weight)),
        rival_profit=float(np.average(by_rival, weights=held_out.sample_weight)),
        difference=mean_profit(by_rival - by_rules, refitter.held_out_groups, gain, cost, held_out.sample_weight),
    )
