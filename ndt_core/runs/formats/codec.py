"""The values that the store holds, as JSON that carries its version. That of version 1 has no such mark."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from ndt_core.errors import InputError, StoreError
from ndt_core.runs.formats import v1, v2, v3, v4
from ndt_core.stored import unknown_fields
from ndt_core.study.final.choices import Choices
from ndt_core.study.final.final_models import FinalModels
from ndt_core.study.plan import Plan
from ndt_core.study.repetitions.record import Record
from ndt_core.study.settings import Settings
from ndt_core.study.source import Source

T = TypeVar("T", Settings, Source, Plan, Record, Choices)

_SCHEMAS: dict[type, dict[int, Any]] = {
    Settings: {1: v1.StoredSettings, 2: v2.StoredSettings, 3: v3.StoredSettings},
    Source: {1: v1.StoredSource, 2: v2.StoredSource, 3: v3.StoredSource, 4: v4.StoredSource},
    Plan: {1: v1.StoredPlan, 2: v2.StoredPlan, 3: v3.StoredPlan, 4: v4.StoredPlan},
    Record: {1: v1.StoredRecord, 2: v2.StoredRepetition, 3: v3.StoredRepetition},
    FinalModels: {1: v1.StoredFinalModels, 2: v2.StoredFinalModels, 3: v3.StoredFinalModels, 4: v4.StoredFinalModels},
    Choices: {2: v2.StoredChoices, 3: v3.StoredChoices},
}


def encode(value: Settings | Source | Plan | Record | FinalModels | Choices) -> str:
    """In the last version that changed its kind."""
    version, schema = max(_SCHEMAS[type(value)].items())
    return f'{{"version":{version},"value":{schema.of(value).model_dump_json()}}}'


def _stored(kind: type, text: str) -> Any:
    content = json.loads(text)
    version, value = (content["version"], content["value"]) if "version" in content else (1, content)
    if version not in _SCHEMAS[kind]:
        raise StoreError(f"This run was stored in format version {version}, by a later release. Upgrade tree-or-not.")
    try:
        return _SCHEMAS[kind][version].model_validate(value)
    except ValidationError as error:
        if unknown_fields(error):
            raise InputError(
                "This run holds a part that this installation does not know. Upgrade tree-or-not."
            ) from error
        raise


def decode(kind: type[T], text: str) -> T:
    return _stored(kind, text).load()


def decode_source(text: str, plan: Plan) -> Source:
    """As `decode`, for a source that a guest may see: the plan tells its columns from its cells."""
    return _stored(Source, text).load(plan.names)


def decode_final_models(text: str, plan: Plan, records: Sequence[Record]) -> FinalModels:
    return _stored(FinalModels, text).load(plan, records)
