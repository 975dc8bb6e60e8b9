"""Finds the columns of a table that are the wavelengths of a spectrum."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from ndt_core.tables.table import Table

MIN_WAVELENGTHS = 10

_NAME = re.compile(r"([^\W\d_]*)[ _.-]?(\d+(?:[.,]\d+)?)[ _]?(nm|[uµμ]m|cm-1|cm\^-1|cm⁻¹|1/cm|ppm)?", re.IGNORECASE)
_SPECTRAL_WORDS = {"", "nm", "wl", "wn", "wave", "wavelength", "wavenumber", "band", "nir", "mir", "ir", "abs", "λ"}
_LOWEST_WAVELENGTH = 100  # under other words, x1 to x30 count columns, but X1100 is R's name for 1100


@dataclass(frozen=True)
class Wavelengths:
    """The columns of a spectrum, and where each lies on its axis."""

    names: tuple[str, ...]
    positions: tuple[float, ...]  # rising


def find_wavelengths(table: Table, among: Iterable[str] | None = None) -> Wavelengths | None:
    """The largest set of at least 10 numeric columns with names such as `1100`, `nm_1100` or `1100 nm`.

    Their numbers must rise or fall steadily from left to right, as an instrument writes them. `among`
    limits the search to the columns named, such as a run's features.
    """
    allowed = None if among is None else set(among)
    series = defaultdict(list)
    for column in table.columns:
        found = _NAME.fullmatch(column.name)
        if found and column.kind == "numeric" and (allowed is None or column.name in allowed):
            word, position, unit = found[1].lower(), float(found[2].replace(",", ".")), found[3]
            series[word, unit].append((position, column.name))
    spectra = [
        sorted(columns)
        for (word, unit), columns in series.items()
        if len(columns) >= MIN_WAVELENGTHS
        and (unit or word in _SPECTRAL_WORDS or min(columns)[0] > _LOWEST_WAVELENGTH)
        and _run_one_way([position for position, _ in columns])
    ]
    if not spectra:
        return None
    positions, names = zip(*max(spectra, key=len), strict=True)
    return Wavelengths(names, positions)


def _run_one_way(positions: list[float]) -> bool:
    steps = [after - before for before, after in pairwise(positions)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
