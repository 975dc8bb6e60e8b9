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
from ndt_core.models.families.rate_sheet.family import RateSheetFamily
from ndt_core.models.families.scorecard.family import ScorecardFamily
from ndt_core.models.families.tree import SeedTreeFamily, TunedTreeFamily
from ndt_core.models.family import Contender, Family, ModelPath
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.shape import ANY_SHAPE, Shape
from ndt_core.models.training_data import TrainingData
from ndt_core.tasks.task import Task
from ndt_core.wording import quote


class BaselineFamily(Family):
    """The model that reads no column: it guesses the commonest class, or the mean."""

    def fit_path(self, data: TrainingData) -> ModelPath:
        guess = data.task.baseline(data.train.targets, data.train.sample_weight)
        single_leaf = RuleTree((), guess[None])
        return ModelPath.of([Rules((single_leaf,))], settings=[""], data=data)


_FOR_CLASSES: Final = ("classification",)
_FOR_A_NUMBER: Final = ("regression",)
_WITHOUT_DEMAND = {
    "shape": "any shape",
    "bands": "any bands",
    "must": "any columns",
    "no_only_if": '"only if" allowed',
}

# Each family is given its name, its title, and its name in a sentence.
_MAJORITY = BaselineFamily(
    "majority", "Majority class", "guessing the commonest class", kind="baseline", exported=False, tasks=_FOR_CLASSES
)
_MEAN = BaselineFamily("mean", "Mean", "guessing the mean", kind="baseline", exported=False, tasks=_FOR_A_NUMBER)

SEED_TREE = SeedTreeFamily("tree", "Seed tree", "the seed tree", kind="rules", role="seed")
_TUNED_TREE = TunedTreeFamily("tuned_tree", "Tuned tree", "the tuned tree", kind="rules")
_ADTREE = ADTreeFamily("adtree", "One-column ADTree", "the one-column ADTree", kind="rules")
SPARSE_ADTREE = ADTreeFamily(
    "sparse_adtree",
    "Sparse ADTree",
    "the sparse ADTree",
    kind="slanted",
    options=NodeOptions(SPARSE_TERMS),
    widens=True,
)

LOGISTIC = LinearFamily("logistic", "Logistic regression", "logistic regression", kind="linear", tasks=_FOR_CLASSES)
LINEAR = LinearFamily("linear", "Linear regression", "linear regression", kind="linear", tasks=_FOR_A_NUMBER)
RATE_SHEET = RateSheetFamily("rate_sheet", "Rate sheet", "the rate sheet", kind="linear", tasks=_FOR_A_NUMBER)

NDT = NeuralTreeFamily("ndt", "Smoothed tree (NDT)", "the smoothed tree", kind="smooth", trained=True, role="smoothed")
NETWORK = NetworkFamily(
    "network", "Neural network", "a small neural network", kind="smooth", exported=False, trained=True, role="network"
)
BOOSTING = BoostingFamily("boosting", "Gradient boosting", "gradient boosting", kind="ensemble", trained=True)

SCORECARD = ScorecardFamily(
    "scorecard",
    "Scorecard",
    "the scorecard",
    kind="rules",
    teachers=(SPARSE_ADTREE, LOGISTIC, LINEAR, NETWORK, BOOSTING),
)

# Results list the contenders in this order, and a tie in score goes to the earlier one.
_ALL = (
    _MAJORITY,
    _MEAN,
    SEED_TREE,
    _TUNED_TREE,
    SCORECARD,
    _ADTREE,
    SPARSE_ADTREE,
    RATE_SHEET,
    LOGISTIC,
    LINEAR,
    NDT,
    NETWORK,
    BOOSTING,
)
FAMILIES: dict[str, Family] = {family.name: family for family in _ALL}


def families_for(task: Task, sweep_only: bool = False) -> dict[str, Family]:
    """Return the families that a new run fits, by name."""
    families = list(FAMILIES.values())
    if sweep_only:
        families = [SEED_TREE, NDT]
    return {family.name: family for family in families if task.name in family.tasks}


def freed(name: str) -> str:
    """Return the name under which a family competes without the run's directions."""
    return f"free_{name}"


def unshaped(name: str, demand: str = "shape") -> str:
    """Return the name under which a family is fitted without one demand of the run's shape, or without them all."""
    return f"{name}_without_{demand}"


def _copies_without_demands(contender: Contender) -> list[Contender]:
    """Return the same contender with no shape. If the shape makes several demands, also return it without each."""
    shapes = {"shape": ANY_SHAPE}
    if len(contender.shape.demands) > 1:
        shapes |= {demand: contender.shape.without(demand) for demand in contender.shape.demands}

    copies = []
    for demand, shape in shapes.items():
        copy = replace(
            contender,
            name=unshaped(contender.name, demand),
            title=f"{contender.title}, {_WITHOUT_DEMAND[demand]}",
            in_a_sentence=f"{contender.in_a_sentence} with {_WITHOUT_DEMAND[demand]}",
            exported=False,
            frees=contender.name,
            shape=shape,
        )
        copies.append(copy)
    return copies


def _free_copy(contender: Contender) -> Contender:
    """Return the contender that is the same family, fitted without the run's directions and with no shape."""
    return Contender(
        name=freed(contender.name),
        title=f"{contender.title}, no directions",
        in_a_sentence=f"{contender.in_a_sentence} with no directions",
        kind=contender.kind,
        exported=False,
        frees=contender.name,
    )


def contenders_for(task: Task, sweep_only: bool, directed: bool, shape: Shape = ANY_SHAPE) -> dict[str, Contender]:
    """Return the contenders of a new run, by name.

    In a `directed` run, a family that can obey directions competes both with and without them. So the rivals stay
    free, and what the directions cost can be told. In the same way a family that takes the run's `shape` also competes
    with none, so the shape does not enter the price of plain rules.
    """
    contenders = []
    for family in families_for(task, sweep_only).values():
        contender = replace(family.as_contender(), directed=directed and family.can_be_directed)
        if family.can_be_shaped:
            contender = replace(contender, shape=shape)
        contenders.append(contender)
        if contender.shape:
            contenders += _copies_without_demands(contender)
        if contender.directed:
            contenders.append(_free_copy(contender))
    return {contender.name: contender for contender in contenders}


def family_of(contender: Contender) -> Family:
    """Return the family that fits a run's contender. A stored run may hold one that this installation lacks."""
    name = contender.frees or contender.name
    if name not in FAMILIES:
        raise InputError(
            f"This run holds the contender {quote(name)}, which this installation cannot fit. Upgrade tree-or-not, or "
            "start a new run from this one."
        )
    return replace(FAMILIES[name], directed=contender.directed, shape=contender.shape)
