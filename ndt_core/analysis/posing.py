"""Turns what the analyst has asked into a problem that can be run, or refuses it before any work."""

from dataclasses import replace

from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import check_choices
from ndt_core.preparation.steps import PredictAsNumber
from ndt_core.study.problem import Problem, check_answered, make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table


def pose_problem(table: Table, settings: Settings, choices: Choices) -> tuple[Problem, Choices]:
    """Return the problem, and the choices with their event spelt as the class is."""
    problem = make_problem(table, settings)
    # To name an event is to say that the target is classes, whatever its values look like.
    if choices.goal and PredictAsNumber() in problem.preparation.all_steps:
        problem = make_problem(table, replace(settings, task="classification"))
    choices = check_choices(problem, choices)
    check_answered(problem)
    return problem, choices
