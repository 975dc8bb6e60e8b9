"""Every contender, by the name that it has in results and exports. A new family needs one entry here."""

from ndt_core.models.families.adtree.family import SPARSE_TERMS, ADTreeFamily
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.families.baseline import BaselineFamily
from ndt_core.models.families.boosting.family import BoostingFamily
from ndt_core.models.families.linear import LinearFamily
from ndt_core.models.families.network import NetworkFamily
from ndt_core.models.families.neural_tree import NeuralTreeFamily
from ndt_core.models.families.tree import SeedTreeFamily, TunedTreeFamily
from ndt_core.models.family import Family
from ndt_core.tasks.task import Task

ADTREES = ("sparse_adtree", "adtree")
SEED_TREE, NDT, NETWORK = "tree", "ndt", "network"  # the three that the paper compares

FAMILIES: dict[str, Family] = {
    "majority": BaselineFamily(
        "Majority class", "guessing the commonest class", "baseline", exported=False, tasks=("classification",)
    ),
    "mean": BaselineFamily("Mean", "guessing the mean", "baseline", exported=False, tasks=("regression",)),
    SEED_TREE: SeedTreeFamily("Seed tree", "the seed tree", "rules"),
    "tuned_tree": TunedTreeFamily("Tuned tree", "the tuned tree", "rules"),
    "adtree": ADTreeFamily("One-column ADTree", "the one-column ADTree", "rules"),
    "sparse_adtree": ADTreeFamily(
        "Sparse ADTree", "the sparse ADTree", "slanted", options=NodeOptions(SPARSE_TERMS), widens=True
    ),
    "logistic": LinearFamily("Logistic regression", "logistic regression", "linear", tasks=("classification",)),
    "linear": LinearFamily("Linear regression", "linear regression", "linear", tasks=("regression",)),
    NDT: NeuralTreeFamily("Smoothed tree (NDT)", "the smoothed tree", "smooth"),
    NETWORK: NetworkFamily("Neural network", "a small neural network", "smooth", exported=False),
    "boosting": BoostingFamily("Gradient boosting", "gradient boosting", "ensemble", exported=False),
}


def families_for(task: Task) -> dict[str, Family]:
    return {name: family for name, family in FAMILIES.items() if task.name in family.tasks}
