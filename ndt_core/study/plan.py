"""What is settled once, before the repetitions: with it, a result needs no rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.families.network import ARCHITECTURES, scores_by_architecture
from ndt_core.models.families.tree import seed_tree
from ndt_core.models.family import Contender, Family, PaperRole
from ndt_core.models.registry import FAMILIES, contenders_for, family_of
from ndt_core.notices import Notice
from ndt_core.parallel.threads import side_by_side, single_threaded
from ndt_core.preparation.audit.shortages import few_rows_notices, skew_notices
from ndt_core.preparation.left_out import LeftOut
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.proposals import AnyNotice
from ndt_core.stored import one_of
from ndt_core.study.auditing import unheeded_findings
from ndt_core.study.directing import contrary_notices
from ndt_core.study.fold import make_fold, tuning_splits
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.study.shaping import check_shape, shape_of
from ndt_core.study.splits import draw_split, unused_row_notices
from ndt_core.tables.table import Table
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.poisson import PoissonRegression
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task
from ndt_core.wording import quote

METHOD = 5  # raise it when a change alters results, so that old ones leave the cache but still open

_DEEPEST_SUGGESTION = 8  # a deeper tree can no longer be read, and its NDT is slow
# Each level past the free ones must add this much to the score, as it doubles the tree and the sweep.
_FREE_LEVELS = 4
_LEVEL_COST = 0.002
_SCORE_TOLERANCE = 1e-12
# The rows are dealt into folds several times. The first curve waits for that, so all the deals together have at most
# this many rows and cells.
_MAX_DEALS = 8
_MAX_DEALT_ROWS = 10_000
_MAX_DEALT_CELLS = 20_000_000

_SPLITS_FOR_THE_NETWORK = range(1_000_000, 1_000_005)  # the indices of splits that no repetition uses

Architecture = tuple[int, int, str]


@dataclass(frozen=True)
class Plan:
    """What all the repetitions of a study have in common."""

    settings: Settings
    preparation: Preparation
    task: Annotated[Task, one_of(Classification, PoissonRegression, Regression)]
    depth: int  # of the seed tree
    metric: str
    gammas: tuple[float, ...]
    picks_on_validation: bool
    architectures: tuple[Architecture, ...]  # the networks among which a repetition picks
    columns: tuple[str, ...]  # the names of the features
    sample_rows: int  # how many rows one repetition draws
    notices: tuple[AnyNotice, ...]
    contenders: dict[str, Contender]
    method: int  # the `METHOD` by which it was made
    left_out: tuple[LeftOut, ...] = ()  # A run of an earlier release lists none.
    drawn_shares: tuple[float, ...] = ()  # see `Problem`

    @property
    def is_current(self) -> bool:
        """Whether today's learners would give this plan's repetitions again, step for step."""
        return self.method == METHOD

    def has_outdated_path(self, name: str) -> bool:
        """Return whether an earlier method studied this contender, so that today's could not add sizes to its path."""
        return not self.is_current and name in self.contenders

    def family(self, name: str) -> Family:
        """Return a contender's family as this run had it, or today's if the run had no such contender."""
        if name in self.contenders:
            return family_of(self.contenders[name])
        return FAMILIES[name]

    def contender_in_role(self, role: PaperRole) -> str:
        """Return the name of the contender that has this part in the paper's comparison, or "" if none has."""
        for name, contender in self.contenders.items():
            if contender.role == role:
                return name
        return ""

    @property
    def rows(self) -> int:
        """The number of rows that are studied."""
        return self.task.rows

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. A regression has none."""
        return self.task.classes

    @property
    def predicted(self) -> str:
        """What is predicted, in words: the target, or its rate."""
        return self.task.predicted(self.settings.target)

    @property
    def scoring(self) -> Metric:
        """The metric that `metric` names."""
        return self.task.metrics[self.metric]


def unknown_contender(name: str) -> InputError:
    """Return the error for a stored run that has scores of a contender which its plan does not describe."""
    return InputError(
        f"This run holds the contender {quote(name)} but does not say what it is, so no answer can be read from it. "
        "Open it with the installation that made it, or run the analysis again."
    )


def make_plan(table: Table, problem: Problem, earlier: Plan | None = None) -> Plan:
    """Return the plan for a problem that was made from `table`.

    `earlier` is the plan of a run with the same `Settings.unconstrained`, so its depth and networks hold.
    """
    settings = problem.settings
    protocol = problem.protocol
    check_splits(problem)

    notices = [*warnings_for(table, problem), *problem.notices]
    if not protocol.picks_on_validation:
        template = "As in the paper, gamma* is picked on the test rows, which flatters the NDT a little."
        notices.append(Notice("protocol", template))

    if earlier is not None:
        depth = earlier.depth
        architectures = earlier.architectures
    else:
        depth = settings.depth or suggest_depth(problem)
        architectures = _choose_architectures(problem)

    return Plan(
        settings=settings,
        preparation=problem.preparation,
        task=problem.task,
        depth=depth,
        metric=problem.metric,
        gammas=protocol.recipe.gammas,
        picks_on_validation=protocol.picks_on_validation,
        architectures=architectures,
        columns=tuple(problem.cells),
        sample_rows=problem.sample_rows,
        notices=tuple(notices),
        contenders=contenders_for(problem.task, settings.sweep_only, settings.has_directions, shape_of(problem)),
        method=METHOD,
        left_out=problem.left_out,
        drawn_shares=problem.drawn_shares,
    )


def check_splits(problem: Problem) -> None:
    """Refuse now, not midway, a table that cannot be split as asked. A split by time is tried for every repetition.

    The training rows must also be enough for each column that the card must ask about.
    """
    n_splits = 1 if problem.times is None else problem.settings.most_repeats
    for index in range(n_splits):
        draw_split(problem, index)
    check_shape(problem)


def warnings_for(table: Table, problem: Problem) -> list[Notice]:
    """Return what can be neither repaired nor asked, or what the analyst has forbidden the audit to repair or ask."""
    settings = problem.settings
    warnings = contrary_notices(settings, problem.cells, problem.targets, problem.classes)
    if not settings.is_audited:
        warnings += unheeded_findings(table, settings)
    warnings += unused_row_notices(problem)
    class_sizes = problem.task.class_counts
    if not problem.task.weighted:
        warnings += skew_notices(class_sizes)
    return warnings + few_rows_notices(class_sizes, n_rows=len(problem.targets), n_features=len(problem.cells))


def suggest_depth(problem: Problem) -> int:
    """Return the shallowest depth within about a standard error of the best, by repeated cross-validation.

    The folds share rows, so the error of their mean does not shrink with their number. It is about a third of their
    spread.
    """
    deepest = min(_DEEPEST_SUGGESTION, limit("MAX_DEPTH"))
    max_dealt_rows = min(_MAX_DEALT_ROWS, _MAX_DEALT_CELLS // len(problem.cells))
    n_deals = int(np.clip(max_dealt_rows // problem.sample_rows, 1, _MAX_DEALS))
    splits = tuning_splits(problem, deals=n_deals)

    def score_each_depth(index: int) -> Floats:
        fold = make_fold(problem, index, splits[index], deepest)
        row_scores = seed_tree(fold.data).scores_by_depth(fold.validation.columns, deepest)
        return fold.measure(fold.validation, row_scores)

    depths = np.arange(1, deepest + 1)
    penalties = _LEVEL_COST * np.maximum(depths - _FREE_LEVELS, 0)
    scores = np.array(side_by_side(score_each_depth, splits)) - penalties  # [fold, depth]

    best = scores.mean(axis=0).argmax()
    shortfalls = scores[:, [best]] - scores
    standard_errors = shortfalls.std(axis=0) / 3
    is_as_good = shortfalls.mean(axis=0) <= standard_errors + _SCORE_TOLERANCE
    return int(depths[is_as_good.argmax()])


def _choose_architectures(problem: Problem) -> tuple[Architecture, ...]:
    """Return the networks among which a repetition picks. Under the paper's protocol, one is picked beforehand."""
    if problem.protocol.picks_on_validation or problem.settings.sweep_only:
        return ARCHITECTURES
    return (_best_architecture(problem),)


@single_threaded()
def _best_architecture(problem: Problem) -> Architecture:
    """Return the network with the best test scores over a few splits that are drawn for the purpose."""
    totals = np.zeros(len(ARCHITECTURES))
    for index in _SPLITS_FOR_THE_NETWORK:
        fold = make_fold(problem, index, draw_split(problem, index), depth=1)
        totals += fold.measure(fold.test, scores_by_architecture(fold.data, fold.test.columns))
    return ARCHITECTURES[totals.argmax()]
