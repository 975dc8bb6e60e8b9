"""Finds a heavy tail in a numeric target, which would sway its scores."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.preparation.proposals import Proposal, UseAbsoluteError
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.values import NumericTarget, make_values

# A tail is heavy if the furthest 1% of the rows carry more than this share of the variance. In a normal
# distribution they carry 8%.
_HEAVY_TAIL_SHARE = 0.5


def make_audited_values(table: Table, target: str) -> NumericTarget:
    """Return the numbers of the column `target`, with any warning about its extreme values among their notices."""
    numbers = make_values(table, target)
    name = find_column(table, target).name
    heavy_tail = _heavy_tail_notices(name, numbers.values[numbers.is_known])
    return replace(numbers, notices=(*numbers.notices, *heavy_tail))


def _heavy_tail_notices(name: str, values: Floats) -> list[Notice]:
    """Return a warning if the 1% of the rows that lie furthest from the mean carry most of the variance."""
    scaled = values / np.abs(values).max()  # so that huge values do not overflow when squared
    squared_deviations = (scaled - scaled.mean()) ** 2
    largest_first = np.sort(squared_deviations)[::-1]
    n_furthest = math.ceil(len(values) / 100)
    cumulative_shares = np.cumsum(largest_first[:n_furthest]) / largest_first.sum()
    if cumulative_shares[-1] <= _HEAVY_TAIL_SHARE:
        return []

    # The warning names the fewest rows that pass the threshold.
    n_rows = int((cumulative_shares > _HEAVY_TAIL_SHARE).argmax()) + 1
    verb = "carry" if n_rows > 1 else "carries"
    template = (
        f"Just $rows of #all {verb} {cumulative_shares[n_rows - 1]:.0%} of the variance of $column, "
        "so R² will mostly measure how well the extremes are predicted. "
        "Check them for mistakes, or choose the absolute-error score, which they sway less."
    )
    counts = {"rows": n_rows, "all": len(values)}
    return [Proposal("heavy tail", template, name, counts=counts, remedy=UseAbsoluteError())]
