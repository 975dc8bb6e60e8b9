"""Carries a sheet's hidden rows and columns over into a workbook that is written anew."""

from collections.abc import Sequence, Sized
from typing import NamedTuple

from xlsxwriter.worksheet import Worksheet

from ndt_core.reading.formats.sheet_facts import read_sheet_facts


class HiddenLines(NamedTuple):
    """The rows and the columns that one sheet hides. Both count from 0."""

    rows: frozenset[int]
    columns: frozenset[int]

    @classmethod
    def of(cls, workbook: bytes, sheet_name: str, rows: Sequence[Sized]) -> "HiddenLines":
        """Return what a sheet hides of its `rows`. Empty columns beyond them stay in view, as new ones go there."""
        facts = read_sheet_facts(workbook, sheet_name, lambda: len(rows))
        width = max(map(len, rows), default=0)
        columns: set[int] = set()
        for run in facts.hidden_columns:
            columns.update(range(max(run.start, 0), min(run.stop, width)))
        return cls(frozenset(row for row in facts.hidden_rows if row < len(rows)), frozenset(columns))

    def reordered(self, places: Sequence[int]) -> "HiddenLines":
        """Return what is hidden once the sheet holds the rows from these places, in this order."""
        rows = frozenset(row for row, place in enumerate(places) if place in self.rows)
        return HiddenLines(rows, self.columns)

    def hide_in(self, sheet: Worksheet) -> None:
        for row in self.rows:
            sheet.set_row(row, options={"hidden": True})
        for column in self.columns:
            sheet.set_column(column, column, options={"hidden": True})
