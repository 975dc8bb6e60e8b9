"""Applies the analyst's choices to a finished run: a size, a goal, and learning from all rows."""

from dataclasses import replace
from functools import cached_property

from ndt_core.models.family import Family
from ndt_core.models.registry import family_named
from ndt_core.study.decision.goal import Goal
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.deciding import SERVES, money_price, with_goal, worth_by_step
from ndt_core.study.final.final_models import candidates_of, improving_models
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
        measured = ("validation_score", "ranking_loss", "serves_goal", "consequences")
        return replace(whole, **{name: getattr(final, name) for name in measured})


Candidates = dict[str, tuple[FinalModel, ...]]


def _within(candidates: Candidates, size: int | None) -> Candidates:
    """Each family's models of at most that size, or else its smallest."""
    return {
        name: tuple(each for each in models if size is None or each.model.size <= size) or models[:1]
        for name, models in candidates.items()
    }


def _for_goal(refitter: Refitter, names: list[str], goal: Goal) -> Candidates:
    """A model that gets the classes right may still be too coarse to act on, so sizes are picked again by the goal."""
    worth = {name: worth_by_step(refitter, family_named(name), goal) for name in names}
    best = max(each.max() for each in worth.values())
    return {
        name: tuple(
            replace(each, serves_goal=bool(best <= 0 or worth[name][each.step] >= SERVES * best))
            for each in improving_models(refitter, family_named(name), worth[name], abs(best) / 200)
        )
        for name in names
    }


def _before_choices(result: Result, refitter: Refitter, goal: Goal | None) -> Candidates:
    """The candidates, fitted on three quarters of the rows, with sizes that suit the goal."""
    final = result.final
    candidates, chosen_before = final.candidates, final.choices != Choices()
    if final.choices.refit_all:
        candidates = {
            name: (refitter.refit(family_named(name), final.best(name).step, final.best(name).epochs),)
            for name in candidates
        }
    # A sweep has no sizes to pick, and the scores of a first-release run are those of that release's learners.
    if final.best_validation_score is None or not (goal or chosen_before):
        return candidates
    names = [name for name in candidates if not result.plan.contenders[name].trained]
    refitter.cross_validate([family_named(name) for name in names])
    if goal:
        return candidates | _for_goal(refitter, names, goal)
    return candidates | {name: candidates_of(refitter, family_named(name)) for name in names}


def apply_choices(result: Result, refitter: Refitter, choices: Choices) -> Result:
    """The result with final models that follow `choices`, whatever was chosen before."""
    if (choices := choices.among(result.plan.classes)) == result.final.choices:
        return result
    finish, candidates = (
        Finisher(refitter, choices),
        _within(_before_choices(result, refitter, choices.goal), choices.size),
    )
    best = {name: models[-1] for name, models in candidates.items()}
    price = money_price(refitter, result.board, best, choices.goal) if choices.goal else None
    finished = {name: tuple(finish(family_named(name), each) for each in models) for name, models in candidates.items()}
    finished = _within(finished, choices.size)  # a model that learns from more rows can grow
    return replace(result, final=replace(result.final, candidates=finished, choices=choices, money_price=price))
