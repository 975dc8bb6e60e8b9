"""Rows that belong together, such as the visits of one patient.

A column is taken for a group if it has many values that repeat, and either its name says so or the rows of one value
have nearly the same target. A random split would then test a model on groups that it has already seen.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.tables.audit.column_scores import chance_agreement
from ndt_core.tables.kinds import is_key_name, name_words
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.values import NumericTarget

# A stem, then a separator and a last part of up to eight characters, as in "ann_1".
_STEM_AND_LAST_PART = r"^(.*[^\W_])[-_./# ][^-_./# ]{1,8}$"
_GROUP_WORDS = {
    *("subject", "patient", "participant", "person", "individual", "user", "customer", "client", "speaker"),
    *("household", "family", "session", "batch", "device", "animal", "specimen", "site", "group"),
}

_MIN_GROUPS = 10
_MIN_MEAN_GROUP_SIZE = 1.5
# Rows share their target if it varies within a group by less than this share of how it varies among all rows.
_MAX_VARIATION_WITHIN = 0.1
_MAX_ROWS_SEARCHED = 100_000
_VALUES_TRIED_FOR_STEMS = 200


class _LikelyGroup(NamedTuple):
    """A column that seems to group the rows."""

    column: str
    n_groups: int
    by_stem: bool  # whether the groups are the column's values without their last part


def group_codes(table: Table, column: str) -> tuple[Ints, tuple[Notice, ...]]:
    """Return a group number for each row, counting from 0, and notices. A gap is a group of its own."""
    name = find_column(table, column).name
    values = table.frame[name]
    notices = []

    stems = _find_shared_stems(values)
    if stems is not None:
        notices.append(_stem_notice(name, values, stems))
        values = stems

    codes, distinct = pd.factorize(values)
    is_gap = codes < 0
    n_gaps = int(is_gap.sum())
    if len(distinct) == len(codes) - n_gaps:
        template = "No two rows share a value of $column, so grouping by it changes nothing."
        notices.append(Notice("groups", template, name))
    if n_gaps:
        # The gaps are numbered on from the last value.
        codes = np.where(is_gap, len(distinct) + np.cumsum(is_gap) - 1, codes)
        template = "$column is missing in $rows; each is a group of its own."
        notices.append(Notice("groups", template, name, counts={"rows": n_gaps}))
    return codes.astype(np.int64), tuple(notices)


def _stem_notice(name: str, values: pd.Series, stems: pd.Series) -> Notice:
    """Return the notice that rows are grouped by their stems, with the first value as an example."""
    first_row = int(values.notna().argmax())
    example = (values.iloc[first_row], stems.iloc[first_row])
    template = (
        "Every value of $column is different, so rows are grouped by what comes before the last part"
        "<: $quoted[0] is in group $quoted[1]>. That makes $groups."
    )
    return Notice("groups", template, name, counts={"groups": stems.nunique()}, quoted=example)


def _find_shared_stems(values: pd.Series) -> pd.Series | None:
    """Return each value without its last part, if the values are all different and those stems repeat."""
    if values.dtype != "category":
        return None
    n_values = values.count()
    if values.nunique() < n_values:
        return None

    # Nearly all of the first values must have a last part.
    first_values = values.dropna().iloc[:_VALUES_TRIED_FOR_STEMS].astype("str")
    if first_values.str.fullmatch(_STEM_AND_LAST_PART).sum() < 0.9 * len(first_values):
        return None

    stems = values.astype("str").str.replace(_STEM_AND_LAST_PART, r"\1", regex=True)
    if 2 <= stems.nunique() <= n_values / _MIN_MEAN_GROUP_SIZE:
        return stems
    return None


def group_notices(table: Table, target: Labels | NumericTarget, rows: Ints) -> list[Notice]:
    """Return a warning if any column of the table seems to group `rows`."""
    # Of a long table the first rows are searched, for a random sample would pull the groups apart.
    rows = rows[:_MAX_ROWS_SEARCHED]
    likely_groups = []
    for column in table.columns:
        likely_group = _test_column(table, column, target, rows)
        if likely_group is not None:
            likely_groups.append(likely_group)
    if not likely_groups:
        return []

    # A column with the name of an identifier is the one to suggest.
    likely_groups.sort(key=lambda group: is_key_name(group.column), reverse=True)
    best = likely_groups[0]
    other_columns = tuple(group.column for group in likely_groups[1:])

    subject = "$column, without its last part," if best.by_stem else "$column"
    template = (
        f"{subject} looks like a group, such as a person measured more than once: $values in $rows. Set it as the "
        "group column, so that the rows of one group stay on one side of each split."
    )
    if other_columns:
        template += " The same goes for $names."
    counts = {"values": best.n_groups, "rows": len(rows)}
    return [Notice("group", template, best.column, counts=counts, names=other_columns, remedy="group")]


def _test_column(table: Table, column: Column, target: Labels | NumericTarget, rows: Ints) -> _LikelyGroup | None:
    """Return how one column groups `rows`, or `None` if it does not seem to."""
    # Labels can be groups under any name, but numbers only under a telling one.
    has_group_name = _is_group_name(column.name)
    if column.kind not in ("identifier", "categorical") and not (column.kind == "numeric" and has_group_name):
        return None
    values = table.frame[column.name]
    if column.kind == "categorical" and len(values.cat.categories) < _MIN_GROUPS:
        return None

    values = values.iloc[rows]
    stems = _find_shared_stems(values)
    by_stem = stems is not None
    codes, distinct = pd.factorize(stems if by_stem else values)
    grouped_rows = rows[codes >= 0]
    groups = codes[codes >= 0]

    # There must be many groups, with some to each class, and they must repeat.
    min_groups = _MIN_GROUPS
    if isinstance(target, Labels):
        min_groups = max(min_groups, 2 * len(target.classes))
    if not min_groups <= len(distinct) <= len(groups) / _MIN_MEAN_GROUP_SIZE:
        return None

    # A name speaks for the column's own values, and not for their stems.
    is_named_group = has_group_name and not by_stem
    if is_named_group or _share_the_target(groups, target, grouped_rows):
        return _LikelyGroup(column.name, n_groups=len(distinct), by_stem=by_stem)
    return None


def _is_group_name(name: str) -> bool:
    """Return whether the name is that of an identifier, or ends in a word such as "patient"."""
    words = name_words(name)
    if not words:
        return False
    return words[-1] in _GROUP_WORDS or is_key_name(name)


def _share_the_target(groups: Ints, target: Labels | NumericTarget, rows: Ints) -> bool:
    """Return whether the rows of one group have nearly the same target. `groups` has an entry for each of `rows`."""
    if isinstance(target, Labels):
        return _share_a_class(groups, target.codes[rows])
    return _share_a_value(groups, target.values[rows])


def _share_a_value(groups: Ints, y: Floats) -> bool:
    """Return whether the pooled variance of the ranks of `y` within groups is a small part of their whole variance."""
    ranks = pd.Series(y).rank().to_numpy()
    group_sizes = np.bincount(groups)
    group_means = np.bincount(groups, weights=ranks) / group_sizes
    degrees_of_freedom = len(groups) - len(group_sizes)
    variance_within = ((ranks - group_means[groups]) ** 2).sum() / degrees_of_freedom
    return bool(variance_within < _MAX_VARIATION_WITHIN * ranks.var())


def _share_a_class(groups: Ints, y: Ints) -> bool:
    """Return whether two rows of one group differ in class far less often than any two rows do."""
    # Count the ordered pairs of rows within a group, and those among them that also have the same class.
    group_sizes = np.bincount(groups).astype(float)
    n_pairs = (group_sizes * (group_sizes - 1)).sum()
    group_and_class = groups * (y.max() + 1) + y
    class_sizes_in_groups = np.unique(group_and_class, return_counts=True)[1].astype(float)
    n_agreeing_pairs = (class_sizes_in_groups * (class_sizes_in_groups - 1)).sum()

    agreement = n_agreeing_pairs / n_pairs
    return bool(1 - agreement < _MAX_VARIATION_WITHIN * (1 - chance_agreement(y)))
