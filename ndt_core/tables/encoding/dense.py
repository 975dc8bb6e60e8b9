"""Every column as a few features, for the models that weigh them all at once."""

from collections.abc import Mapping, Sequence

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.disclosure import rounded_median
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role
from ndt_core.tables.encoding.level_scores import LevelScores
from ndt_core.tables.encoding.wild_values import holding_range
from ndt_core.tables.levels import count_levels

# A column of few levels gets a flag for each unless the table is very wide, and one of more than the most never does.
FEW_LEVELS = 12
_MAX_FLAGGED_LEVELS = 40
_LARGEST_NETWORK_INPUT = 1e30  # networks work in float32, which ends not far above this


def one_hot_limit(level_counts: Sequence[int]) -> int:
    """Return the most levels that a column may have and still get a flag for each, so that the matrix stays narrow.

    `level_counts` gives the number of levels of each column of the table.
    """
    n_small_column_flags = sum(n_levels for n_levels in level_counts if n_levels <= FEW_LEVELS)
    if n_small_column_flags > 1_000:
        return 3
    n_further_flags = sum(n_levels for n_levels in level_counts if FEW_LEVELS < n_levels <= _MAX_FLAGGED_LEVELS)
    if n_further_flags > 2 * _MAX_FLAGGED_LEVELS:
        return FEW_LEVELS
    return _MAX_FLAGGED_LEVELS


def measured_roles(source: Input) -> tuple[Role, ...]:
    """Return the roles of the numbers that a numeric or date column gives."""
    if source.kind == "date":
        return source.date_parts
    return ("value",)


def dense_features(
    columns: Columns, scored: Mapping[str, LevelScores], as_published: bool = False
) -> tuple[Feature, ...]:
    """Return the features of every column, learnt from the rows of `columns` alone.

    A number is held within a range, and its gaps get the median and a flag. A category gets a flag for each level,
    or its scores if it is in `scored`; an ordered one gets its levels' places too. With `as_published`, a category
    is only its place among the sorted levels, and wild values are let through.
    """
    features: list[Feature] = []
    for name, source in columns.inputs.items():
        if source.kind != "categorical":
            features += _make_measured_features(source, columns, as_published)
        elif as_published:
            features += _make_level_number(source, columns.arrays[name])
        else:
            features += _make_category_features(source, columns.arrays[name], scored.get(name))

    # Where no column varies in these rows, the learners still need one to look at.
    if not features:
        first_name = next(iter(columns.inputs))
        features.append(Feature(first_name, "gap"))
    return tuple(features)


def _make_measured_features(source: Input, columns: Columns, as_published: bool) -> list[Feature]:
    """Return a feature for each number that a numeric or date column gives and that varies, and a flag for any gaps."""
    n_gaps = np.count_nonzero(np.isnan(columns.arrays[source.name]))
    n_known = len(columns) - n_gaps
    if not n_known:
        return []

    features = []
    for role in measured_roles(source):
        ordered = np.sort(columns.measured(source.name, role))[:n_known]  # NaN sorts last
        if ordered[0] == ordered[-1]:
            continue
        if role == "value":
            features += _make_held_value(source.name, ordered, as_published)
        else:
            features.append(Feature(source.name, role, fill=rounded_median(ordered)))
    if n_gaps:
        features.append(Feature(source.name, "gap"))
    return features


def _make_held_value(name: str, ordered: Floats, as_published: bool) -> list[Feature]:
    """Return the feature that holds a numeric column within a range, or none if only its wild values vary."""
    bounds = (-_LARGEST_NETWORK_INPUT, _LARGEST_NETWORK_INPUT) if as_published else holding_range(ordered)
    if bounds is None:
        return []
    low, high = bounds
    fill = min(max(rounded_median(ordered), low), high)
    return [Feature(name, "value", fill=fill, low=low, high=high)]


def _make_category_features(source: Input, codes: Ints, scores: LevelScores | None) -> list[Feature]:
    """Return a category's scores if it has any and else its flags, after its level's number if it is a scale."""
    features = []
    if source.ordered and len(source.levels) > 2:
        features += _make_level_number(source, codes)
    if scores is None:
        features += _make_level_flags(source, codes)
    else:
        features += scores.features
    return features


def _make_level_number(source: Input, codes: Ints) -> list[Feature]:
    """Return the feature that numbers a category's levels, if it has several. A cell with no place is the commonest."""
    if len(source.levels) < 2:
        return []
    commonest = float(count_levels(codes, len(source.levels)).argmax())
    other = commonest if source.other_place is None else float(source.other_place)
    return [Feature(source.name, "code", fill=commonest, other=other)]


def _make_level_flags(source: Input, codes: Ints) -> list[Feature]:
    """Return a flag for each common level, one for all the rare and unseen ones, and one for gaps."""
    # A level is common if it has 1% of the rows. Two rows are always needed, and ten are always enough.
    min_rows = min(max(len(codes) // 100, 2), 10)
    is_common = count_levels(codes, len(source.levels)) >= min_rows
    common_levels = [source.levels[code] for code in np.flatnonzero(is_common)]
    rare_levels = tuple(level for level in source.levels if level not in common_levels)

    flags = [Feature(source.name, "set", levels=(level,)) for level in common_levels]
    if rare_levels or (codes == OTHER).any():
        flags.append(Feature(source.name, "set", levels=rare_levels, other=1))
    if (codes == GAP).any():
        flags.append(Feature(source.name, "gap"))

    if len(flags) > 2:
        return flags
    # Of two flags, one says it all: the second of two common levels, or else the first. A single flag never varies.
    if len(common_levels) == 2:
        return flags[1:]
    return flags[:-1]
