"""Columns that say how much a row counts: a count stands for that many like rows, and a weight for its importance."""

from dataclasses import replace
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.tables.table import Table, find_column
from ndt_core.wording import count, quote


def checked_weights(cells: Any, name: str, noun: str = "weight") -> Floats:
    """Numbers of 0 or more, none of which is missing."""
    if not isinstance(cells, np.ndarray) or cells.dtype.kind != "f":
        raise InputError(
            f"{quote(name)} does not hold numbers, so it is no {noun}. Set its kind to numeric, or choose another."
        )
    for fault, rows in (("missing", np.isnan(cells)), ("negative", cells < 0)):
        if rows.any():
            raise InputError(
                f"The {noun} {quote(name)} is {fault} in {count(int(rows.sum()), 'row')}, the first of which is row "
                f"{rows.argmax() + 1:,}. Give each a {noun}, or 0 to leave it out."
            )
    if not cells.any():
        raise InputError(f"The {noun} {quote(name)} is zero in every row, so no row is left. Choose another column.")
    return cells


def repeated_rows(cells: Any, name: str, columns: int) -> Ints:
    """Each row's place, as many times as its count says."""
    counts = checked_weights(cells, name, "count")
    if (counts % 1).any():
        raise InputError(
            f"The count {quote(name)} is no whole number in row {(counts % 1 > 0).argmax() + 1:,}. Use it as the "
            "weight instead."
        )
    # A cell takes at least a byte in a file, so a table that was written out in full could have no more than this.
    if (total := counts.clip(max=1e15).sum()) > (
        most := min(limit("MAX_ROWS"), limit("MAX_FILE_MB") * 10**6 // columns)
    ):
        raise InputError(
            f"The counts in {quote(name)} add up to {total:,.0f} rows, and the limit is {most:,}. Divide them all "
            "by one number and round them, or use the column as the weight."
        )
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))


def expanded(table: Table, name: str | None) -> tuple[Table, Ints]:
    """The table with each row as often as any column of this name says, and each new row's old place."""
    if name is None:
        return table, np.arange(len(table.frame))
    name = find_column(table, name).name
    places = repeated_rows(table.frame[name].to_numpy(), name, len(table.columns))
    frame = table.frame.iloc[places].reset_index(drop=True)
    columns = tuple(replace(each, missing=int(frame[each.name].isna().sum())) for each in table.columns)
    return replace(table, frame=frame, columns=columns), places
