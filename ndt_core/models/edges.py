"""The round numbers at which a column's bands may start. They are settled first, so the card is scored as it reads.

A band starts at its edge. So an edge parts the values `low` and `high` if it is above `low` and at most `high`.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.bands import Manner
from ndt_core.tables.encoding.features import Input, Role

# Edges are offered near two sets of quantiles. One near a coarse quantile is rounder, and costs less.
_COARSE_QUANTILES = 12
_FINE_QUANTILES = 36

_STAIRCASE_BANDS = 5
# The stretches of a column that a staircase may span, each from one quantile to another.
_FULL_STRETCH = (0.02, 0.98)
_STRETCHES = (_FULL_STRETCH, (0.02, 0.5), (0.5, 0.98), (0.2, 0.8))

_CLOCK_STEPS = (86_400, 21_600, 3_600, 1_800, 900, 300, 60, 30, 10)  # seconds
_CALENDAR_STEPS = (12, 6, 3, 1)  # months

# Outside these widths, the powers of 10 that rounding tries come near the limits of a float.
_NARROWEST = 1e-290
_WIDEST = 1e290
_LARGEST_COUNT = 1e15

# A function of `low`, `high` and a value between them. It returns a round edge near that value, which parts the two.
Rounder = Callable[[float, float, float], float]
Staircase = tuple[float, ...]


@dataclass(frozen=True)
class Edges:
    """The edges that a scorecard may use for one column.

    Attributes
    ----------
    all : tuple of float
        Every edge, in rising order.
    coarse : frozenset of float
        The rounder edges among them.
    staircases : dict
        Runs of edges that are offered together, each with whether it spans the whole column.
    manner : {"measure", "count", "flag"}
        How the column's bands are worded.
    """

    all: tuple[float, ...]
    coarse: frozenset[float]
    staircases: dict[Staircase, bool]
    manner: Manner


def _nearest_parting(edges: Iterable[float], low: float, high: float, near: float) -> float | None:
    """Return the edge nearest to `near` among those that part `low` and `high`, or `None` if none does."""
    parting = [edge for edge in edges if low < edge <= high]
    if not parting:
        return None
    nearest = min(parting, key=lambda edge: abs(edge - near))
    return nearest + 0.0  # never -0.0


def _nearest_multiple(step: float, low: float, high: float, near: float, decimals: int = 0) -> float | None:
    """Return the multiple of `step` next to `near` that parts `low` and `high`, or `None` if neither does."""
    n_steps = math.floor(near / step)
    below = round(n_steps * step, decimals)
    above = round((n_steps + 1) * step, decimals)
    return _nearest_parting((below, above), low, high, near)


def round_number(low: float, high: float, near: float) -> float:
    """Return a multiple of the largest of ... 100, 50, 10, 5, 1, 0.5 ... that has one above `low` and up to `high`.

    >>> round_number(2, 3, 2.5), round_number(1180, 1620, 1400), round_number(0.031, 0.038, 0.032)
    (3.0, 1500.0, 0.035)
    """
    width = high - low
    if not _NARROWEST < width < _WIDEST:
        return high
    # The steps run from well over the width to well under it.
    first_power = math.ceil(math.log10(width)) + 1
    for power in range(first_power, first_power - 4, -1):
        for digit in (5, 1):
            edge = _nearest_multiple(digit * 10.0**power, low, high, near, decimals=-power)
            if edge is not None:
                return edge
    return high


def _round_time(low: float, high: float, near: float) -> float:
    """Return an edge in seconds that is round on a clock, or else a round number."""
    for step in _CLOCK_STEPS:
        edge = _nearest_multiple(step, low, high, near)
        if edge is not None:
            return edge
    return round_number(low, high, near)


def _round_day(low: float, high: float, near: float) -> float:
    """Return an edge in days since 1970: the start of a year, a half-year, a quarter or a month, or else any day."""
    near_day = np.datetime64(math.floor(near), "D")
    near_month = int(near_day.astype("datetime64[M]").astype(np.int64))
    for step in _CALENDAR_STEPS:
        month_before = near_month // step * step
        months = np.array([month_before, month_before + step]).astype("datetime64[M]")
        first_days = months.astype("datetime64[D]").astype(np.int64).tolist()
        edge = _nearest_parting(first_days, low, high, near)
        if edge is not None:
            return edge
    return float(min(max(math.ceil(near), low + 1), high))


def _is_plain_number(source: Input, role: Role) -> bool:
    """Return whether the values are cells that are shown as ordinary numbers, and so no times or parts of a date."""
    return role == "value" and (source.format is None or source.format.display == "number")


def choose_rounder(source: Input, role: Role) -> Rounder:
    """Return the function that finds round values for a column: days, times on a clock, or plain numbers."""
    if role == "date":
        return _round_day
    if role == "value" and not _is_plain_number(source, role):
        return _round_time
    return round_number


def _are_whole(values: Floats) -> bool:
    return bool((values == values.round()).all())


def manner_of(distinct: Floats, source: Input, role: Role) -> Manner:
    """Return how a column's bands are worded, from its distinct values in training, in rising order."""
    if len(distinct) == 0 or not _is_plain_number(source, role):
        return "measure"
    is_count = _are_whole(distinct) and 0 <= distinct[0] <= distinct[-1] < _LARGEST_COUNT
    if not is_count:
        return "measure"
    return "flag" if distinct[-1] == 1 else "count"


