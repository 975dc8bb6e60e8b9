"""Warns of what would make a verdict misleading, before the run starts.

Each detector with a statistic of its own has a module beside this one, which says what it compares. A detector
that knows what would mend the table returns a `Proposal`, which carries that step.
"""

from collections.abc import Sequence

from ndt_core.notices import Notice
from ndt_core.preparation.audit.duplicates import duplicate_notices
from ndt_core.preparation.audit.gap_codes import suspected_gaps
from ndt_core.preparation.audit.gap_pattern import gap_pattern_notices
from ndt_core.preparation.audit.groups import group_notices
from ndt_core.preparation.audit.leaks import find_leaks, leak_notices
from ndt_core.preparation.audit.neighbours import time_neighbour_notices
from ndt_core.preparation.audit.sampling import rows_with_target
from ndt_core.preparation.audit.weights import weight_notices
from ndt_core.tables.row_groups import group_codes
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import is_skewed
from ndt_core.tables.target.target import Target

_GAP_CODE_NOTICES_SHOWN = 8
# With fewer rows than these, in the table or in a class, scores vary a lot between splits.
_FEW_ROWS = 100
_FEW_CLASS_ROWS = 20


def audit(table: Table, target: Target, features: Sequence[str], *, group: str | None = None) -> list[Notice]:
    """Return the warnings about predicting `target` from the columns named in `features`.

    `group` names the column whose groups the splits keep together, if there is one.
    """
    names = [find_column(table, name).name for name in features]
    rows = rows_with_target(target)
    if not len(rows):
        return []

    # Columns that mislead.
    leaks = find_leaks(table, target, names)
    notices = weight_notices(table, names)
    notices += leak_notices(leaks, target)
    # A column whose gaps leak alone has its own warning, and would make the pattern telling by itself.
    gap_leak_columns = {leak.column for leak in leaks if leak.by_gaps}
    notices += gap_pattern_notices(table, target, [name for name in names if name not in gap_leak_columns])
    notices += gap_code_notices(table, names)

    # Rows that a random split should not part.
    if group:
        groups, _ = group_codes(table, group)
        notices += duplicate_notices(table, names, rows, groups)
    else:
        notices += duplicate_notices(table, names, rows, groups=None)
        notices += group_notices(table, target, rows)
    leak_columns = {leak.column for leak in leaks}
    notices += [notice for notice in time_neighbour_notices(table, target, rows) if notice.column not in leak_columns]

    # Too few rows, of one class or of all.
    notices += _skew_notices(target)
    notices += _few_rows_notices(target, n_rows=len(rows), n_features=len(names))
    return notices


def gap_code_notices(table: Table, names: Sequence[str]) -> list[Notice]:
    """Return a warning for each column named that seems to hold gap codes. Past the first few, one covers the rest."""
    notices = suspected_gaps(table, names)
    rest = notices[_GAP_CODE_NOTICES_SHOWN:]
    if len(rest) <= 1:  # a summary of one notice would save nothing
        return list(notices)

    codes = dict.fromkeys(code for notice in rest for code in notice.quoted)
    summary = Notice(
        "gap codes",
        "Another $columns seem to have gap codes<, such as $quoted>: $names.",
        counts={"columns": len(rest)},
        quoted=tuple(codes)[:3],
        names=tuple(str(notice.column) for notice in rest),
    )
    return [*notices[:_GAP_CODE_NOTICES_SHOWN], summary]


def _skew_notices(target: Target) -> list[Notice]:
    """Return a warning if the classes are so unequal that plain accuracy misleads."""
    counts = target.counts
    if not is_skewed(counts.values()):
        return []
    largest = max(counts, key=counts.__getitem__)
    smallest = min(counts, key=counts.__getitem__)
    largest_share = counts[largest] / sum(counts.values())
    template = (
        "The classes are skewed: $names[0] has $rows and $names[1] has #fewest. "
        f"Always giving the first answer is right {largest_share:.0%} of the time, so plain "
        "accuracy can hide poor results on the small class."
    )
    class_sizes = {"rows": counts[largest], "fewest": counts[smallest]}
    return [Notice("skew", template, counts=class_sizes, names=(largest, smallest))]


def _few_rows_notices(target: Target, n_rows: int, n_features: int) -> list[Notice]:
    """Return a warning if the table, or one of its classes, has too few rows for steady scores."""
    small_classes = [name for name, size in target.counts.items() if size < _FEW_CLASS_ROWS]
    if n_rows < _FEW_ROWS or n_rows < n_features:
        cause = "There are only $rows for $features"
    elif small_classes:
        cause = f"There are fewer than {_FEW_CLASS_ROWS} rows of $names"
    else:
        return []
    template = f"{cause}, so scores will vary a lot between splits. Read the verdict as a hint."
    counts = {"rows": n_rows, "features": n_features}
    return [Notice("few rows", template, counts=counts, names=tuple(small_classes))]
