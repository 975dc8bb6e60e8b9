"""Learns which columns and levels a model can read, and prepares rows for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.stored import one_of
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.features import DATE_ROLES, Input, Role
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tables.levels import count_levels

# Each column's cells: an array of floats or of datetimes, or a `pandas.Categorical`.
Cells = Mapping[str, Any]


def cells_of(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    """Return the named columns of a typed table's frame, as `Cells`."""
    cells = {}
    for name in names:
        column = frame[name]
        if isinstance(column.dtype, pd.CategoricalDtype):
            cells[name] = column.array
        else:
            cells[name] = column.to_numpy()
    return cells


@dataclass(frozen=True)
class Encoder:
    """The columns that a model reads, and the derivations that are computed from them, in order."""

    inputs: tuple[Input, ...]
    derived: tuple[Annotated[Derivation, one_of(Spectra)], ...] = ()

    @cached_property
    def spectra(self) -> Spectra | None:
        """The correction of spectra, if there is one."""
        for derivation in self.derived:
            if isinstance(derivation, Spectra):
                return derivation
        return None

    @cached_property
    def by_name(self) -> dict[str, Input]:
        """The inputs, by the names of their columns."""
        return {source.name: source for source in self.inputs}

    def encode(self, cells: Cells, rows: Ints | slice = ALL_ROWS, count: int | None = None) -> Columns:
        """Return `rows` of `cells`, ready for a model to read.

        `count` gives the number of those rows, which a model that reads no column cannot tell from the cells.
        """
        if count is None:
            count = _count_rows(cells, rows)

        arrays: dict[str, Any] = {}
        for source in self.inputs:
            if source.kind == "categorical":
                arrays[source.name] = source.codes(cells[source.name], rows)
            else:
                arrays[source.name] = cells[source.name][rows]
        for derivation in self.derived:
            arrays.update(derivation.compute(arrays))
        return Columns(self.by_name, arrays, count)

    def plan_derivations(self, columns: Iterable[str]) -> list[tuple[Derivation, list[str]]]:
        """Return the derivations that it takes to give `columns`, in order, each with the outputs that are wanted."""
        names = set(columns)
        planned = []
        # A derivation may read what an earlier one gives, so the last is asked first.
        for derivation in reversed(self.derived):
            wanted = [name for name in derivation.outputs if name in names]
            if wanted:
                planned.append((derivation, wanted))
                names.update(derivation.needed_for_all(wanted))
        return planned[::-1]

    def for_columns(self, columns: Iterable[str]) -> "Encoder":
        """Return an encoder that asks only for what it takes to give `columns`."""
        names = set(columns)
        derived = []
        for derivation, wanted in self.plan_derivations(names):
            derived.append(derivation)
            names.update(derivation.needed_for_all(wanted))
        inputs = tuple(source for source in self.inputs if source.name in names)
        return Encoder(inputs, tuple(derived))


def _count_rows(cells: Cells, rows: Ints | slice) -> int:
    """Return how many rows of `cells` an array of indices or a slice picks."""
    if not isinstance(rows, slice):
        return len(rows)
    first_column = next(iter(cells.values()))
    return len(first_column[rows])


def fit_encoder(
    cells: Cells,
    rows: Ints,
    formats: Mapping[str, ColumnFormat] | None = None,
    derived: tuple[Derivation, ...] = (),
    fewest: int = 1,
    named: str = "",
    date_parts: Mapping[str, tuple[Role, ...]] | None = None,
) -> Encoder:
    """Return an encoder for all the columns of `cells`, with each category's levels learnt from `rows` alone.

    An ordered category keeps all its levels, as each has its place. Any other keeps those of at least `fewest` rows,
    and those that occur in `named`, which is the text of a rules file.
    """
    formats = formats or {}
    date_parts = date_parts or {}
    # A rules file doubles a quote within a level.
    rules_text = named.casefold().replace('""', '"')

    inputs = []
    for name, column in cells.items():
        if isinstance(column, pd.Categorical):
            levels = _learn_levels(column, rows, fewest, rules_text)
            source = Input(name, "categorical", levels=levels, ordered=bool(column.ordered), format=formats.get(name))
        elif column.dtype.kind == "M":
            source = Input(name, "date", format=formats.get(name), date_parts=date_parts.get(name, DATE_ROLES))
        else:
            source = Input(name, "numeric", format=formats.get(name))
        inputs.append(source)
    return Encoder(tuple(inputs), derived)


def _learn_levels(column: pd.Categorical, rows: Ints, min_rows: int, rules_text: str) -> tuple[str, ...]:
    """Return all the levels of an ordered category. Of any other, return those that are common or named, sorted."""
    levels = column.categories.tolist()
    if column.ordered:
        return tuple(levels)

    level_counts = count_levels(column.codes[rows], len(levels)).tolist()
    kept_levels = []
    for level, n_rows in zip(levels, level_counts, strict=True):
        if n_rows >= min_rows or (rules_text and level.casefold() in rules_text):
            kept_levels.append(level)
    return tuple(sorted(kept_levels))
