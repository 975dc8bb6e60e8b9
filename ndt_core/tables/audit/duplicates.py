"""Finds rows that were entered more than once."""

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.tables.audit.leaks import plain_cells
from ndt_core.tables.table import Table


def count_copies(table: Table, names: list[str], rows: Ints, groups: Ints | None) -> int:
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
