"""Some rows of a table, ready for a model to read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.encoding.derived import DatePart
from ndt_core.tables.encoding.features import Feature, Input, Role
from ndt_core.tables.infinities import with_stand_ins

ALL_ROWS = slice(None)
# What an infinity counts as in a feature with no limits, so that a sum of such features is never NaN.
INFINITY_IN_SUMS = 1e30


class Columns:
    """The columns that a model reads, for `count` rows, from which the numbers of any feature can be taken.

    `inputs` describes each column. `arrays` holds its cells: floats for a number, datetimes for a date, and the result
    of `Input.codes` for a category.
    """

    def __init__(self, inputs: Mapping[str, Input], arrays: Mapping[str, Any], count: int) -> None:
        self.inputs = inputs
        self.arrays = arrays
        self._n_rows = count
        # What has been worked out is kept, since many models read the same rows.
        self._date_parts: dict[tuple[str, Role], Floats] = {}
        self._finite_numbers: dict[str, Floats] = {}
        self._matrices: dict[tuple[Feature, ...], Floats] = {}

    def __len__(self) -> int:
        return self._n_rows

    def take(self, rows: Ints) -> "Columns":
        """Return the same columns for `rows` alone."""
        arrays = {name: self.arrays[name][rows] for name in self.inputs}
        return Columns(self.inputs, arrays, len(rows))

    def measured(self, column: str, role: Role) -> Floats:
        """Return what `exact` does, with a finite stand-in for each infinity. This is for learning and statistics.

        A stand-in depends on the other rows, so whatever scores a row must take `exact`.
        """
        if self.arrays[column].dtype.kind == "M":
            return self.exact(column, role)
        if column not in self._finite_numbers:
            self._finite_numbers[column] = with_stand_ins(self.arrays[column])
        return self._finite_numbers[column]

    def exact(self, column: str, role: Role) -> Floats:
        """Return a numeric column, or the part `role` of a date column, with NaN for each gap."""
        array = self.arrays[column]
        if array.dtype.kind != "M":
            return array
        if (column, role) not in self._date_parts:
            self._date_parts[column, role] = DatePart.of(column, role).from_cells(array)
        return self._date_parts[column, role]

    def values(self, feature: Feature, rows: Ints | slice = ALL_ROWS) -> Floats:
        """Return the feature's number for each of `rows`, in a new array."""
        source = self.inputs[feature.column]
        if source.kind == "categorical":
            codes = self.arrays[feature.column][rows]
            return feature.level_values(source)[codes]

        numbers = self.exact(feature.column, feature.role)[rows]
        is_gap = np.isnan(numbers)
        if feature.role == "gap":
            return is_gap.astype(np.float64)
        if feature.low is not None:
            numbers = np.maximum(numbers, feature.low)
        if feature.high is not None:
            numbers = np.minimum(numbers, feature.high)
        values = np.where(is_gap, feature.fill, numbers)
        if feature.role == "value" and (feature.low is None or feature.high is None):
            is_infinite = np.isinf(values)
            values[is_infinite] = np.sign(values[is_infinite]) * INFINITY_IN_SUMS
        return values

    def exceeds(self, feature: Feature, threshold: float, rows: Ints | slice = ALL_ROWS) -> Mask:
        """Return `values(feature, rows) > threshold`, in fewer passes over the rows."""
        source = self.inputs[feature.column]
        if source.kind == "categorical":
            level_exceeds = feature.level_values(source) > threshold
            return level_exceeds[self.arrays[feature.column][rows]]
        if feature.role == "gap" or feature.low is not None or feature.high is not None:
            return self.values(feature, rows) > threshold

        # NaN fails every comparison, so the choice of comparison sends the gaps to the side on which their fill lies.
        numbers = self.exact(feature.column, feature.role)[rows]
        if feature.fill > threshold:
            return ~(numbers <= threshold)
        return numbers > threshold

    def matrix(self, features: tuple[Feature, ...]) -> Floats:
        """Return the numbers `[row, feature]`. The array is kept for the next caller, so it must not be changed."""
        matrix = self._matrices.get(features)
        if matrix is None:
            matrix = self.new_matrix(features)
            self._matrices[features] = matrix
        return matrix

    def new_matrix(self, features: tuple[Feature, ...]) -> Floats:
        """Return the numbers `[row, feature]`, in an array that the caller may change."""
        matrix = np.empty((len(self), len(features)), order="F")
        for index, feature in enumerate(features):
            matrix[:, index] = self.values(feature)
        return matrix
