"""Turns what the analyst has asked into a problem that can be run, or refuses it before any work."""

from dataclasses import replace
from typing import NamedTuple

from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import check_choices
from ndt_core.preparation.steps import PredictAsNumber
from ndt_core.study.holdout.reading import HoldoutSource, HoldoutTable, read_holdout
from ndt_core.study.holdout.rows import check_holdout
from ndt_core.study.problem import Problem, check_answered, make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.table import Table

_DETECT = ReadOptions()


class Posed(NamedTuple):
    """What can be run."""

    problem: Problem
    choices: Choices  # with their event spelt as the class is, and their test file as it was read
    test: HoldoutTable | None


def pose_problem(
    table: Table,
    settings: Settings,
    choices: Choices,
    test_source: HoldoutSource | None = None,
    options: ReadOptions = _DETECT,
) -> Posed:
    """Return what is to be run. `test_source` is what `choices.test` names, and `options` are those of the table."""
    problem = make_problem(table, settings)
    # To name an event is to say that the target is classes, whatever its values look like.
    if choices.goal and PredictAsNumber() in problem.preparation.all_steps:
        problem = make_problem(table, replace(settings, task="classification"))
    choices = check_choices(problem, choices)
    # The questions come before the test file, as an answer may change which columns that needs.
    check_answered(problem)
    if choices.test is None or test_source is None:
        return Posed(problem, choices, test=None)

    test = read_holdout(test_source, choices.test, table, problem, options)
    choices = check_choices(problem, replace(choices, test=test.file), check_holdout(test, table, problem))
    return Posed(problem, choices, test)
