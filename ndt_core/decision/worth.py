"""What each size of a family is worth to the analyst's goal, by cross-validation."""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Targets, Weights
from ndt_core.decision import cutoffs
from ndt_core.decision.cutoffs import RankedRows
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.decision.stakes import Stakes, stakes_of
from ndt_core.models.family import Family
from ndt_core.study.splits import weights_of_drawn
from ndt_core.tasks.class_metrics import roc_auc
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.estimate import of_rows


class PathWorth(NamedTuple):
    """For each step of a family's path, what its model is worth to a goal, and how much of any capacity it uses."""

    worth: Floats
    capacity_used: Floats  # as a share of the capacity. It is 1 where the goal has none


def rank_rows(rule: DecisionRule, scores: Floats, targets: Targets, weights: Weights) -> RankedRows:
    """Return some rows' probabilities of the rule's event, beside whether each row is one."""
    return RankedRows(rule.probabilities(scores)[:, rule.event], targets == rule.event, weights)


def _worth(ranked: RankedRows, goal: Goal, stakes: Stakes | None) -> float:
    """Return what acting on these rows achieves, in the goal's own terms."""
    probabilities, events, weights = ranked
    if stakes is not None:  # the profit for one row
        acted = probabilities >= cutoffs.most_profitable(probabilities, stakes, weights)
        return float(np.average(stakes.earnings(acted, events), weights=weights))
    if goal.capacity is not None:  # the events that are caught within the capacity
        acted = probabilities >= cutoffs.within_capacity(probabilities, goal.capacity, weights)
        return ranked.share(events & acted)
    if events.all() or not events.any():
        return 0.0
    if goal.sensitivity is not None:  # the precision at that sensitivity
        acted = probabilities >= cutoffs.reaching_sensitivity(ranked, [], goal.sensitivity)
        return float(np.average(events[acted], weights=of_rows(weights, acted)))
    # With no cut-off, all that counts is how much better than chance the rows are ranked.
    scores = np.column_stack([np.zeros_like(probabilities), probabilities])
    return float(roc_auc(events.astype(np.intp), scores, weights)) - 0.5


def _validation_rankings(refitter: Refitter, family: Family, event: str) -> list[list[RankedRows]]:
    """Rank the validation rows of each tuning split by the family's model at each step: `[step][split]`."""
    problem = refitter.problem
    validation = refitter.cross_validation
    by_split = []
    for split, path in zip(validation.splits.values(), validation.paths(family), strict=True):
        rule = problem.task.decision_rule(problem.targets[split.train], weights_of_drawn(problem, split.train))
        rule = rule.acting(event)
        targets = problem.targets[path.rows]
        by_split.append([rank_rows(rule, scores, targets, path.weights) for scores in path.scores])
    return [list(rankings) for rankings in zip(*by_split, strict=True)]


def _share_within_capacity(ranked: RankedRows, capacity: float) -> float:
    """Return the share of these rows that can be acted on. Rows that tie keep it below the capacity."""
    cutoff = cutoffs.within_capacity(ranked.probabilities, capacity, ranked.weights)
    return ranked.share(ranked.probabilities >= cutoff)


def _fitted_shares(refitter: Refitter, family: Family, event: str, capacity: float) -> Floats:
    """Return the share of the fitted rows that the family's model would act on, at each step of its path."""
    fold = refitter.fold
    rule = fold.data.decision_rule.acting(event)
    fitted = fold.data.train
    scores_by_step = family.kept_path(fold.data).scores(fitted.columns)
    rankings = [rank_rows(rule, scores, fitted.targets, fitted.sample_weight) for scores in scores_by_step]
    return np.array([_share_within_capacity(ranked, capacity) for ranked in rankings])


def worth_by_step(refitter: Refitter, family: Family, goal: Goal) -> PathWorth:
    """Return what each step of the family's path is worth to the goal, on average over the tuning splits."""
    rankings = _validation_rankings(refitter, family, goal.event)
    paths = refitter.cross_validation.paths(family)
    stakes_by_split = [stakes_of(refitter.problem, path.rows, goal) for path in paths]
    worth = np.empty(len(rankings))
    for step, splits in enumerate(rankings):
        by_split = [_worth(ranked, goal, stakes) for ranked, stakes in zip(splits, stakes_by_split, strict=True)]
        worth[step] = np.mean(by_split)
    if goal.capacity is None:
        return PathWorth(worth, np.ones(len(worth)))

    # A band that just fits the capacity in cross-validation may be just too large for the final model, which then
    # acts on far fewer rows. It catches fewer events in proportion.
    fitted_shares = _fitted_shares(refitter, family, goal.event, goal.capacity)
    for step, splits in enumerate(rankings):
        validation_share = np.mean([_share_within_capacity(ranked, goal.capacity) for ranked in splits])
        if fitted_shares[step] < cutoffs.ENOUGH_OF_THE_CAPACITY * validation_share:
            worth[step] *= fitted_shares[step] / validation_share
    return PathWorth(worth, fitted_shares / goal.capacity)
