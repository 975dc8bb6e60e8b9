"""Warns of what would make a verdict misleading, before the run starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.tables.audit.groups import group_codes, shared_stems
from ndt_core.tables.audit.leaks import find_leaks, plain_cells
from ndt_core.tables.kinds import is_key_name, name_words
from ndt_core.tables.table import Table
from ndt_core.tables.target import Labels, NumericTarget, find_column, is_skewed
from ndt_core.tables.wording import count, listing, quote

__all__ = ["Finding", "audit", "group_codes"]

_FOLD_ABOVE = 3
_GROUP_WORDS = {
    *("subject", "patient", "participant", "person", "individual", "user", "customer", "client", "speaker"),
    *("household", "family", "session", "batch", "device", "animal", "specimen", "site", "group"),
}


@dataclass(frozen=True)
class Finding:
    kind: Literal["leak", "duplicates", "group", "skew", "few_rows"]
    text: str
    column: str | None = None


def audit(
    table: Table, target: Labels | NumericTarget, features: Sequence[str], *, group: str | None = None
) -> list[Finding]:
    """The warnings about predicting `target` from the columns named in `features`."""
    names = [find_column(table, name).name for name in features]
    if isinstance(target, NumericTarget):
        known = np.flatnonzero(~np.isnan(target.values))
        return _duplicates(table, names, known, group_codes(table, group)[0] if group else None)
    labels = target
    rows = np.flatnonzero(labels.codes >= 0)
    if not len(rows):
        return []
    groups = group_codes(table, group)[0] if group else None
    by_values, by_gaps = find_leaks(table, labels, names)
    return [
        *_leak_findings(by_values, "The values of {}"),
        *_leak_findings(by_gaps, "The gaps in {}"),
        *_duplicates(table, names, rows, groups),
        *([] if group else _likely_groups(table, labels, rows)),
        *_skew(labels),
        *_few_rows(labels, len(names)),
    ]


def _leak_findings(scores: dict[str, float], subject: str) -> list[Finding]:
    names = sorted(scores, key=scores.__getitem__, reverse=True)
    if len(names) > _FOLD_ABOVE:
        text = (
            f"{subject.format(f'each of {len(names):,} columns')} predict the target almost alone: "
            f"{listing(names)}. Leave out any that are known only after the outcome."
        )
        return [Finding("leak", text, names[0])]
    return [
        Finding(
            "leak",
            f"{subject.format(quote(name))} predict the target almost alone ({scores[name]:.0%} balanced "
            "accuracy). If it is known only after the outcome, leave it out.",
            name,
        )
        for name in names
    ]


def _duplicates(table: Table, names: list[str], rows: Ints, groups: Ints | None) -> list[Finding]:
    if not names:
        return []
    total = len(rows)
    keys = np.zeros(total, dtype=np.uint64)
    for step, name in enumerate(names, 1):
        keys = keys * np.uint64(1_000_003) + pd.util.hash_array(plain_cells(table.frame[name])[rows])
        if step % 8 == 0 or step == len(names):  # rows that already stand alone need no more columns
            twins = pd.Series(keys).duplicated(keep=False).to_numpy()
            rows, keys = rows[twins], keys[twins]
            if not len(rows):
                return []
    # Copies within one group stay on one side of every split.
    apart = len(rows) if groups is None else len(pd.DataFrame({"a": keys, "b": groups[rows]}).drop_duplicates())
    copies = apart - len(pd.unique(keys))
    if copies < max(1, 0.01 * total) or copies <= 2 * _chance_copies(table, names, total):
        return []
    text = (
        f"{count(copies, 'row')} of {total:,} ({copies / total:.0%}) {'repeat' if copies > 1 else 'repeats'} "
        "another row in every feature. Copies can land on both sides of a split and flatter the scores. "
        "Remove them if they are the same case entered again."
    )
    return [Finding("duplicates", text)]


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


def _likely_groups(table: Table, labels: Labels, rows: Ints) -> list[Finding]:
    rows = rows[:100_000]  # not at random: that would pull the groups apart
    found = {}
    for column in table.columns:
        words = name_words(column.name)
        named = is_key_name(column.name) or bool(words and words[-1] in _GROUP_WORDS)
        if column.kind not in ("identifier", "categorical") and not (named and column.kind == "numeric"):
            continue
        values = table.frame[column.name]
        if column.kind == "categorical" and len(values.cat.categories) < 10:
            continue
        values = values.iloc[rows]
        stems = shared_stems(values)
        codes, distinct = pd.factorize(values if stems is None else stems)
        classes, codes = labels.codes[rows][codes >= 0], codes[codes >= 0]
        if not max(10, 2 * len(labels.classes)) <= len(distinct) <= len(codes) / 1.5:
            continue
        if (named and stems is None) or _share_a_class(codes, classes):
            found[column.name] = (len(distinct), stems is not None)
    return [_group_finding(found, len(rows))] if found else []


def _share_a_class(codes: Ints, classes: Ints) -> bool:
    """Whether rows of one group nearly always agree, far more than any two rows do."""
    sizes = np.bincount(codes).astype(float)
    cells = np.unique(codes * (classes.max() + 1) + classes, return_counts=True)[1].astype(float)
    agree = (cells * (cells - 1)).sum() / (sizes * (sizes - 1)).sum()
    chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
    return bool(1 - agree < 0.1 * (1 - chance))


def _group_finding(found: dict[str, tuple[int, bool]], rows: int) -> Finding:
    name, *others = sorted(found, key=lambda name: not is_key_name(name))
    groups, by_stem = found[name]
    text = (
        f"{quote(name)}{', without its last part,' * by_stem} looks like a group, such as a person measured "
        f"more than once: {groups:,} values in {rows:,} rows. Set it as the group column, so that the rows "
        "of one group stay on one side of each split."
    )
    return Finding("group", text + (f" The same goes for {listing(others)}." if others else ""), name)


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


def _few_rows(labels: Labels, features: int) -> list[Finding]:
    counts = labels.counts
    rows, thin = sum(counts.values()), [name for name, size in counts.items() if size < 20]
    if rows < 100 or rows < features:
        cause = f"There are only {count(rows, 'row')} for {count(features, 'feature')}"
    elif thin:
        cause = f"There are fewer than 20 rows of {listing(thin)}"
    else:
        return []
    return [Finding("few_rows", f"{cause}, so scores will vary a lot between splits. Read the verdict as a hint.")]
