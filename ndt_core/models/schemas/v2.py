"""Version 2 of a stored model. It is released, so the schema never changes."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, SerializeAsAny

from ndt_core.models.condition import Condition
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.linear import LinearModel
from ndt_core.models.forms.network import NeuralModel
from ndt_core.models.forms.rules import Rules
from ndt_core.models.rule_tree import Decision, RuleTree
from ndt_core.models.schemas.checks import Parts, checked
from ndt_core.stored import Schema
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.encoding.scaling import Scaling
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.number_rule import NumberRule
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
        return Decision(self.parent, Condition(own, self.coefficients, self.threshold).without_cells())


class StoredTree(Schema):
    decisions: tuple[StoredDecision, ...]
    values: list[list[float]]


class StoredForm(Schema):
    """A subclass stores the form whose `name` is the one value that its field `form` allows."""

    by_name: ClassVar[dict[str, type["StoredForm"]]] = {}
    form: str

    def __init_subclass__(cls) -> None:
        StoredForm.by_name[get_args(cls.__annotations__["form"])[0]] = cls

    @classmethod
    def of(cls, form: Any) -> Self:
        """By default, each field holds the form's array of that name."""
        arrays = {name: np.asarray(getattr(form, name)).tolist() for name in cls.model_fields if name != "form"}
        return cls(form=form.name, **arrays)

    @abstractmethod
    def load(self, features: Features) -> Form: ...


def _by_its_form(value: Any) -> Any:
    """A form that this installation lacks is refused as a field that it does not know is."""
    if not isinstance(value, dict):
        return value
    if not isinstance(name := value.get("form"), str):
        raise ValueError("the form has no name")
    return StoredForm.by_name.get(name, Schema).model_validate(value)


class StoredRules(StoredForm):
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


class StoredLinear(StoredForm):
    form: Literal["linear"]
    centre: list[float]
    coefficients: list[list[float]]
    intercepts: list[float]

    def load(self, features: Features) -> LinearModel:
        return LinearModel(features, np.array(self.centre), np.array(self.coefficients), np.array(self.intercepts))


class StoredNetwork(StoredForm):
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


class StoredClassRule(Schema):
    task: Literal["classification"]
    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: NonNegativeInt | None = None
    cutoff: float | None = None

    def load(self) -> ClassRule:
        return self.as_a(ClassRule)


class StoredNumberRule(Schema):
    task: Literal["regression"]
    edges: tuple[float, ...] = ()
    below: tuple[float, ...]
    above: tuple[float, ...]

    def load(self) -> NumberRule:
        return self.as_a(NumberRule)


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

    @classmethod
    def of(cls, training: TrainingSummary) -> Self:
        fields = {name: getattr(training, name) for name in cls.model_fields}
        return super().of(fields | {"promised": {k: v.as_json() for k, v in training.promised.items()}})


class StoredModel(Schema):
    target: str
    decision: Annotated[StoredClassRule | StoredNumberRule, Field(discriminator="task")]
    encoder: StoredEncoder
    features: tuple[StoredFeature, ...]
    predictor: Annotated[SerializeAsAny[StoredForm], BeforeValidator(_by_its_form)]
    training: StoredTraining | None = None

    @classmethod
    def of_parts(
        cls, target: str, encoder: Encoder, form: Form, rule: DecisionRule, training: TrainingSummary | None
    ) -> Self:
        parts = {"target": target, "decision": rule, "encoder": encoder, "features": form.features}
        own_training, _ = get_args(cls.model_fields["training"].annotation)  # a later version has its own
        stored = {
            "predictor": StoredForm.by_name[form.name].of(form),
            "training": training and own_training.of(training),
        }
        return super().of(parts | stored)

    def load(self) -> Parts:
        form = self.predictor.load(tuple(feature.as_a(Feature) for feature in self.features))
        training = self.training.as_a(TrainingSummary, exclude_none=True) if self.training else None
        return checked(self.target, self.encoder.as_a(Encoder), form, self.decision.load(), training)
