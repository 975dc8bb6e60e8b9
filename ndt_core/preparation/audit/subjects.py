"""What a detector is given: the table before its target is read, or the rows after."""

from dataclasses import dataclass
from typing import get_args

from ndt_core.arrays import Ints
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.steps import ColumnPart
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.target import Target


@dataclass(frozen=True, eq=False)
class AuditedTable:
    """A table on which the steps so far have been taken."""

    table: Table
    target_name: str | None  # as the table spells it. `inspect` may have none
    preparation: Preparation  # the steps so far
    as_they_stand: frozenset[str]  # the columns that the analyst has vouched for, which nothing may repair

    @property
    def open_columns(self) -> list[Column]:
        """The columns that a repair may touch, of any kind: all but the target and those that are settled."""
        settled = {self.target_name, *self.as_they_stand, *self.preparation.set_aside_in(self.table)}
        return [column for column in self.table.columns if column.name not in settled]

    @property
    def open_or_dropped_columns(self) -> list[Column]:
        """The same with the columns that the analyst has dropped, which may still say how the rows hang together."""
        roles = [self.preparation.column_as(role) for role in get_args(ColumnPart)]
        settled = {self.target_name, *self.as_they_stand}
        settled.update(find_column(self.table, name).name for name in roles if name is not None)
        return [column for column in self.table.columns if column.name not in settled]


@dataclass(frozen=True, eq=False)
class AuditedRows(AuditedTable):
    """The same, once the target has been read and the rows and features have been picked."""

    prepared: PreparedRows

    @property
    def target(self) -> Target:
        return self.prepared.target

    @property
    def features(self) -> list[str]:
        return self.prepared.features

    @property
    def rows(self) -> Ints:
        """The rows that are studied."""
        return self.prepared.kept_rows
