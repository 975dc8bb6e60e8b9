"""Version 2 of a stored model: the one that is written."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt

from ndt_core.exports.evaluation.training_summary import TrainingSummary
from ndt_core.exports.model import Model
from ndt_core.models.condition import Condition
from ndt_core.models.family import Predictor
from ndt_core.models.rules import Decision, Rules, RuleTree
from ndt_core.models.weighted import LinearModel, NeuralModel
from ndt_core.stored import Schema
from ndt_core.tables.encoding.dense import Scaling
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.decision_rule import ClassRule, NumberRule
from ndt_core.training.network import Network

Features = tuple[Feature, ...]
Count = Annotated[int, Field(ge=0, le=10**12)]


class StoredFormat(Schema):
    typed_name: str = ""
    gap_codes: tuple[str, ...] = ()
    kept_markers: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    unit: str = ""
    display: Literal["number", "duration", "time_of_day"] = "number"
    hours_first: bool = False


class StoredInput(Schema):
    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: StoredFormat | None = None


class StoredSpectra(Schema):
    method: Literal["snv", "derivative"]
    columns: tuple[str, ...]
    wavelengths: tuple[float, ...]


class StoredEncoder(Schema):
    inputs: tuple[StoredInput, ...]
    spectra: StoredSpectra | None = None


class StoredFeature(Schema):
    column: str
    role: Literal["value", "date", "month", "weekday", "hour", "gap", "set", "code", "score"]
    fill: float = 0.0
    levels: tuple[str, ...] = ()
    other: float = 0.0
    scores: tuple[float, ...] = ()
    low: float | None = None
    high: float | None = None


class StoredDecision(Schema):
    parent: NonNegativeInt
    features: tuple[NonNegativeInt, ...]  # places among the model's features
    coefficients: tuple[float, ...]
    threshold: float

    def load(self, features: Features) -> Decision:
        own = tuple(features[place] for place in self.features)
        return Decision(self.parent, Condition(own, self.coefficients, self.threshold))


class StoredTree(Schema):
    decisions: tuple[StoredDecision, ...]
    values: list[list[float]]


class StoredRules(Schema):
    form: Literal["rules"]
    link: Literal["identity", "half_log_odds"]
    trees: tuple[StoredTree, ...]

    @classmethod
    def of(cls, rules: Rules) -> Self:
        places = {feature: place for place, feature in enumerate(rules.features)}

        def stored(decision: Decision) -> StoredDecision:
            condition = decision.condition
            return StoredDecision(
                parent=decision.parent,
                features=tuple(places[feature] for feature in condition.features),
                coefficients=condition.coefficients,
                threshold=condition.threshold,
            )

        trees = (StoredTree(decisions=tuple(map(stored, t.decisions)), values=t.values.tolist()) for t in rules.trees)
        return cls(form="rules", link=rules.link, trees=tuple(trees))

    def load(self, features: Features) -> Rules:
        trees = (RuleTree(tuple(each.load(features) for each in t.decisions), np.array(t.values)) for t in self.trees)
        return Rules(tuple(trees), self.link)


class StoredLinear(Schema):
    form: Literal["linear"]
    centre: list[float]
    coefficients: list[list[float]]
    intercepts: list[float]

    @classmethod
    def of(cls, model: LinearModel) -> Self:
        return cls(
            form="linear",
            centre=model.centre.tolist(),
            coefficients=model.coefficients.tolist(),
            intercepts=model.intercepts.tolist(),
        )

    def load(self, features: Features) -> LinearModel:
        return LinearModel(features, np.array(self.centre), np.array(self.coefficients), np.array(self.intercepts))


class StoredNetwork(Schema):
    form: Literal["network"]
    centre: list[float]
    scale: list[float]
    layers: tuple[list[list[float]], ...]
    steepness: tuple[float, ...]

    @classmethod
    def of(cls, model: NeuralModel) -> Self:
        return cls(
            form="network",
            centre=model.scaling.centre.tolist(),
            scale=model.scaling.scale.tolist(),
            layers=tuple(layer.tolist() for layer in model.network.layers),
            steepness=model.network.steepness,
        )

    def load(self, features: Features) -> NeuralModel:
        scaling = Scaling(np.array(self.centre), np.array(self.scale))
        return NeuralModel(features, scaling, Network(tuple(map(np.array, self.layers)), self.steepness))


def _stored_predictor(predictor: Predictor) -> StoredRules | StoredLinear | StoredNetwork:
    if isinstance(predictor, Rules):
        return StoredRules.of(predictor)
    if isinstance(predictor, LinearModel):
        return StoredLinear.of(predictor)
    if isinstance(predictor, NeuralModel):
        return StoredNetwork.of(predictor)
    raise TypeError(f"A {type(predictor).__name__} has no stored form, so its family cannot be exported.")


class StoredClassRule(Schema):
    task: Literal["classification"]
    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: NonNegativeInt | None = None
    cutoff: float | None = None


class StoredNumberRule(Schema):
    task: Literal["regression"]
    edges: tuple[float, ...] = ()
    below: tuple[float, ...]
    above: tuple[float, ...]


class StoredTarget(Schema):
    format: StoredFormat | None = None
    cuts: tuple[float, ...] = ()
    members: tuple[tuple[str, ...], ...] = ()
    dropped: tuple[str, ...] = ()
    rest: NonNegativeInt | None = None


class StoredColumnSummary(Schema):
    name: str
    role: Literal["value", "date", "month", "weekday", "hour", "set"]
    counts: tuple[Count, ...]
    edges: tuple[float, ...] = ()
    level_bins: tuple[NonNegativeInt, ...] = ()
    low: float | None = None
    high: float | None = None


class StoredNodeSummary(Schema):
    tally: tuple[Count, ...]
    mean: float | None = None


class StoredScore(Schema):
    mean: float
    low: float | None = None
    high: float | None = None


class StoredTraining(Schema):
    target: StoredTarget
    metric: str
    columns: tuple[StoredColumnSummary, ...]
    nodes: tuple[tuple[StoredNodeSummary, ...], ...] = ()
    promised: dict[str, StoredScore] = Field(default_factory=dict)
    held_out_rows: Count = 0
    case_twins: tuple[str, ...] = ()


class StoredModel(Schema):
    target: str
    decision: Annotated[StoredClassRule | StoredNumberRule, Field(discriminator="task")]
    encoder: StoredEncoder
    features: tuple[StoredFeature, ...]
    predictor: Annotated[StoredRules | StoredLinear | StoredNetwork, Field(discriminator="form")]
    training: StoredTraining | None = None

    @classmethod
    def of(cls, model: Model) -> Self:
        rule = model.decision
        return cls(
            target=model.target,
            decision=StoredClassRule.copy_of(rule) if isinstance(rule, ClassRule) else StoredNumberRule.copy_of(rule),
            encoder=StoredEncoder.copy_of(model.encoder),
            features=tuple(map(StoredFeature.copy_of, model.predictor.features)),
            predictor=_stored_predictor(model.predictor),
            training=StoredTraining.copy_of(model.training) if model.training else None,
        )

    def load(self) -> Model:
        rule = self.decision
        return Model(
            self.target,
            self.encoder.as_a(Encoder),
            self.predictor.load(tuple(feature.as_a(Feature) for feature in self.features)),
            rule.as_a(ClassRule) if isinstance(rule, StoredClassRule) else rule.as_a(NumberRule),
            self.training.as_a(TrainingSummary) if self.training else None,
        )
