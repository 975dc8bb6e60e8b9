"""Reads the JSON that the store holds. Its migration has brought all of it to today's format."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import ValidationError

from ndt_core.decision.decision import Decision
from ndt_core.errors import InputError
from ndt_core.stored import from_content, unknown_fields
from ndt_core.study.differences import PairedTest, RowVariance
from ndt_core.study.study import Study

T = TypeVar("T")


@dataclass(frozen=True)
class Conclusion:
    """What a job's last step leaves: the rest of the study, and the decision for an analyst who has chosen nothing."""

    row_variance: RowVariance | None
    decision: Decision
    paired_tests: tuple[PairedTest, ...] = ()

    @classmethod
    def of(cls, study: Study, decision: Decision) -> "Conclusion":
        return cls(study.row_variance, decision, study.paired_tests)


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn any fault of reading the store's JSON into a plain message."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        if isinstance(error, ValidationError) and unknown_fields(error):
            message = "This run holds a part that this installation does not know. Upgrade tree-or-not."
        else:
            message = "This run is damaged in the store. Delete it, and launch it again."
        raise InputError(message) from error


def decode(kind: type[T], text: str) -> T:
    with refusing_damage():
        return from_content(kind, json.loads(text))


def decode_content(kind: type[T], content: Any) -> T:
    with refusing_damage():
        return from_content(kind, content)
