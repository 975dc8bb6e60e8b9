"""Columns that say how much a row counts: a count stands for that many like rows, and a weight for its importance."""

from dataclasses import replace
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.tables.table import Table, find_column
from ndt_core.wording import count, quote

_LARGEST_COUNT = 1e15  # counts are clipped to this before they are added up, so that the sum stays finite


def checked_weights(cells: Any, name: str, noun: str = "weight") -> Floats:
    """Return the cells of the column `name`, once it is sure that they are numbers of 0 or more with no gaps.

    `noun` is what an error calls the column: "weight" or "count".
    """
    if not isinstance(cells, np.ndarray) or cells.dtype.kind != "f":
        raise InputError(
            f"{quote(name)} does not hold numbers, so it is no {noun}. Set its kind to numeric, or choose another."
        )
    faults = {"missing": np.isnan(cells), "negative": cells < 0, "infinite": np.isinf(cells)}
    for fault, has_fault in faults.items():
        if has_fault.any():
            n_rows = int(has_fault.sum())
            first_row = has_fault.argmax() + 1
            raise InputError(
                f"The {noun} {quote(name)} is {fault} in {count(n_rows, 'row')}, the first of which is row "
                f"{first_row:,}. Give each a {noun}, or 0 to leave it out."
            )
    if not cells.any():
        raise InputError(f"The {noun} {quote(name)} is zero in every row, so no row is left. Choose another column.")
    return cells


def max_counted_rows(n_columns: int) -> int:
    """Return the most rows that the counts of a table with so many columns may add up to."""
    # A cell takes at least a byte in a file, so a table that was written out in full could have no more than this.
    return min(limit("MAX_ROWS"), limit("MAX_FILE_MB") * 10**6 // n_columns)


def repeated_rows(cells: Any, name: str, columns: int) -> Ints:
    """Return each row's index as many times as the count in `cells` says.

    `name` is that of the column of counts, and `columns` is the number of columns in its table.
    """
    counts = checked_weights(cells, name, noun="count")
    if (counts % 1).any():
        first_row = (counts % 1 > 0).argmax() + 1
        raise InputError(
            f"The count {quote(name)} is no whole number in row {first_row:,}. Use it as the weight instead."
        )

    n_rows = counts.clip(max=_LARGEST_COUNT).sum()
    max_rows = max_counted_rows(columns)
    if n_rows > max_rows:
        raise InputError(
            f"The counts in {quote(name)} add up to {n_rows:,.0f} rows, and the limit is {max_rows:,}. Divide them all "
            "by one number and round them, or use the column as the weight."
        )
    return np.repeat(np.arange(len(counts)), counts.astype(np.intp))


def expand_counts(table: Table, name: str) -> tuple[Table, Ints]:
    """Return the table with each row as often as the column `name` says, and each new row's index in `table`."""
    name = find_column(table, name).name
    source_rows = repeated_rows(table.frame[name].to_numpy(), name, len(table.columns))
    frame = table.frame.iloc[source_rows].reset_index(drop=True)
    columns = []
    for column in table.columns:
        n_missing = int(frame[column.name].isna().sum())
        columns.append(replace(column, missing=n_missing))
    return replace(table, frame=frame, columns=tuple(columns)), source_rows
