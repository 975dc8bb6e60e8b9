"""The round numbers at which a column's bands may start. They are settled first, so the card is scored as it reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.bands import Manner
from ndt_core.tables.encoding.features import Input, Role

_COARSE, _FINE = 12, 36  # quantiles. An edge near one of the first is rounder, and costs less
_STAIRS = 5  # bands
_STRETCHES = ((0.02, 0.98), (0.02, 0.5), (0.5, 0.98), (0.2, 0.8))  # the first is the full one
_CLOCK_STEPS = (86_400, 21_600, 3_600, 1_800, 900, 300, 60, 30, 10)  # seconds

# From two values and a third between them, to a round number that is above the first and at most the second.
Rounder = Callable[[float, float, float], float]


@dataclass(frozen=True)
class Edges:
    """Each staircase is some of `all`, and comes with whether it spans the whole column."""

    all: tuple[float, ...]
    coarse: frozenset[float]
    staircases: dict[tuple[float, ...], bool]
    manner: Manner


def _multiple(step: float, low: float, high: float, near: float, digits: int = 0) -> float | None:
    below = math.floor(near / step)
    inside = [edge for edge in (round(below * step, digits), round((below + 1) * step, digits)) if low < edge <= high]
    return min(inside, key=lambda edge: abs(edge - near)) + 0.0 if inside else None


def round_number(low: float, high: float, near: float) -> float:
    """A multiple of the largest of ... 100, 50, 10, 5, 1, 0.5 ... that has one above `low` and up to `high`.

    >>> round_number(2, 3, 2.5), round_number(1180, 1620, 1400), round_number(0.031, 0.038, 0.032)
    (3.0, 1500.0, 0.035)
    """
    if not 1e-290 < (width := high - low) < 1e290:
        return high
    first = math.ceil(math.log10(width)) + 1
    steps = ((digit * 10.0**power, -power) for power in range(first, first - 4, -1) for digit in (5, 1))
    found = (_multiple(step, low, high, near, digits) for step, digits in steps)
    return next((edge for edge in found if edge is not None), high)


def _round_time(low: float, high: float, near: float) -> float:
    found = (_multiple(step, low, high, near) for step in _CLOCK_STEPS)
    return next((edge for edge in found if edge is not None), round_number(low, high, near))


def _round_day(low: float, high: float, near: float) -> float:
    """The start of a year, a half-year, a quarter or a month, or else a day."""
    month = int(np.datetime64(math.floor(near), "D").astype("datetime64[M]").astype(np.int64))
    for months in (12, 6, 3, 1):
        starts = np.array([month // months, month // months + 1]) * months
        days = starts.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64).tolist()
        if inside := [each for each in days if low < each <= high]:
            return float(min(inside, key=lambda each: abs(each - near)))
    return float(min(max(math.ceil(near), low + 1), high))


def _near_quantiles(ordered: Floats, shares: Floats, reach: float, rounder: Rounder) -> list[float]:
    """For each share, a round edge that has about that share of the values below it, give or take `reach`."""
    places = np.clip((shares + np.array([[-reach], [0], [reach]])) * len(ordered), 0, len(ordered) - 1)
    found = []
    for low, near, high in ordered[places.astype(np.intp)].T.tolist():
        if low == high:  # so many rows share this value that the edge goes just above it, or else just below
            if (above := int(np.searchsorted(ordered, low, "right"))) < len(ordered):
                near = high = float(ordered[above])
            else:
                low = float(ordered[np.searchsorted(ordered, high) - 1])
        found.append(rounder(low, high, near))
    return found


def _even_steps(low: float, high: float, rounder: Rounder, is_whole: bool) -> list[float]:
    """Edges that lie a round distance apart, and part this stretch into about `_STAIRS` bands."""
    if not 1e-290 < (width := (high - low) / _STAIRS) < 1e290:
        return []
    if rounder is not round_number:
        return [rounder((edge := low + n * width) - width / 3, edge + width / 3, edge) for n in range(1, _STAIRS)]
    power = math.floor(math.log10(width))
    sizes = (1, 2, 3, 5, 10) if is_whole and power < 1 else (1, 2, 2.5, 5, 10)
    step = min((each * 10.0**power for each in sizes), key=lambda each: abs(math.log(each / width)))
    step = max(step, 1) if is_whole else step
    first = round((low / 2 + high / 2) / step - (_STAIRS - 2) / 2)
    return [round(n * step, 1 - power) + 0.0 for n in range(first, first + _STAIRS - 1)]


def manner_of(distinct: Floats, source: Input, role: Role) -> Manner:
    """From a column's distinct values in training, in rising order."""
    is_plain = role == "value" and (source.format is None or source.format.display == "number")
    is_count = (
        is_plain and len(distinct) and (distinct == distinct.round()).all() and 0 <= distinct[0] <= distinct[-1] < 1e15
    )
    return "measure" if not is_count else "flag" if distinct[-1] == 1 else "count"


def _rounder(source: Input, role: Role) -> Rounder:
    is_clock = role == "value" and source.format is not None and source.format.display != "number"
    return _round_day if role == "date" else _round_time if is_clock else round_number


def even_bands(ordered: Floats, source: Input, role: Role, bands: int) -> tuple[float, ...]:
    """Round edges that part a column's sorted values into at most so many bands of like size."""
    if not len(ordered) or ordered[0] == ordered[-1]:
        return ()
    found = _near_quantiles(ordered, np.arange(1, bands) / bands, 0.3 / bands, _rounder(source, role))
    return tuple(sorted({int(ordered.searchsorted(edge)): edge for edge in found}.values()))


def edges_for(ordered: Floats, source: Input, role: Role) -> Edges:
    """From a column's sorted values in training, without its gaps."""
    distinct = ordered[np.flatnonzero(np.diff(ordered, prepend=-np.inf))]
    rounder = _rounder(source, role)
    is_whole = bool((distinct == distinct.round()).all()) and rounder is not _round_time
    manner = manner_of(distinct, source, role)
    if len(distinct) < 2:
        return Edges((), frozenset(), {}, manner)
    shares = {count: np.arange(1, count) / count for count in (_COARSE, _FINE)}
    if len(distinct) <= 2 * _COARSE:
        coarse = fine = [rounder(low, high, high) for low, high in pairwise(distinct.tolist())]
    else:
        coarse, fine = (_near_quantiles(ordered, each, 0.5 / count, rounder) for count, each in shares.items())
    staircases = dict[tuple[float, ...], bool]()
    for start, end in _STRETCHES if len(distinct) > 2 else ():
        low, high = ordered[[int(start * len(ordered)), int(end * len(ordered))]].tolist()
        by_count = start + (end - start) * np.arange(1, _STAIRS) / _STAIRS
        for found in (
            _even_steps(low, high, rounder, is_whole),
            _near_quantiles(ordered, by_count, (end - start) / _STAIRS / 3, rounder),
        ):
            if len(inside := tuple(sorted({each for each in found if distinct[0] < each <= distinct[-1]}))) > 1:
                staircases.setdefault(inside, (start, end) == _STRETCHES[0])
    # Edges that part the training values alike are one edge, so that no band is empty.
    every = [*(each for stairs in staircases for each in stairs), *coarse, *fine]
    by_place = dict[int, float]()
    same = {each: by_place.setdefault(n, each) for each, n in zip(every, distinct.searchsorted(every), strict=True)}
    stairs = {tuple(sorted({same[each] for each in own})): full for own, full in reversed(staircases.items())}
    return Edges(tuple(sorted(by_place.values())), frozenset(same[each] for each in coarse), stairs, manner)
