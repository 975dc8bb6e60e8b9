"""Finds the columns of a table that are the wavelengths of a spectrum."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ndt_core.tables.table import Table

MIN_WAVELENGTHS = 10

# The name of a channel is a number, with any word before it and any unit after it.
_CHANNEL_NAME = re.compile(
    r"(?P<word>[^\W\d_]*)[ _.-]?(?P<number>\d+(?:[.,]\d+)?)[ _]?(?P<unit>nm|[uµμ]m|cm-1|cm\^-1|cm⁻¹|1/cm|ppm)?",
    re.IGNORECASE,
)
_SPECTRAL_WORDS = {"", "nm", "wl", "wn", "wave", "wavelength", "wavenumber", "band", "nir", "mir", "ir", "abs", "λ"}
_LOWEST_WAVELENGTH = 100  # under other words, x1 to x30 count columns, but X1100 is R's name for 1100


@dataclass(frozen=True)
class Wavelengths:
    """The columns of a spectrum, and where each lies on its axis."""

    names: tuple[str, ...]
    positions: tuple[float, ...]  # rising


class _Channel(NamedTuple):
    """A column whose name holds a number. Channels sort by that number."""

    position: float
    name: str


def find_wavelengths(table: Table, among: Iterable[str] | None = None) -> Wavelengths | None:
    """Return the largest set of at least 10 numeric columns with names such as `1100`, `nm_1100` or `1100 nm`.

    Their numbers must rise or fall steadily from left to right, as an instrument writes them. `among` limits the
    search to the columns named, such as a run's features.
    """
    names = [column.name for column in table.columns if column.kind == "numeric"]
    if among is not None:
        allowed = set(among)
        names = [name for name in names if name in allowed]

    # The channels of one spectrum differ only in their number.
    channels_by_pattern = defaultdict(list)
    for name in names:
        match = _CHANNEL_NAME.fullmatch(name)
        if match:
            position = float(match["number"].replace(",", "."))
            channels_by_pattern[match["word"].lower(), match["unit"]].append(_Channel(position, name))

    spectra = [channels for (word, unit), channels in channels_by_pattern.items() if _is_spectrum(channels, word, unit)]
    if not spectra:
        return None
    largest = max(spectra, key=len)
    rising = sorted(largest)
    return Wavelengths(
        names=tuple(channel.name for channel in rising),
        positions=tuple(channel.position for channel in rising),
    )


def _is_spectrum(channels: list[_Channel], word: str, unit: str | None) -> bool:
    """Return whether columns whose names share this word and unit form a spectrum, given in the table's order."""
    if len(channels) < MIN_WAVELENGTHS:
        return False
    positions = [channel.position for channel in channels]
    are_wavelengths = unit is not None or word in _SPECTRAL_WORDS or min(positions) > _LOWEST_WAVELENGTH
    if not are_wavelengths:
        return False
    steps = [after - before for before, after in pairwise(positions)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
