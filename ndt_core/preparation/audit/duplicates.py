"""Finds rows that repeat another in every feature, more often than chance explains.

The copies are counted, and compared with the number that rows of independent columns would give. A few coarse columns
cannot help repeating, and that is no fault of the table.
"""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import numeric_cells
from ndt_core.tables.table import Table

# Copies are reported if they are at least this share of the rows, and more than this many times what chance gives.
_MIN_SHARE = 0.01
_MIN_TIMES_CHANCE = 2

_HASH_MULTIPLIER = np.uint64(1_000_003)  # a prime, with which the hashes of a row's cells are combined
_COLUMNS_BETWEEN_PRUNINGS = 8
_MAX_ROWS_FOR_CHANCE = 20_000


def duplicate_notices(table: Table, names: list[str], rows: Ints, groups: Ints | None) -> list[Notice]:
    """Return a warning if many of `rows` repeat another in all the columns named.

    `groups` gives a group for each row of the table, if the splits keep groups together.
    """
    n_rows = len(rows)
    n_copies = _count_copies(table, names, rows, groups)
    if n_copies < max(1, _MIN_SHARE * n_rows):
        return []
    if n_copies <= _MIN_TIMES_CHANCE * _estimate_chance_copies(table, names, n_rows):
        return []

    verb = "repeat" if n_copies > 1 else "repeats"
    template = (
        f"$rows of #all ({n_copies / n_rows:.0%}) {verb} another row in every feature. Copies can land on both sides "
        "of a split and flatter the scores. Remove them if they are the same case entered again."
    )
    return [Notice("duplicates", template, counts={"rows": n_copies, "all": n_rows})]


def _count_copies(table: Table, names: list[str], rows: Ints, groups: Ints | None) -> int:
    """Return how many of `rows` repeat an earlier one in all the columns named, and could be split from it."""
    if not names:
        return 0

    # Hash the rows column by column. A row whose hash is already unique needs no more columns, and is dropped.
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for n_hashed, name in enumerate(names, start=1):
        cells = numeric_cells(table.frame[name])[rows]
        hashes = hashes * _HASH_MULTIPLIER + pd.util.hash_array(cells)
        if n_hashed % _COLUMNS_BETWEEN_PRUNINGS == 0 or n_hashed == len(names):
            has_twin = pd.Series(hashes).duplicated(keep=False).to_numpy()
            rows = rows[has_twin]
            hashes = hashes[has_twin]
            if not len(rows):
                return 0

    n_originals = len(pd.unique(hashes))
    if groups is None:
        return len(rows) - n_originals
    # Copies within one group stay on one side of every split, so they count as one row.
    one_for_each_group = pd.DataFrame({"hash": hashes, "group": groups[rows]}).drop_duplicates()
    return len(one_for_each_group) - n_originals


def _estimate_chance_copies(table: Table, names: list[str], n_rows: int) -> float:
    """Return about how many copies there would be among `n_rows` rows if the columns named were independent.

    Two rows then match with a probability p, the product over the columns of the share of pairs that match there.
    That is as if rows were drawn from 1 / p equally likely ones, of which n draws give (1 - exp(-n p)) / p different
    ones. All the other draws are copies.
    """
    stride = 1 + len(table.frame) // _MAX_ROWS_FOR_CHANCE
    match_probability = 1.0
    for name in names:
        cells = numeric_cells(table.frame[name])[::stride]
        value_counts = np.unique(cells, return_counts=True)[1].astype(float)
        n_matching_pairs = (value_counts * (value_counts - 1)).sum()
        n_pairs = len(cells) * (len(cells) - 1)
        match_probability *= n_matching_pairs / max(1, n_pairs)
        # Once not even one pair is expected to match, further columns can only confirm it.
        if match_probability * n_rows * n_rows < 0.01:
            return 0.0
    n_different = -np.expm1(-n_rows * match_probability) / match_probability
    return n_rows - n_different
