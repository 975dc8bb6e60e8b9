"""Every model that is scored, simplest first."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ndt_core.study import learners
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.fold import Fold

Family = Literal["chance", "seed", "rules", "slanted", "smooth", "reference"]


@dataclass(frozen=True)
class Contender:
    title: str
    in_a_sentence: str
    family: Family
    fit: Callable[[Fold, Plan], learners.Fitted] | None  # `None` for the two that the sweep gives


ADTREES = ("sparse_adtree", "adtree")
CONTENDERS = {
    "majority": Contender("Majority class", "guessing the commonest class", "chance", learners.majority),
    "tree": Contender("Seed tree", "the seed tree", "seed", None),
    "tuned_tree": Contender("Tuned tree", "the tuned tree", "rules", learners.tuned_tree),
    "adtree": Contender("One-column ADTree", "the one-column ADTree", "rules", learners.adtree),
    "sparse_adtree": Contender("Sparse ADTree", "the sparse ADTree", "slanted", learners.sparse_adtree),
    "logistic": Contender("Logistic regression", "logistic regression", "reference", learners.logistic),
    "ndt": Contender("Smoothed tree (NDT)", "the smoothed tree (NDT)", "smooth", None),
    "network": Contender("Neural network", "a small neural network", "reference", learners.network),
    "boosting": Contender("Gradient boosting", "gradient boosting", "reference", learners.boosting),
}
