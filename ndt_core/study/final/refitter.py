"""Fits the models that are drawn and exported, on three quarters of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.adtree import ADTrees, grow_adtrees
from ndt_core.models.logistic import fit_logistic
from ndt_core.models.model import Model
from ndt_core.models.neural_tree import NeuralTree, seed_networks
from ndt_core.models.seed_tree import SeedTree
from ndt_core.models.split_search import NodeOptions
from ndt_core.study.parallel.threads import single_threaded
from ndt_core.study.problem import Problem
from ndt_core.study.repetitions.fold import Design, Fold
from ndt_core.study.repetitions.splits import Split
from ndt_core.training.trainer import train

_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class CalibrationBin:
    stated: float
    observed: float
    rows: int


@dataclass(frozen=True, eq=False)
class FinalModel:
    """A model, with what can be said of it without the rows."""

    model: Model
    support: list[list[list[int]]]  # [tree, node, class]: the fitted rows that get there
    held_out_score: float
    calibration: tuple[CalibrationBin, ...]


def _calibration(probabilities: Floats, labels: Ints) -> tuple[CalibrationBin, ...]:
    """Of the second of two classes, or else of the likeliest. The bins hold about equal numbers of rows."""
    which = np.ones_like(labels) if probabilities.shape[1] == 2 else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(labels)), which]
    count = int(np.clip(len(labels) // 20, 2, _CALIBRATION_BINS))
    bins = np.searchsorted(np.quantile(stated, np.arange(1, count) / count), stated)
    members = (bins == index for index in np.unique(bins))
    return tuple(
        CalibrationBin(float(stated[rows].mean()), float((labels == which)[rows].mean()), int(rows.sum()))
        for rows in members
    )


def reach_of(body: SeedTree | ADTrees, matrix: Floats, which: int = 0) -> Mask:
    """`[node, row]`: whether the row gets to the node of the seed tree, or of the ADTree `which`."""
    if isinstance(body, ADTrees):
        return body.trees[which].reach(matrix)
    reach = np.zeros((len(body.nodes), len(matrix)), bool)
    for here in body.descend(matrix):
        reach[here, np.arange(len(matrix))] = True
    return reach


class Refitter:
    """The first repetition's test rows are held out. The models learn from its other rows."""

    def __init__(self, problem: Problem, depth: int) -> None:
        first = Fold(problem, 0).split
        fitted = np.sort(np.concatenate([first.train, first.validation]))
        self.problem, self.depth = problem, depth
        self.fold = Fold(problem, 0, Split(fitted, fitted[:0], first.test))
        self._tree: SeedTree | None = None

    @property
    def seed(self) -> SeedTree:
        self._tree = self._tree or self.fold.grow(self.fold.seeded, self.depth)
        return self._tree

    def matrix(self, model: Model, rows: Ints) -> Floats:
        return model.encoder.transform(self.problem.cells, rows)

    def _shown(self, design: Design, body: SeedTree | ADTrees | NeuralTree) -> FinalModel:
        problem, fold = self.problem, self.fold
        model = Model(
            problem.settings.target, problem.classes, tuple(fold.class_weights.tolist()), design.encoder, body
        )
        support = []
        if not isinstance(body, NeuralTree):
            for which in range(len(body.trees) if isinstance(body, ADTrees) else 1):
                reach = reach_of(body, design.train.values, which)
                support.append([np.bincount(design.train.labels[r], minlength=fold.classes).tolist() for r in reach])
        scores = body.scores(design.test.values)
        calibration = _calibration(model.probabilities(scores), design.test.labels)
        return FinalModel(model.trimmed(), support, float(fold.score(design.test, scores)), calibration)

    def tree(self) -> FinalModel:
        return self._shown(self.fold.seeded, self.seed)

    def tuned_tree(self, depth: int) -> FinalModel:
        return self._shown(self.fold.plain, self.fold.grow(self.fold.plain, depth))

    @single_threaded()
    def logistic(self, strength: float) -> FinalModel:
        design = self.fold.plain
        return self._shown(design, fit_logistic(design.train, design.scaling, self.fold.classes, strength))

    @single_threaded()
    def adtree(self, rounds: int, terms: int) -> FinalModel:
        fold = self.fold
        trees = grow_adtrees(fold.plain.train, fold.classes, rounds, NodeOptions(terms), fold.candidates)
        return self._shown(fold.plain, trees.after(rounds))

    @single_threaded()
    def ndt(self, gammas: tuple[float, float], epochs: int) -> FinalModel:
        """With no validation rows to stop it, it trains for as long as the repetitions found best."""
        design, recipe = self.fold.seeded, self.problem.protocol.recipe
        untrained = seed_networks(self.seed, design.scaling, [gammas], recipe)
        schedule = replace(recipe.schedule, max_epochs=epochs)
        trained = train(untrained, design.scaled(design.train), None, schedule, self.fold.random("ndt"))
        return self._shown(design, NeuralTree(trained.networks[0], design.scaling))
