"""Checks the table against the settings. Each slow part is worked out again only when what it depends on changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from cachetools import LRUCache

from ndt_core.notices import Notice
from ndt_core.runs.jobs.cost import check_size
from ndt_core.study.directing import contrary_notices
from ndt_core.study.plan import check_splits, suggest_depth, warnings_for
from ndt_core.study.problem import Problem, make_problem, with_directions
from ndt_core.study.settings import Settings
from ndt_core.study.shaping import check_shape
from ndt_core.tables.table import Table
from ndt_core.ui.widgets import remember

T = TypeVar("T")
_MOST_KEPT = 200


@dataclass(frozen=True)
class Checked:
    """A problem that can be run, with what the page says about it."""

    problem: Problem
    suggested_depth: int
    warnings: list[Notice]


def _once(table: Table, key: Hashable, compute: Callable[[], T]) -> T:
    """Keep a small value for as long as the table is open, so that going back to a choice costs nothing."""
    kept = remember("checks", table, lambda: LRUCache[Hashable, Any](_MOST_KEPT))
    if key not in kept:
        kept[key] = compute()
    return kept[key]


def check(table: Table, settings: Settings) -> Checked:
    """Return the checked problem, or raise an `InputError` if the settings cannot be run on the table at any depth."""
    settings.check()

    # Each part is kept under the settings without those that it does not depend on.
    for_depth = replace(settings, repeats=1, engine="lanes", sweep_only=False)
    for_problem = replace(for_depth, seed=0)
    for_audit = replace(for_problem, spectra=None, all_rows=False)

    problem = remember("problem", (table, for_problem), lambda: make_problem(table, for_problem))
    problem = replace(problem, settings=settings)
    check_size(replace(problem, settings=replace(settings, depth=1)))
    # Only a split by time is checked for every repetition.
    for_splits = for_depth if problem.times is None else replace(for_depth, repeats=settings.repeats)
    _once(table, ("splits", for_splits), lambda: check_splits(problem))
    warnings = _once(table, ("audit", for_audit), lambda: warnings_for(table, problem))
    suggested_depth = _once(table, ("depth", for_depth), lambda: suggest_depth(problem))
    return Checked(problem, suggested_depth, warnings)


def direct(checked: Checked, settings: Settings) -> Checked:
    """Return the checked problem for `settings` that differ only in directions and shape. That takes no time."""
    settings.check()
    problem = with_directions(checked.problem, settings)
    check_shape(problem)
    contrary = contrary_notices(settings, problem.cells, problem.targets, problem.classes)
    return replace(checked, problem=problem, warnings=[*contrary, *checked.warnings])
