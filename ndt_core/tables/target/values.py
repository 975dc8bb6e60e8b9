"""Turns one column into the numbers to predict."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.tables.infinities import infinities_as_gaps
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import missing_target_notices
from ndt_core.tables.target.target import Target
from ndt_core.wording import count, number_label, quote

MIN_VALUE_ROWS = 20


@dataclass(frozen=True)
class NumericTarget(Target):
    """A target that is predicted as a number."""

    values: Floats  # one for each row of the table; NaN where the row is left out
    notices: tuple[Notice, ...] = ()

    classes = ()
    class_words = "a high or low target"
    score_words = "of the variance of its ranks"

    @property
    def y(self) -> Floats:
        return self.values

    @property
    def is_known(self) -> Mask:
        return ~np.isnan(self.values)

    @property
    def counts(self) -> dict[str, int]:
        return {}

    def class_codes(self) -> tuple[Ints, int]:
        """Return the rows below and above the median as two classes. Ties go to the side that leaves neither empty."""
        median = np.nanmedian(self.values)
        is_high = self.values > median
        if not is_high.any():
            is_high = self.values >= median
        return np.where(self.is_known, is_high, -1), 2

    def describe_shortage(self, is_kept: Mask) -> str:
        values = self.values[is_kept]
        if len(values) >= MIN_VALUE_ROWS and values.min() < values.max():
            return ""
        return f"the target needs {MIN_VALUE_ROWS} rows that do not all have the same value"

    def as_numbers(self, rows: Ints) -> Floats:
        return pd.Series(self.values[rows]).rank(pct=True).to_numpy()[:, None]


def make_values(table: Table, target: str) -> NumericTarget:
    """Return the numbers of the column `target`, or raise an `InputError` that says why they cannot be predicted."""
    table = infinities_as_gaps(table, target)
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
    return NumericTarget(values, tuple(missing_target_notices(column)))
