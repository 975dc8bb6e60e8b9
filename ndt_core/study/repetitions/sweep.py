"""The body of the paper's Algorithm 1: one seed tree, relaxed at every gamma."""

from dataclasses import dataclass

from ndt_core.arrays import Floats
from ndt_core.models.family import Path
from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.study.fold import Fold


@dataclass(frozen=True, eq=False)
class Sweep:
    tree: Path
    networks: Path  # a step for each gamma
    test_scores: Floats  # [gamma, row, output]
    agreement: tuple[float | None, ...]
    validation_pick: int


def sweep(fold: Fold) -> Sweep:
    tree = SEED_TREE.fit_path(fold.data)
    networks = NDT.fit_path(fold.data)  # the tree as a network, trained once for each gamma

    (tree_scores,), test_scores = tree.scores(fold.test.columns), fold.test_scores(networks)
    agreement = tuple(fold.problem.task.agreement(tree_scores, scores, fold.test.importance) for scores in test_scores)
    pick = int(fold.validate(networks).argmax())  # ties go to the sharper
    return Sweep(tree, networks, test_scores, agreement, pick)
