"""What is settled once, before the repetitions: with it, a result needs no rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.families.network import ARCHITECTURES, scores_by_architecture
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.family import Contender, Family, Role
from ndt_core.models.registry import FAMILIES, contenders_for, family_of
from ndt_core.notices import Notice
from ndt_core.parallel.threads import side_by_side, single_threaded
from ndt_core.stored import one_of
from ndt_core.study.directing import contrary_notices
from ndt_core.study.fold import make_fold, tuning_splits
from ndt_core.study.problem import Problem, read_target
from ndt_core.study.settings import Settings
from ndt_core.study.splits import draw_split
from ndt_core.tables.audit.findings import audit
from ndt_core.tables.row_weights import expand_counts
from ndt_core.tables.table import Table
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task
from ndt_core.wording import quote

METHOD = 4  # raise it when a change alters results, so that old ones leave the cache but still open
_DEEPEST_SUGGESTION = 8  # a deeper tree can no longer be read, and its NDT is slow
_LEVEL_COST = 0.002  # what each level past the fourth must add to the score, as it doubles the tree and the sweep
_DEALT_ROWS, _DEALT_CELLS = 10_000, 20_000_000  # in all the deals together, as the first curve waits for them
_PAPERS_DRAWS = range(1_000_000, 1_000_005)  # splits that no repetition uses


@dataclass(frozen=True)
class Plan:
    settings: Settings
    task: Annotated[Task, one_of(Classification, Regression)]
    depth: int
    metric: str
    gammas: tuple[float, ...]
    picks_on_validation: bool
    architectures: tuple[tuple[int, int, str], ...]
    columns: tuple[str, ...]
    sample_rows: int
    notices: tuple[Notice, ...]
    contenders: dict[str, Contender]
    method: int  # the `METHOD` by which it was made

    @property
    def is_current(self) -> bool:
        """Whether today's learners would give this plan's repetitions again, step for step."""
        return self.method == METHOD

    def has_outdated_path(self, name: str) -> bool:
        """Return whether an earlier method studied this contender, so that today's could not add sizes to its path."""
        return not self.is_current and name in self.contenders

    def family(self, name: str) -> Family:
        """A contender's family as this run had it, or today's if the run had no such contender."""
        return family_of(self.contenders[name]) if name in self.contenders else FAMILIES[name]

    def playing(self, role: Role) -> str:
        """The name of the contender that has this part in the paper's comparison, or "" if none has."""
        return next((name for name, each in self.contenders.items() if each.role == role), "")

    @property
    def rows(self) -> int:
        return self.task.rows

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def scoring(self) -> Metric:
        return self.task.metrics[self.metric]


def unknown_contender(name: str) -> InputError:
    return InputError(
        f"This run holds the contender {quote(name)} but does not say what it is, so no answer can be read from it. "
        "Open it with the installation that made it, or run the analysis again."
    )


def suggest_depth(problem: Problem) -> int:
    """The shallowest depth within about a standard error of the best, by repeated cross-validation.

    The folds share rows, so the error of their mean does not shrink with their number. It is about a third of their
    spread.
    """
    deepest = min(_DEEPEST_SUGGESTION, limit("MAX_DEPTH"))
    rows = min(_DEALT_ROWS, _DEALT_CELLS // len(problem.cells))
    splits = tuning_splits(problem, deals=int(np.clip(rows // problem.sample_rows, 1, 8)))

    def by_depth(index: int) -> Floats:
        fold = make_fold(problem, index, splits[index], deepest)
        return fold.measure(fold.validation, seed_tree(fold.data).scores_by_depth(fold.validation.columns, deepest))

    scores = side_by_side(by_depth, splits)
    table = np.array(scores) - _LEVEL_COST * np.maximum(np.arange(1, deepest + 1) - 4, 0)
    behind = table[:, [table.mean(axis=0).argmax()]] - table
    return 1 + int(np.argmax(behind.mean(axis=0) <= behind.std(axis=0) / 3 + 1e-12))


@single_threaded()
def _best_architecture(problem: Problem) -> tuple[int, int, str]:
    """As in the paper: the one network that all repetitions use, picked by cross-validation."""
    totals = np.zeros(len(ARCHITECTURES))
    for index in _PAPERS_DRAWS:
        fold = make_fold(problem, index, draw_split(problem, index), depth=1)
        totals += fold.measure(fold.test, scores_by_architecture(fold.data, fold.test.columns))
    return ARCHITECTURES[totals.argmax()]


def check_splits(problem: Problem) -> None:
    """Refuse now, not midway, a table that cannot be split as asked."""
    for index in range(problem.settings.repeats if problem.times is not None else 1):
        draw_split(problem, index)


def warnings_for(table: Table, problem: Problem) -> list[Notice]:
    """Directions that the data go against, and the audit's findings but for those that the settings deal with."""
    settings, table = problem.settings, expand_counts(table, problem.settings.count)[0]
    dealt_with = {"skew": problem.task.weighted, "duplicates": settings.count, "group": settings.count}
    dealt_with |= {
        "row weights": settings.weight or settings.count,
        "neighbours in time": settings.time or settings.count,
    }
    findings = audit(table, read_target(table, settings), list(problem.cells), group=settings.group)
    contrary = contrary_notices(settings, problem.cells, problem.targets, problem.classes)
    return [*contrary, *(each for each in findings if not dealt_with.get(each.kind))]


def make_plan(table: Table, problem: Problem, earlier: Plan | None = None) -> Plan:
    """`earlier` is the plan of a run that differs only in its directions, and so has picked the same depth."""
    settings, protocol = problem.settings, problem.protocol
    check_splits(problem)
    notices = [*warnings_for(table, problem), *problem.notices]
    if not protocol.picks_on_validation:
        words = "As in the paper, gamma* is picked on the test rows, which flatters the NDT a little."
        notices.append(Notice("protocol", words))
    pick_once = not protocol.picks_on_validation and not settings.sweep_only
    return Plan(
        settings=settings,
        task=problem.task,
        depth=earlier.depth if earlier else settings.depth or suggest_depth(problem),
        metric=problem.metric,
        gammas=protocol.recipe.gammas,
        picks_on_validation=protocol.picks_on_validation,
        architectures=earlier.architectures
        if earlier
        else (_best_architecture(problem),)
        if pick_once
        else ARCHITECTURES,
        columns=tuple(problem.cells),
        sample_rows=problem.sample_rows,
        notices=tuple(notices),
        contenders=contenders_for(problem.task, settings.sweep_only, settings.has_directions),
        method=METHOD,
    )
