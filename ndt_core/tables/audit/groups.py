"""Rows that belong together, such as the visits of one patient."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.tables.kinds import is_key_name, name_words
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.values import NumericTarget

_STEM = r"^(.*[^\W_])[-_./# ][^-_./# ]{1,8}$"
_GROUP_WORDS = {
    *("subject", "patient", "participant", "person", "individual", "user", "customer", "client", "speaker"),
    *("household", "family", "session", "batch", "device", "animal", "specimen", "site", "group"),
}


def group_codes(table: Table, column: str) -> tuple[Ints, tuple[Notice, ...]]:
    """A group number for each row, counting from 0, and notices. A gap is a group of its own."""
    name = find_column(table, column).name
    values = table.frame[name]
    notices = []
    stems = shared_stems(values)
    if stems is not None:
        row = int(values.notna().argmax())
        words = (
            "Every value of $column is different, so rows are grouped by what comes before the last part"
            "<: $quoted[0] is in group $quoted[1]>. That makes $groups."
        )
        notices.append(Notice("groups", words, name, {"groups": stems.nunique()}, (values.iloc[row], stems.iloc[row])))
    codes, distinct = pd.factorize(values if stems is None else stems)
    gaps = codes < 0
    if len(distinct) == (~gaps).sum():
        words = "No two rows share a value of $column, so grouping by it changes nothing."
        notices.append(Notice("groups", words, name))
    if gaps.any():
        codes = np.where(gaps, len(distinct) + np.cumsum(gaps) - 1, codes)
        words = "$column is missing in $rows; each is a group of its own."
        notices.append(Notice("groups", words, name, {"rows": int(gaps.sum())}))
    return codes.astype(np.int64), tuple(notices)


def shared_stems(values: pd.Series) -> pd.Series | None:
    """Each value without its last part, where values are all different and those stems repeat."""
    if values.dtype != "category" or values.nunique() < values.count():
        return None
    if values.dropna().iloc[:200].astype("str").str.fullmatch(_STEM).sum() < 0.9 * min(200, values.count()):
        return None
    stems = values.astype("str").str.replace(_STEM, r"\1", regex=True)
    return stems if 2 <= stems.nunique() <= values.count() / 1.5 else None


def likely_groups(table: Table, target: Labels | NumericTarget, rows: Ints) -> dict[str, tuple[int, bool]]:
    """The columns that seem to group these rows, each with its number of groups and whether those are stems."""
    fewest = max(10, 2 * len(target.classes)) if isinstance(target, Labels) else 10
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
        known, codes = rows[codes >= 0], codes[codes >= 0]
        if not fewest <= len(distinct) <= len(codes) / 1.5:
            continue
        if (named and stems is None) or _share_the_target(codes, target, known):
            found[column.name] = (len(distinct), stems is not None)
    return found


def _share_the_target(codes: Ints, target: Labels | NumericTarget, rows: Ints) -> bool:
    if isinstance(target, Labels):
        return _share_a_class(codes, target.codes[rows])
    ranks = pd.Series(target.values[rows]).rank().to_numpy()
    sizes = np.bincount(codes)
    within = ((ranks - (np.bincount(codes, ranks) / sizes)[codes]) ** 2).sum() / (len(codes) - len(sizes))
    return bool(within < 0.1 * ranks.var())


def _share_a_class(codes: Ints, classes: Ints) -> bool:
    """Whether rows of one group nearly always agree, far more than any two rows do."""
    sizes = np.bincount(codes).astype(float)
    cells = np.unique(codes * (classes.max() + 1) + classes, return_counts=True)[1].astype(float)
    agree = (cells * (cells - 1)).sum() / (sizes * (sizes - 1)).sum()
    chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
    return bool(1 - agree < 0.1 * (1 - chance))
