"""Turns the program's values into JSON and back, for everything that is stored.

The schema of a dataclass is derived from its fields, so the two cannot drift apart. Only today's format is known here.
`migrations` brings an older one up to date before it is read.
"""

import base64
import zlib
from collections.abc import Callable
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, GetPydanticSchema, TypeAdapter, ValidationError
from pydantic_core import core_schema

from ndt_core.arrays import Floats, Ints

T = TypeVar("T")

# A field that is not known is refused, since an older installation must never ignore a cut-off, say. An interval may
# have no ends, and JSON has no number for those, so they are written as text.
_DERIVED = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # pydantic takes no configuration for a bare dataclass, but passes it on to one that lies within another type.
    return TypeAdapter(kind | None, config=_DERIVED)


def to_json(value: Any) -> str:
    """Return a dataclass as JSON, with every one of its fields."""
    kind: Any = type(value)
    return _adapter(kind).dump_json(value).decode()


def from_content(kind: type[T], content: Any) -> T:
    """Return the dataclass for parsed JSON. Raises a `ValueError` if the content does not fit its fields."""
    if content is None:
        raise ValueError("there is no content")
    key: Any = kind
    return _adapter(key).validate_python(content)


def stored_by(write: Callable[[Any], Any], read: Callable[[Any], Any]) -> GetPydanticSchema:
    """Return the annotation for a field that these two functions turn into plain values and back."""
    serialization = core_schema.plain_serializer_function_ser_schema(write)
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read, serialization=serialization))


def one_of(*kinds: Any) -> GetPydanticSchema:
    """Return the annotation for a field of an abstract type, which holds one of these dataclasses."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(reduce(or_, kinds)))


def _packed(dtype: str) -> GetPydanticSchema:
    """Return the annotation for a long array. Its bytes are compressed by zlib and written in Base64."""

    def pack(array: Any) -> str:
        return base64.b64encode(zlib.compress(np.asarray(array, dtype).tobytes(), level=1)).decode()

    def unpack(text: str) -> Any:
        return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)

    return stored_by(pack, unpack)


# Both are little-endian, of 32 bits.
PackedInts = Annotated[Ints, _packed("<i4")]
PackedFloats = Annotated[Floats, _packed("<f4")]


class Schema(BaseModel):
    """A schema that is written by hand, for values that hold arrays or need limits. It refuses unknown fields too."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, value: Any) -> Self:
        """Return the stored form of a runtime value, or of a dictionary, that has fields of the same names."""
        return cls.model_validate(value, from_attributes=True)

    def as_a(self, kind: type[T]) -> T:
        """Return the runtime dataclass with fields of the same names. A field that is None takes its default."""
        return from_content(kind, self.model_dump(exclude_none=True))


def unknown_fields(error: ValidationError) -> list[str]:
    """Return the fields that a schema did not know, or none if anything else was wrong too."""
    unknown = []
    for fault in error.errors():
        if fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            unknown.append(str(fault["loc"][-1]))
        elif fault["type"] != "too_short":  # as a list is once a refused item has gone from it
            return []
    return unknown
