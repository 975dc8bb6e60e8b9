"""Learns which columns and levels a model can read, and prepares rows for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.encoding.preprocessing import Spectra

# Each column's cells: an array of floats or of datetimes, or a `pandas.Categorical`.
Cells = Mapping[str, Any]


def cells_of(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    """The named columns of a typed table's frame, as `Cells`."""
    columns = {name: frame[name] for name in names}
    return {
        name: column.array if isinstance(column.dtype, pd.CategoricalDtype) else column.to_numpy()
        for name, column in columns.items()
    }


@dataclass(frozen=True)
class Encoder:
    """The columns that a model reads, and any correction of spectra that comes first."""

    inputs: tuple[Input, ...]
    spectra: Spectra | None = None

    @cached_property
    def by_name(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    def encode(self, cells: Cells, rows: Ints | slice = ALL_ROWS, count: int | None = None) -> Columns:
        """Prepare `rows` of `cells`. `count` gives the number of rows, for a model that reads no column."""
        if count is None:
            count = len(next(iter(cells.values()))[rows]) if isinstance(rows, slice) else len(rows)
        arrays: dict[str, Any] = {
            each.name: each.codes(cells[each.name], rows) if each.kind == "categorical" else cells[each.name][rows]
            for each in self.inputs
        }
        if self.spectra:
            arrays |= self.spectra.corrected(arrays)
        return Columns(self.by_name, arrays, count)

    def keeping(self, columns: Iterable[str]) -> "Encoder":
        """An encoder that asks only for what it takes to give `columns`."""
        names = set(columns)
        channels = names.intersection(self.spectra.columns) if self.spectra else set()
        if self.spectra:
            names.update(*map(self.spectra.needed_for, channels))
        return Encoder(tuple(each for each in self.inputs if each.name in names), self.spectra if channels else None)


def fit_encoder(
    cells: Cells,
    rows: Ints,
    formats: Mapping[str, ColumnFormat] | None = None,
    spectra: Spectra | None = None,
    fewest: int = 1,
    named: str = "",
) -> Encoder:
    """Learn each category's levels from `rows` alone. An ordered one keeps all of them, as each has its place.

    Any other keeps those of at least `fewest` rows, and those that the text `named` holds.
    """
    inputs, named = [], named.casefold().replace('""', '"')
    for name, column in cells.items():
        own_format = (formats or {}).get(name)
        if isinstance(column, pd.Categorical):
            codes, labels = column.codes[rows], column.categories.tolist()
            sizes = np.bincount(codes[codes >= 0], minlength=len(labels)).tolist()
            seen = (
                own
                for own, size in zip(labels, sizes, strict=True)
                if size >= fewest or (named and own.casefold() in named)
            )
            levels = tuple(labels if column.ordered else sorted(seen))
            inputs.append(Input(name, "categorical", levels, bool(column.ordered), own_format))
        else:
            inputs.append(Input(name, "date" if column.dtype.kind == "M" else "numeric", format=own_format))
    return Encoder(tuple(inputs), spectra)
