"""Typed columns to a matrix of numbers, in the analyst's own units."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask, StoredFloats

# A column's cells: an array of floats or of datetimes, or a `pandas.Categorical`.
Cells = Mapping[str, Any]
Role = Literal["value", "gap", "level", "other", "code", "date", "month", "weekday", "hour"]
FLAG_ROLES = ("gap", "level", "other")
MAX_LEVELS = 40
GAP, OTHER = -1, -2

_YES, _NO = ("yes", "true", "y", "t", "1"), ("no", "false", "n", "f", "0")


def cells_of(frame: pd.DataFrame, names: Iterable[str]) -> dict[str, Any]:
    columns = {name: frame[name] for name in names}
    return {
        name: column.array if isinstance(column.dtype, pd.CategoricalDtype) else column.to_numpy()
        for name, column in columns.items()
    }


@dataclass(frozen=True)
class Input:
    """A column that a model reads."""

    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()

    @cached_property
    def case_matters(self) -> bool:
        return len({level.lower() for level in self.levels}) < len(self.levels)

    def spellings(self, level: str) -> tuple[str, ...]:
        """How a level may arrive. Databases turn Yes and No into booleans, and 1 into 1.0."""
        lowered = {each.lower() for each in self.levels}
        found = [level, f"{level}.0"] if level.lstrip("-").isdecimal() else [level]
        if len(self.levels) == 2 and lowered & set(_YES) and lowered & set(_NO):
            found += ("true", "1") if level.lower() in _YES else ("false", "0")
        return tuple(dict.fromkeys(found))

    def codes(self, cells: pd.Categorical, rows: Ints | slice) -> Ints:
        """Each row's place in `levels`, or `GAP` or `OTHER`."""
        key = str if self.case_matters else str.lower
        places = {key(text): place for place, level in enumerate(self.levels) for text in self.spellings(level)}
        places |= {key(level): place for place, level in enumerate(self.levels)}
        lookup = [places.get(key(label), OTHER) for label in cells.categories.tolist()]
        return np.array([*lookup, GAP], np.int32)[cells.codes[rows]]


@dataclass(frozen=True)
class Feature:
    """One column of the matrix."""

    column: str
    role: Role
    level: str = ""
    fill: float = 0.0  # stands in for a gap


def _measure(values: Any, role: Role) -> Floats:
    """A number, or a part of a date; NaN for a gap."""
    if values.dtype.kind != "M":
        return values
    days = values.astype("datetime64[D]")
    if role == "month":
        part = days.astype("datetime64[M]").astype(np.int64) % 12 + 1
    elif role == "weekday":
        part = (days.astype(np.int64) + 3) % 7 + 1  # 1 January 1970 was a Thursday; Monday is 1
    elif role == "hour":
        part = values.astype("datetime64[h]").astype(np.int64) % 24
    else:
        part = days.astype(np.int64)
    return np.where(np.isnat(values), np.nan, part)


@dataclass(frozen=True)
class Encoder:
    inputs: tuple[Input, ...]
    features: tuple[Feature, ...]

    @cached_property
    def by_name(self) -> dict[str, Input]:
        return {each.name: each for each in self.inputs}

    def transform(self, cells: Cells, rows: Ints | slice = slice(None), count: int | None = None) -> Floats:
        """`[row, feature]`. `count` gives the number of rows where `cells` may be empty."""
        if count is None:
            count = len(next(iter(cells.values()))) if isinstance(rows, slice) else len(rows)
        matrix = np.empty((count, len(self.features)), order="F")
        taken = {
            each.name: each.codes(cells[each.name], rows) if each.kind == "categorical" else cells[each.name][rows]
            for each in self.inputs
        }
        for place, feature in enumerate(self.features):
            matrix[:, place] = _encode(feature, self.by_name[feature.column], taken[feature.column])
        return matrix

    def keeping(self, features: Iterable[int]) -> "Encoder":
        kept = tuple(self.features[place] for place in features)
        names = {feature.column for feature in kept}
        return Encoder(tuple(each for each in self.inputs if each.name in names), kept)


