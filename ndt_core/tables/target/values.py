"""Turns one column into the numbers to predict."""

import math
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.tables.gap_codes import suspected_gaps
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import missing_target_notices
from ndt_core.wording import count, number_label, quote

MIN_VALUE_ROWS = 20

# A tail is heavy if the furthest 1% of the rows carry more than this share of the variance. In a normal
# distribution they carry 8%.
_HEAVY_TAIL_SHARE = 0.5


@dataclass(frozen=True)
class NumericTarget:
    """A target that is predicted as a number."""

    values: Floats  # one for each row of the table; NaN where the row is left out
    notices: tuple[Notice, ...] = ()


def make_values(table: Table, target: str) -> NumericTarget:
    """Return the numbers of the column `target`, or raise an `InputError` that says why they cannot be predicted."""
    column = find_column(table, target)
    cells = table.frame[column.name]
    if cells.dtype != "float64":
        contents = "dates" if cells.dtype.kind == "M" else "labels"
        raise InputError(
            f"The target {quote(column.name)} holds {contents}, so it cannot be predicted as a number. "
            "Predict it as classes, set its kind to numeric, or choose another target."
        )

    values = cells.to_numpy(copy=True)
    known = values[~np.isnan(values)]
    if len(known) < MIN_VALUE_ROWS:
        raise InputError(
            f"The target {quote(column.name)} has a value in only {count(len(known), 'row')}, and predicting a number "
            f"needs {MIN_VALUE_ROWS}. Add rows, or choose another target."
        )
    if known.min() == known.max():
        raise InputError(
            f"The target {quote(column.name)} is {quote(number_label(known[0]))} in every row, so there is nothing to "
            "predict. Choose a target that varies."
        )

    notices = missing_target_notices(column)
    notices += suspected_gaps(table, [column.name])
    notices += _heavy_tail_notices(column.name, known)
    return NumericTarget(values, tuple(notices))


def _heavy_tail_notices(name: str, values: Floats) -> list[Notice]:
    """Return a warning if the 1% of the rows that lie furthest from the mean carry most of the variance."""
    scaled = values / np.abs(values).max()  # so that huge values do not overflow when squared
    squared_deviations = (scaled - scaled.mean()) ** 2
    largest_first = np.sort(squared_deviations)[::-1]
    n_furthest = math.ceil(len(values) / 100)
    cumulative_shares = np.cumsum(largest_first[:n_furthest]) / largest_first.sum()
    if cumulative_shares[-1] <= _HEAVY_TAIL_SHARE:
        return []

    # The warning names the fewest rows that pass the threshold.
    n_rows = int((cumulative_shares > _HEAVY_TAIL_SHARE).argmax()) + 1
    verb = "carry" if n_rows > 1 else "carries"
    template = (
        f"Just $rows of #all {verb} {cumulative_shares[n_rows - 1]:.0%} of the variance of $column, "
        "so R² will mostly measure how well the extremes are predicted. "
        "Check them for mistakes, or choose the absolute-error score, which they sway less."
    )
    return [Notice("heavy tail", template, name, counts={"rows": n_rows, "all": len(values)}, remedy="metric")]
