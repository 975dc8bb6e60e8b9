"""Every contender, by the name that it has in results and exports. A new family needs one entry here."""

from dataclasses import replace
from typing import Final

from ndt_core.errors import InputError
from ndt_core.models.families.adtree.family import SPARSE_TERMS, ADTreeFamily
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.families.boosting.family import BoostingFamily
from ndt_core.models.families.linear import LinearFamily
from ndt_core.models.families.network import NetworkFamily
from ndt_core.models.families.neural_tree import NeuralTreeFamily
from ndt_core.models.families.scorecard.family import ScorecardFamily
from ndt_core.models.families.tree import SeedTreeFamily, TunedTreeFamily
from ndt_core.models.family import Contender, Family, Path
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.training_data import TrainingData
from ndt_core.tasks.task import Task
from ndt_core.wording import quote


class BaselineFamily(Family):
    """The model that reads no column: it guesses the commonest class, or the mean."""

    def fit_path(self, data: TrainingData) -> Path:
        return Path.of(
            [Rules((RuleTree((), data.task.baseline(data.train.targets, data.train.importance)[None]),))], [""], data
        )


_CLASSES: Final = ("classification",)
_NUMBER: Final = ("regression",)
SEED_TREE = SeedTreeFamily("tree", "Seed tree", "the seed tree", "rules", role="seed")
NDT = NeuralTreeFamily("ndt", "Smoothed tree (NDT)", "the smoothed tree", "smooth", trained=True, role="smoothed")
SPARSE_ADTREE = ADTreeFamily(
    "sparse_adtree",
    "Sparse ADTree",
    "the sparse ADTree",
    "slanted",
    options=NodeOptions(SPARSE_TERMS),
    widens=True,
)
LOGISTIC = LinearFamily("logistic", "Logistic regression", "logistic regression", "linear", tasks=_CLASSES)
LINEAR = LinearFamily("linear", "Linear regression", "linear regression", "linear", tasks=_NUMBER)
NETWORK = NetworkFamily(
    "network", "Neural network", "a small neural network", "smooth", exported=False, trained=True, role="network"
)
BOOSTING = BoostingFamily("boosting", "Gradient boosting", "gradient boosting", "ensemble", trained=True)
SCORECARD = ScorecardFamily(
    "scorecard", "Scorecard", "the scorecard", "rules", teachers=(SPARSE_ADTREE, LOGISTIC, LINEAR, NETWORK, BOOSTING)
)
_ALL = (
    BaselineFamily("majority", "Majority class", "guessing the commonest class", "baseline", False, tasks=_CLASSES),
    BaselineFamily("mean", "Mean", "guessing the mean", "baseline", exported=False, tasks=_NUMBER),
    SEED_TREE,
    TunedTreeFamily("tuned_tree", "Tuned tree", "the tuned tree", "rules"),
    SCORECARD,
    ADTreeFamily("adtree", "One-column ADTree", "the one-column ADTree", "rules"),
    SPARSE_ADTREE,
    LOGISTIC,
    LINEAR,
    NDT,
    NETWORK,
    BOOSTING,
)
FAMILIES: dict[str, Family] = {family.name: family for family in _ALL}


def families_for(task: Task, sweep_only: bool = False) -> dict[str, Family]:
    """Those that a new run fits."""
    families = (SEED_TREE, NDT) if sweep_only else FAMILIES.values()
    return {family.name: family for family in families if task.name in family.tasks}


def freed(name: str) -> str:
    """The name under which a family competes without the run's directions."""
    return f"free_{name}"


def contenders_for(task: Task, sweep_only: bool, directed: bool) -> dict[str, Contender]:
    """With directions, a family that can obey them competes twice. The rivals stay free, and the cost can be told."""
    found = []
    for family in families_for(task, sweep_only).values():
        own = family.as_contender()
        if directed and family.can_be_directed:
            names = freed(own.name), f"{own.title}, no directions", f"{own.in_a_sentence} with no directions"
            found += [
                replace(own, directed=True),
                Contender(*names, own.kind, False, frees=own.name),
            ]
        else:
            found.append(own)
    return {each.name: each for each in found}


def family_of(contender: Contender) -> Family:
    """For fitting more of a stored run, which may hold a contender that this installation lacks."""
    if (name := contender.frees or contender.name) not in FAMILIES:
        raise InputError(
            f"This run holds the contender {quote(name)}, which this installation cannot fit. Upgrade tree-or-not, or "
            "start a new run from this one."
        )
    return replace(FAMILIES[name], directed=contender.directed)