def _encode(feature: Feature, source: Input, values: Any) -> Floats | Mask:
    if source.kind != "categorical":
        numbers = _measure(values, feature.role)
        gaps = np.isnan(numbers)
        return gaps if feature.role == "gap" else np.where(gaps, feature.fill, numbers)
    if feature.role == "code":
        return np.where(values >= 0, values, feature.fill)
    if feature.role == "level":
        return values == source.levels.index(feature.level)
    return values == (GAP if feature.role == "gap" else OTHER)


def _middle(values: Floats) -> float:
    """A median that is one of the values, so that it is a whole month or code too."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _measured_features(name: str, values: Any) -> Iterator[Feature]:
    roles: tuple[Role, ...] = ("date", "month", "weekday", "hour") if values.dtype.kind == "M" else ("value",)
    gaps = np.isnan(values)
    for role in roles:
        known = _measure(values[~gaps], role)
        if len(known) and known.min() < known.max():
            yield Feature(name, role, fill=_middle(known))
    if gaps.any() and not gaps.all():
        yield Feature(name, "gap")


def _level_features(name: str, cells: pd.Categorical, rows: Ints, one_hot: bool) -> tuple[Input, list[Feature]]:
    codes, labels = cells.codes[rows], cells.categories.tolist()
    counts = np.bincount(codes[codes >= 0], minlength=len(labels))
    seen = sorted(np.flatnonzero(counts), key=labels.__getitem__)
    if not one_hot:
        source = Input(name, "categorical", tuple(labels[code] for code in seen))
        return source, [Feature(name, "code", fill=float(np.argmax(counts[seen])))] if len(seen) > 1 else []
    common = [code for code in seen if counts[code] >= np.clip(len(rows) // 100, 2, 10)]
    kept = sorted(labels[code] for code in sorted(common, key=lambda code: -counts[code])[:MAX_LEVELS])
    features = [Feature(name, "level", level) for level in kept]
    if len(kept) < len(seen):
        features.append(Feature(name, "other"))
    if (codes < 0).any():
        features.append(Feature(name, "gap"))
    # Of two flags, one says it all. A single flag never varies.
    if len(features) <= 2:
        features = features[1:] if len(kept) == 2 else features[:-1]
    return Input(name, "categorical", tuple(kept)), features


def fit_encoder(cells: Cells, rows: Ints, one_hot: bool = True) -> Encoder:
    """Learn fills and levels from `rows` alone.

    Gaps get the median and a flag, and rare levels are pooled. Without `one_hot`, a category is its
    place among the sorted levels.
    """
    inputs, features = [], []
    for name, column in cells.items():
        if isinstance(column, pd.Categorical):
            source, found = _level_features(name, column, rows, one_hot)
        else:
            source = Input(name, "date" if column.dtype.kind == "M" else "numeric")
            found = list(_measured_features(name, column[rows]))
        inputs.append(source)
        features += found
    if not features:
        # No column varies in these rows. The learners still need one to look at.
        features.append(Feature(inputs[0].name, "gap"))
    return Encoder(tuple(inputs), tuple(features))


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: StoredFloats
    scale: StoredFloats

    def __call__(self, matrix: Floats) -> Floats:
        return (matrix - self.centre) / self.scale


def fit_scaling(matrix: Floats, standardise: bool = True) -> Scaling:
    """Mean 0 and spread 1. A column of two values puts them 2 apart, however rare one is."""
    if not standardise:
        return Scaling(np.zeros(matrix.shape[1]), np.ones(matrix.shape[1]))
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    span = np.where(high > low, high - low, 2.0)
    shares = (matrix - low) / span  # so that huge values do not overflow when squared
    two_valued = ((shares == 0) | (shares == 1)).all(axis=0)
    return Scaling(low + span * shares.mean(axis=0), span * np.where(two_valued, 0.5, shares.std(axis=0)))
