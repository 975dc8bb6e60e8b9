"""How each form of model is stored. A form names its features by their places in the model's list of them."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self, cast, get_args

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, SerializeAsAny

from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.rate_lines import RateLine, Stretch
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.forms.boosted import Binned, BinnedTree, BoostedTrees
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.forms.checklist import Checklist
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import RuleTree, TreeDecision
from ndt_core.stored import Schema
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.tasks.links import NumberLink, TreeLink
from ndt_core.training.network import Network

Features = tuple[Feature, ...]
# A model's file may come from anywhere, so its whole numbers are held to what arrays can take.
Points = Annotated[int, Field(ge=-(10**6), le=10**6)]
Place = Annotated[int, Field(ge=0, le=10**6)]


class StoredForm(Schema):
    """A subclass stores the form whose `name` is the one value that its field `form` allows."""

    by_name: ClassVar[dict[str, type["StoredForm"]]] = {}

    form: str

    def __init_subclass__(cls) -> None:
        (name,) = get_args(cls.__annotations__["form"])
        StoredForm.by_name[name] = cls

    @classmethod
    def of(cls, form: Any) -> Self:
        """By default, each field holds the form's array of that name."""
        arrays = {name: np.asarray(getattr(form, name)).tolist() for name in cls.model_fields if name != "form"}
        return cls(form=form.name, **arrays)

    @abstractmethod
    def load(self, features: Features) -> Form: ...


def _validate_by_its_name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    name = value.get("form")
    if not isinstance(name, str):
        raise ValueError("the form has no name")
    # The bare schema knows no field, so a form that this installation lacks is refused as an unknown field is.
    return StoredForm.by_name.get(name, Schema).model_validate(value)


AnyStoredForm = Annotated[SerializeAsAny[StoredForm], BeforeValidator(_validate_by_its_name)]


# Trees of every kind.


class StoredDecision(Schema):
    parent: NonNegativeInt
    features: tuple[NonNegativeInt, ...]
    coefficients: tuple[float, ...]
    threshold: float

    def load(self, features: Features) -> TreeDecision:
        tested = tuple(features[place] for place in self.features)
        return TreeDecision(self.parent, Condition(tested, self.coefficients, self.threshold))


class StoredTree(Schema):
    decisions: tuple[StoredDecision, ...]
    values: list[list[float]]  # [node, output]

    def load(self, features: Features) -> RuleTree:
        return RuleTree(tuple(decision.load(features) for decision in self.decisions), np.array(self.values))


def _stored_tree(tree: RuleTree, places: dict[Feature, int]) -> StoredTree:
    decisions = []
    for decision in tree.decisions:
        condition = decision.condition
        decisions.append(
            StoredDecision(
                parent=decision.parent,
                features=tuple(places[feature] for feature in condition.features),
                coefficients=condition.coefficients,
                threshold=condition.threshold,
            )
        )
    return StoredTree(decisions=tuple(decisions), values=tree.values.tolist())


class StoredRules(StoredForm):
    form: Literal["rules"]
    link: TreeLink
    trees: tuple[StoredTree, ...]

    @classmethod
    def of(cls, rules: Rules) -> Self:
        places = {feature: place for place, feature in enumerate(rules.features)}
        return cls(form="rules", link=rules.link, trees=tuple(_stored_tree(tree, places) for tree in rules.trees))

    def load(self, features: Features) -> Rules:
        return Rules(tuple(tree.load(features) for tree in self.trees), self.link)


# Linear models and networks.


class StoredLinear(StoredForm):
    form: Literal["linear"]
    centre: list[float]
    coefficients: list[list[float]]  # [output, feature]
    intercepts: list[float]
    link: NumberLink = "identity"

    def load(self, features: Features) -> LinearModel:
        coefficients = np.array(self.coefficients)
        return LinearModel(features, np.array(self.centre), coefficients, np.array(self.intercepts), self.link)


class StoredNetwork(StoredForm):
    form: Literal["network"]
    centre: list[float]
    scale: list[float]
    layers: tuple[list[list[float]], ...]
    steepness: tuple[float, ...]
    link: NumberLink = "identity"

    @classmethod
    def of(cls, model: NeuralModel) -> Self:
        return cls(
            form="network",
            centre=model.scaling.centre.tolist(),
            scale=model.scaling.scale.tolist(),
            layers=tuple(layer.tolist() for layer in model.network.layers),
            steepness=model.network.steepness,
            link=model.link,
        )

    def load(self, features: Features) -> NeuralModel:
        scaling = Scaling(np.array(self.centre), np.array(self.scale))
        layers = tuple(np.array(layer) for layer in self.layers)
        return NeuralModel(features, scaling, Network(layers, self.steepness), self.link)


# Scorecards.