def _edges_near_quantiles(sorted_values: Floats, shares: Floats, slack: float, rounder: Rounder) -> list[float]:
    """Return, for each share, a round edge that has about that share of the values below it, give or take `slack`."""
    n_values = len(sorted_values)
    share_ranges = np.column_stack([shares - slack, shares, shares + slack])
    positions = np.clip(share_ranges * n_values, 0, n_values - 1).astype(np.intp)

    edges = []
    for low, near, high in sorted_values[positions].tolist():
        if low == high:
            # So many rows share this value that the edge goes just above it, or if it is the highest, just below.
            first_above = int(np.searchsorted(sorted_values, low, "right"))
            if first_above < n_values:
                high = float(sorted_values[first_above])
                near = high
            else:
                last_below = np.searchsorted(sorted_values, high) - 1
                low = float(sorted_values[last_below])
        edges.append(rounder(low, high, near))
    return edges


def _edges_at_even_quantiles(
    sorted_values: Floats, n_bands: int, slack_in_bands: float, rounder: Rounder
) -> list[float]:
    """Return round edges that part the values into `n_bands` of like size. The slack is a share of one band."""
    shares = np.arange(1, n_bands) / n_bands
    return _edges_near_quantiles(sorted_values, shares, slack_in_bands / n_bands, rounder)


def even_bands(
    sorted_values: Floats, source: Input, role: Role, bands: int, slack_in_bands: float = 0.3
) -> tuple[float, ...]:
    """Return round edges that part a column's sorted values into at most so many bands of like size.

    An edge may move by the share `slack_in_bands` of one band to be rounder.
    """
    if len(sorted_values) == 0 or sorted_values[0] == sorted_values[-1]:
        return ()
    edges = _edges_at_even_quantiles(sorted_values, bands, slack_in_bands, choose_rounder(source, role))
    # Of the edges that part the values alike, only the last is kept, so that no band is empty.
    edges_by_position = {int(sorted_values.searchsorted(edge)): edge for edge in edges}
    return tuple(sorted(edges_by_position.values()))


def _evenly_spaced_edges(low: float, high: float, rounder: Rounder, is_whole: bool) -> list[float]:
    """Return edges that lie a round distance apart, and part `low` to `high` into about `_STAIRCASE_BANDS` bands."""
    width = (high - low) / _STAIRCASE_BANDS
    if not _NARROWEST < width < _WIDEST:
        return []

    # Dates and times are rounded one by one, each by up to a third of a band.
    if rounder is not round_number:
        exact_edges = [low + band * width for band in range(1, _STAIRCASE_BANDS)]
        return [rounder(edge - width / 3, edge + width / 3, edge) for edge in exact_edges]

    # Numbers take the round step that is nearest in ratio to a band's width. Whole numbers take a whole step.
    power = math.floor(math.log10(width))
    factors: tuple[float, ...] = (1, 2, 2.5, 5, 10)
    if is_whole and power < 1:
        factors = (1, 2, 3, 5, 10)
    round_steps = [factor * 10.0**power for factor in factors]
    step = min(round_steps, key=lambda round_step: abs(math.log(round_step / width)))
    if is_whole:
        step = max(step, 1)

    # The edges are consecutive multiples of the step, centred on the middle of the stretch.
    n_edges = _STAIRCASE_BANDS - 1
    middle = low / 2 + high / 2
    first_multiple = round(middle / step - (n_edges - 1) / 2)
    multiples = range(first_multiple, first_multiple + n_edges)
    return [round(multiple * step, 1 - power) + 0.0 for multiple in multiples]


