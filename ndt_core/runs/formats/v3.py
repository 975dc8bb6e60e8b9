"""Version 3 of a run's JSON. Its notices are data, its plan says what each contender is, and it counts questions.

A part that is not here is written as in version 2.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt

from ndt_core.models.evaluation.subgroups import Breakdown, Proxy, Subgroup
from ndt_core.models.family import Contender
from ndt_core.models.schemas.v2 import StoredScore
from ndt_core.models.schemas.v3 import StoredModel
from ndt_core.notices import Notice
from ndt_core.runs.formats import v1, v2
from ndt_core.stored import Schema
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.final.own_model import Comparison, OwnModel
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.plan import OWN_IDENTITIES, Plan
from ndt_core.study.repetitions.record import Record
from ndt_core.study.source import Source
from ndt_core.tasks.estimate import Estimate


class StoredContender(Schema):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")  # it goes into addresses and file names
    title: str
    in_a_sentence: str = Field(min_length=1)
    kind: Literal["baseline", "rules", "slanted", "linear", "smooth", "ensemble"]
    exported: bool
    trained: bool
    role: Literal["seed", "smoothed", "network"] | None
    edition: NonNegativeInt
    directed: bool
    frees: str


class StoredNotice(Schema):
    kind: str
    template: str = Field(max_length=2_000)
    column: str | None
    counts: dict[str, int]
    quoted: tuple[str, ...]
    names: tuple[str, ...]
    remedy: Literal["transpose", "missing_in", "drop", "group", "metric", "weight", "count"] | None


class StoredOptions(v2.StoredOptions):
    century: int | None = None


class StoredSource(v2.StoredSource):
    options: StoredOptions
    notices: tuple[StoredNotice, ...]  # type: ignore[assignment]

    def load(self, names: Sequence[str | None] = ()) -> Source:
        return self.as_a(Source)


class StoredSettings(v2.StoredSettings):
    increasing: tuple[str, ...] = ()
    decreasing: tuple[str, ...] = ()
    towards: str | None = None
    weight: str | None = None
    count: str | None = None


class StoredPlan(v2.StoredPlan):
    settings: StoredSettings
    notices: tuple[StoredNotice, ...]  # type: ignore[assignment]
    contenders: dict[str, StoredContender]

    def load(self) -> Plan:
        contenders = {each.name: each.as_a(Contender) for each in self.contenders.values()}
        notices = tuple(each.as_a(Notice) for each in self.notices)
        same = self.model_dump(exclude={"settings", "task", "notices", "contenders"})
        return Plan(self.settings.load(), self.task.load(), **same, notices=notices, contenders=contenders)


class StoredStep(v1.StoredStep):
    questions: NonNegativeInt | None
    topics: tuple[str, ...]


class StoredOutcome(v2.StoredOutcome):
    path: tuple[StoredStep, ...]
    questions: NonNegativeInt | None


class StoredRecord(v2.StoredRecord):
    outcomes: dict[str, StoredOutcome]  # type: ignore[assignment]
    by_gamma: tuple[StoredOutcome, ...]


class StoredRepetition(v2.StoredRepetition):
    record: StoredRecord
    lasting: dict[str, str]  # packed as the rows' scores are

    @classmethod
    def of(cls, record: Record) -> Self:
        by_row = None if record.by_row is None else v2.StoredRowScores.of(record.by_row)
        lasting = {key: v2.packed(each, "<f4") for key, each in record.lasting.items()}
        return cls(record=StoredRecord.of(record), by_row=by_row, lasting=lasting)

    def load(self) -> Record:
        return replace(super().load(), lasting={key: v2.unpacked(each, "<f4") for key, each in self.lasting.items()})


class StoredEditing(Schema):
    step: int = Field(ge=0, lt=20)
    earlier: tuple[str, ...]
    tries: NonNegativeInt


class StoredChoices(v2.StoredChoices):
    questions: PositiveInt | None
    policy: str | None
    edit: str | None
    editing: StoredEditing | None
    by: tuple[str, ...]


class StoredPrinted(Schema):
    pass_mark: NonNegativeInt | None
    differing: NonNegativeInt
    rows: NonNegativeInt


class StoredFinalModel(v2.StoredFinalModel):
    model: StoredModel
    ranking: float | None
    printed: StoredPrinted | None = None  # of an ADTree's rounded card, which is no longer shown
    breaks: tuple[str, ...]

    def load(self, plan: Plan, name: str) -> FinalModel:
        final = super().load(plan, name)
        return replace(final, model=replace(final.model, remarks=self.model.remarks))


def _without_infinities(value: Any) -> Any:
    return value.as_json() if isinstance(value, Estimate) else value


OpenEstimate = Annotated[StoredScore, BeforeValidator(_without_infinities)]  # it may have no interval


class StoredComparison(Schema):
    gain: OpenEstimate
    profit: OpenEstimate | None
    sides: tuple[tuple[NonNegativeInt, NonNegativeInt], ...]

    def load(self) -> Comparison:
        profit = self.profit.as_a(Estimate, exclude_none=True) if self.profit else None
        return Comparison(self.gain.as_a(Estimate, exclude_none=True), profit, self.sides)


class StoredOwnModel(Schema):
    final: StoredFinalModel
    score: OpenEstimate | None
    gains: dict[str, StoredComparison]
    edits: tuple[str, ...]
    cost: StoredComparison | None
    tries: NonNegativeInt
    over_policy: StoredComparison | None

    def load(self, plan: Plan, name: str) -> OwnModel:
        return OwnModel(
            final=self.final.load(plan, name),
            score=self.score.as_a(Estimate, exclude_none=True) if self.score else None,
            gains={key: each.load() for key, each in self.gains.items()},
            edits=self.edits,
            cost=self.cost.load() if self.cost else None,
            tries=self.tries,
            over_policy=self.over_policy.load() if self.over_policy else None,
        )


class StoredSubgroup(Schema):
    level: str
    rows: PositiveInt
    measures: dict[Literal["score", "share_acted_on", "sensitivity", "false_alarms", "bias"], OpenEstimate]


class StoredProxy(Schema):
    auc: float
    through: tuple[str, ...]


class StoredBreakdown(Schema):
    column: str
    groups: tuple[StoredSubgroup, ...]
    unshown: NonNegativeInt
    proxy: StoredProxy | None

    def load(self) -> Breakdown:
        groups = tuple(each.as_a(Subgroup, exclude_none=True) for each in self.groups)
        return Breakdown(self.column, groups, self.unshown, self.proxy.as_a(Proxy) if self.proxy else None)


class StoredFinalModels(v2.StoredFinalModels):
    candidates: dict[str, Annotated[tuple[StoredFinalModel, ...], Field(min_length=1)]]  # type: ignore[assignment]
    choices: StoredChoices
    advice: Literal[1, 2, 3]
    policy: StoredOwnModel | None
    edited: StoredOwnModel | None
    subgroups: dict[str, tuple[StoredBreakdown, ...]]

    def load(self, plan: Plan, records: Sequence[Record]) -> FinalModels:
        own = {name: (each := getattr(self, name)) and each.load(plan, name) for name in OWN_IDENTITIES}
        subgroups = {key: tuple(each.load() for each in stored) for key, stored in self.subgroups.items()}
        return replace(super().load(plan, records), advice=self.advice, subgroups=subgroups, **own)


class StoredResult(v2.StoredResult):
    plan: StoredPlan
    records: tuple[StoredRecord, ...]
    final: StoredFinalModels
    source: StoredSource
