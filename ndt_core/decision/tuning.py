"""Cross-validation on the fitted rows, by which each family's sizes are picked. It never sees a held-out row."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints, Weights
from ndt_core.models.family import Family
from ndt_core.parallel.threads import single_threaded
from ndt_core.study.fold import make_fold, tuning_splits
from ndt_core.study.plan import Plan
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit

Lend = Callable[..., Any]  # calls a function with its arguments, in this process or in another

# A small table is dealt into folds up to three times, until about this many rows have been dealt.
_ROWS_TO_DEAL = 1_500
_MOST_DEALS = 3

# A trained family costs as much as all the others together. With so many rows to validate on, one split will do.
_ROWS_FOR_ONE_SPLIT = 4_000


@dataclass(frozen=True, eq=False)
class ValidatedPath:
    """How every step of one family's path did on the validation rows of one split."""

    rows: Ints  # the validation rows, as places in the problem
    weights: Weights  # what each of those counts for
    scores: Floats  # [step, row, output]
    metric_by_step: Floats  # the run's metric
    ranking_by_step: Floats  # the task's ranking metric, or the run's metric again where it has none
    epochs: tuple[int, ...]  # where early stopping ended at each step, for a family that is trained


@single_threaded()
def _validate_paths(
    problem: Problem, plan: Plan, index: int, split: RowSplit, families: list[Family]
) -> list[ValidatedPath]:
    """Fit several families on one split, where they can share work such as the binning of the columns."""
    fold = make_fold(problem, index, split, plan.depth, plan.architectures)
    validation = fold.validation
    ranking_metric = problem.task.metrics[problem.task.ranking_metric or plan.metric]
    validated = []
    for family in families:
        path = family.kept_path(fold.data)
        scores = path.scores(validation.columns)
        validated.append(
            ValidatedPath(
                rows=split.validation,
                weights=validation.sample_weight,
                scores=scores,
                metric_by_step=fold.measure(validation, scores),
                ranking_by_step=ranking_metric.measure(validation.targets, scores, validation.sample_weight),
                epochs=path.epochs,
            )
        )
    return validated


class CrossValidation:
    """Validates a family on each split the first time that it is asked for, and remembers the result."""

    def __init__(self, problem: Problem, plan: Plan, lend: Lend = operator.call) -> None:
        self._problem = problem
        self._plan = plan
        self._lend = lend
        deals = int(np.clip(_ROWS_TO_DEAL // problem.sample_rows, 1, _MOST_DEALS))
        self.splits = tuning_splits(problem, deals)
        self._validated: dict[tuple[int, Family], ValidatedPath] = {}

    def _splits_for(self, family: Family) -> list[int]:
        """Return the indices of the splits on which a family is validated."""
        first, *others = self.splits
        if family.trained and len(self.splits[first].validation) >= _ROWS_FOR_ONE_SPLIT:
            return [first]
        return [first, *others]

    def _validate_on(self, index: int, families: Sequence[Family]) -> None:
        due = [family for family in families if index in self._splits_for(family)]
        missing = [family for family in due if (index, family) not in self._validated]
        if not missing:
            return
        paths = self._lend(_validate_paths, self._problem, self._plan, index, self.splits[index], missing)
        for family, path in zip(missing, paths, strict=True):
            self._validated[index, family] = path

    def work_for(self, families: Sequence[Family]) -> list[Callable[[], None]]:
        """Return a piece of work for each split. The pieces can be done side by side, and then `paths` is quick."""
        return [partial(self._validate_on, index, families) for index in self.splits]

    def paths(self, family: Family) -> list[ValidatedPath]:
        """Return how the family did on each of its splits."""
        for index in self._splits_for(family):
            self._validate_on(index, [family])
        return [self._validated[index, family] for index in self._splits_for(family)]

    def mean_metric(self, family: Family) -> Floats:
        """Return the run's metric at each step of the family's path, averaged over the splits."""
        return np.mean([path.metric_by_step for path in self.paths(family)], axis=0)

    def mean_ranking(self, family: Family) -> Floats:
        """Return the ranking metric at each step of the family's path, averaged over the splits."""
        return np.mean([path.ranking_by_step for path in self.paths(family)], axis=0)
