"""The models that a finished run keeps. Their sizes and settings are picked without their held-out rows."""

from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Family
from ndt_core.models.registry import NDT, SEED_TREE, family_named
from ndt_core.study.decision.consequences import MoneyPrice
from ndt_core.study.evidence.differences import RowVariance
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.leaf_losses import LeafLoss, leaf_losses
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.parallel.threads import side_by_side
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
    choices: Choices = field(default_factory=Choices)  # those that the candidates follow
    money_price: MoneyPrice | None = None

    def best(self, name: str) -> FinalModel:
        return self.candidates[name][-1]

    def smallest_within(self, name: str, margin: float) -> FinalModel:
        """The family's smallest model that is good enough on validation, or else its best.

        It must score within `margin` of the best contender. Its probabilities get sorted and acted on, so it must also
        rank rows within `margin` of its own family's best, and serve any goal.
        """
        bar = np.inf if self.best_validation_score is None else self.best_validation_score - margin
        good = (
            each
            for each in self.candidates[name]
            if (each.validation_score or 0) > bar and each.ranking_loss < margin and each.serves_goal
        )
        return next(good, self.best(name))


def validation_scores(refitter: Refitter, family: Family) -> Floats:
    """Each step's mean score over the tuning splits."""
    return np.mean([each.by_step for each in refitter.cross_validation(family)], axis=0)


def _ranking_scores(refitter: Refitter, family: Family) -> Floats:
    return np.mean([each.ranking for each in refitter.cross_validation(family)], axis=0)


def validated_model(refitter: Refitter, family: Family, step: int) -> FinalModel:
    """The family's final model at one step, with what cross-validation says of that step."""
    folds, ranking = refitter.cross_validation(family), _ranking_scores(refitter, family)
    epochs = median_low(each.epochs[step] for each in folds) if folds[0].epochs else 0
    return replace(
        refitter.refit(family, step, epochs),
        validation_score=float(validation_scores(refitter, family)[step]),
        ranking_loss=float(ranking.max() - ranking[step]),
    )


def improving_models(refitter: Refitter, family: Family, merit: Floats, worthwhile: float) -> tuple[FinalModel, ...]:
    """The models of the steps whose `merit` beats that of every simpler one by `worthwhile`, smallest first."""
    steps, kept = [0], list[FinalModel]()
    for step, each in enumerate(merit):
        if each > merit[steps[-1]] + worthwhile:
            steps.append(step)
    for step in reversed(steps[-1:] if family.trained else steps):
        found = validated_model(refitter, family, step)
        if not kept or found.model.size < kept[-1].model.size:
            kept.append(found)
    return tuple(reversed(kept))


def candidates_of(refitter: Refitter, family: Family) -> tuple[FinalModel, ...]:
    """A step is judged by its score and its ranking together, which is steadier than a count of right answers."""
    merit = (validation_scores(refitter, family) + _ranking_scores(refitter, family)) / 2
    return improving_models(refitter, family, merit, _WORTH_A_STEP)


def fit_final_models(problem: Problem, board: Scoreboard) -> FinalModels:
    refitter, best = Refitter(problem, board.plan), None
    if board.plan.settings.sweep_only:
        first = board.records[0]  # its validation rows are among the fitted ones
        ndt = refitter.refit(NDT, first.validation_pick, first.best_epochs[first.validation_pick])
        candidates: dict[str, tuple[FinalModel, ...]] = {
            SEED_TREE.name: (refitter.refit(SEED_TREE, 0),),
            NDT.name: (ndt,),
        }
    else:
        exported = {name: family_named(name) for name, each in board.contenders.items() if each.exported}
        tuned = list(dict.fromkeys([*exported.values(), family_named(max(board.outcomes, key=board.mean))]))
        refitter.cross_validate(tuned)
        candidates = dict(zip(exported, side_by_side(partial(candidates_of, refitter), exported.values()), strict=True))
        best = max(float(validation_scores(refitter, family).max()) for family in tuned)
    fold = refitter.fold
    leaves = leaf_losses(fold, candidates[board.seed_tree][-1].model, candidates[board.smoothed][-1].model)
    return FinalModels(candidates, best, len(fold.split.train), len(fold.split.test), leaves, board.variance)
