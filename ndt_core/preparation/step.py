"""What a step of the preparation must supply.

Each step is a frozen dataclass of plain values, so it can be compared and stored. Its field `kind` tells the stored
ones apart.
"""

from typing import Any

from ndt_core.preparation.prepared import PreparedRows, PreparedTable
from ndt_core.tables.table import Table


class Step:
    """One thing that is done to a table before it is studied.

    A preparation goes through its steps three times, once for each method below. A step overrides those that it needs,
    and says what it did by adding to the rows' notices.
    """

    @property
    def set_aside(self) -> tuple[str, ...]:
        """The columns that it keeps from being features."""
        return ()

    def withheld(self, table: Table) -> dict[str, str]:
        """Return the further columns of a prepared table that it keeps from being features, each with why."""
        return {}

    @property
    def mentioned(self) -> list[str]:
        """The words in any text that the analyst wrote for it, among which are the columns that this text reads."""
        return []

    @property
    def undoing_flags(self) -> dict[str, Any]:
        """The settings that keep the audit from taking this step, where that is not `use` of its column."""
        return {}

    def change_table(self, prepared: PreparedTable) -> None:
        """Change the table, before the target is read from it."""

    def change_rows(self, rows: PreparedRows) -> None:
        """Leave rows out, or say how they are weighted, split or corrected."""

    def finish(self, rows: PreparedRows) -> None:
        """Do what depends on which rows are kept, once no step can leave any more out."""
