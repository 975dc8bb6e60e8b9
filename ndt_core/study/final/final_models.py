"""The models that a finished run keeps. Their sizes and settings are picked without their held-out rows."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Family
from ndt_core.models.registry import FAMILIES, NDT, SEED_TREE
from ndt_core.study.evidence.intervals import RowVariance
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.leaf_losses import LeafLoss, leaf_losses
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.parallel.interruptible import InterruptibleThreads
from ndt_core.study.parallel.threads import worker_count
from ndt_core.study.problem import Problem

_WORTH_A_STEP = 0.001  # of validation score


@dataclass(frozen=True, eq=False)
class FinalModels:
    """What a run works out once its repetitions are done.

    `candidates` holds, for each exported family, every model that beats all smaller ones on validation, smallest
    first. So another margin needs no new fit, and no rows.
    """

    candidates: dict[str, tuple[FinalModel, ...]]
    best_validation_score: float | None  # of any contender; a run of the first release has none
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[LeafLoss, ...]
    row_variance: RowVariance | None  # what the intervals need, so that a result can do without its rows' scores

    def best(self, name: str) -> FinalModel:
        return self.candidates[name][-1]

    def smallest_within(self, name: str, margin: float) -> FinalModel:
        """The family's smallest model within `margin` of the best contender on validation, or else its best."""
        bar = np.inf if self.best_validation_score is None else self.best_validation_score - margin
        return next((each for each in self.candidates[name] if (each.validation_score or 0) > bar), self.best(name))


def _record_steps(scores: Floats) -> list[int]:
    """The steps that score more than every simpler one."""
    steps = [0]
    for step, score in enumerate(scores):
        if score > scores[steps[-1]] + _WORTH_A_STEP:
            steps.append(step)
    return steps


def _validation_scores(refitter: Refitter, family: Family) -> Floats:
    return np.mean([each.by_step for each in refitter.cross_validation(family)], axis=0)


def _candidates(refitter: Refitter, family: Family) -> tuple[FinalModel, ...]:
    folds, scores = refitter.cross_validation(family), _validation_scores(refitter, family)
    steps, kept = _record_steps(scores), list[FinalModel]()
    for step in reversed(steps[-1:] if folds[0].epochs else steps):  # training changes no size, and takes long
        epochs = median_low(each.epochs[step] for each in folds) if folds[0].epochs else 0
        found = replace(refitter.refit(family, step, epochs), validation_score=float(scores[step]))
        if not kept or found.model.size < kept[-1].model.size:
            kept.append(found)
    return tuple(reversed(kept))


def fit_final_models(problem: Problem, board: Scoreboard) -> FinalModels:
    refitter, best = Refitter(problem, board.plan), None
    if board.plan.settings.sweep_only:
        first = board.records[0]  # its validation rows are among the fitted ones
        ndt = refitter.refit(FAMILIES[NDT], first.validation_pick, first.best_epochs[first.validation_pick])
        candidates: dict[str, tuple[FinalModel, ...]] = {
            SEED_TREE: (refitter.refit(FAMILIES[SEED_TREE], 0),),
            NDT: (ndt,),
        }
    else:
        exported = {name: FAMILIES[name] for name in board.outcomes if FAMILIES[name].exported}
        tuned = list(dict.fromkeys([*exported.values(), FAMILIES[max(board.outcomes, key=board.mean)]]))
        with closing(InterruptibleThreads()) as threads:
            threads.map(partial(refitter.validate_on, families=tuned), refitter.tuning_splits, worker_count())
        candidates = {name: _candidates(refitter, family) for name, family in exported.items()}
        best = max(float(_validation_scores(refitter, family).max()) for family in tuned)
    fold = refitter.fold
    leaves = leaf_losses(fold, candidates[SEED_TREE][-1].model, candidates[NDT][-1].model)
    return FinalModels(candidates, best, len(fold.split.train), len(fold.split.test), leaves, board.variance)
