"""Warns of what would make a verdict misleading, before the run starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.tables.audit.duplicates import count_copies
from ndt_core.tables.audit.gap_pattern import telling_gaps
from ndt_core.tables.audit.groups import group_codes, likely_groups
from ndt_core.tables.audit.leaks import Leak, find_leaks
from ndt_core.tables.gap_codes import suspected_gaps
from ndt_core.tables.kinds import is_key_name
from ndt_core.tables.table import Table
from ndt_core.tables.target import Labels, NumericTarget, find_column, is_skewed
from ndt_core.wording import count, listing, quote

_FOLD_ABOVE = 3
_GAP_CODES_SHOWN = 8
_ROWS_FOR_GROUPS = 100_000


@dataclass(frozen=True)
class Finding:
    """One warning, and the column that it is mainly about."""

    kind: Literal["leak", "gap_pattern", "gap_code", "duplicates", "group", "skew", "few_rows"]
    text: str
    column: str | None = None


def audit(
    table: Table, target: Labels | NumericTarget, features: Sequence[str], *, group: str | None = None
) -> list[Finding]:
    """The warnings about predicting `target` from the columns named in `features`."""
    names = [find_column(table, name).name for name in features]
    rows = np.flatnonzero(target.codes >= 0 if isinstance(target, Labels) else ~np.isnan(target.values))
    if not len(rows):
        return []
    leaks = find_leaks(table, target, names)
    gap_leaks = [leak for leak in leaks if leak.by_gaps]
    named = {leak.column for leak in gap_leaks}
    return [
        *_leak_findings([leak for leak in leaks if not leak.by_gaps], "The values of {}", target),
        *_leak_findings(gap_leaks, "The gaps in {}", target),
        *_gap_pattern(table, target, [name for name in names if name not in named]),
        *gap_code_findings(table, names),
        *_duplicates(count_copies(table, names, rows, group_codes(table, group)[0] if group else None), len(rows)),
        # The first rows, for a random sample would pull the groups apart.
        *([] if group else _groups(table, target, rows[:_ROWS_FOR_GROUPS])),
        *(_skew(target) if isinstance(target, Labels) else []),
        *_few_rows(target, len(rows), len(names)),
    ]


def _leak_findings(leaks: list[Leak], subject: str, target: Labels | NumericTarget) -> list[Finding]:
    if len(leaks) > _FOLD_ABOVE:
        what = "the target, or some of its classes," if any(leak.classes for leak in leaks) else "the target"
        text = (
            f"{subject.format(f'each of {len(leaks):,} columns')} predict {what} almost alone: "
            f"{listing([leak.column for leak in leaks])}. Leave out any that are known only after the outcome."
        )
        return [Finding("leak", text, leaks[0].column)]
    measure = "balanced accuracy" if isinstance(target, Labels) else "of the variance of its ranks"
    findings = []
    for leak in leaks:
        if leak.classes:
            does = f"tell {listing(leak.classes)} apart almost without error"
        else:
            does = f"predict the target almost alone ({leak.score:.0%} {measure})"
        text = f"{subject.format(quote(leak.column))} {does}. If it is known only after the outcome, leave it out."
        findings.append(Finding("leak", text, leak.column))
    return findings


def _gap_pattern(table: Table, target: Labels | NumericTarget, names: list[str]) -> list[Finding]:
    labels, what = (target, "the target") if isinstance(target, Labels) else (_halves(target), "a high or low target")
    if not (pattern := telling_gaps(table, labels, names)):
        return []
    text = (
        f"Which cells are gaps is enough to predict {what} ({pattern.score:.0%} balanced accuracy, where chance gives "
        f"{pattern.chance:.0%}), above all in {listing(pattern.columns[:3])}. A model will learn how the table was "
        "filled in, and will fail on rows whose gaps arise in another way."
    )
    return [Finding("gap_pattern", text, pattern.columns[0])]


def _halves(target: NumericTarget) -> Labels:
    """The rows below and above the median, with ties on the side that leaves neither empty."""
    values, median = target.values, np.nanmedian(target.values)
    high = values > median if (values > median).any() else values >= median
    return Labels(np.where(np.isnan(values), -1, high), ("low", "high"))


def gap_code_findings(table: Table, names: Sequence[str]) -> list[Finding]:
    """A warning for each of these columns that seems to hold gap codes. Past the first few, one covers the rest."""
    suspects = suspected_gaps(table, names)
    shown = len(suspects) if len(suspects) <= _GAP_CODES_SHOWN + 1 else _GAP_CODES_SHOWN
    findings = [Finding("gap_code", each.text, each.column) for each in suspects[:shown]]
    if rest := suspects[shown:]:
        codes = list(dict.fromkeys(code for each in rest for code in each.codes))
        text = (
            f"Another {len(rest):,} columns seem to have gap codes, such as {listing(codes[:3])}: "
            f"{listing([each.column for each in rest])}."
        )
        findings.append(Finding("gap_code", text, rest[0].column))
    return findings


def _duplicates(copies: int, total: int) -> list[Finding]:
    if not copies:
        return []
    text = (
        f"{count(copies, 'row')} of {total:,} ({copies / total:.0%}) {'repeat' if copies > 1 else 'repeats'} "
        "another row in every feature. Copies can land on both sides of a split and flatter the scores. "
        "Remove them if they are the same case entered again."
    )
    return [Finding("duplicates", text)]


def _groups(table: Table, target: Labels | NumericTarget, rows: Ints) -> list[Finding]:
    if not (found := likely_groups(table, target, rows)):
        return []
    name, *others = sorted(found, key=lambda name: not is_key_name(name))
    groups, by_stem = found[name]
    text = (
        f"{quote(name)}{', without its last part,' * by_stem} looks like a group, such as a person measured "
        f"more than once: {groups:,} values in {len(rows):,} rows. Set it as the group column, so that the rows "
        "of one group stay on one side of each split."
    )
    return [Finding("group", text + (f" The same goes for {listing(others)}." if others else ""), name)]


def _skew(labels: Labels) -> list[Finding]:
    counts = labels.counts
    if not is_skewed(counts.values()):
        return []
    small, large = min(counts, key=counts.__getitem__), max(counts, key=counts.__getitem__)
    share = counts[large] / sum(counts.values())
    text = (
        f"The classes are skewed: {quote(large)} has {count(counts[large], 'row')} and {quote(small)} has "
        f"{counts[small]:,}. Always giving the first answer is right {share:.0%} of the time, so plain "
        "accuracy can hide poor results on the small class."
    )
    return [Finding("skew", text)]


def _few_rows(target: Labels | NumericTarget, rows: int, features: int) -> list[Finding]:
    thin = [name for name, size in target.counts.items() if size < 20] if isinstance(target, Labels) else []
    if rows < 100 or rows < features:
        cause = f"There are only {count(rows, 'row')} for {count(features, 'feature')}"
    elif thin:
        cause = f"There are fewer than 20 rows of {listing(thin)}"
    else:
        return []
    return [Finding("few_rows", f"{cause}, so scores will vary a lot between splits. Read the verdict as a hint.")]