class StoredBands(Schema):
    column: str
    role: Literal["value", "date", "month", "weekday", "hour", "set"]
    edges: tuple[float, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    manner: Literal["measure", "count", "flag"] = "measure"


class StoredBlock(Schema):
    bands: StoredBands
    points: list[list[Points]]  # [answer, output]
    usual: list[float]
    parent: NonNegativeInt | None = None
    when: tuple[NonNegativeInt, ...] = ()

    @classmethod
    def of(cls, block: Block) -> Self:
        return cls(
            bands=StoredBands.of(block.bands),
            points=block.points.tolist(),
            usual=block.usual.tolist(),
            parent=block.parent,
            when=block.when,
        )

    def load(self) -> Block:
        return Block(self.bands.as_a(Bands), np.array(self.points), np.array(self.usual), self.parent, self.when)


class StoredScoreScale(Schema):
    score: float
    odds: float = Field(gt=0)
    points_to_double: float = Field(gt=0)
    bad: Literal[0, 1]


class StoredCard(StoredForm):
    form: Literal["card"]
    blocks: tuple[StoredBlock, ...]
    start: tuple[Points, ...]
    slope: float = Field(ge=0)
    intercept: float
    is_number: bool
    multiplies: bool = False
    score_scale: StoredScoreScale | None = None

    @classmethod
    def of(cls, card: Card) -> Self:
        score_scale = None
        if card.score_scale is not None:
            score_scale = StoredScoreScale.of(card.score_scale)
        return cls(
            form=cast(Any, card.name),
            blocks=tuple(StoredBlock.of(block) for block in card.blocks),
            start=card.start,
            slope=card.slope,
            intercept=card.intercept,
            is_number=card.is_number,
            multiplies=card.multiplies,
            score_scale=score_scale,
        )

    def load(self, features: Features) -> Card:
        blocks = tuple(block.load() for block in self.blocks)
        score_scale = None
        if self.score_scale is not None:
            score_scale = self.score_scale.as_a(ScoreScale)
        return Card(blocks, self.start, self.slope, self.intercept, self.is_number, self.multiplies, score_scale)


class StoredChecklist(StoredCard):
    form: Literal["checklist"]  # type: ignore[assignment]

    def load(self, features: Features) -> Checklist:
        return Checklist.of(super().load(features))


# Rate sheets.


class StoredStretch(Schema):
    low: float
    high: float
    unit: float
    rate: float


class StoredTest(Schema):
    bands: StoredBands
    passing: tuple[Place, ...]


class StoredRateLine(Schema):
    bands: StoredBands
    amounts: tuple[float, ...]
    stretches: tuple[StoredStretch, ...] = ()
    only_if: tuple[StoredTest, ...] = ()
    usual: float

    @classmethod
    def of(cls, line: RateLine) -> Self:
        tests = (
            StoredTest(bands=StoredBands.of(test.bands), passing=tuple(sorted(test.passing))) for test in line.only_if
        )
        return cls(
            bands=StoredBands.of(line.bands),
            amounts=line.amounts,
            stretches=tuple(StoredStretch.of(stretch) for stretch in line.stretches),
            only_if=tuple(tests),
            usual=line.usual,
        )

    def load(self, multiplies: bool) -> RateLine:
        stretches = tuple(stretch.as_a(Stretch) for stretch in self.stretches)
        only_if = tuple(ColumnTest(test.bands.as_a(Bands), frozenset(test.passing)) for test in self.only_if)
        return RateLine(self.bands.as_a(Bands), self.amounts, stretches, only_if, multiplies, self.usual)


class StoredRateSheet(StoredForm):
    form: Literal["rate_sheet"]
    multiplies: bool
    start: float
    lines: tuple[StoredRateLine, ...]

    @classmethod
    def of(cls, sheet: RateSheet) -> Self:
        lines = tuple(StoredRateLine.of(line) for line in sheet.lines)
        return cls(form="rate_sheet", multiplies=sheet.multiplies, start=sheet.start, lines=lines)

    def load(self, features: Features) -> RateSheet:
        return RateSheet(self.start, tuple(line.load(self.multiplies) for line in self.lines), self.multiplies)


# Gradient boosting.


class StoredBinned(Schema):
    edges: list[float]
    is_category: bool = False


class StoredBoostedTree(Schema):
    """Each list has an entry for each node. Going up its bins, the answer starts as no and changes at its `turns`."""

    output: Place
    columns: list[Place]
    children: list[Place]
    turns: list[list[Place]]
    values: list[float]

    def load(self, n_bins: int) -> BinnedTree:
        turned = np.zeros((len(self.turns), n_bins), np.intp)
        for node, turns in enumerate(self.turns):
            turned[node, turns] = 1
        answers = turned.cumsum(axis=1) % 2 == 1
        return BinnedTree(
            np.array(self.columns, np.intp), np.array(self.children, np.intp), answers, np.array(self.values)
        )


def _stored_boosted_tree(output: int, tree: BinnedTree) -> StoredBoostedTree:
    changes = np.diff(tree.answers, prepend=False)
    return StoredBoostedTree(
        output=output,
        columns=tree.columns.tolist(),
        children=tree.children.tolist(),
        turns=[np.flatnonzero(node).tolist() for node in changes],
        values=tree.values.tolist(),
    )


class StoredBoosting(StoredForm):
    form: Literal["boosting"]
    inputs: tuple[StoredBinned, ...]  # one for each of the model's features
    start: list[float]
    trees: tuple[StoredBoostedTree, ...]
    link: NumberLink = "identity"

    @classmethod
    def of(cls, model: BoostedTrees) -> Self:
        inputs = (StoredBinned(edges=binned.edges.tolist(), is_category=binned.is_category) for binned in model.inputs)
        trees = (_stored_boosted_tree(output, tree) for output, tree in model.rounds)
        return cls(
            form="boosting", inputs=tuple(inputs), start=model.start.tolist(), trees=tuple(trees), link=model.link
        )

    def load(self, features: Features) -> BoostedTrees:
        inputs = []
        for feature, stored in zip(features, self.inputs, strict=True):
            inputs.append(Binned(feature, np.array(stored.edges, np.float64), stored.is_category))
        n_bins = max((binned.size for binned in inputs), default=2)
        rounds = tuple((tree.output, tree.load(n_bins)) for tree in self.trees)
        return BoostedTrees(tuple(inputs), np.array(self.start), rounds, self.link)
