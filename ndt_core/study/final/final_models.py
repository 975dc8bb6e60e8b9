"""The models that a finished run keeps, and where its seed tree loses."""

from dataclasses import dataclass

import numpy as np

from ndt_core.models.logistic import STRENGTHS
from ndt_core.models.model import Model
from ndt_core.models.neural_tree import linked
from ndt_core.models.seed_tree import SeedTree
from ndt_core.study.contenders import ADTREES
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.final.refitter import FinalModel, Refitter
from ndt_core.study.metrics import predicted
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding import FLAG_ROLES

NEAR = 0.5  # standard deviations


@dataclass(frozen=True)
class LeafLoss:
    """Counts of held-out rows in one leaf of the seed tree."""

    leaf: int
    rows: int
    corrected: int  # the tree is wrong and the NDT right
    spoiled: int  # the reverse
    near: tuple[tuple[int, int], ...]  # a node above the leaf, and the corrected rows nearest its threshold


@dataclass(frozen=True, eq=False)
class FinalModels:
    models: dict[str, FinalModel]
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[LeafLoss, ...]


def _leaf_losses(bench: Refitter, tree: Model, ndt: Model) -> tuple[LeafLoss, ...]:
    body, split = tree.body, bench.fold.split
    assert isinstance(body, SeedTree)
    matrix, truth = bench.matrix(tree, split.test), bench.problem.labels[split.test]
    spread = bench.matrix(tree, split.train).std(axis=0)
    tree_right = predicted(body.scores(matrix)) == truth
    ndt_right = predicted(ndt.body.scores(bench.matrix(ndt, split.test))) == truth
    leaf_of, losses = body.leaf_of(matrix), []
    for leaf in body.leaves:
        here = leaf_of == leaf
        corrected = matrix[here & ndt_right & ~tree_right]
        closest, nearest = np.full(len(corrected), NEAR), np.full(len(corrected), -1)
        for node, _ in body.paths[leaf]:
            condition = body.nodes[node].condition
            assert condition is not None
            feature = condition.features[0]
            if tree.encoder.features[feature].role not in (*FLAG_ROLES, "code"):
                distance = np.abs(corrected[:, feature] - condition.threshold) / spread[feature]
                nearest, closest = np.where(distance < closest, node, nearest), np.minimum(distance, closest)
        nodes, counts = np.unique(nearest[nearest >= 0], return_counts=True)
        near = sorted(zip(nodes.tolist(), counts.tolist(), strict=True), key=lambda pair: -pair[1])
        spoiled = int((here & tree_right & ~ndt_right).sum())
        losses.append(LeafLoss(leaf, int(here.sum()), len(corrected), spoiled, tuple(near)))
    return tuple(sorted(losses, key=lambda loss: (-loss.corrected, loss.spoiled)))


def fit_final_models(problem: Problem, board: Scoreboard) -> FinalModels:
    bench = Refitter(problem, board.plan.depth)
    models = {"tree": bench.tree()}
    if not board.plan.settings.sweep_only:
        models["tuned_tree"] = bench.tuned_tree(board.best_step("tuned_tree"))
        models |= {name: bench.adtree(*board.default_size(name)) for name in ADTREES}
        models["logistic"] = bench.logistic(STRENGTHS[board.best_step("logistic") - 1])
    models["ndt"] = bench.ndt(linked(board.gamma_star), board.typical_epochs(board.gamma_star))
    leaves = _leaf_losses(bench, models["tree"].model, models["ndt"].model)
    return FinalModels(models, len(bench.fold.split.train), len(bench.fold.split.test), leaves)
