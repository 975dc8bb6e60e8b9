"""Every step that a preparation can have. A column is named as the analyst typed it."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Discriminator

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.cell_steps import CellStep
from ndt_core.preparation.exposure import divide_by_exposure, weigh_by_exposure
from ndt_core.preparation.formula_steps import FormulaStep
from ndt_core.preparation.prepared import PreparedRows, PreparedTable
from ndt_core.preparation.step import Step
from ndt_core.tables.encoding.features import Role
from ndt_core.tables.encoding.spectra import Spectra, SpectraMethod
from ndt_core.tables.levels import category_of_values, settle_levels
from ndt_core.tables.read_options import Kind
from ndt_core.tables.row_groups import group_codes, join_groups, number_alike_rows
from ndt_core.tables.row_weights import checked_weights, expand_counts
from ndt_core.tables.spectra import find_wavelengths
from ndt_core.tables.split_dates import SplitDate
from ndt_core.tables.table import Table, find_column, with_column
from ndt_core.tables.target.remedies import Regrouping

_LIGHTEST_WEIGHT = 1e-9  # as a share of the heaviest
_LATER_ROWS = (
    "Every model is tested on rows later in $column than those it learnt from. The intervals come from the spread "
    "between repetitions, which makes them wide, and they cannot foresee later drift."
)

ColumnPart = Literal["group", "time", "weight", "count", "exposure"]


@dataclass(frozen=True)
class RegroupTarget(Step):
    """Cuts the target into classes, or drops, merges and opposes its classes."""

    regrouping: Regrouping
    kind: Literal["regroup"] = "regroup"

    def change_table(self, prepared: PreparedTable) -> None:
        prepared.regrouping = self.regrouping


@dataclass(frozen=True)
class LeaveOut(Step):
    """Keeps some columns from being features."""

    columns: tuple[str, ...]
    kind: Literal["drop"] = "drop"

    @property
    def set_aside(self) -> tuple[str, ...]:
        return self.columns


@dataclass(frozen=True)
class DropIncompleteRows(Step):
    """Leaves out each row that has a gap in any feature, as the paper does."""

    kind: Literal["complete_rows"] = "complete_rows"

    def change_rows(self, rows: PreparedRows) -> None:
        has_gap = rows.table.frame[rows.features].isna().any(axis=1).to_numpy()
        which = Notice("rows left out", "with gaps, which the paper's protocol drops,")
        advice = "Use the standard protocol, which keeps them, or leave out the columns with many gaps."
        rows.leave_out(has_gap, which, advice)


@dataclass(frozen=True)
class ColumnRole(Step):
    """A step that gives one column another part to play than that of a feature."""

    column: str

    role: ClassVar[ColumnPart]

    @property
    def set_aside(self) -> tuple[str, ...]:
        return (self.column,)

    def _read_cells(self, rows: PreparedRows) -> np.ndarray:
        name = find_column(rows.table, self.column).name
        return rows.table.frame[name].to_numpy()


@dataclass(frozen=True)
class CountRows(ColumnRole):
    """Repeats each row as often as a column says."""

    kind: Literal["count"] = "count"

    role = "count"

    def change_table(self, prepared: PreparedTable) -> None:
        prepared.table, repeated_rows = expand_counts(prepared.table, self.column)
        prepared.source_rows = prepared.source_rows[repeated_rows]

    def change_rows(self, rows: PreparedRows) -> None:
        template = "Each row stands for as many like ones as $column says, which makes $rows."
        rows.notices.append(Notice("row weights", template, self.column, counts={"rows": len(rows.table.frame)}))


@dataclass(frozen=True)
class WeighRows(ColumnRole):
    """Gives each row the weight that a column says. The weights of the kept rows are scaled to a mean of 1."""

    kind: Literal["weight"] = "weight"

    role = "weight"

    def change_rows(self, rows: PreparedRows) -> None:
        rows.weights = checked_weights(self._read_cells(rows), self.column)
        which = Notice("rows left out", "whose weight in $column is zero", self.column)
        rows.leave_out(rows.weights == 0, which, advice="Choose another weight column.")

    def finish(self, rows: PreparedRows) -> None:
        assert rows.weights is not None
        weights = rows.weights[rows.is_kept]
        weights = (weights / weights.max()).clip(_LIGHTEST_WEIGHT)
        weights /= weights.mean()
        rows.weights = np.zeros(len(rows.is_kept))
        rows.weights[rows.is_kept] = weights

        # Kish's effective sample size is (Σ w)² / Σ w², which with a mean weight of 1 is n / mean(w²).
        effective_size = round(len(weights) / np.mean(weights**2))
        template = (
            "Each row counts by its weight in $column, in every fit, score, share and count. Unequal weights widen the "
            "intervals: these $rows tell as much as about #worth of equal weight."
        )
        counts = {"rows": len(weights), "worth": effective_size}
        rows.notices.append(Notice("row weights", template, self.column, counts=counts))


@dataclass(frozen=True)
class PredictRate(ColumnRole):
    """Divides the target by the exposure in a column, and has each row count by that exposure."""

    kind: Literal["exposure"] = "exposure"

    role = "exposure"

    def change_rows(self, rows: PreparedRows) -> None:
        divide_by_exposure(rows, self.column)

    def finish(self, rows: PreparedRows) -> None:
        weigh_by_exposure(rows, self.column)


@dataclass(frozen=True)
class SplitByTime(ColumnRole):
    """Has every model tested on rows that are later in a column than those it learnt from."""

    kind: Literal["time"] = "time"

    role = "time"

    def change_rows(self, rows: PreparedRows) -> None:
        times = self._read_cells(rows)
        if times.dtype.kind not in "fM":
            raise InputError(
                f'"{self.column}" holds neither dates nor numbers, so it cannot order the rows. Choose another.'
            )
        _, rows.time_ranks = np.unique(times, return_inverse=True)
        which = Notice("rows left out", "with no $column", self.column)
        rows.leave_out(np.isnan(times), which, advice="Choose another time column.")

        rows.notices.append(Notice("split", _LATER_ROWS, self.column))


@dataclass(frozen=True)
class SplitByGroup(ColumnRole):
    """Keeps the rows that share a value of a column on one side of each split."""

    kind: Literal["group"] = "group"

    role = "group"

    def change_rows(self, rows: PreparedRows) -> None:
        rows.groups, about_groups = group_codes(rows.table, self.column)
        template = (
            "Rows with the same $column stay on one side of each split, and the intervals count whole groups. With few "
            "or uneven groups they are only approximate."
        )
        rows.notices += about_groups
        rows.notices.append(Notice("split", template, self.column))


@dataclass(frozen=True)
class CorrectSpectra(Step):
    """Has every model correct the features that are the wavelengths of a spectrum."""

    method: SpectraMethod
    kind: Literal["spectra"] = "spectra"

    def change_rows(self, rows: PreparedRows) -> None:
        wavelengths = find_wavelengths(rows.table, rows.features)
        if wavelengths is None:
            raise InputError(
                "No columns look like wavelengths, so there are no spectra to correct. Name those columns by their "
                "wavelengths in order, such as 1100, 1102 and so on, or leave the spectra as they are."
            )
        rows.derived.append(Spectra(self.method, wavelengths.names, wavelengths.positions))


@dataclass(frozen=True)
class UseAsFeature(Step):
    """Makes a column a feature although the reader took it for an identifier or for free text."""

    column: str
    kind: Literal["use"] = "use"

    def change_table(self, prepared: PreparedTable) -> None:
        column = find_column(prepared.table, self.column)
        if column.kind not in ("identifier", "text"):
            return
        cells = prepared.table.frame[column.name]
        if cells.dtype == "category":
            ReadAsLabels(column.name).change_table(prepared)
        else:
            kind: Kind = "date" if cells.dtype.kind == "M" else "numeric"
            prepared.table = with_column(prepared.table, replace(column, kind=kind, reason=""), cells)


# The steps that follow are taken only by repairs.


@dataclass(frozen=True)
class ReadAsLabels(Step):
    """Makes each value of a column a level."""

    column: str
    kind: Literal["labels"] = "labels"

    def change_table(self, prepared: PreparedTable) -> None:
        column = find_column(prepared.table, self.column)
        cells = prepared.table.frame[column.name]
        if cells.dtype != "category":
            cells = category_of_values(cells.to_numpy())
        levels, _ = settle_levels(cells)
        prepared.table = with_column(prepared.table, replace(column, kind="categorical", reason=""), levels)


@dataclass(frozen=True)
class PredictAsNumber(Step):
    """Has the target predicted as a number, although its values could be classes."""

    kind: Literal["number"] = "number"

    @property
    def undoing_flags(self) -> dict[str, Any]:
        return {"task": "classification"}

    def change_table(self, prepared: PreparedTable) -> None:
        prepared.is_number = True


@dataclass(frozen=True)
class KeepCopiesTogether(Step):
    """Keeps the rows that are equal in every feature on one side of each split, with any groups that they are in."""

    kind: Literal["copies"] = "copies"

    @property
    def undoing_flags(self) -> dict[str, Any]:
        return {"split_copies": True}

    def finish(self, rows: PreparedRows) -> None:
        patterns = number_alike_rows(rows.table, rows.features, np.arange(len(rows.is_kept)))
        rows.groups = patterns if rows.groups is None else join_groups(rows.groups, patterns)


@dataclass(frozen=True)
class OrderByTime(ColumnRole):
    """Has every model tested on later rows, as `SplitByTime` does, but removes no row and no column.

    A row with no time counts as the earliest, so it is learnt from and never tested.
    """

    split_date: SplitDate | None = None  # if the time lies in several columns, of which `column` is the year
    kind: Literal["later_rows"] = "later_rows"

    role = "time"

    @property
    def set_aside(self) -> tuple[str, ...]:
        return ()

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that hold the time."""
        return self.split_date.columns if self.split_date else (self.column,)

    def read_times(self, table: Table) -> np.ndarray:
        """Return each row's time, as a date or a number."""
        if self.split_date:
            return self.split_date.join(table)
        return table.frame[self.column].to_numpy()

    def change_rows(self, rows: PreparedRows) -> None:
        codes, _ = pd.factorize(self.read_times(rows.table), sort=True)
        rows.time_ranks = codes + 1  # The code of a gap is -1.
        rows.notices.append(Notice("split", _LATER_ROWS, self.column))


@dataclass(frozen=True)
class KeepCycles(Step):
    """Lets the models read only those parts of a date that come round again, such as its weekday."""

    column: str
    parts: tuple[Role, ...]
    kind: Literal["cycles"] = "cycles"

    def change_rows(self, rows: PreparedRows) -> None:
        rows.date_parts[self.column] = self.parts


@dataclass(frozen=True)
class ShareDirection(Step):
    """Gives a column a direction that follows from another's. It changes no row: the problem's directions read it."""

    column: str
    sign: int  # 1 if the prediction may only rise with the column, and -1 if it may only fall
    kind: Literal["direction"] = "direction"


_AskedStep = RegroupTarget | UseAsFeature | LeaveOut | DropIncompleteRows | CorrectSpectra
_RoleStep = CountRows | WeighRows | PredictRate | SplitByTime | SplitByGroup | OrderByTime
_RepairStep = ReadAsLabels | PredictAsNumber | KeepCopiesTogether | KeepCycles | ShareDirection
AnyStep = Annotated[_AskedStep | _RoleStep | _RepairStep | CellStep | FormulaStep, Discriminator("kind")]
