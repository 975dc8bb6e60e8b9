"""How each rival of the seed tree is fitted. None of them sees the test part."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from ndt_core.arrays import Floats
from ndt_core.models.adtree import ADTrees, grow_adtrees
from ndt_core.models.logistic import NEVER, STRENGTHS, fit_logistic
from ndt_core.models.seed_tree import SeedTree
from ndt_core.models.split_search import NodeOptions
from ndt_core.study.architectures import train_architectures
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.fold import Design, Fold, scores_by_depth
from ndt_core.training.lane_engine import logits

MAX_ROUNDS = 30
SPARSE_TERMS = 5
_DEEPEST = 12


@dataclass(frozen=True, eq=False)
class Ladder:
    """The same model at growing sizes."""

    sizes: tuple[int, ...]
    scores: Callable[[Floats], Floats]  # [step, row, class]
    on_validation: Floats


@dataclass(frozen=True, eq=False)
class Fitted:
    design: Design
    scores: Callable[[Floats], Floats]  # from the design's unscaled matrix to [row, class]
    size: int
    choice: str = ""  # what tuning picked
    columns: tuple[str, ...] = ()
    ladder: Ladder | None = None


def readable(design: Design, model: SeedTree | ADTrees, choice: str = "", ladder: Ladder | None = None) -> Fitted:
    columns = {design.encoder.features[place].column for each in model.conditions for place in each.features}
    return Fitted(design, model.scores, model.size, choice, tuple(sorted(columns)), ladder)


def _ladder(fold: Fold, sizes: list[int], scores: Callable[[Floats], Floats]) -> tuple[Ladder, int]:
    """Also the best step on validation, counted from 1. A tie goes to the smaller."""
    on_validation = fold.score(fold.plain.validation, scores(fold.plain.validation.values))
    return Ladder(tuple(sizes), scores, on_validation), 1 + int(on_validation.argmax())


def majority(fold: Fold, plan: Plan) -> Fitted:
    counts = np.bincount(fold.plain.train.labels, minlength=fold.classes)
    return Fitted(fold.plain, lambda matrix: np.tile(np.log(counts + 0.5), (len(matrix), 1)), size=0)


def tuned_tree(fold: Fold, plan: Plan) -> Fitted:
    tree = fold.grow(fold.plain, _DEEPEST)
    levels = [len(path) for path, node in zip(tree.paths, tree.nodes, strict=True) if node.condition]
    sizes = np.bincount(np.array(levels, np.intp), minlength=_DEEPEST).cumsum().tolist()
    ladder, depth = _ladder(fold, sizes, lambda matrix: scores_by_depth(tree, matrix, _DEEPEST))
    return readable(fold.plain, tree.cut_at(depth), f"depth {depth}", ladder)


def _alternating(fold: Fold, terms: int) -> Fitted:
    trees = grow_adtrees(fold.plain.train, fold.classes, MAX_ROUNDS, NodeOptions(terms), fold.candidates)
    sizes = [trees.after(rounds).size for rounds in range(1, MAX_ROUNDS + 1)]
    ladder, rounds = _ladder(fold, sizes, lambda matrix: trees.scores_by_round(matrix, MAX_ROUNDS))
    return readable(fold.plain, trees.after(rounds), f"{rounds} rounds", ladder)


def adtree(fold: Fold, plan: Plan) -> Fitted:
    return _alternating(fold, 1)


def sparse_adtree(fold: Fold, plan: Plan) -> Fitted:
    return _alternating(fold, SPARSE_TERMS)


def network(fold: Fold, plan: Plan) -> Fitted:
    design, trained = fold.seeded, train_architectures(fold, plan.architectures)
    best = int(trained.losses.argmin())
    chosen = trained.networks[best]
    return Fitted(
        design,
        lambda matrix: logits([chosen], design.scaling(matrix))[0],
        chosen.weight_count,
        str(plan.architectures[best]),
    )


def logistic(fold: Fold, plan: Plan) -> Fitted:
    design = fold.plain
    tried = [fit_logistic(design.train, design.scaling, fold.classes, strength) for strength in STRENGTHS]
    size = tried[0].size // (2 if fold.classes == 2 else 1)
    ladder, step = _ladder(fold, [size] * len(tried), lambda matrix: np.array([each.scores(matrix) for each in tried]))
    return Fitted(design, tried[step - 1].scores, size, f"C = {STRENGTHS[step - 1]}", ladder=ladder)


def _binner(matrix: Floats, bins: int) -> Callable[[Floats], Floats]:
    """Values to at most `bins` ranks. scikit-learn's own binning, given weights, takes longer than its fit."""
    edges = []
    for column in np.sort(matrix, axis=0).T:
        distinct = np.unique(column)
        if len(distinct) > bins:
            distinct = np.unique(column[np.linspace(0, len(column) - 1, bins).astype(np.intp)])
        edges.append(distinct[:-1] / 2 + distinct[1:] / 2)
    return lambda values: np.array(list(map(np.searchsorted, edges, values.T)), float).T


def boosting(fold: Fold, plan: Plan) -> Fitted:
    design = fold.plain
    bins = int(np.clip(len(design.train) // 4, 16, 255))
    binned = _binner(design.train.values, bins)
    rows, check = (replace(part, values=binned(part.values)) for part in (design.train, design.validation))
    check = check[np.isin(check.labels, rows.labels)]
    estimator = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=200,
        max_leaf_nodes=16,
        max_bins=bins,
        n_iter_no_change=5,
        min_samples_leaf=int(np.clip(len(rows) // (5 * fold.classes), 2, 20)),  # 20 would stop a small table splitting
        early_stopping=len(check) > 0,
        random_state=int(fold.random("boosting").integers(2**31)),
    )
    weights = {"sample_weight": rows.weights, "sample_weight_val": check.weights} if fold.problem.weighted else {}
    if len(check):
        estimator.fit(rows.values, rows.labels, X_val=check.values, y_val=check.labels, **weights)
    else:
        estimator.fit(rows.values, rows.labels, weights.get("sample_weight"))
    # scikit-learn has no public count of the splits.
    size = sum(len(tree.nodes) // 2 for trees in estimator._predictors for tree in trees)

    def scores(matrix: Floats) -> Floats:
        found, every_class = estimator.decision_function(binned(matrix)), np.full((len(matrix), fold.classes), NEVER)
        every_class[:, estimator.classes_] = found if found.ndim == 2 else np.column_stack([0 * found, found])
        return every_class

    return Fitted(design, scores, size, f"{estimator.n_iter_} rounds")
