"""A column's spread in a few bins, which say nothing of any single row."""

import math
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import round_between
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Role

_MAX_NUMBER_BINS = 10
_MAX_FULL_LEVEL_BINS = 50  # so a bin of levels is full once it holds a fiftieth of the rows
_MIN_ROWS_IN_BIN = 10
# Beyond these widths of a range, the powers of ten that round its ends come close to the limits of a float.
_MIN_WIDTH = 1e-300
_MAX_WIDTH = 1e300


@dataclass(frozen=True)
class ColumnSummary:
    """How many training rows fell into each bin. The last two bins are for unseen levels and for gaps.

    Numbers, or the part of a date that `role` names, are binned by `edges`, and a value outside `low` to `high` is far
    from all that training saw. A category has a bin for each of its levels in `level_bins`; rare levels share one.
    """

    name: str
    role: Role
    counts: tuple[int, ...]
    edges: tuple[float, ...] = ()
    level_bins: tuple[int, ...] = ()
    low: float | None = None
    high: float | None = None

    @property
    def is_flag(self) -> bool:
        """Whether the column held only 0 and 1. A count, or a share between the two, has other edges or far limits."""
        return self.edges == (0.5,) and (self.low, self.high) == _find_far_limits(np.array([0.0, 1.0]))

    @property
    def n_rows(self) -> int:
        """The number of training rows."""
        return sum(self.counts)

    @property
    def n_unseen(self) -> int:
        """The training rows whose level was so rare that it stands for those that training did not see."""
        return self.counts[-2]

    @property
    def n_gaps(self) -> int:
        """The training rows with a gap."""
        return self.counts[-1]

    def count_rows(self, columns: Columns) -> Ints:
        """Return how many of the rows in `columns` fall into each bin."""
        n_bins = len(self.counts)
        unseen_bin = n_bins - 2
        gap_bin = n_bins - 1
        if self.role == "set":
            # The codes OTHER and GAP are -2 and -1, so they pick the last two entries.
            bin_of_code = np.array([*self.level_bins, unseen_bin, gap_bin])
            bins = bin_of_code[columns.arrays[self.name]]
        else:
            values = columns.measured(self.name, self.role)
            bins = np.where(np.isnan(values), gap_bin, np.searchsorted(self.edges, values))
        return np.bincount(bins, minlength=n_bins)


def summarise_column(columns: Columns, name: str, role: Role) -> ColumnSummary:
    """Return the summary of one column of the training rows. `role` is `set` for a category."""
    if role == "set":
        return _summarise_levels(columns, name)
    return _summarise_values(columns, name, role)


def _summarise_levels(columns: Columns, name: str) -> ColumnSummary:
    codes = columns.arrays[name]
    level_sizes = np.bincount(codes[codes >= 0], minlength=len(columns.inputs[name].levels))
    level_bins = _bin_levels(level_sizes)

    # New rows bring unseen levels about as often as training had levels of one row (Good and Turing). So the rows of
    # such levels are counted as unseen, and not in their level's bin.
    repeated_sizes = np.where(level_sizes > 1, level_sizes, 0)
    counts = np.bincount(level_bins, weights=repeated_sizes, minlength=1).astype(int).tolist()
    n_unseen = int((level_sizes == 1).sum() + (codes == OTHER).sum())
    n_gaps = int((codes == GAP).sum())
    return ColumnSummary(name, "set", counts=(*counts, n_unseen, n_gaps), level_bins=tuple(level_bins.tolist()))


def _summarise_values(columns: Columns, name: str, role: Role) -> ColumnSummary:
    values = columns.measured(name, role)
    sorted_values = np.sort(values[~np.isnan(values)])
    edges = _choose_edges(sorted_values)
    counts = np.bincount(np.searchsorted(edges, sorted_values), minlength=len(edges) + 1).tolist()
    n_unseen = 0
    n_gaps = len(values) - len(sorted_values)

    # A month, a weekday or an hour has no far limits.
    low = None
    high = None
    if role in ("value", "date"):
        low, high = _find_far_limits(sorted_values)
    return ColumnSummary(name, role, counts=(*counts, n_unseen, n_gaps), edges=edges, low=low, high=high)


def _bin_levels(level_sizes: Ints) -> Ints:
    """Return each level's bin. Bins are filled from the commonest level down, each until it has enough rows."""
    enough_rows = max(_MIN_ROWS_IN_BIN, level_sizes.sum() / _MAX_FULL_LEVEL_BINS)
    level_bins = np.zeros(len(level_sizes), np.intp)
    current_bin = 0
    rows_in_bin = 0
    for level in np.argsort(-level_sizes, kind="stable"):
        if rows_in_bin >= enough_rows:
            current_bin += 1
            rows_in_bin = 0
        level_bins[level] = current_bin
        rows_in_bin += level_sizes[level]
    return level_bins


def _choose_edges(sorted_values: Floats) -> tuple[float, ...]:
    """Return round numbers near the deciles, each between two values."""
    # A cut is the number of values below an edge. It cannot part equal values.
    possible_cuts = np.flatnonzero(sorted_values[1:] > sorted_values[:-1]) + 1
    if not len(possible_cuts):
        return ()

    n_values = len(sorted_values)
    edges = []
    last_cut = 0
    for decile in n_values * np.arange(1, _MAX_NUMBER_BINS) / _MAX_NUMBER_BINS:
        cut = int(possible_cuts[np.abs(possible_cuts - decile).argmin()])
        if min(cut - last_cut, n_values - cut) >= _MIN_ROWS_IN_BIN:
            edges.append(round_between(float(sorted_values[cut - 1]), float(sorted_values[cut])))
            last_cut = cut
    return tuple(edges)


def _find_far_limits(sorted_values: Floats) -> tuple[float | None, float | None]:
    """Return the range, widened by half its width on each side and rounded outwards, so that it gives away neither end.

    There are no limits if there are no values, or if they are all the same.
    """
    if not len(sorted_values):
        return None, None
    smallest = float(sorted_values[0])
    largest = float(sorted_values[-1])
    width = largest - smallest
    if not _MIN_WIDTH < width < _MAX_WIDTH:
        return None, None

    # Both ends are rounded at the width's first digit. The last rounding only drops the noise of the division.
    n_decimals = -math.floor(math.log10(width))
    scale = 10.0**n_decimals
    low = math.floor((smallest - width / 2) * scale) / scale
    high = math.ceil((largest + width / 2) * scale) / scale
    return round(low, n_decimals), round(high, n_decimals)
