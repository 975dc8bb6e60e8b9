"""Version 2 of a run's JSON. It is released, so the schema never changes."""

import base64
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from ndt_core.models.model import Model
from ndt_core.models.schemas.v2 import StoredModel
from ndt_core.runs.formats import v1
from ndt_core.stored import Schema
from ndt_core.study.decision.consequences import Consequences, MoneyPrice
from ndt_core.study.evidence.differences import RowVariance
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.final.leaf_losses import LeafLoss
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.record import Outcome, Record, RowScores
from ndt_core.study.result import Result
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression


class StoredSettings(v1.StoredSettings):
    task: Literal["auto", "classification", "regression"] = "auto"
    spectra: Literal["snv", "derivative"] | None = None


class StoredOptions(v1.StoredOptions):
    quote: str | None
    transpose: bool
    order: dict[str, tuple[str, ...]]
    missing_in: dict[str, tuple[str, ...]]


class StoredSource(v1.StoredSource):
    options: StoredOptions


class StoredClassification(Schema):
    name: Literal["classification"]
    classes: tuple[str, ...]
    counts: tuple[int, ...]
    weighted: bool

    def load(self) -> Classification:
        return self.as_a(Classification)


class StoredRegression(Schema):
    name: Literal["regression"]
    count: int

    def load(self) -> Regression:
        return self.as_a(Regression)


class StoredPlan(Schema):
    settings: StoredSettings
    task: Annotated[StoredClassification | StoredRegression, Field(discriminator="name")]
    depth: int
    metric: str
    gammas: tuple[float, ...]
    picks_on_validation: bool
    architectures: tuple[tuple[int, int, str], ...]
    columns: tuple[str, ...]
    sample_rows: int
    notices: tuple[str, ...]

    def load(self) -> Plan:
        return v1.early_plan(self.settings.load(), self.task.load(), self.model_dump(exclude={"settings", "task"}))


class StoredOutcome(Schema):
    metrics: dict[str, float]
    diagnostics: list[list[float]]
    size: int
    setting: str
    columns: tuple[str, ...]
    path: tuple[v1.StoredStep, ...]


def packed(array: Any, dtype: str) -> str:
    return base64.b64encode(zlib.compress(np.asarray(array, dtype).tobytes(), 1)).decode()


def unpacked(text: str, dtype: str) -> Any:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)


class StoredRowScores(Schema):
    """Each array is little-endian, of 32 bits, compressed by zlib and written in Base64."""

    rows: str
    groups: str
    strata: str
    influence: dict[str, str]

    @classmethod
    def of(cls, scores: RowScores) -> Self:
        rows, groups, strata = (packed(each, "<i4") for each in (scores.rows, scores.groups, scores.strata))
        influence = {name: packed(each, "<f4") for name, each in scores.influence.items()}
        return cls(rows=rows, groups=groups, strata=strata, influence=influence)

    def load(self) -> RowScores:
        rows, groups, strata = (unpacked(each, "<i4") for each in (self.rows, self.groups, self.strata))
        return RowScores(rows, groups, strata, {name: unpacked(each, "<f4") for name, each in self.influence.items()})


class StoredRecord(Schema):
    """As a run file holds it, with no row's score."""

    index: int
    train_rows: int
    test_rows: int
    outcomes: dict[str, StoredOutcome]
    by_gamma: tuple[StoredOutcome, ...]
    agreement: tuple[float | None, ...]
    validation_pick: NonNegativeInt
    best_epochs: tuple[int, ...]

    def load(self) -> Record:
        return Record(
            outcomes={name: each.as_a(Outcome) for name, each in self.outcomes.items()},
            by_gamma=tuple(each.as_a(Outcome) for each in self.by_gamma),
            **self.model_dump(exclude={"outcomes", "by_gamma"}),
        )


class StoredRepetition(Schema):
    """As the store holds it, beside the table that its rows' scores come from."""

    record: StoredRecord
    by_row: StoredRowScores | None

    def load(self) -> Record:
        return replace(self.record.load(), by_row=None if self.by_row is None else self.by_row.load())


class StoredEstimate(Schema):
    mean: float
    low: float
    high: float


class StoredConsequences(Schema):
    rows: PositiveInt
    events: NonNegativeInt
    acted_on: NonNegativeInt
    caught: NonNegativeInt
    share_acted_on: StoredEstimate
    sensitivity: StoredEstimate | None
    precision: StoredEstimate | None
    profit: StoredEstimate | None
    curve: tuple[tuple[int, int], ...]


class StoredMoneyPrice(Schema):
    rules: str
    rival: str
    rules_profit: float
    rival_profit: float
    difference: StoredEstimate


class StoredGoal(Schema):
    event: str
    gain: float | None
    cost: float | None
    capacity: float | None
    sensitivity: float | None


class StoredChoices(Schema):
    goal: StoredGoal | None
    size: PositiveInt | None
    refit_all: bool

    def load(self) -> Choices:
        return self.as_a(Choices)


class StoredFinalModel(Schema):
    model: StoredModel
    step: NonNegativeInt
    setting: str
    support: list[list[list[int]]]
    held_out: dict[str, float]
    diagnostics: list[list[float]]
    calibration: tuple[v1.StoredCalibrationBin, ...]
    validation_score: float | None
    ranking_loss: float
    serves_goal: bool
    epochs: NonNegativeInt
    consequences: StoredConsequences | None

    def load(self, plan: Plan, name: str) -> FinalModel:
        return FinalModel(
            model=Model(*self.model.load(), plan.identity(name, self.setting)),
            calibration=tuple(each.as_a(CalibrationBin) for each in self.calibration),
            consequences=self.consequences.as_a(Consequences) if self.consequences else None,
            **self.model_dump(exclude={"model", "setting", "calibration", "consequences", "printed"}),
        )


class StoredRowVariance(Schema):
    names: tuple[str, ...]
    covariance: tuple[tuple[float, ...], ...]
    units: int


class StoredFinalModels(Schema):
    candidates: dict[str, Annotated[tuple[StoredFinalModel, ...], Field(min_length=1)]]
    best_validation_score: float | None
    fitted_rows: int
    held_out_rows: int
    leaves: tuple[v1.StoredLeafLoss, ...]
    row_variance: StoredRowVariance | None
    choices: StoredChoices
    money_price: StoredMoneyPrice | None

    def load(self, plan: Plan, records: Sequence[Record]) -> FinalModels:
        """Takes the records as version 1 does, which needs them."""
        return FinalModels(
            candidates={
                name: tuple(each.load(plan, name) for each in stored) for name, stored in self.candidates.items()
            },
            leaves=tuple(each.as_a(LeafLoss) for each in self.leaves),
            row_variance=self.row_variance.as_a(RowVariance) if self.row_variance else None,
            choices=self.choices.load(),
            money_price=self.money_price.as_a(MoneyPrice) if self.money_price else None,
            **self.model_dump(include={"best_validation_score", "fitted_rows", "held_out_rows"}),
            advice=2,
        )


class StoredResult(Schema):
    plan: StoredPlan
    records: tuple[StoredRecord, ...]
    final: StoredFinalModels
    source: StoredSource
    margin: float

    def load(self) -> Result:
        plan, records = self.plan.load(), tuple(each.load() for each in self.records)
        return Result(plan, records, self.final.load(plan, records), self.source.load(plan.names), self.margin)
