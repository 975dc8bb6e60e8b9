"""The body of the paper's Algorithm 1: one seed tree, relaxed at every gamma."""

from dataclasses import dataclass

from ndt_core.arrays import Floats
from ndt_core.models.neural_tree import linked, seed_networks
from ndt_core.models.seed_tree import SeedTree
from ndt_core.study.metrics import kappa, predicted
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.fold import Fold
from ndt_core.training.lane_engine import logits
from ndt_core.training.trainer import Trained, train


@dataclass(frozen=True, eq=False)
class Sweep:
    tree: SeedTree
    trained: Trained
    test_scores: Floats  # [gamma, row, class]
    agreement: tuple[float | None, ...]
    validation_pick: int


def sweep(fold: Fold, plan: Plan) -> Sweep:
    design, recipe = fold.seeded, fold.problem.protocol.recipe
    training, validation, test = map(design.scaled, (design.train, design.validation, design.test))

    tree = fold.grow(design, plan.depth)
    untrained = seed_networks(tree, design.scaling, [linked(gamma) for gamma in plan.gammas], recipe)
    trained = train(untrained, training, validation, recipe.schedule, fold.random("ndt"), plan.settings.engine)

    test_scores, tree_says = logits(trained.networks, test.values), predicted(tree.scores(design.test.values))
    agreement = tuple(kappa(tree_says, ndt_says, fold.classes) for ndt_says in predicted(test_scores))
    pick = fold.score(validation, logits(trained.networks, validation.values)).argmax()  # ties go to the sharper
    return Sweep(tree, trained, test_scores, agreement, int(pick))
