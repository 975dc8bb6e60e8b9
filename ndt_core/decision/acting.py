"""Gives a candidate the cut-off that serves the analyst's goal, and measures what follows from it."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.decision import cutoffs
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.choices import Choices
from ndt_core.decision.consequences import Consequences, MoneyPrice, consequences, mean_profit, referrals
from ndt_core.decision.cutoffs import RankedRows
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.marking import with_marks
from ndt_core.decision.refitter import Refitter, with_ranges_of
from ndt_core.decision.sizing import best_candidate
from ndt_core.decision.stakes import Stakes, stakes_of
from ndt_core.decision.strategy import StrategyBand, strategy_bands
from ndt_core.decision.worth import rank_rows
from ndt_core.models.family import Family
from ndt_core.models.model import Model
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.tasks.class_rule import ClassRule


def held_out_stakes(refitter: Refitter, goal: Goal | None) -> Stakes | None:
    """Return the money that rides on each held-out row, or None if the goal names no money."""
    return stakes_of(refitter.held_out.problem, refitter.held_out.rows, goal)


def _class_rule(model: Model) -> ClassRule:
    """Return the rule of a model that is acted on, whose target is therefore classes."""
    assert isinstance(model.decision_rule, ClassRule)
    return model.decision_rule


def _rank_fitted_rows(refitter: Refitter, model: Model, event: str) -> RankedRows:
    fold = refitter.fold
    scores = model.scores_at(refitter.problem.cells, fold.split.train)
    return rank_rows(model.decision_rule.acting(event), scores, fold.data.train.targets, fold.data.train.sample_weight)


def _rank_held_out_rows(refitter: Refitter, model: Model, scores: Floats) -> RankedRows:
    return rank_rows(model.decision_rule, scores, refitter.fold.test.targets, refitter.fold.test.sample_weight)


def _money_cutoff(refitter: Refitter, model: Model, goal: Goal) -> float:
    """Return the cut-off with the most expected profit on the fitted rows."""
    stakes = stakes_of(refitter.problem, refitter.fold.split.train, goal)
    assert stakes is not None
    same_for_all = cutoffs.break_even(stakes)
    if same_for_all is not None:  # No row need be scored then.
        return same_for_all
    fitted = _rank_fitted_rows(refitter, model, goal.event)
    return cutoffs.most_profitable(fitted.probabilities, stakes, fitted.weights)


def _cutoff(refitter: Refitter, family: Family, candidate: Candidate, goal: Goal) -> float | None:
    """Return the probability from which to act, or None if the goal only names an event. It sees no held-out row."""
    if goal.money:
        return _money_cutoff(refitter, candidate.model, goal)

    rule = candidate.model.decision_rule.acting(goal.event)
    if not goal.sets_cutoff and goal.refer is None:
        return None
    if not goal.sets_cutoff:  # The model's own prediction changes where the two classes score alike.
        return float(rule.probabilities(np.zeros(2))[rule.event])
    fitted = _rank_fitted_rows(refitter, candidate.model, goal.event)
    if goal.capacity is not None:
        return cutoffs.within_capacity(fitted.probabilities, goal.capacity, fitted.weights)

    assert goal.sensitivity is not None
    unseen = []
    step = refitter.step_like(family, candidate)
    for path in refitter.cross_validation.paths(family):
        unseen.append(rank_rows(rule, path.scores[step], refitter.problem.targets[path.rows], path.weights))
    return cutoffs.reaching_sensitivity(fitted, unseen, goal.sensitivity)


def rule_at(refitter: Refitter, model: Model, goal: Goal, cutoff: float | None) -> ClassRule:
    """Return the model's rule with the goal's event, this cut-off, and any zone for review that the goal asks for."""
    rule = _class_rule(model).acting(goal.event, cutoff)
    if cutoff is None or goal.refer is None:
        return rule
    fitted = _rank_fitted_rows(refitter, model, goal.event)
    return replace(rule, review=cutoffs.review_zone(fitted.probabilities, cutoff, goal.refer, fitted.weights))


def _bands(rule: ClassRule, held_out: RankedRows, stakes: Stakes | None, chances: Floats) -> tuple[StrategyBand, ...]:
    profits = None
    if stakes is not None:
        profits = stakes.if_acted_on(held_out.events)
    return strategy_bands(rule, held_out, profits, own_chances=chances)


def with_consequences(refitter: Refitter, candidate: Candidate, goal: Goal | None) -> Candidate:
    """Return the candidate with what follows from acting on its event, if there is a goal and rows are held out."""
    if goal is None or not len(refitter.fold.test):
        return replace(candidate, consequences=None)
    rule = _class_rule(candidate.model)
    scores = refitter.held_out.scores_of(candidate.model)
    ranked = _rank_held_out_rows(refitter, candidate.model, scores)
    acted = rule.choose(scores) == rule.event
    stakes = held_out_stakes(refitter, goal)

    measured = replace(
        consequences(ranked, acted, refitter.held_out_groups, stakes),
        bands=_bands(rule, ranked, stakes, ranked.probabilities),
        calibration=rule.calibration(refitter.fold.test.targets, scores, ranked.weights),
    )
    if rule.review is not None:
        is_referred = rule.action_kinds(ranked.probabilities) == "refer"
        measured = replace(measured, referred=referrals(ranked, acted, is_referred, stakes))
    return replace(candidate, model=with_marks(refitter, candidate.model), consequences=measured)


def with_goal(refitter: Refitter, family: Family, candidate: Candidate, goal: Goal | None) -> Candidate:
    """Return the candidate with the goal's event and cut-off, and their consequences. With no goal it has neither."""
    rule = candidate.model.decision_rule.acting(None)
    if goal:
        rule = rule_at(refitter, candidate.model, goal, _cutoff(refitter, family, candidate, goal))
    if rule != candidate.model.decision_rule:
        # Any results by group were those of the other cut-off.
        candidate = replace(candidate, model=replace(candidate.model, decision_rule=rule), subgroups=())
    return with_consequences(refitter, candidate, goal)


