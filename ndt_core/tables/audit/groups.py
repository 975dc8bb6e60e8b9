"""Rows that belong together, such as the visits of one patient."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.tables.table import Table
from ndt_core.tables.target import find_column
from ndt_core.tables.wording import count, quote

_STEM = r"^(.*[^\W_])[-_./# ][^-_./# ]{1,8}$"


def group_codes(table: Table, column: str) -> tuple[Ints, tuple[str, ...]]:
    """A group number for each row, counting from 0, and notices. A gap is a group of its own."""
    name = find_column(table, column).name
    values = table.frame[name]
    notices = []
    stems = shared_stems(values)
    if stems is not None:
        row = int(values.notna().argmax())
        notices.append(
            f"Every value of {quote(name)} is different, so rows are grouped by what comes before the last "
            f"part: {quote(values.iloc[row])} is in group {quote(stems.iloc[row])}. "
            f"That makes {count(stems.nunique(), 'group')}."
        )
    codes, distinct = pd.factorize(values if stems is None else stems)
    gaps = codes < 0
    if len(distinct) == (~gaps).sum():
        notices.append(f"No two rows share a value of {quote(name)}, so grouping by it changes nothing.")
    if gaps.any():
        codes = np.where(gaps, len(distinct) + np.cumsum(gaps) - 1, codes)
        notices.append(f"{quote(name)} is missing in {count(int(gaps.sum()), 'row')}; each is a group of its own.")
    return codes.astype(np.int64), tuple(notices)


def shared_stems(values: pd.Series) -> pd.Series | None:
    """Each value without its last part, where values are all different and those stems repeat."""
    if values.dtype != "category" or values.nunique() < values.count():
        return None
    if values.dropna().iloc[:200].astype("str").str.fullmatch(_STEM).sum() < 0.9 * min(200, values.count()):
        return None
    stems = values.astype("str").str.replace(_STEM, r"\1", regex=True)
    return stems if 2 <= stems.nunique() <= values.count() / 1.5 else None
