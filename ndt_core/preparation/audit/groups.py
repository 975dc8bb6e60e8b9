"""Rows that belong together, such as the visits of one patient.

A column is taken for a group if it has many values that repeat, and either its name says so or the rows of one value
have nearly the same target. A random split would then test a model on groups that it has already seen.
"""

from typing import NamedTuple

import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.proposals import Proposal
from ndt_core.preparation.steps import SplitByGroup
from ndt_core.tables.kinds import is_key_name, name_words
from ndt_core.tables.row_groups import MIN_MEAN_GROUP_SIZE, find_shared_stems
from ndt_core.tables.table import Column, Table
from ndt_core.tables.target.target import Target

_GROUP_WORDS = {
    *("subject", "patient", "participant", "person", "individual", "user", "customer", "client", "speaker"),
    *("household", "family", "session", "batch", "device", "animal", "specimen", "site", "group"),
}

_MIN_GROUPS = 10
_MAX_ROWS_SEARCHED = 100_000


class _LikelyGroup(NamedTuple):
    """A column that seems to group the rows."""

    column: str
    n_groups: int
    by_stem: bool  # whether the groups are the column's values without their last part


def group_notices(table: Table, target: Target, rows: Ints) -> list[Notice]:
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
    return [
        Proposal("group", template, best.column, counts=counts, names=other_columns, remedy=SplitByGroup(best.column))
    ]


def _test_column(table: Table, column: Column, target: Target, rows: Ints) -> _LikelyGroup | None:
    """Return how one column groups `rows`, or `None` if it does not seem to."""
    # Labels can be groups under any name, but numbers only under a telling one.
    has_group_name = _is_group_name(column.name)
    if column.kind not in ("identifier", "categorical") and not (column.kind == "numeric" and has_group_name):
        return None
    values = table.frame[column.name]
    if column.kind == "categorical" and len(values.cat.categories) < _MIN_GROUPS:
        return None

    values = values.iloc[rows]
    stems = find_shared_stems(values)
    by_stem = stems is not None
    codes, distinct = pd.factorize(stems if by_stem else values)
    grouped_rows = rows[codes >= 0]
    groups = codes[codes >= 0]

    # There must be many groups, with some to each class, and they must repeat.
    min_groups = max(_MIN_GROUPS, 2 * len(target.classes))
    if not min_groups <= len(distinct) <= len(groups) / MIN_MEAN_GROUP_SIZE:
        return None

    # A name speaks for the column's own values, and not for their stems.
    is_named_group = has_group_name and not by_stem
    if is_named_group or target.is_shared_within(groups, grouped_rows):
        return _LikelyGroup(column.name, n_groups=len(distinct), by_stem=by_stem)
    return None


def _is_group_name(name: str) -> bool:
    """Return whether the name is that of an identifier, or ends in a word such as "patient"."""
    words = name_words(name)
    if not words:
        return False
    return words[-1] in _GROUP_WORDS or is_key_name(name)
