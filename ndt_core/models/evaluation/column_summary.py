"""A column's spread in a few bins, which say nothing of any single row."""

import math
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import round_between
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Role

_BINS = 10
_FEWEST_ROWS = 10  # in a bin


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
        """Whether it held only 0 and 1. A count, or a share between the two, has other edges or far limits."""
        return self.edges == (0.5,) and (self.low, self.high) == _far_limits(np.array([0.0, 1.0]))

    def count(self, columns: Columns) -> Ints:
        """How many of these rows fall into each bin."""
        size = len(self.counts)
        if self.role == "set":
            bins = np.array([*self.level_bins, size - 2, size - 1])[columns.arrays[self.name]]
        else:
            values = columns.measured(self.name, self.role)
            bins = np.where(np.isnan(values), size - 1, np.searchsorted(self.edges, values))
        return np.bincount(bins, minlength=size)


def summarise_column(columns: Columns, name: str, role: Role) -> ColumnSummary:
    """`role` is `set` for a category."""
    if role == "set":
        codes = columns.arrays[name]
        sizes = np.bincount(codes[codes >= 0], minlength=len(columns.inputs[name].levels))
        bins = _level_bins(sizes)
        # New rows bring unseen levels about as often as training had levels of one row (Good and Turing).
        counts = np.bincount(bins, np.where(sizes > 1, sizes, 0), minlength=1).astype(int).tolist()
        counts += [int((sizes == 1).sum() + (codes == OTHER).sum()), int((codes == GAP).sum())]
        return ColumnSummary(name, role, tuple(counts), level_bins=tuple(bins.tolist()))
    values = columns.measured(name, role)
    known = np.sort(values[~np.isnan(values)])
    edges = _edges(known)
    counts = [
        *np.bincount(np.searchsorted(edges, known), minlength=len(edges) + 1).tolist(),
        0,
        len(values) - len(known),
    ]
    low, high = _far_limits(known) if role in ("value", "date") else (None, None)
    return ColumnSummary(name, role, tuple(counts), edges, low=low, high=high)


def _level_bins(sizes: Ints) -> Ints:
    """Fills bins with levels, from the commonest down, until each holds a fiftieth of the rows."""
    bins, enough, current, filled = np.zeros(len(sizes), np.intp), max(_FEWEST_ROWS, sizes.sum() / 50), 0, 0
    for level in np.argsort(-sizes, kind="stable"):
        if filled >= enough:
            current, filled = current + 1, 0
        bins[level], filled = current, filled + sizes[level]
    return bins


def _edges(ordered: Floats) -> tuple[float, ...]:
    """Round numbers near the deciles, each between two values."""
    cuts, chosen = np.flatnonzero(ordered[1:] > ordered[:-1]) + 1, [0]
    for wanted in len(ordered) * np.arange(1, _BINS) / _BINS if len(cuts) else ():
        cut = int(cuts[np.abs(cuts - wanted).argmin()])
        if min(cut - chosen[-1], len(ordered) - cut) >= _FEWEST_ROWS:
            chosen.append(cut)
    return tuple(round_between(float(ordered[cut - 1]), float(ordered[cut])) for cut in chosen[1:])


def _far_limits(ordered: Floats) -> tuple[float | None, float | None]:
    """The range, widened by half its width on each side and rounded outwards, so that it gives away neither end."""
    width = float(ordered[-1]) - float(ordered[0]) if len(ordered) else 0.0
    if not 1e-300 < width < 1e300:
        return None, None
    digits = -math.floor(math.log10(width))
    low, high = (float(ordered[0]) - width / 2) * 10.0**digits, (float(ordered[-1]) + width / 2) * 10.0**digits
    return round(math.floor(low) / 10.0**digits, digits), round(math.ceil(high) / 10.0**digits, digits)
