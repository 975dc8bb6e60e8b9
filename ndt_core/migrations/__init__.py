"""The door at which old formats stop. All that the program knows of earlier releases is in this package.

A migration turns JSON of one version into JSON of the next, and imports nothing of the program, so no change to the
program can alter what an old file means. A migration that has been released never changes.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import sqlalchemy as sa

# The versions that are written today.
STORE_VERSION = 4  # the store's tables, with the JSON in them
RUN_VERSION = 4  # a run file
MODEL_VERSION = 4  # a model's file
TABLE_VERSION = 4  # a stored table
RULES_VERSION = 2  # a rules file. It adds a cut-off for more than two classes, and "is a gap"


class TooNewError(Exception):
    """Something was stored by a later release. The message continues a sentence that begins with what it is."""

    def __init__(self, version: int, newest: int) -> None:
        super().__init__(f"has format version {version}, and this installation reads up to {newest}")


class UnknownContenderError(ValueError):
    """A run holds the scores of a contender that its release did not have. The message is that contender's name."""


def _checked(version: object, newest: int) -> int:
    if type(version) is not int or version < 1:
        raise ValueError("there is no such version")
    if version > newest:
        raise TooNewError(version, newest)
    return version


@contextmanager
def damage_as_value_error() -> Iterator[None]:
    """A migration takes the old JSON's shape on trust, so JSON of another shape may trip it in any of these ways."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ArithmeticError, StopIteration, RecursionError) as error:
        raise ValueError("the content is not what its version says") from error


class ModelFile(NamedTuple):
    model: Any  # in today's format
    checksum: object = None  # which the reader is to check
    is_vouched_for: bool = False  # True if the migration has checked an old checksum, or there was none to check


def upgrade_model_file(content: dict[str, Any]) -> ModelFile:
    """Return what a model's file holds, in today's format. Raises a `ValueError` if it is damaged."""
    version = _checked(content.get("version"), MODEL_VERSION)
    if version == MODEL_VERSION:
        return ModelFile(content.get("model"), content.get("checksum"))

    from ndt_core.migrations import models

    with damage_as_value_error():
        if version < 3:  # Those had no checksum.
            return ModelFile(models.upgrade(content["model"], version), is_vouched_for=True)
        model = models.as_written(content["model"])
        is_unchanged = models.is_unchanged(model, content.get("checksum"))
        return ModelFile(models.upgrade(model, version), is_vouched_for=is_unchanged)


def upgrade_run_file(content: Any, version: object) -> Any:
    """Return the JSON of a run file in today's format. Raises a `ValueError` if it is damaged."""
    known_version = _checked(version, RUN_VERSION)
    if known_version == RUN_VERSION:
        return content

    from ndt_core.migrations import runs

    with damage_as_value_error():
        return runs.upgrade_run(content, known_version)


def upgrade_table_description(metadata: dict[bytes, bytes]) -> Any:
    """Return the description of a stored table in today's format, from its Parquet metadata."""
    if b"table" not in metadata:  # Version 1 had no number, and kept only the columns, without their formats.
        return {"version": TABLE_VERSION, "columns": json.loads(metadata[b"columns"]), "level_orders": {}}
    # Versions 3 and 4 only added fields to the formats of version 2, and those have defaults.
    description = json.loads(metadata[b"table"])
    with damage_as_value_error():
        _checked(description["version"], TABLE_VERSION)
    return description


def upgrade_store(connection: "sa.Connection", version: int) -> None:
    """Bring the store's tables, and the JSON in them, up to today's version. It needs an open transaction."""
    _checked(version, STORE_VERSION)

    from ndt_core.migrations import store

    for old_version in range(version, STORE_VERSION):
        store.UPGRADES[old_version](connection)
