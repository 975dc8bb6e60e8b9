"""Every column as a few features, for the models that weigh them all at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, GAP, Feature, Input, Role

MAX_LEVELS = 40


def middle_value(values: Floats) -> float:
    """A median that is one of the values, so that it is a whole month or code too."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _measured_features(source: Input, columns: Columns) -> Iterator[Feature]:
    roles: tuple[Role, ...] = DATE_ROLES if source.kind == "date" else ("value",)
    gaps = np.isnan(columns.arrays[source.name])
    for role in roles:
        known = columns.measured(source.name, role)[~gaps]
        if len(known) and known.min() < known.max():
            yield Feature(source.name, role, fill=middle_value(known))
    if gaps.any() and not gaps.all():
        yield Feature(source.name, "gap")


def _level_features(source: Input, columns: Columns, one_hot: bool) -> list[Feature]:
    name, levels, codes = source.name, source.levels, columns.arrays[source.name]
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    if not one_hot:
        commonest = float(counts.argmax()) if len(levels) else 0.0
        return [Feature(name, "code", fill=commonest, other=commonest)] if len(levels) > 1 else []
    common = np.flatnonzero(counts >= np.clip(len(codes) // 100, 2, 10))
    kept = [levels[code] for code in sorted(sorted(common, key=lambda code: -counts[code])[:MAX_LEVELS])]
    features = [Feature(name, "set", levels=(level,)) for level in kept]
    if len(kept) < len(levels):
        features.append(Feature(name, "set", levels=tuple(level for level in levels if level not in kept), other=1))
    if (codes == GAP).any():
        features.append(Feature(name, "gap"))
    # Of two flags, one says it all. A single flag never varies.
    if len(features) <= 2:
        features = features[1:] if len(kept) == 2 else features[:-1]
    return features


def dense_features(columns: Columns, one_hot: bool = True) -> tuple[Feature, ...]:
    """Learn the features from these rows alone.

    Gaps get the median and a flag, and rare levels are pooled. Without `one_hot`, a category is its place among the
    sorted levels.
    """
    features: list[Feature] = []
    for source in columns.inputs.values():
        is_category = source.kind == "categorical"
        features += _level_features(source, columns, one_hot) if is_category else _measured_features(source, columns)
    # Where no column varies in these rows, the learners still need one to look at.
    return tuple(features) or (Feature(next(iter(columns.inputs)), "gap"),)


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Floats
    scale: Floats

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
