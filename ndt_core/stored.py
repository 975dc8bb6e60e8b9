"""What the schemas of all stored formats share.

A stored format has a schema of its own for each version, apart from the types that the program works with. A released
schema never changes, so changing a runtime type cannot change what old files mean.
"""

from functools import cache
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Schema(BaseModel):
    """Refuses a field that it does not know: an older installation must never ignore a cut-off, say."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, value: Any) -> Self:
        """The stored form of a runtime value, or of a dictionary, that has fields of the same names."""
        return cls.model_validate(value, from_attributes=True)

    def as_a(self, kind: type[T], exclude_none: bool = False) -> T:
        """The runtime dataclass with fields of the same names. Those that this schema lacks take their defaults."""
        key: Any = kind
        return _adapter(key).validate_python(self.model_dump(exclude_none=exclude_none))


def unknown_fields(error: ValidationError) -> list[str]:
    """The fields that a schema did not know, if nothing else was wrong."""
    faults = [fault for fault in error.errors() if fault["type"] != "too_short"]  # as a list is without a refused item
    return [str(fault["loc"][-1]) for fault in faults] if all(f["type"] == "extra_forbidden" for f in faults) else []
