"""Dates that lie in several columns, as a year, a month and perhaps a day."""

import calendar
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Table

_PART_OF_WORD = {
    **dict.fromkeys(("year", "yr", "jahr", "année", "año"), "year"),
    **dict.fromkeys(("month", "mnth", "mon", "mo", "monat", "mois", "mes"), "month"),
    **dict.fromkeys(("day", "tag", "jour", "día"), "day"),
}
_MONTH_NUMBERS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
_RANGE_OF_PART = {"year": (1700, 2200), "month": (1, 12), "day": (1, 31)}


@dataclass(frozen=True)
class SplitDate:
    """The names of the columns that hold one date between them."""

    year: str
    month: str
    day: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.year, self.month, self.day) if name is not None)

    def join(self, table: Table) -> np.ndarray:
        """Return each row's date, or the first of its month where there is no day. A gap in a part gives a gap."""
        months = 12 * (_read_part(table.frame[self.year]) - 1970) + _read_part(table.frame[self.month]) - 1
        days: Floats = np.zeros(len(months))
        if self.day is not None:
            days = _read_part(table.frame[self.day]) - 1
        # As a float becomes a time, NaN becomes NaT.
        return months.astype("datetime64[M]").astype("datetime64[us]") + days.astype("timedelta64[D]")


def find_split_dates(table: Table) -> list[SplitDate]:
    """Return the dates whose parts have names that differ only in the part, as "sale_year" and "sale_month" do."""
    parts_by_stem: dict[str, dict[str, str]] = {}
    for name in table.frame.columns:
        words = name_words(name)
        # In "day_of_month" the first such word is the one that counts.
        part = next((_PART_OF_WORD[word] for word in words if word in _PART_OF_WORD), None)
        if part is not None and _fits_part(table.frame[name], part):
            stem = " ".join(word for word in words if word not in _PART_OF_WORD and word != "of")
            parts_by_stem.setdefault(stem, {}).setdefault(part, name)
    return [SplitDate(**parts) for parts in parts_by_stem.values() if {"year", "month"} <= parts.keys()]


def number_of_level(level: str) -> float:
    """Return the whole number that a label is, or that of the month which it names in English, or else NaN."""
    if level.isdecimal():
        return float(level)
    return _MONTH_NUMBERS.get(level[:3].lower(), np.nan)


def _read_part(cells: pd.Series) -> Floats:
    """Return a column's numbers, or the numbers of the months that it names in English. Other text gives NaN."""
    if cells.dtype != "category":
        return cells.to_numpy()
    numbers = [number_of_level(level) for level in cells.cat.categories]
    # The code of a gap is -1, which picks the NaN at the end.
    return np.array([*numbers, np.nan])[cells.cat.codes]


def _fits_part(cells: pd.Series, part: str) -> bool:
    """Return whether all of a column's cells could be this part of a date."""
    if cells.dtype.kind == "M":
        return False
    numbers = _read_part(cells)[cells.notna()]
    lowest, highest = _RANGE_OF_PART[part]
    fits = (numbers >= lowest) & (numbers <= highest) & (numbers == np.floor(numbers))
    return len(numbers) > 0 and bool(fits.all())
