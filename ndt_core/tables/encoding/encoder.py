"""Learns which columns and levels a model can read, and prepares rows for it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints, Mask
from ndt_core.stored import one_of
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.disclosure import are_public
from ndt_core.tables.encoding.columns import ALL_ROWS, Columns
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.features import DATE_ROLES, Input, Role
from ndt_core.tables.encoding.spectra import Spectra
from ndt_core.tables.levels import count_levels

_FEWEST_ROWS_TO_LEARN_FROM = 2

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
    date_parts: Mapping[str, tuple[Role, ...]] | None = None,
    groups: Ints | None = None,
) -> Encoder:
    """Return an encoder for all the columns of `cells`, for models that learn from `rows`.

    Models are passed on, so a category keeps only the levels that `fewest` of all its cells have, in more than one of
    any `groups`. That count takes in the test rows too, but reads no target. The other levels count as `OTHER`.
    """
    formats = formats or {}
    date_parts = date_parts or {}

    inputs = []
    for name, column in cells.items():
        if isinstance(column, pd.Categorical):
            is_kept = _choose_levels(name, column, rows, fewest, groups)
            source = category_input(name, column, column.categories[is_kept].tolist(), formats.get(name))
        elif column.dtype.kind == "M":
            source = Input(name, "date", format=formats.get(name), date_parts=date_parts.get(name, DATE_ROLES))
        else:
            source = Input(name, "numeric", format=formats.get(name))
        inputs.append(source)
    return Encoder(tuple(inputs), derived)


def category_input(name: str, column: pd.Categorical, levels: Collection[str], format: ColumnFormat | None) -> Input:
    """Return the input for a category that knows these of its levels, and holds the name of no other."""
    kept = set(levels)
    in_order = sorted(kept, key=column.categories.get_loc if column.ordered else None)
    if format is not None and format.codes:
        format = replace(format, codes=tuple((code, label) for code, label in format.codes if label in kept))
    source = Input(name, "categorical", levels=tuple(in_order), ordered=bool(column.ordered), format=format)
    if column.ordered:
        return replace(source, other_place=_place_of_rare_steps(column.categories.isin(kept)))
    return source


def _place_of_rare_steps(is_kept: Mask) -> int | None:
    """Return the index, among a scale's kept steps, of the one beside which all the others lie, if there is one."""
    # A step goes with the kept one below it, or with the lowest.
    places = np.unique(np.maximum(np.cumsum(is_kept) - 1, 0)[~is_kept])
    if len(places) != 1 or is_kept.sum() < 2:
        return None
    return int(places[0])


def _choose_levels(name: str, column: pd.Categorical, rows: Ints, fewest: int, groups: Ints | None) -> Mask:
    """Return, for each of a category's levels, whether it can be learnt from `rows` and may be named."""
    n_levels = len(column.categories)
    training_cells = column[rows]
    if column.ordered:  # A step of a scale has its place, even with no row to learn from.
        can_be_learnt = np.ones(n_levels, bool)
    else:
        can_be_learnt = count_levels(training_cells.codes, n_levels) >= min(fewest, _FEWEST_ROWS_TO_LEARN_FROM)

    # Whoever is told of "no" knows of "yes". A model needs both to read a database's true and false.
    is_yes_or_no = n_levels == 2 and Input(name, "categorical", tuple(column.categories)).is_yes_or_no
    if fewest <= 1 or is_yes_or_no:
        return can_be_learnt

    # The training rows are often a small sample. The whole column is counted only if they leave a doubt.
    is_public = are_public(training_cells, None if groups is None else groups[rows], fewest)
    if (can_be_learnt & ~is_public).any():
        is_public = are_public(column, groups, fewest)
    return can_be_learnt & is_public
