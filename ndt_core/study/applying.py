"""Applies the analyst's choices to a finished run: a size, a goal, and learning from all rows."""

from dataclasses import replace
from functools import cached_property

from ndt_core.models.family import Family
from ndt_core.study.decision.goal import Goal
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.deciding import SERVES, money_price, with_goal, worth_by_step
from ndt_core.study.final.final_models import ADVICE, candidates_of, improving_models
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.result import Result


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
        measured = ("validation_score", "ranking_loss", "ranking", "serves_goal", "consequences")
        return replace(whole, **{name: getattr(final, name) for name in measured})


Candidates = dict[str, tuple[FinalModel, ...]]


def _for_goal(refitter: Refitter, board: Scoreboard | None, families: list[Family], goal: Goal) -> Candidates:
    """A model that gets the classes right may still be too coarse to act on, so sizes are picked again by the goal."""
    worth = {family: worth_by_step(refitter, family, goal) for family in families}
    best = max(each.max() for each in worth.values())
    return {
        family.name: tuple(
            replace(each, serves_goal=bool(best <= 0 or own[each.step] >= SERVES * best))
            for each in improving_models(refitter, family, own, abs(best) / 200, board)
        )
        for family, own in worth.items()
    }


def _before_choices(result: Result, refitter: Refitter, goal: Goal | None) -> Candidates:
    """The candidates, fitted on three quarters of the rows, with sizes that suit the goal."""
    final, plan = result.final, result.plan
    candidates, chosen_before = final.candidates, final.choices != Choices()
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


def apply_choices(result: Result, refitter: Refitter, choices: Choices) -> Result:
    """The result with final models that follow `choices`, whatever was chosen before."""
    if (choices := choices.among(result.plan.classes)) == result.final.choices:
        return result
    final = replace(result.final, candidates=_before_choices(result, refitter, choices.goal), choices=choices)
    best, finish = {name: final.best(name) for name in final.candidates}, Finisher(refitter, choices)
    price = money_price(refitter, result.board, best, choices.goal) if choices.goal else None
    finished = {
        name: tuple(finish(result.plan.family(name), each) for each in models)
        for name, models in final.candidates.items()
    }
    return replace(result, final=replace(final, candidates=finished, money_price=price))