def _find_staircases(sorted_values: Floats, distinct: Floats, rounder: Rounder) -> dict[Staircase, bool]:
    """Return runs of two edges or more, each with whether it spans the whole column.

    Each stretch offers two: one with bands of like width, and one with bands of like size.
    """
    if len(distinct) <= 2:
        return {}
    is_whole = _are_whole(distinct)
    staircases: dict[Staircase, bool] = {}
    for stretch in _STRETCHES:
        first_share, last_share = stretch
        low = sorted_values[int(first_share * len(sorted_values))].item()
        high = sorted_values[int(last_share * len(sorted_values))].item()
        by_width = _evenly_spaced_edges(low, high, rounder, is_whole)

        span = last_share - first_share
        shares = first_share + span * np.arange(1, _STAIRCASE_BANDS) / _STAIRCASE_BANDS
        by_size = _edges_near_quantiles(sorted_values, shares, span / _STAIRCASE_BANDS / 3, rounder)

        for edges in (by_width, by_size):
            parting = {edge for edge in edges if distinct[0] < edge <= distinct[-1]}
            if len(parting) > 1:
                staircases.setdefault(tuple(sorted(parting)), stretch == _FULL_STRETCH)
    return staircases


def _merge_alike(edges: list[float], distinct: Floats) -> dict[float, float]:
    """Return, for each of the edges, the first of them that parts the distinct values in the same place."""
    first_by_position: dict[int, float] = {}
    merged = {}
    for edge, position in zip(edges, distinct.searchsorted(edges), strict=True):
        merged[edge] = first_by_position.setdefault(position, edge)
    return merged


def edges_for(sorted_values: Floats, source: Input, role: Role) -> Edges:
    """Return the edges that a scorecard may use for a column, from its sorted values in training, without the gaps."""
    distinct = sorted_values[np.flatnonzero(np.diff(sorted_values, prepend=-np.inf))]
    manner = manner_of(distinct, source, role)
    if len(distinct) < 2:
        return Edges(all=(), coarse=frozenset(), staircases={}, manner=manner)

    # A column of few values gets an edge between every two of them, and any other gets edges near its quantiles.
    rounder = choose_rounder(source, role)
    if len(distinct) <= 2 * _COARSE_QUANTILES:
        coarse = [rounder(low, high, high) for low, high in pairwise(distinct.tolist())]
        fine = []
    else:
        coarse = _edges_at_even_quantiles(sorted_values, _COARSE_QUANTILES, slack_in_bands=0.5, rounder=rounder)
        fine = _edges_at_even_quantiles(sorted_values, _FINE_QUANTILES, slack_in_bands=0.5, rounder=rounder)
    staircases = _find_staircases(sorted_values, distinct, rounder)

    # Edges that part the training values alike are one edge, so that no band is empty. A staircase's edge comes first.
    staircase_edges = [edge for staircase in staircases for edge in staircase]
    merged = _merge_alike([*staircase_edges, *coarse, *fine], distinct)

    # Two staircases may thereby become one. Going backwards lets the earlier say whether it spans the whole column.
    merged_staircases = {}
    for staircase, spans_column in reversed(staircases.items()):
        merged_staircase = tuple(sorted({merged[edge] for edge in staircase}))
        merged_staircases[merged_staircase] = spans_column

    return Edges(
        all=tuple(sorted(set(merged.values()))),
        coarse=frozenset(merged[edge] for edge in coarse),
        staircases=merged_staircases,
        manner=manner,
    )
