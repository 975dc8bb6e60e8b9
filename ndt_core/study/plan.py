"""What is settled once, before the repetitions: with it, a result needs no rows."""

from dataclasses import dataclass

import numpy as np

from ndt_core.limits import limit
from ndt_core.study.architectures import ARCHITECTURES, Architecture, train_architectures
from ndt_core.study.parallel.threads import single_threaded
from ndt_core.study.problem import Problem, labels_for
from ndt_core.study.repetitions.fold import Fold, random_for, scores_by_depth
from ndt_core.study.repetitions.splits import draw_split
from ndt_core.study.settings import Settings
from ndt_core.tables.audit.findings import audit
from ndt_core.tables.table import Table
from ndt_core.training.lane_engine import logits

METHOD = 1  # raise it when a change alters results, so that old ones leave the cache but still open
_DEEPEST_SUGGESTION = 8  # a deeper tree can no longer be read, and its NDT is slow
_TUNING_DRAWS = range(1_000_000, 1_000_005)  # splits that no repetition uses


@dataclass(frozen=True)
class Plan:
    settings: Settings
    depth: int
    metric: str
    weighted: bool
    gammas: tuple[float, ...]
    picks_on_validation: bool
    architectures: tuple[Architecture, ...]
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    columns: tuple[str, ...]
    sample_rows: int
    notices: tuple[str, ...]

    @property
    def rows(self) -> int:
        return sum(self.class_counts)


@single_threaded()
def suggest_depth(problem: Problem) -> int:
    """The shallowest depth within a standard error of the best, by Monte Carlo cross-validation."""
    deepest, scores = min(_DEEPEST_SUGGESTION, limit("MAX_DEPTH")), []
    for index in _TUNING_DRAWS:
        fold = Fold(problem, index)
        design = fold.seeded
        tree = fold.grow(design, deepest)
        held_out = (design.validation, design.test)
        scores.append(sum(fold.score(rows, scores_by_depth(tree, rows.values, deepest)) for rows in held_out))
    table = np.array(scores)
    behind = table[:, [table.mean(axis=0).argmax()]] - table
    return 1 + int(np.argmax(behind.mean(axis=0) <= behind.std(axis=0, ddof=1) / np.sqrt(len(table)) + 1e-12))


@single_threaded()
def _best_architecture(problem: Problem) -> Architecture:
    totals = np.zeros(len(ARCHITECTURES))
    for index in _TUNING_DRAWS:
        fold = Fold(problem, index)
        test = fold.seeded.scaled(fold.seeded.test)
        totals += fold.score(test, logits(train_architectures(fold, ARCHITECTURES).networks, test.values))
    return ARCHITECTURES[totals.argmax()]


def check_splits(problem: Problem) -> None:
    """Refuse now, not midway, a table that cannot be split as asked."""
    for index in range(problem.settings.repeats if problem.times is not None else 1):
        draw_split(problem, index, random_for(problem, index, "split"))


def warnings_for(table: Table, problem: Problem) -> list[str]:
    """The audit's findings, less those that the settings already deal with."""
    settings = problem.settings
    findings = audit(table, labels_for(table, settings), list(problem.cells), group=settings.group)
    return [each.text for each in findings if not (each.kind == "skew" and problem.weighted)]


def make_plan(table: Table, problem: Problem) -> Plan:
    settings, protocol = problem.settings, problem.protocol
    check_splits(problem)
    notices = [*warnings_for(table, problem), *problem.notices]
    if not protocol.picks_on_validation:
        notices.append("As in the paper, gamma* is picked on the test rows, which flatters the NDT a little.")
    pick_once = not protocol.picks_on_validation and not settings.sweep_only
    return Plan(
        settings=settings,
        depth=settings.depth or suggest_depth(problem),
        metric=problem.metric,
        weighted=problem.weighted,
        gammas=protocol.recipe.gammas,
        picks_on_validation=protocol.picks_on_validation,
        architectures=(_best_architecture(problem),) if pick_once else ARCHITECTURES,
        classes=problem.classes,
        class_counts=tuple(np.bincount(problem.labels).tolist()),
        columns=tuple(problem.cells),
        sample_rows=problem.sample_rows,
        notices=tuple(notices),
    )
