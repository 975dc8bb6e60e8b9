"""Some rows of a table, ready for a model to read."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.encoding.features import Feature, Input, Role, date_part

ALL_ROWS = slice(None)


class Columns:
    """`arrays` holds floats or moments for a numeric or date column, and `Input.codes` for a category."""

    def __init__(self, inputs: Mapping[str, Input], arrays: Mapping[str, Any], count: int) -> None:
        self.inputs, self.arrays, self._count = inputs, arrays, count
        self._date_parts: dict[tuple[str, Role], Floats] = {}
        self._matrices: dict[tuple[Feature, ...], Floats] = {}

    def __len__(self) -> int:
        return self._count

    def take(self, rows: Ints) -> "Columns":
        return Columns(self.inputs, {name: self.arrays[name][rows] for name in self.inputs}, len(rows))

    def measured(self, column: str, role: Role) -> Floats:
        """A numeric column, or a part of a date column, with NaN for each gap."""
        array = self.arrays[column]
        if array.dtype.kind != "M":
            return array
        if (column, role) not in self._date_parts:
            self._date_parts[column, role] = date_part(array, role)
        return self._date_parts[column, role]

    def values(self, feature: Feature, rows: Ints | slice = ALL_ROWS) -> Floats:
        """The feature's number for each of `rows`, in a new array."""
        source = self.inputs[feature.column]
        if source.kind == "categorical":
            return feature.level_values(source)[self.arrays[feature.column][rows]]
        numbers = self.measured(feature.column, feature.role)[rows]
        gaps = np.isnan(numbers)
        if feature.role == "gap":
            return gaps.astype(np.float64)
        if feature.low is not None:
            numbers = np.maximum(numbers, feature.low)
        if feature.high is not None:
            numbers = np.minimum(numbers, feature.high)
        return np.where(gaps, feature.fill, numbers)

    def exceeds(self, feature: Feature, threshold: float, rows: Ints | slice = ALL_ROWS) -> Mask:
        """The same as `values(feature, rows) > threshold`, in fewer passes over the rows."""
        source = self.inputs[feature.column]
        if source.kind == "categorical":
            return (feature.level_values(source) > threshold)[self.arrays[feature.column][rows]]
        if feature.role == "gap" or feature.low is not None or feature.high is not None:
            return self.values(feature, rows) > threshold
        numbers = self.measured(feature.column, feature.role)[rows]
        return ~(numbers <= threshold) if feature.fill > threshold else numbers > threshold  # a gap fails either test

    def matrix(self, features: tuple[Feature, ...]) -> Floats:
        """`[row, feature]`. It is kept for the next model that asks, so it must not be changed."""
        if (matrix := self._matrices.get(features)) is None:
            matrix = self._matrices[features] = self.new_matrix(features)
        return matrix

    def new_matrix(self, features: tuple[Feature, ...]) -> Floats:
        """`[row, feature]`, in an array that the caller may change."""
        matrix = np.empty((len(self), len(features)), order="F")
        for place, feature in enumerate(features):
            matrix[:, place] = self.values(feature)
        return matrix
