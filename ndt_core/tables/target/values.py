"""Turns one column into the numbers to predict."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.tables.gap_codes import suspected_gaps
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import missing_target
from ndt_core.wording import count, number_label, quote

MIN_VALUE_ROWS = 20


@dataclass(frozen=True)
class NumericTarget:
    """A target that is predicted as a number."""

    values: Floats  # one for each row of the table; NaN where the row is left out
    notices: tuple[Notice, ...] = ()


def make_values(table: Table, target: str) -> NumericTarget:
    """The target's numbers, or an error that says why they cannot be predicted."""
    column = find_column(table, target)
    name = quote(column.name)
    if table.frame[column.name].dtype != "float64":
        holds = "dates" if table.frame[column.name].dtype.kind == "M" else "labels"
        raise InputError(
            f"The target {name} holds {holds}, so it cannot be predicted as a number. "
            "Predict it as classes, set its kind to numeric, or choose another target."
        )
    values = table.frame[column.name].to_numpy(copy=True)
    known = values[~np.isnan(values)]
    if len(known) < MIN_VALUE_ROWS:
        raise InputError(
            f"The target {name} has a value in only {count(len(known), 'row')}, and predicting a number "
            f"needs {MIN_VALUE_ROWS}. Add rows, or choose another target."
        )
    if known.min() == known.max():
        raise InputError(
            f"The target {name} is {quote(number_label(known[0]))} in every row, so there is nothing to predict. "
            "Choose a target that varies."
        )
    notices = missing_target(column) + suspected_gaps(table, [column.name]) + _heavy_tail_warning(column.name, known)
    return NumericTarget(values, tuple(notices))


def _heavy_tail_warning(name: str, values: Floats) -> list[Notice]:
    """Warns if the furthest 1% of the rows carry over half of the variance. Normal values give them 8%."""
    scaled = values / np.abs(values).max()  # so that huge values do not overflow when squared
    squares = np.sort((scaled - scaled.mean()) ** 2)[::-1]
    shares = np.cumsum(squares[: -(-len(values) // 100)]) / squares.sum()
    if shares[-1] <= 0.5:
        return []
    rows = int((shares > 0.5).argmax()) + 1
    words = (
        f"Just $rows of #all {'carry' if rows > 1 else 'carries'} {shares[rows - 1]:.0%} of the variance of $column, "
        "so R² will mostly measure how well the extremes are predicted. "
        "Check them for mistakes, or choose the absolute-error score, which they sway less."
    )
    return [Notice("heavy tail", words, name, {"rows": rows, "all": len(values)}, remedy="metric")]
