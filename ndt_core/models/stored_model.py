"""Today's schema of a stored model.

It is written by hand, as a model's file may come from anywhere and its fields need limits. A test holds each class to
the fields of the runtime type that it stores.
"""

import hashlib
import json
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt

from ndt_core.models.evaluation.magnitudes import MIDDLE_SHARES
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.stored_encoder import StoredEncoder, StoredFormat, StoredInput
from ndt_core.models.stored_forms import AnyStoredForm
from ndt_core.stored import Schema
from ndt_core.tables.encoding.features import Role
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.exposure import Exposure
from ndt_core.tasks.number_rule import NumberRule

Count = Annotated[int, Field(ge=0, le=10**12)]
RowsWorth = Annotated[float, Field(ge=1, le=10**12)]
LowAndHigh = Annotated[tuple[float, ...], Field(min_length=2, max_length=2)]


# The numbers that a model takes from its columns.


class StoredFeature(Schema):
    column: str
    role: Role
    fill: float = 0.0
    levels: tuple[str, ...] = ()
    other: float = 0.0
    scores: tuple[float, ...] = ()
    low: float | None = None
    high: float | None = None


# How scores become predictions.


class StoredClassRule(Schema):
    task: Literal["classification"]
    classes: tuple[str, ...]
    class_weights: tuple[float, ...]
    event: NonNegativeInt | None = None
    cutoff: float | None = None

    def load(self) -> ClassRule:
        return ClassRule(**self.model_dump(exclude={"task"}))


class StoredExposure(Schema):
    column: str
    format: StoredFormat | None = None


class StoredNumberRule(Schema):
    task: Literal["regression"]
    edges: tuple[float, ...] = ()
    below: tuple[float, ...]
    above: tuple[float, ...]
    never_negative: bool = False
    exposure: StoredExposure | None = None

    def load(self) -> NumberRule:
        exposure = self.exposure.as_a(Exposure) if self.exposure else None
        return NumberRule(**self.model_dump(exclude={"task", "exposure"}), exposure=exposure)


# What a model keeps of its training, against which later rows are checked.


class StoredTarget(Schema):
    format: StoredFormat | None = None
    cuts: tuple[float, ...] = ()
    members: tuple[tuple[str, ...], ...] = ()
    dropped: tuple[str, ...] = ()
    rest: NonNegativeInt | None = None


class StoredMagnitudes(Schema):
    n_values: Annotated[Count, Field(gt=0)]
    middle: Annotated[tuple[float, ...], Field(min_length=len(MIDDLE_SHARES), max_length=len(MIDDLE_SHARES))]
    tails: LowAndHigh
    ends: LowAndHigh
    grain: NonNegativeFloat = 0.0
    has_zeros: bool = True


class StoredColumnSummary(Schema):
    name: str
    role: Literal["value", "date", "month", "weekday", "hour", "set"]
    counts: tuple[Count, ...]
    edges: tuple[float, ...] = ()
    level_bins: tuple[NonNegativeInt, ...] = ()
    low: float | None = None
    high: float | None = None
    magnitudes: StoredMagnitudes | None = None
    unweighted: tuple[Count, ...] = ()


class StoredScoreSummary(Schema):
    counts: tuple[Count, ...]
    effective_rows: RowsWorth
    edges: tuple[float, ...] = ()
    bias: tuple[float, ...] = ()
    error: NonNegativeFloat | None = None


class StoredNodeSummary(Schema):
    tally: tuple[Count, ...]
    mean: float | None = None


class StoredEstimate(Schema):
    mean: float
    low: float | None = None  # Both ends are None if there is no interval.
    high: float | None = None


class StoredFormulaSummary(Schema):
    derived: tuple[StoredFormat, ...] = ()
    where: str = ""
    row_tests: tuple[StoredFormat, ...] = ()
    outcome_tests: tuple[StoredFormat, ...] = ()
    parents: tuple[StoredInput, ...] = ()
    parent_summaries: tuple[StoredColumnSummary, ...] = ()


class StoredTraining(Schema):
    target: StoredTarget
    metric: str
    columns: tuple[StoredColumnSummary, ...]
    nodes: tuple[tuple[StoredNodeSummary, ...], ...] = ()
    promised: dict[str, StoredEstimate] = Field(default_factory=dict)
    held_out_rows: Count = 0
    case_twins: tuple[str, ...] = ()
    changed_by_hand: bool = False
    weight: str | None = None
    count: str | None = None
    effective_rows: RowsWorth | None = None
    score: StoredScoreSummary | None = None
    formulas: StoredFormulaSummary = StoredFormulaSummary()
    test_file: str | None = None

    @classmethod
    def of(cls, training: TrainingSummary) -> Self:
        fields = {name: getattr(training, name) for name in cls.model_fields}
        fields["promised"] = {metric: estimate.as_json() for metric, estimate in training.promised.items()}
        return super().of(fields)


# The analyst's words.


class StoredColumnWords(Schema):
    name: str
    label: str = ""
    unit: str = ""
    levels: tuple[tuple[str, str], ...] = ()


class StoredWords(Schema):
    title: str = ""
    currency: str = ""
    act: str = ""
    leave: str = ""
    refer: str = ""
    classes: tuple[tuple[str, str], ...] = ()
    columns: tuple[StoredColumnWords, ...] = ()


class StoredModel(Schema):
    target: str
    decision: Annotated[StoredClassRule | StoredNumberRule, Field(discriminator="task")]
    encoder: StoredEncoder
    features: tuple[StoredFeature, ...]
    predictor: AnyStoredForm
    training: StoredTraining | None = None
    remarks: tuple[str, ...] = ()
    own_words: StoredWords = StoredWords()

    def content(self) -> dict[str, Any]:
        """Return the model as plain values, without the fields that are at their defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)


def checksum(content: dict[str, Any]) -> str:
    """Return a hash of a model's content. It tells of a change by hand, and does not stop a forger."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