def _consequences_after_refitting(
    refitter: Refitter, before: Candidate, whole: Model, goal: Goal | None
) -> Consequences | None:
    """Return what was measured before a model learnt from every row, with a strategy table for the `whole` one.

    That has other points and another cut-off, so the bands must be its own. Rows that it has learnt from would flatter
    it, so each band holds the held-out rows to which the earlier model gave such a chance.
    """
    if goal is None or before.consequences is None:
        return None
    held_out = _rank_held_out_rows(refitter, before.model, refitter.held_out.scores_of(before.model))
    chances = _rank_fitted_rows(refitter.on_all_rows(), whole, goal.event).probabilities
    bands = _bands(_class_rule(whole), held_out, held_out_stakes(refitter, goal), chances)
    return replace(before.consequences, bands=bands)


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
        consequences=_consequences_after_refitting(refitter, candidate, whole.model, choices.goal),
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
    stakes = held_out_stakes(refitter, goal)
    if goal is None or stakes is None or board.plan.settings.sweep_only:
        return None
    held_out = refitter.fold.test
    events = held_out.targets == board.plan.classes.index(goal.event)

    def earnings_of(name: str) -> Floats:
        if name in decision.by_family:
            model = decision.best(name).model
        else:  # The run keeps no model of this contender, so one is fitted on the same rows as the others.
            model = best_candidate(refitter, board.plan.family(name)).model
        rule = model.decision_rule.acting(goal.event, _money_cutoff(refitter, model, goal))
        acted = rule.predict(refitter.held_out.scores_of(model)) == goal.event
        return stakes.earnings(acted, events)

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
        difference=mean_profit(by_rival - by_rules, refitter.held_out_groups, stakes, held_out.sample_weight),
    )
