"""The models that a finished run keeps. Each family's best size is picked without their held-out rows."""

import operator
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median_low

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.evaluation.subgroups import Breakdown
from ndt_core.models.family import Family
from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.study.decision.consequences import MoneyPrice
from ndt_core.study.evidence.differences import RowVariance
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.leaf_losses import LeafLoss, leaf_losses
from ndt_core.study.final.own_model import OwnModel
from ndt_core.study.final.refitter import FinalModel, Lend, Refitter
from ndt_core.study.parallel.threads import side_by_side
from ndt_core.study.problem import Problem

_WORTH_A_STEP = 0.001  # of validation score
ADVICE = 3  # the edition of the rule that picks the model to take. Raise it, and keep the old rule, when that changes


@dataclass(frozen=True, eq=False)
class FinalModels:
    """What a run works out once its repetitions are done.

    `candidates` holds, for each exported family, every model that beats all smaller ones, smallest first, up to its
    best on validation. So another margin needs no new fit, and no rows.
    """

    candidates: dict[str, tuple[FinalModel, ...]]
    best_validation_score: float | None  # of any contender; a run of the first release has none
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[LeafLoss, ...]
    row_variance: RowVariance | None  # what the intervals need, so that a result can do without its rows' scores
    choices: Choices = field(default_factory=Choices)  # those that the candidates follow
    money_price: MoneyPrice | None = None
    advice: int = ADVICE  # that of the release which made the run
    policy: OwnModel | None = None
    edited: OwnModel | None = None
    subgroups: dict[str, tuple[Breakdown, ...]] = field(default_factory=dict)  # by `key_of` each model

    def obeying(self, name: str) -> tuple[FinalModel, ...]:
        """The family's models that may be offered, as they obey any directions."""
        return tuple(each for each in self.candidates.get(name, ()) if not each.breaks)

    def allowed(self, name: str) -> tuple[FinalModel, ...]:
        """The family's models that are no bigger than the analyst asked for, or else its smallest."""
        models = self.obeying(name) or self.candidates[name]
        return (
            tuple(each for each in models if not self.choices.excess(each.model.size, each.model.questions))
            or models[:1]
        )

    def best(self, name: str) -> FinalModel:
        return self.allowed(name)[-1]

    def at(self, name: str, step: int | None) -> FinalModel | None:
        return next((each for each in self.obeying(name) if each.step == step), None)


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
        ranking=float(ranking[step]),
    )


def _improving_steps(merit: Floats, worthwhile: float) -> list[int]:
    steps = [0]
    for step, each in enumerate(merit):
        if each > merit[steps[-1]] + worthwhile:
            steps.append(step)
    return steps


def improving_models(
    refitter: Refitter, family: Family, merit: Floats, worthwhile: float, board: Scoreboard | None
) -> tuple[FinalModel, ...]:
    """The models of the steps whose `merit` beats that of every simpler one by `worthwhile`, smallest first.

    With a `board`, any smaller step that stands out in the repetitions is kept too, so that none is overlooked.
    """
    steps, kept = _improving_steps(merit, worthwhile), list[FinalModel]()
    if board and not family.trained and steps[-1]:
        steps = sorted({*steps, *_improving_steps(board.path(family.name)[: steps[-1], 2], _WORTH_A_STEP)})
    for step in reversed(steps[-1:] if family.trained else steps):
        found = validated_model(refitter, family, step)
        model, larger = found.model, kept[-1].model if kept else None
        if not larger or model.size < larger.size or (board and model.questions < larger.questions):
            kept.append(found)
    return tuple(reversed(kept))


def candidates_of(refitter: Refitter, board: Scoreboard | None, family: Family) -> tuple[FinalModel, ...]:
    """A step is judged by its score and its ranking together, which is steadier than a count of right answers."""
    merit = (validation_scores(refitter, family) + _ranking_scores(refitter, family)) / 2
    return improving_models(refitter, family, merit, _WORTH_A_STEP, board)


def fit_final_models(problem: Problem, board: Scoreboard, lend: Lend = operator.call) -> FinalModels:
    refitter, best = Refitter(problem, board.plan), None
    if board.plan.settings.sweep_only:
        first = board.records[0]  # its validation rows are among the fitted ones
        ndt = refitter.refit(NDT, first.validation_pick, first.best_epochs[first.validation_pick])
        candidates: dict[str, tuple[FinalModel, ...]] = {
            SEED_TREE.name: (refitter.refit(SEED_TREE, 0),),
            NDT.name: (ndt,),
        }
    else:
        strongest = max(board.models, key=board.mean)
        kept = {
            name: board.plan.family(name)
            for name, each in board.contenders.items()
            if each.exported or (name == strongest and not each.frees)
        }
        refitter.cross_validate(list(kept.values()), lend)
        candidates = dict(zip(kept, side_by_side(partial(candidates_of, refitter, board), kept.values()), strict=True))
        best = max(float(validation_scores(refitter, family).max()) for family in kept.values())
    fold = refitter.fold
    leaves = leaf_losses(fold, candidates[board.seed_tree][-1].model, candidates[board.smoothed][-1].model)
    return FinalModels(candidates, best, len(fold.split.train), len(fold.split.test), leaves, board.variance)
