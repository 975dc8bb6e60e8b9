"""Version 1 of a stored model. It is released, so the schema never changes, and it is only read."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from ndt_core.models.condition import Condition
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import Decision, RuleTree, sides
from ndt_core.models.schemas.checks import Parts, checked
from ndt_core.stored import Schema
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.training.network import Network

Features = tuple[Feature, ...]


class StoredInput(Schema):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()


class StoredFeature(Schema):
    column: str
    role: Literal["value", "gap", "level", "other", "code", "date", "month", "weekday", "hour"]
    level: str = ""
    fill: float = 0.0

    def load(self) -> Feature:
        if self.role == "level":
            return Feature(self.column, "set", levels=(self.level,))
        if self.role == "other":
            return Feature(self.column, "set", other=1.0)
        return Feature(self.column, self.role, self.fill, other=self.fill if self.role == "code" else 0.0)


class StoredEncoder(Schema):
    inputs: tuple[StoredInput, ...]
    features: tuple[StoredFeature, ...]


class StoredCondition(Schema):
    features: tuple[NonNegativeInt, ...]
    coefficients: tuple[float, ...]
    threshold: float

    def load(self, features: Features) -> Condition:
        return Condition(
            tuple(features[place] for place in self.features), self.coefficients, self.threshold
        ).without_cells()


class StoredNode(Schema):
    weights: tuple[NonNegativeFloat, ...]
    condition: StoredCondition | None = None
    no: int = 0
    yes: int = 0


class StoredTree(Schema):
    nodes: tuple[StoredNode, ...]
    form: Literal["tree"]

    def node_order(self) -> list[int]:
        """The place in `nodes` of each node of the loaded tree."""
        order = [0, *(child for node in self.nodes if node.condition for child in (node.no, node.yes))]
        if sorted(order) != list(range(len(self.nodes))):
            raise ValueError("the nodes do not form a tree")
        return order

    def load(self, features: Features) -> Rules:
        order = self.node_order()
        numbers = {place: number for number, place in enumerate(order)}
        decisions = tuple(
            Decision(numbers[place], node.condition.load(features))
            for place, node in enumerate(self.nodes)
            if node.condition
        )
        smoothed = np.array([self.nodes[place].weights for place in order]) + 0.5
        values = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        values[[decision.parent for decision in decisions]] = 0
        return Rules((RuleTree(decisions, values),))


class StoredDecision(Schema):
    parent: int
    condition: StoredCondition
    no: float
    yes: float


class StoredADTree(Schema):
    root: float
    decisions: tuple[StoredDecision, ...]

    def load(self, features: Features) -> RuleTree:
        values = np.full((2 * len(self.decisions) + 1, 1), self.root)
        for number, decision in enumerate(self.decisions):
            values[list(sides(number)), 0] = decision.no, decision.yes
        return RuleTree(tuple(Decision(each.parent, each.condition.load(features)) for each in self.decisions), values)


class StoredADTrees(Schema):
    trees: tuple[StoredADTree, ...]
    form: Literal["adtree"]

    def load(self, features: Features) -> Rules:
        return Rules(tuple(tree.load(features) for tree in self.trees), "half_log_odds")


class StoredLayers(Schema):
    layers: tuple[list[list[float]], ...]
    steepness: tuple[float, ...]


class StoredScaling(Schema):
    centre: list[float]
    scale: list[Annotated[float, Field(gt=0)]]


class StoredNetwork(Schema):
    network: StoredLayers
    scaling: StoredScaling
    form: Literal["network"]

    def load(self, features: Features) -> LinearModel | NeuralModel:
        """Version 1 kept a logistic regression as a network of one layer."""
        layers = tuple(map(np.array, self.network.layers))
        centre, scale = np.array(self.scaling.centre), np.array(self.scaling.scale)
        if len(layers) == 1:
            return LinearModel(features, centre, layers[0][:, :-1] / scale, layers[0][:, -1])
        return NeuralModel(features, Scaling(centre, scale), Network(layers, self.network.steepness))


class StoredModel(Schema):
    target: str
    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    encoder: StoredEncoder
    body: Annotated[StoredTree | StoredADTrees | StoredNetwork, Field(discriminator="form")]

    def load(self) -> Parts:
        encoder = Encoder(tuple(Input(each.name, each.kind, each.levels) for each in self.encoder.inputs))
        form = self.body.load(tuple(feature.load() for feature in self.encoder.features))
        return checked(self.target, encoder, form, ClassRule(self.classes, self.class_weights), None)
