"""Version 3 of a run's JSON. Its plan says what each contender is. A part that is not here is written as version 2."""

from typing import Literal, Self

from pydantic import Field

from ndt_core.models.family import Contender
from ndt_core.runs.formats import v2
from ndt_core.stored import Schema
from ndt_core.study.plan import Plan
from ndt_core.study.result import Result


class StoredContender(Schema):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")  # it goes into addresses and file names
    title: str
    in_a_sentence: str = Field(min_length=1)
    kind: Literal["baseline", "rules", "slanted", "linear", "smooth", "ensemble"]
    exported: bool
    trained: bool
    role: Literal["seed", "smoothed", "network"] | None


class StoredPlan(v2.StoredPlan):
    contenders: dict[str, StoredContender]

    def load(self) -> Plan:
        contenders = {each.name: each.as_a(Contender) for each in self.contenders.values()}
        same = self.model_dump(exclude={"settings", "task", "contenders"})
        return Plan(self.settings.load(), self.task.load(), **same, contenders=contenders)


class StoredResult(v2.StoredResult):
    plan: StoredPlan

    @classmethod
    def of(cls, result: Result) -> Self:
        parts = {name: getattr(result, name) for name in cls.model_fields}
        return cls.copy_of(parts | {"final": v2.StoredFinalModels.of(result.final)})
