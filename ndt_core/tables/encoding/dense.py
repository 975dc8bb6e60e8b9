"""Every column as a few features, for the models that weigh them all at once."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.tables.disclosure import about_the_median
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import DATE_ROLES, GAP, OTHER, Feature, Input, Role
from ndt_core.tables.encoding.level_scores import LevelScores
from ndt_core.tables.encoding.wild_values import holding_range

FEW_LEVELS = 12
MAX_LEVELS = 40  # that get a flag each
_SINGLE_PRECISION = 1e30  # networks work in float32, which ends not far above this


def one_hot_limit(level_counts: Sequence[int]) -> int:
    """The most levels that a column may have and still get a flag for each, so that the matrix stays narrow."""
    if sum(count for count in level_counts if count <= FEW_LEVELS) > 1_000:
        return 3
    further_flags = sum(count for count in level_counts if FEW_LEVELS < count <= MAX_LEVELS)
    return MAX_LEVELS if further_flags <= 2 * MAX_LEVELS else FEW_LEVELS


def measured_roles(source: Input) -> tuple[Role, ...]:
    """The numbers that a numeric or date column gives."""
    return DATE_ROLES if source.kind == "date" else ("value",)


def _measured_features(source: Input, columns: Columns, as_published: bool) -> Iterator[Feature]:
    known = len(columns) - np.count_nonzero(np.isnan(columns.arrays[source.name]))
    for role in measured_roles(source) if known else ():
        ordered = np.sort(columns.measured(source.name, role))[:known]
        median = about_the_median(ordered)
        if ordered[0] == ordered[-1]:
            continue
        if role != "value":
            yield Feature(source.name, role, median)
        elif held := (-_SINGLE_PRECISION, _SINGLE_PRECISION) if as_published else holding_range(ordered):
            yield Feature(source.name, role, min(max(median, held[0]), held[1]), low=held[0], high=held[1])
    if 0 < known < len(columns):
        yield Feature(source.name, "gap")


def _level_counts(source: Input, codes: Ints) -> Ints:
    return np.bincount(codes[codes >= 0], minlength=len(source.levels))


def _numbered_levels(source: Input, codes: Ints) -> list[Feature]:
    if len(source.levels) < 2:
        return []
    commonest = float(_level_counts(source, codes).argmax())
    return [Feature(source.name, "code", fill=commonest, other=commonest)]


def _level_flags(source: Input, codes: Ints) -> list[Feature]:
    """A flag for each common level, one for all the rare and unseen ones, and one for gaps."""
    name, levels = source.name, source.levels
    kept = [levels[code] for code in np.flatnonzero(_level_counts(source, codes) >= min(max(len(codes) // 100, 2), 10))]
    features = [Feature(name, "set", levels=(level,)) for level in kept]
    if len(kept) < len(levels) or (codes == OTHER).any():
        features.append(Feature(name, "set", levels=tuple(level for level in levels if level not in kept), other=1))
    if (codes == GAP).any():
        features.append(Feature(name, "gap"))
    # Of two flags, one says it all. A single flag never varies.
    if len(features) <= 2:
        features = features[1:] if len(kept) == 2 else features[:-1]
    return features


def dense_features(
    columns: Columns, scored: Mapping[str, LevelScores], as_published: bool = False
) -> tuple[Feature, ...]:
    """Learn the features from these rows alone.

    A number is held within a range, and its gaps get the median and a flag. A category gets a flag for each level,
    or its scores if it is in `scored`; an ordered one gets its levels' places too. With `as_published`, a category
    is only its place among the sorted levels, and wild values are let through.
    """
    features: list[Feature] = []
    for name, source in columns.inputs.items():
        if source.kind != "categorical":
            features += _measured_features(source, columns, as_published)
            continue
        if as_published or (source.ordered and len(source.levels) > 2):
            features += _numbered_levels(source, columns.arrays[name])
        if not as_published:
            features += scored[name].features if name in scored else _level_flags(source, columns.arrays[name])
    # Where no column varies in these rows, the learners still need one to look at.
    return tuple(features) or (Feature(next(iter(columns.inputs)), "gap"),)
