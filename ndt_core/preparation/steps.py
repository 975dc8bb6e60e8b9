"""Every step that a preparation can have. A column is named as the analyst typed it."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Discriminator

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.cell_steps import CellStep
from ndt_core.preparation.prepared import PreparedRows, PreparedTable
from ndt_core.preparation.step import Remedy, Step
from ndt_core.tables.encoding.spectra import Spectra, SpectraMethod
from ndt_core.tables.row_groups import group_codes
from ndt_core.tables.row_weights import checked_weights, expand_counts
from ndt_core.tables.spectra import find_wavelengths
from ndt_core.tables.table import find_column
from ndt_core.tables.target.remedies import Regrouping
from ndt_core.wording import listing, quote

_MOST_NAMES_ON_A_BUTTON = 3
_LIGHTEST_WEIGHT = 1e-9  # as a share of the heaviest


@dataclass(frozen=True)
class RegroupTarget(Step):
    """Cuts the target into classes, or drops, merges and opposes its classes."""

    regrouping: Regrouping
    kind: Literal["regroup"] = "regroup"

    def change_table(self, prepared: PreparedTable) -> None:
        prepared.regrouping = self.regrouping


@dataclass(frozen=True)
class LeaveOut(Step, Remedy):
    """Keeps some columns from being features."""

    columns: tuple[str, ...]
    kind: Literal["drop"] = "drop"

    @property
    def flags(self) -> dict[str, Any]:
        return {"drop": self.columns}

    @property
    def set_aside(self) -> tuple[str, ...]:
        return self.columns

    @property
    def label(self) -> str:
        return f"Leave {listing(self.columns, _MOST_NAMES_ON_A_BUTTON)} out"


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
class ColumnRole(Step, Remedy):
    """A step that gives one column another part to play than that of a feature. Its `kind` is also its flag."""

    column: str
    kind: str

    @property
    def flags(self) -> dict[str, Any]:
        return {self.kind: self.column}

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

    is_urgent = True

    @property
    def label(self) -> str:
        return f"Use {quote(self.column)} as the count"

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

    is_urgent = True

    @property
    def label(self) -> str:
        return f"Use {quote(self.column)} as the weight"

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
class SplitByTime(ColumnRole):
    """Has every model tested on rows that are later in a column than those it learnt from."""

    kind: Literal["time"] = "time"

    is_urgent = True

    @property
    def label(self) -> str:
        return f"Test on later rows by {quote(self.column)}"

    def change_rows(self, rows: PreparedRows) -> None:
        times = self._read_cells(rows)
        if times.dtype.kind not in "fM":
            raise InputError(
                f'"{self.column}" holds neither dates nor numbers, so it cannot order the rows. Choose another.'
            )
        _, rows.time_ranks = np.unique(times, return_inverse=True)
        which = Notice("rows left out", "with no $column", self.column)
        rows.leave_out(np.isnan(times), which, advice="Choose another time column.")

        template = (
            "Every model is tested on rows later in $column than those it learnt from. The intervals come from the "
            "spread between repetitions, which makes them wide, and they cannot foresee later drift."
        )
        rows.notices.append(Notice("split", template, self.column))


@dataclass(frozen=True)
class SplitByGroup(ColumnRole):
    """Keeps the rows that share a value of a column on one side of each split."""

    kind: Literal["group"] = "group"

    @property
    def label(self) -> str:
        return f"Group the rows by {quote(self.column)}"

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


# The steps that can be stored, and among them those that the audit may propose.
ProposedStep = LeaveOut | CountRows | WeighRows | SplitByTime | SplitByGroup
AnyStep = Annotated[
    ProposedStep | CellStep | RegroupTarget | DropIncompleteRows | CorrectSpectra, Discriminator("kind")
]
