"""Each hand-written class of a model's file has the fields of the runtime type that it stores."""

from dataclasses import fields, is_dataclass
from inspect import isclass
from typing import get_args, get_type_hints

import pytest

from ndt_core.models import stored_encoder, stored_model
from ndt_core.models.model import Model
from ndt_core.models.stored_encoder import StoredRawFormat, StoredSpectra
from ndt_core.models.stored_model import StoredFeature, StoredModel
from ndt_core.stored import Schema
from ndt_core.tables.encoding.features import Feature
from ndt_core.tables.encoding.spectra import Spectra

SCHEMAS = [
    kind
    for module in (stored_encoder, stored_model)
    for kind in vars(module).values()
    if isclass(kind) and issubclass(kind, Schema) and kind.__module__ == module.__name__
]
# The file lists a form's features apart from it, and its name or its run says which model it is.
ONLY_STORED = {StoredModel: {"features", "predictor"}}
# A column that a formula reads from the file has no formulas of its own, so a model file cannot nest them.
ONLY_AT_RUNTIME = {StoredModel: {"form", "identity"}, StoredRawFormat: {"formulas"}}
RUNTIME_NAMES = {"decision": "decision_rule"}


def classes_in(annotation):
    """Return the classes that an annotation such as `tuple[Input, ...] | None` is made of."""
    if get_args(annotation):
        return [kind for part in get_args(annotation) for kind in classes_in(part)]
    return [annotation] if isclass(annotation) else []


def pairs_from(schema, kind):
    """Yield this pair of a stored class and its runtime type, and those that their fields of one name lead to."""
    yield schema, kind
    runtime_fields = get_type_hints(kind)
    for name, annotation in get_type_hints(schema).items():
        for inner in classes_in(annotation):
            runtime_name = RUNTIME_NAMES.get(name, name)
            if inner not in SCHEMAS or runtime_name not in runtime_fields:
                continue
            if hasattr(inner, "load"):  # The field is of an abstract type, and the stored class names its own.
                yield from pairs_from(inner, get_type_hints(inner.load)["return"])
            elif inner is StoredSpectra:  # It is one of the kinds of `Derivation`.
                yield from pairs_from(inner, Spectra)
            else:
                (inner_kind,) = filter(is_dataclass, classes_in(runtime_fields[runtime_name]))
                yield from pairs_from(inner, inner_kind)


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda schema: schema.__name__)
def test_it_has_the_fields_of_its_runtime_type(schema):
    kind = dict([*pairs_from(StoredModel, Model), *pairs_from(StoredFeature, Feature)])[schema]
    stored = schema.model_fields.keys() - ONLY_STORED.get(schema, set()) - {"task"}  # That one tells the rules apart.
    assert {RUNTIME_NAMES.get(name, name) for name in stored} == {
        field.name for field in fields(kind)
    } - ONLY_AT_RUNTIME.get(schema, set())
