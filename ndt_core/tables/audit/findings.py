"""Warns of what would make a verdict misleading, before the run starts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.tables.audit.gap_pattern import telling_gaps
from ndt_core.tables.audit.groups import group_codes, likely_groups
from ndt_core.tables.audit.leaks import Leak, find_leaks, plain_cells
from ndt_core.tables.audit.neighbours import neighbours_in_time
from ndt_core.tables.audit.weights import weight_findings
from ndt_core.tables.gap_codes import suspected_gaps
from ndt_core.tables.kinds import is_key_name
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import Labels, is_skewed
from ndt_core.tables.target.values import NumericTarget

_FOLD_ABOVE = 3
_GAP_CODES_SHOWN = 8
_ROWS_FOR_GROUPS = 100_000


def audit(
    table: Table, target: Labels | NumericTarget, features: Sequence[str], *, group: str | None = None
) -> list[Notice]:
    """The warnings about predicting `target` from the columns named in `features`."""
    names = [find_column(table, name).name for name in features]
    rows = np.flatnonzero(target.codes >= 0 if isinstance(target, Labels) else ~np.isnan(target.values))
    if not len(rows):
        return []
    leaks = find_leaks(table, target, names)
    gap_leaks = [leak for leak in leaks if leak.by_gaps]
    named = {leak.column for leak in gap_leaks}
    return [
        *weight_findings(table, names),
        *_leak_findings([leak for leak in leaks if not leak.by_gaps], "The values of {}", target),
        *_leak_findings(gap_leaks, "The gaps in {}", target),
        *_gap_pattern(table, target, [name for name in names if name not in named]),
        *gap_code_findings(table, names),
        *_duplicates(_count_copies(table, names, rows, group_codes(table, group)[0] if group else None), len(rows)),
        # The first rows, for a random sample would pull the groups apart.
        *([] if group else _groups(table, target, rows[:_ROWS_FOR_GROUPS])),
        *(each for each in neighbours_in_time(table, target, rows) if each.column not in {own.column for own in leaks}),
        *(_skew(target) if isinstance(target, Labels) else []),
        *_few_rows(target, len(rows), len(names)),
    ]


def _leak_findings(leaks: list[Leak], subject: str, target: Labels | NumericTarget) -> list[Notice]:
    if len(leaks) > _FOLD_ABOVE:
        what = "the target, or some of its classes," if any(leak.classes for leak in leaks) else "the target"
        words = f"{subject.format('each of $columns')} predict {what} almost alone: $names. "
        words += "Leave out any that are known only after the outcome."
        return [
            Notice(
                "leak", words, None, {"columns": len(leaks)}, names=tuple(leak.column for leak in leaks), remedy="drop"
            )
        ]
    measure = "balanced accuracy" if isinstance(target, Labels) else "of the variance of its ranks"
    findings = []
    for leak in leaks:
        if leak.classes:
            does = "tell $names apart almost without error"
        else:
            does = f"predict the target almost alone ({leak.score:.0%} {measure})"
        words = f"{subject.format('$column')} {does}. If it is known only after the outcome, leave it out."
        findings.append(Notice("leak", words, leak.column, names=leak.classes, remedy="drop"))
    return findings


def _gap_pattern(table: Table, target: Labels | NumericTarget, names: list[str]) -> list[Notice]:
    labels, what = (target, "the target") if isinstance(target, Labels) else (_halves(target), "a high or low target")
    if not (pattern := telling_gaps(table, labels, names)):
        return []
    words = (
        f"Which cells are gaps is enough to predict {what} ({pattern.score:.0%} balanced accuracy, where chance gives "
        f"{pattern.chance:.0%}), above all in $names. A model will learn how the table was "
        "filled in, and will fail on rows whose gaps arise in another way."
    )
    return [Notice("gap pattern", words, names=pattern.columns[:3], remedy="drop")]


def _halves(target: NumericTarget) -> Labels:
    """The rows below and above the median, with ties on the side that leaves neither empty."""
    values, median = target.values, np.nanmedian(target.values)
    high = values > median if (values > median).any() else values >= median
    return Labels(np.where(np.isnan(values), -1, high), ("low", "high"))


def gap_code_findings(table: Table, names: Sequence[str]) -> list[Notice]:
    """A warning for each of these columns that seems to hold gap codes. Past the first few, one covers the rest."""
    suspects = suspected_gaps(table, names)
    shown = len(suspects) if len(suspects) <= _GAP_CODES_SHOWN + 1 else _GAP_CODES_SHOWN
    findings = suspects[:shown]
    if rest := suspects[shown:]:
        codes = tuple(dict.fromkeys(code for each in rest for code in each.quoted))
        words = "Another $columns seem to have gap codes<, such as $quoted>: $names."
        columns = tuple(str(each.column) for each in rest)
        findings.append(Notice("gap codes", words, None, {"columns": len(rest)}, codes[:3], columns))
    return findings


def _count_copies(table: Table, names: list[str], rows: Ints, groups: Ints | None) -> int:
    """How many of the rows repeat another in all the columns named, or 0 if they are few or due to chance."""
    if not names:
        return 0
    total = len(rows)
    keys = np.zeros(total, dtype=np.uint64)
    for step, name in enumerate(names, 1):
        keys = keys * np.uint64(1_000_003) + pd.util.hash_array(plain_cells(table.frame[name])[rows])
        if step % 8 == 0 or step == len(names):  # rows that already stand alone need no more columns
            twins = pd.Series(keys).duplicated(keep=False).to_numpy()
            rows, keys = rows[twins], keys[twins]
            if not len(rows):
                return 0
    # Copies within one group stay on one side of every split.
    apart = len(rows) if groups is None else len(pd.DataFrame({"a": keys, "b": groups[rows]}).drop_duplicates())
    copies = apart - len(pd.unique(keys))
    return 0 if copies < max(1, 0.01 * total) or copies <= 2 * _chance_copies(table, names, total) else copies


def _chance_copies(table: Table, names: list[str], rows: int) -> float:
    """About how many copies unrelated rows would give: a few coarse columns cannot help repeating."""
    match = 1.0
    for name in names:
        cells = plain_cells(table.frame[name])[:: 1 + len(table.frame) // 20_000]
        counts = np.unique(cells, return_counts=True)[1].astype(float)
        match *= (counts * (counts - 1)).sum() / max(1, len(cells) * (len(cells) - 1))
        if match * rows * rows < 0.01:
            return 0.0
    return rows + np.expm1(-rows * match) / match


def _duplicates(copies: int, total: int) -> list[Notice]:
    if not copies:
        return []
    words = (
        f"$rows of #all ({copies / total:.0%}) {'repeat' if copies > 1 else 'repeats'} "
        "another row in every feature. Copies can land on both sides of a split and flatter the scores. "
        "Remove them if they are the same case entered again."
    )
    return [Notice("duplicates", words, None, {"rows": copies, "all": total})]


def _groups(table: Table, target: Labels | NumericTarget, rows: Ints) -> list[Notice]:
    if not (found := likely_groups(table, target, rows)):
        return []
    name, *others = sorted(found, key=lambda name: not is_key_name(name))
    groups, by_stem = found[name]
    words = (
        f"$column{', without its last part,' * by_stem} looks like a group, such as a person measured "
        "more than once: $values in $rows. Set it as the group column, so that the rows "
        "of one group stay on one side of each split."
    )
    words += " The same goes for $names." * bool(others)
    return [Notice("group", words, name, {"values": groups, "rows": len(rows)}, names=tuple(others), remedy="group")]


def _skew(labels: Labels) -> list[Notice]:
    counts = labels.counts
    if not is_skewed(counts.values()):
        return []
    small, large = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    share = counts[large] / sum(counts.values())
    words = (
        "The classes are skewed: $names[0] has $rows and $names[1] has #fewest. "
        f"Always giving the first answer is right {share:.0%} of the time, so plain "
        "accuracy can hide poor results on the small class."
    )
    return [Notice("skew", words, None, {"rows": counts[large], "fewest": counts[small]}, names=(large, small))]


def _few_rows(target: Labels | NumericTarget, rows: int, features: int) -> list[Notice]:
    thin = [name for name, size in target.counts.items() if size < 20] if isinstance(target, Labels) else []
    if rows < 100 or rows < features:
        cause = "There are only $rows for $features"
    elif thin:
        cause = "There are fewer than 20 rows of $names"
    else:
        return []
    words = f"{cause}, so scores will vary a lot between splits. Read the verdict as a hint."
    return [Notice("few rows", words, None, {"rows": rows, "features": features}, names=tuple(thin))]
