"""Finds a feature that restates one with a direction, as the monthly income restates the yearly.

The two rise together in every real row, so a model could go against the direction through the twin.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import numeric_cells, rank_correlation, shuffle_rows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ShareDirection
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tables.infinities import with_stand_ins

_MIN_CORRELATION = 0.97
_MAX_ROWS = 5_000
_MIN_ROWS = 20


def twin_repairs(cells: Cells, signs: Mapping[str, int], possible_twins: Collection[str]) -> list[Repair]:
    """Return a repair for each of the `possible_twins` that restates a column with a sign in `signs`."""
    n_rows = len(next(iter(cells.values())))
    rows = shuffle_rows(np.arange(n_rows), _MAX_ROWS)
    directed = {name: _read_in_order(cells[name][rows]) for name in signs}

    repairs = []
    for name in possible_twins:
        numbers = _read_in_order(cells[name][rows])
        for directed_name, directed_numbers in directed.items():
            way = _find_way_together(directed_numbers, numbers)
            if way:
                template = "$column restates $names" if way > 0 else "$column restates $names the other way round"
                finding = Notice("twin", template, name, names=(directed_name,))
                action = "it takes that column's direction" if way > 0 else "it takes the opposite direction"
                repairs.append(Repair((name,), finding, action, (ShareDirection(name, way * signs[directed_name]),)))
                break
    return repairs


def _read_in_order(cells: object) -> Floats:
    """Return numbers in the order of a column's numbers, dates or ordered levels, with NaN for a gap."""
    numbers = numeric_cells(pd.Series(cells))
    if isinstance(cells, pd.Categorical):
        return np.where(numbers < 0, np.nan, numbers)
    return with_stand_ins(numbers)


def _find_way_together(first: Floats, second: Floats) -> int:
    """Return 1 if one column restates the other, -1 if it does so the other way round, and else 0."""
    is_known = ~np.isnan(first) & ~np.isnan(second)
    if is_known.sum() < _MIN_ROWS:
        return 0
    first = first[is_known]
    second = second[is_known]
    correlation = rank_correlation(first, second)
    way = int(np.sign(correlation))
    if abs(correlation) >= _MIN_CORRELATION:
        return way

    # Bands of a column, or a flag for its high values, correlate less, but never move against it.
    for fine, coarse in ((first, way * second), (way * second, first)):
        in_order = np.lexsort((-coarse, fine))
        if np.all(np.diff(coarse[in_order]) >= 0):
            return way
    return 0
