"""What the readers of one column are given, and what they give back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from ndt_core.arrays import Mask
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import count, quote

# A column with no more different values than this may be a set of codes rather than a measurement.
FEW_VALUES = 12

# Notices by their topic, so that those of many columns can be folded into one.
Notes = dict[str, str]


@dataclass(frozen=True)
class Context:
    """What the analyst, the rest of the file and a saved model tell about how to read one column."""

    options: ReadOptions
    place: Callable[[int], str]
    decimal: Decimal = "."
    decimal_is_guess: bool = False
    day_first: bool | None = None
    guess_levels: bool = True  # false for a few rows to score, whose counts say nothing about levels
    lone_na: str | None = None  # the column that is full of "NA" in a file that has it nowhere else
    learned: ColumnFormat | None = None  # how a model's training table had this column
    version_1: bool = False  # read no spelling that was a gap to models of format version 1

    def for_column(self, name: str) -> "Context":
        """The same context, with that column's own gap codes among the texts that mean missing."""
        own = self.options.missing_in.get(name)
        return replace(self, options=replace(self.options, missing=(*self.options.missing, *own))) if own else self

    def declared_gaps(self, distinct: Distinct) -> Mask:
        """Which texts the analyst declared to be gaps, in any spelling that is not to be kept."""
        codes = self.options.missing
        exact = distinct.exactly(codes)
        if not codes or self.version_1:
            return exact
        return exact | (distinct.spelt_like(codes) & ~distinct.exactly(self.options.keep))

    def note_cells(self, distinct: Distinct, chosen: Mask) -> str:
        """Words such as '3 cells, such as "n/a yet" on line 212'."""
        row, example = distinct.first(chosen)
        return cells_such_as(int(distinct.counts[chosen].sum()), example, self.place(row))


@dataclass(frozen=True)
class Reading:
    """One column's typed values, and how they came about."""

    values: pd.Series
    notes: Notes = field(default_factory=dict)
    gaps: Counter[str] = field(default_factory=Counter)  # cells by the marker that made them gaps
    day_first: bool | None = None  # None unless some date's meaning depended on it
    format: ColumnFormat = field(default_factory=ColumnFormat)


def cells_such_as(cells: int, example: str, place: str) -> str:
    return f"{count(cells, 'cell')}, {'such as ' * (cells > 1)}{quote(example)} on {place}"


def strays_note(name: str, what: str, cells: int, example: str, place: str) -> Notes:
    """The notice for cells that are not of their column's kind."""
    they, them = ("They count", "them") if cells > 1 else ("It counts", "it")
    return {
        "cells that do not fit their kind": (
            f"Column {quote(name)} is {what} except for {cells_such_as(cells, example, place)}. "
            f"{they} as missing; set the column to categorical to keep {them}."
        )
    }


def note_strays(name: str, what: str, distinct: Distinct, stray: Mask, context: Context) -> Notes:
    if not stray.any():
        return {}
    row, example = distinct.first(stray)
    cells = int(distinct.counts[stray].sum())
    if context.learned or context.version_1:  # a model's kinds cannot be changed
        found = cells_such_as(cells, example, context.place(row))
        return {"cells that do not fit their kind": f"Column {quote(name)} is {what} except for {found}, read as gaps."}
    return strays_note(name, what, cells, example, context.place(row))


def mostly_parsed(distinct: Distinct, parsed: Mask, stray: Mask) -> bool:
    """Whether the cells that could not be parsed are few enough to be slips.

    The bar is higher among a handful of values, where an odd one such as "3+" is likely a level.
    """
    good, bad = distinct.counts[parsed].sum(), distinct.counts[stray].sum()
    if not good or not bad:
        return bool(good)
    share = good / (good + bad)
    if parsed.sum() > FEW_VALUES:
        return bool(share >= 0.9 or (share >= 0.6 and stray.sum() <= 3))
    return bool(share >= 0.98 or (bad == 1 and share >= 0.8 and parsed.sum() > 3))
