"""Applies to a finished run those of the analyst's choices that need no new one."""

from dataclasses import replace

from ndt_core.errors import InputError
from ndt_core.models.evaluation.subgroups import Breakdown
from ndt_core.models.family import Family
from ndt_core.study.decision.goal import Goal
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.deciding import SERVES, Finisher, money_price, worth_by_step
from ndt_core.study.final.final_models import ADVICE, candidates_of, improving_models
from ndt_core.study.final.own_model import key_of
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.own.comparing import contenders
from ndt_core.study.own.edited import edited_model, read_edit
from ndt_core.study.own.policy import policy_model, read_policy
from ndt_core.study.own.subgroups import group_columns, subgroups_of
from ndt_core.study.own.table import check_unambiguous
from ndt_core.study.problem import Problem
from ndt_core.study.result import Result

Candidates = dict[str, tuple[FinalModel, ...]]


def _for_goal(refitter: Refitter, board: Scoreboard | None, families: list[Family], goal: Goal) -> Candidates:
    """A model that gets the classes right may still be too coarse to act on, so sizes are picked again by the goal."""
    paths = {family: worth_by_step(refitter, family, goal) for family in families}
    directed = bool(refitter.problem.directions)
    best = max(path.worth.max() for family, path in paths.items() if family.directed == directed)
    candidates = {}
    for family, path in paths.items():
        serves_goal = (best <= 0) | (path.worth >= SERVES * best)
        # A model that catches about as many events as any has no need of the rest of the capacity.
        uses_capacity = serves_goal | path.fills_capacity
        candidates[family.name] = tuple(
            replace(final, serves_goal=bool(serves_goal[final.step]), uses_capacity=bool(uses_capacity[final.step]))
            for final in improving_models(refitter, family, path.worth, abs(best) / 200, board)
        )
    return candidates


def _before_choices(result: Result, refitter: Refitter, goal: Goal | None) -> Candidates:
    """The candidates, fitted on three quarters of the rows, with sizes that suit the goal."""
    final, plan = result.final, result.plan
    candidates, chosen_before = final.candidates, final.choices.for_contenders != Choices()
    if final.choices.refit_all:
        candidates = {
            name: (refitter.refit(plan.family(name), final.best(name).step, final.best(name).epochs),)
            for name in candidates
        }
    # A sweep has no sizes to pick, and the scores of a first-release run are those of that release's learners.
    if final.best_validation_score is None or not (goal or chosen_before):
        return candidates
    families = [plan.family(name) for name in candidates if not plan.contenders[name].trained]
    refitter.cross_validate(families)
    board = result.board if final.advice == ADVICE else None  # an earlier run keeps to the steps that it would have had
    if goal:
        return candidates | _for_goal(refitter, board, families, goal)
    return candidates | {family.name: candidates_of(refitter, board, family) for family in families}


def _with_sizes_and_goal(result: Result, refitter: Refitter, choices: Choices) -> Result:
    final = replace(result.final, candidates=_before_choices(result, refitter, choices.goal), choices=choices)
    best, finish = {name: final.best(name) for name in final.candidates}, Finisher(refitter, choices)
    price = money_price(refitter, result.board, best, choices.goal) if choices.goal else None
    finished = {
        name: tuple(finish(result.plan.family(name), each) for each in models)
        for name, models in final.candidates.items()
    }
    return replace(
        result, final=replace(final, candidates=finished, money_price=price, policy=None, edited=None, subgroups={})
    )


def _subgroups(result: Result, refitter: Refitter, known_for: tuple[str, ...]) -> dict[str, tuple[Breakdown, ...]]:
    """For every model that may be offered at any margin, so that a result can do without its rows."""
    if not (by := result.final.choices.by):
        return {}
    known, offered = result.final.subgroups if by == known_for else {}, contenders(result, refitter)
    found = {key: known.get(key) or subgroups_of(refitter, each, by) for key, each in offered.items()}
    return found | {
        key_of(own.final): subgroups_of(refitter, own.final, by) for own in result.own.values() if own.score
    }


def check_choices(problem: Problem, choices: Choices) -> Choices:
    """These choices with the event as the class is spelt. What can be refused before a run is refused here."""
    choices = choices.among(problem.classes)
    if problem.settings.sweep_only and (choices.policy or choices.edit):
        raise InputError(
            "A sweep alone has no model to take and no card, for a policy or an edit. Run every contender."
        )
    group_columns(problem, choices.by)
    for rules in filter(None, (choices.policy, choices.edit)):
        check_unambiguous(problem, rules)
    if choices.policy:
        read_policy(problem, choices.policy, choices.goal)
    if choices.edit:
        read_edit(problem, choices.edit)
    return choices


def apply_choices(result: Result, refitter: Refitter, choices: Choices) -> Result:
    """The result with final models that follow `choices`, whatever was chosen before. What still holds is kept."""
    if (choices := choices.among(result.plan.classes)) == result.final.choices:
        return result
    check_choices(refitter.problem, replace(choices, policy=None, edit=None) if result.verdict else choices)
    if choices.for_contenders != result.final.choices.for_contenders:
        result = _with_sizes_and_goal(result, refitter, choices.for_contenders)
    before, final = result.final.choices, replace(result.final, choices=choices)
    if choices.policy != before.policy:
        final = replace(
            final,
            policy=policy_model(replace(result, final=final), refitter, choices.policy) if choices.policy else None,
        )
    if (choices.policy, choices.edit, choices.editing) != (before.policy, before.edit, before.editing):
        final = replace(
            final, edited=edited_model(replace(result, final=final), refitter, choices.edit) if choices.edit else None
        )
    result = replace(result, final=final)
    return replace(result, final=replace(final, subgroups=_subgroups(result, refitter, before.by)))
