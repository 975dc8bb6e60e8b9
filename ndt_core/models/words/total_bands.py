"""A card's totals in a few bands, each with its chances and with what is done there."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.numerals import percent

_MOST_STEPS = 11  # between the bands, besides those at which the action changes
_ROUND_WIDTHS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 5000, 10_000)
# Totals whose chances lie beyond these are not told apart.
_LEAST_CHANCE = 0.002
_GREATEST_CHANCE = 0.98


class TotalBand(NamedTuple):
    """One line of the table that a card of two classes ends with."""

    totals: str
    chances: str
    outcome: str


def total_text(total: int) -> str:
    """Write a total with a true minus sign."""
    return str(total).replace("-", "−")


def totals_text(lowest: int, highest: int, among: Ints) -> str:
    """Write a stretch of a card's totals. One that reaches either end of them is left open there."""
    if lowest == highest:
        return total_text(lowest)
    if lowest == among[0] and highest == among[-1]:
        return "any"
    if lowest == among[0]:
        return f"{total_text(highest)} or less"
    if highest == among[-1]:
        return f"{total_text(lowest)} or more"
    return f"{total_text(lowest)} to {total_text(highest)}"


def chances_text(chances: Floats) -> str:
    """Write the chances of a stretch of totals, from that of its lowest total to that of its highest."""
    first = percent(float(chances[0]))
    last = percent(float(chances[-1]))
    if first == last:
        return first
    return f"{first} to {last}"


def total_bands(totals: Ints, chances: Floats, outcomes: Sequence[str]) -> tuple[TotalBand, ...]:
    """Return about ten bands of a card's consecutive `totals`. They start at round totals, and at each new outcome."""
    starts_band = np.zeros(len(totals), bool)
    is_telling = (chances >= _LEAST_CHANCE) & (chances <= _GREATEST_CHANCE)
    if len(totals) <= _MOST_STEPS + 1:
        starts_band[:] = True
    else:
        width = next(width for width in _ROUND_WIDTHS if is_telling.sum() <= _MOST_STEPS * width)
        starts_band = is_telling & (totals % width == 0)
    starts_band[0] = True
    starts_band[1:] |= np.array([before != after for before, after in pairwise(outcomes)], bool)

    bands = []
    for first, end in pairwise([*np.flatnonzero(starts_band).tolist(), len(totals)]):
        stretch = totals_text(int(totals[first]), int(totals[end - 1]), among=totals)
        bands.append(TotalBand(stretch, chances_text(chances[first:end]), outcomes[first]))
    return tuple(bands)
