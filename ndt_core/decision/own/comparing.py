"""Sets one candidate beside another on the held-out rows."""

from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ndt_core.arrays import Floats, Ints
from ndt_core.decision.acting import before_refitting, held_out_stakes
from ndt_core.decision.candidate import Candidate, Comparison
from ndt_core.decision.consequences import mean_profit
from ndt_core.decision.decision import Decision
from ndt_core.decision.goal import Goal
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.tasks.estimate import Estimate, rows_in
from ndt_core.tasks.scores import half_width

_NOTHING = Estimate(0, 0, 0)


class HeldOutResult(NamedTuple):
    """How one model does on the held-out rows."""

    score: float
    influence: Floats  # of each row on that score
    chosen: Ints  # the output that the model picks for each row


def held_out_result(refitter: Refitter, model: Model) -> HeldOutResult:
    """Return how a model does on the held-out rows.

    The result is kept for as long as the model is, since every edit of a card is compared with all the candidates.
    """
    kept = refitter.fold.data.shared("held-out results", WeakKeyDictionary[Model, HeldOutResult])
    if model not in kept:
        problem = refitter.problem
        held_out = refitter.fold.test
        metric = problem.task.metrics[problem.metric]
        scores = refitter.held_out.scores_of(model)
        kept[model] = HeldOutResult(
            score=float(metric.measure(held_out.targets, scores, held_out.sample_weight)),
            influence=metric.by_row(held_out.targets, scores, held_out.sample_weight),
            chosen=model.decision_rule.choose(scores),
        )
    return kept[model]


def compare(refitter: Refitter, first: Candidate, second: Candidate, goal: Goal | None) -> Comparison:
    """Return what the first candidate gains over the second. Neither may have learnt from the held-out rows."""
    problem = refitter.problem
    truth = refitter.fold.test.targets
    weights = refitter.fold.test.sample_weight
    groups = refitter.held_out_groups
    by_first = held_out_result(refitter, first.model)
    by_second = held_out_result(refitter, second.model)
    # A card with no edits left is the very model that it came from, and no interval should suggest otherwise.
    are_the_same = first.model.form is second.model.form

    gain = _NOTHING
    if not are_the_same:
        metric = problem.task.metrics[problem.metric]
        reach = half_width(metric, truth, by_first.influence - by_second.influence, groups, weights)
        gain = Estimate.around(by_first.score - by_second.score, reach)

    event = second.model.decision_rule.event
    if event is None:
        return Comparison(gain, None, ())
    first_acts = by_first.chosen == event
    second_acts = by_second.chosen == event
    events = truth == event

    profit = None
    stakes = held_out_stakes(refitter, goal)
    if stakes is not None and are_the_same:
        profit = _NOTHING
    elif stakes is not None:
        difference = stakes.earnings(first_acts, events) - stakes.earnings(second_acts, events)
        profit = mean_profit(difference, groups, stakes, weights)

    sides = (first_acts & second_acts, first_acts & ~second_acts, ~first_acts & second_acts, ~first_acts & ~second_acts)
    counts = tuple((rows_in(side, weights), rows_in(side & events, weights)) for side in sides)
    return Comparison(gain, profit, counts)


def comparable_candidates(refitter: Refitter, decision: Decision) -> list[Candidate]:
    """Return every fitted candidate that may be offered, as it was before it learnt from any held-out rows."""
    comparable = []
    for name in decision.by_family:
        for candidate in decision.obeying(name):
            comparable.append(before_refitting(refitter, candidate, decision.choices))
    if decision.guess is not None:
        comparable.append(before_refitting(refitter, decision.guess, decision.choices))
    return comparable


def with_standing(refitter: Refitter, decision: Decision, own: Candidate, policy: Candidate | None) -> Candidate:
    """Return one of the analyst's models with its held-out score, and with how it stands against the other models."""
    goal = decision.choices.goal
    gains = {rival.key: compare(refitter, rival, own, goal) for rival in comparable_candidates(refitter, decision)}
    over_policy = None
    if policy is not None:
        over_policy = compare(refitter, own, policy, goal)
    assert own.model.training is not None
    score = own.model.training.promised[refitter.problem.metric]
    return replace(own, score=score, gains=gains, over_policy=over_policy)
