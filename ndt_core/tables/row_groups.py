"""Numbers the groups of rows that a column names, such as the visits of one patient."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.tables.table import Table, find_column

MIN_MEAN_GROUP_SIZE = 1.5

# A stem, then a separator and a last part of up to eight characters, as in "ann_1".
_STEM_AND_LAST_PART = r"^(.*[^\W_])[-_./# ][^-_./# ]{1,8}$"
_VALUES_TRIED_FOR_STEMS = 200


def group_codes(table: Table, column: str) -> tuple[Ints, tuple[Notice, ...]]:
    """Return a group number for each row, counting from 0, and notices. A gap is a group of its own."""
    name = find_column(table, column).name
    values = table.frame[name]
    notices = []

    stems = find_shared_stems(values)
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


def find_shared_stems(values: pd.Series) -> pd.Series | None:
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
    if 2 <= stems.nunique() <= n_values / MIN_MEAN_GROUP_SIZE:
        return stems
    return None
