"""Numbers the groups of rows that a column names, such as the visits of one patient."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.tables.table import Table, find_column

MIN_MEAN_GROUP_SIZE = 1.5

# A stem, then a separator and a last part of up to eight characters, as in "ann_1".
_STEM_AND_LAST_PART = r"^(.*[^\W_])[-_./# ][^-_./# ]{1,8}$"
_VALUES_TRIED_FOR_STEMS = 200

_HASH_MULTIPLIER = np.uint64(1_000_003)  # a prime, with which the hashes of a row's cells are combined
_COLUMNS_BETWEEN_PRUNINGS = 4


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
    if len(values.cat.categories) < n_values or values.nunique() < n_values:
        return None

    # Nearly all of the first values must have a last part.
    first_values = values.dropna().iloc[:_VALUES_TRIED_FOR_STEMS].astype("str")
    if first_values.str.fullmatch(_STEM_AND_LAST_PART).sum() < 0.9 * len(first_values):
        return None

    stems = values.astype("str").str.replace(_STEM_AND_LAST_PART, r"\1", regex=True)
    if 2 <= stems.nunique() <= n_values / MIN_MEAN_GROUP_SIZE:
        return stems
    return None


def number_alike_rows(table: Table, names: Sequence[str], rows: Ints) -> Ints:
    """Return a number for each of `rows`, counting from 0, that it shares with those equal in all the columns named."""
    # Hash the rows column by column. A row whose hash is already unique needs no more columns, and is dropped.
    places = np.arange(len(rows))
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for n_hashed, name in enumerate(names, start=1):
        column = table.frame[name]
        cells = column.array.codes if column.dtype == "category" else column.to_numpy()
        hashes = hashes * _HASH_MULTIPLIER + pd.util.hash_array(cells[rows[places]], categorize=False)
        if n_hashed % _COLUMNS_BETWEEN_PRUNINGS == 0 or n_hashed == len(names):
            has_twin = pd.Series(hashes).duplicated(keep=False).to_numpy()
            places = places[has_twin]
            hashes = hashes[has_twin]

    # The rows that have a twin are numbered first, and the others go on from there.
    twin_numbers, distinct = pd.factorize(hashes)
    is_alone = np.ones(len(rows), bool)
    is_alone[places] = False
    numbers = len(distinct) + np.cumsum(is_alone) - 1
    numbers[places] = twin_numbers
    return numbers


def join_groups(first: Ints, second: Ints) -> Ints:
    """Return the smallest groups that part no group of either numbering of the rows."""
    # Each group is a node, and each row links its two groups.
    n_first = first.max() + 1
    n_nodes = n_first + second.max() + 1
    links = scipy.sparse.coo_array((np.ones(len(first), bool), (first, n_first + second)), shape=(n_nodes, n_nodes))
    _, component_of_node = scipy.sparse.csgraph.connected_components(links, directed=False)
    return component_of_node[first].astype(np.int64)
