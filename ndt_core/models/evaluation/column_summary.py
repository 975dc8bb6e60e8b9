"""A column's spread in a few bins, which say nothing of any single row."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.models.condition import round_between
from ndt_core.models.evaluation.chance import Tally
from ndt_core.models.evaluation.magnitudes import Magnitudes, summarise_magnitudes
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Role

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
    Where rows have weights, the counts are their weighted shares of all the rows, and `unweighted` holds the plain
    counts of the last two bins.
    """

    name: str
    role: Role
    counts: tuple[int, ...]
    edges: tuple[float, ...] = ()
    level_bins: tuple[int, ...] = ()
    low: float | None = None
    high: float | None = None
    magnitudes: Magnitudes | None = None  # of a number. An earlier release kept none.
    unweighted: tuple[int, ...] = ()

    @property
    def is_flag(self) -> bool:
        """Whether the column held only 0 and 1. A count, or a share between the two, has other edges or far limits."""
        return self.edges == (0.5,) and (self.low, self.high) == _find_far_limits(np.array([0.0, 1.0]))

    @property
    def n_rows(self) -> int:
        """The number of training rows."""
        return sum(self.counts)

    @property
    def unseen(self) -> Tally:
        """The training rows whose level was so rare that it stands for those that training did not see."""
        return self._tally_bin(-2)

    @property
    def gaps(self) -> Tally:
        """The training rows with a gap."""
        return self._tally_bin(-1)

    def _tally_bin(self, place: int) -> Tally:
        """Return the rows in one of the last two bins, with or without their weights, whichever gives more.

        A batch to be scored may come from the whole population, or be sampled as training was.
        """
        n_marked = self.counts[place]
        if self.unweighted:
            n_marked = max(n_marked, self.unweighted[place])
        return Tally(min(n_marked, self.n_rows), self.n_rows)

    def count_rows(self, columns: Columns, sample_weight: Weights = None) -> Floats:
        """Return how many of the rows in `columns` fall into each bin."""
        if self.role == "set":
            bins = _find_level_bins(columns.arrays[self.name], self.level_bins, len(self.counts))
        else:
            bins = _find_value_bins(columns.exact(self.name, self.role), self.edges)
        return count_bins(bins, len(self.counts), sample_weight)

    def mark_far_values(self, values: Floats) -> Mask:
        """Return which values are far from all that training saw."""
        if self.low is None or self.high is None:
            return np.zeros(len(values), bool)
        return (values < self.low) | (values > self.high)


def summarise_column(columns: Columns, name: str, role: Role, sample_weight: Weights = None) -> ColumnSummary:
    """Return the summary of one column of the training rows. `role` is `set` for a category.

    The bins are drawn without the weights, so that each holds enough real rows.
    """
    if role == "set":
        summary, bins = _summarise_levels(columns, name)
    else:
        summary, bins = _summarise_values(columns, name, role, sample_weight)
    if sample_weight is None:
        return summary
    weighted_counts = count_bins(bins, len(summary.counts), sample_weight)
    return replace(summary, counts=round_counts(weighted_counts), unweighted=summary.counts[-2:])


def count_bins(bins: Ints, n_bins: int, sample_weight: Weights) -> Floats:
    """Return the number of rows in each bin. With weights, it is the bin's weighted share of all the rows."""
    if sample_weight is None:
        return np.bincount(bins, minlength=n_bins).astype(float)
    return np.bincount(bins, sample_weight / sample_weight.mean(), minlength=n_bins).astype(float)


def round_counts(counts: Floats) -> tuple[int, ...]:
    """Return counts as whole numbers. A bin with rows of little weight does not become empty."""
    rounded = np.maximum(counts.round(), counts > 0)
    return tuple(rounded.astype(int).tolist())


def _find_level_bins(codes: Ints, level_bins: tuple[int, ...], n_bins: int) -> Ints:
    # The codes OTHER and GAP are -2 and -1, so they pick the last two entries.
    bin_of_code = np.array([*level_bins, n_bins - 2, n_bins - 1])
    return bin_of_code[codes]


def _find_value_bins(values: Floats, edges: tuple[float, ...]) -> Ints:
    gap_bin = len(edges) + 2
    return np.where(np.isnan(values), gap_bin, np.searchsorted(edges, values))


def _summarise_levels(columns: Columns, name: str) -> tuple[ColumnSummary, Ints]:
    """Return a category's summary with unweighted counts, and the bin of each row."""
    codes = columns.arrays[name]
    level_sizes = np.bincount(codes[codes >= 0], minlength=len(columns.inputs[name].levels))
    level_bins = _bin_levels(level_sizes)
    n_bins = int(level_bins.max(initial=0)) + 3

    # New rows bring unseen levels about as often as training had levels of one row (Good and Turing). So the rows of
    # such levels are counted as unseen, as are those of the levels that were too rare for the model to keep.
    counted_bins = np.where(level_sizes > 1, level_bins, n_bins - 2)
    bins = _find_level_bins(codes, tuple(counted_bins.tolist()), n_bins)
    counts = tuple(np.bincount(bins, minlength=n_bins).tolist())
    return ColumnSummary(name, "set", counts, level_bins=tuple(level_bins.tolist())), bins


def _summarise_values(columns: Columns, name: str, role: Role, sample_weight: Weights) -> tuple[ColumnSummary, Ints]:
    """Return the summary of numbers or dates with unweighted counts, and the bin of each row."""
    values = columns.measured(name, role)
    sorted_values = np.sort(values[np.isfinite(values)])
    edges = choose_edges(sorted_values)
    bins = _find_value_bins(values, edges)
    counts = tuple(np.bincount(bins, minlength=len(edges) + 3).tolist())

    # A month, a weekday or an hour has no far limits, and only a number has a unit.
    low = None
    high = None
    if role in ("value", "date"):
        low, high = _find_far_limits(sorted_values)
    magnitudes = None
    if role == "value":
        magnitudes = summarise_magnitudes(columns.arrays[name], sample_weight)
    return ColumnSummary(name, role, counts, edges=edges, low=low, high=high, magnitudes=magnitudes), bins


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


def choose_edges(sorted_values: Floats) -> tuple[float, ...]:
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
