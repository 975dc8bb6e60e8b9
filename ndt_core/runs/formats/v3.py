"""Version 3 of a run's JSON. Its notices are data, and its plan says what each contender is.

A part that is not here is written as in version 2.
"""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from ndt_core.models.family import Contender
from ndt_core.notices import Notice
from ndt_core.runs.formats import v2
from ndt_core.stored import Schema
from ndt_core.study.plan import Plan
from ndt_core.study.result import Result
from ndt_core.study.source import Source


class StoredContender(Schema):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")  # it goes into addresses and file names
    title: str
    in_a_sentence: str = Field(min_length=1)
    kind: Literal["baseline", "rules", "slanted", "linear", "smooth", "ensemble"]
    exported: bool
    trained: bool
    role: Literal["seed", "smoothed", "network"] | None


class StoredNotice(Schema):
    kind: str
    template: str = Field(max_length=2_000)
    column: str | None
    counts: dict[str, int]
    quoted: tuple[str, ...]
    names: tuple[str, ...]
    remedy: Literal["transpose", "missing_in", "drop", "group", "metric"] | None


class StoredSource(v2.StoredSource):
    notices: tuple[StoredNotice, ...]  # type: ignore[assignment]

    def load(self, names: Sequence[str | None] = ()) -> Source:
        return self.as_a(Source)


class StoredPlan(v2.StoredPlan):
    notices: tuple[StoredNotice, ...]  # type: ignore[assignment]
    contenders: dict[str, StoredContender]

    def load(self) -> Plan:
        contenders = {each.name: each.as_a(Contender) for each in self.contenders.values()}
        notices = tuple(each.as_a(Notice) for each in self.notices)
        same = self.model_dump(exclude={"settings", "task", "notices", "contenders"})
        return Plan(self.settings.load(), self.task.load(), **same, notices=notices, contenders=contenders)


class StoredResult(v2.StoredResult):
    plan: StoredPlan
    source: StoredSource

    @classmethod
    def of(cls, result: Result) -> Self:
        parts = {name: getattr(result, name) for name in cls.model_fields}
        return super().of(parts | {"final": v2.StoredFinalModels.of(result.final)})
