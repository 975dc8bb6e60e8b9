"""Version 4 of a run's JSON. A notice may have any remedy, and a model says whether it uses the capacity.

A part that is not here is written as in version 3.
"""

from typing import Annotated, Self

from pydantic import Field

from ndt_core.notices import Remedy
from ndt_core.runs.formats import v3
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.final.own_model import OwnModel
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result


class StoredNotice(v3.StoredNotice):
    remedy: Remedy | None  # type: ignore[assignment]


class StoredSource(v3.StoredSource):
    notices: tuple[StoredNotice, ...]


class StoredPlan(v3.StoredPlan):
    notices: tuple[StoredNotice, ...]


class StoredFinalModel(v3.StoredFinalModel):
    uses_capacity: bool

    @classmethod
    def of(cls, final: FinalModel) -> Self:
        return super().of({**vars(final), "model": final.model.stored(), "setting": final.model.identity.setting})


class StoredOwnModel(v3.StoredOwnModel):
    final: StoredFinalModel

    @classmethod
    def of(cls, own: OwnModel) -> Self:
        return super().of({**vars(own), "final": StoredFinalModel.of(own.final)})


class StoredFinalModels(v3.StoredFinalModels):
    candidates: dict[str, Annotated[tuple[StoredFinalModel, ...], Field(min_length=1)]]  # type: ignore[assignment]
    policy: StoredOwnModel | None
    edited: StoredOwnModel | None

    @classmethod
    def of(cls, final: FinalModels) -> Self:
        fields = dict(vars(final))
        fields["candidates"] = {
            name: tuple(map(StoredFinalModel.of, models)) for name, models in final.candidates.items()
        }
        if final.policy:
            fields["policy"] = StoredOwnModel.of(final.policy)
        if final.edited:
            fields["edited"] = StoredOwnModel.of(final.edited)
        return super().of(fields)


class StoredResult(v3.StoredResult):
    plan: StoredPlan
    final: StoredFinalModels
    source: StoredSource

    @classmethod
    def of(cls, result: Result) -> Self:
        fields = {name: getattr(result, name) for name in cls.model_fields}
        fields["final"] = StoredFinalModels.of(result.final)
        return super().of(fields)
