"""What the readers of one column are given, and what they give back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import ReadOptions

# A column with no more different values than this may be a set of codes rather than a measurement.
FEW_VALUES = 12


@dataclass(frozen=True)
class Context:
    """What the analyst, the rest of the file and a saved model tell about how to read one column."""

    options: ReadOptions
    place: Callable[[int], str]
    decimal: Decimal = "."
    decimal_is_guess: bool = False
    against_habit: bool = False  # the numbers show a decimal point, in a file that looks as if it had commas
    day_first: bool | None = None
    guess_levels: bool = True  # false for a few rows to score, whose counts say nothing about levels
    lone_na: str | None = None  # the column that is full of "NA" in a file that has it nowhere else
    learned: ColumnFormat | None = None  # how a model's training table had this column
    version_1: bool = False  # read no spelling that was a gap to models of format version 1

    def for_column(self, name: str) -> "Context":
        """The same context, with that column's own gap codes among the texts that mean missing."""
        own = self.options.missing_in.get(name)
        return replace(self, options=replace(self.options, missing=(*self.options.missing, *own))) if own else self

    def find(self, distinct: Distinct, chosen: Mask) -> tuple[int, str, str]:
        """How many cells have one of the chosen texts, where the first is, and its text."""
        row, example = distinct.first(chosen)
        return int(distinct.counts[chosen].sum()), self.place(row), example

    def declared_gaps(self, distinct: Distinct) -> Mask:
        """Which texts the analyst declared to be gaps, in any spelling that is not to be kept."""
        codes = self.options.missing
        exact = distinct.exactly(codes)
        if not codes or self.version_1:
            return exact
        return exact | (distinct.spelt_like(codes) & ~distinct.exactly(self.options.keep))


@dataclass(frozen=True)
class Reading:
    """One column's typed values, and how they came about."""

    values: pd.Series
    notes: list[Notice] = field(default_factory=list)  # their kinds fit into "Another 9 columns have …"
    gaps: Counter[str] = field(default_factory=Counter)  # cells by the marker that made them gaps
    day_first: bool | None = None  # None unless some date's meaning depended on it
    format: ColumnFormat = field(default_factory=ColumnFormat)
    unread: Mask | None = None  # the rows whose cell is no gap, and could not be read


def about_cells(kind: str, template: str, name: str, cells: int, place: str, *quoted: str) -> Notice:
    """A notice in which {cells} stands for words such as '3 cells, such as "n/a yet" on line 212'."""
    words = f"$cells<, such as $quoted[0]|, the first> on {place}" if cells > 1 else f"$cells<, $quoted[0]> on {place}"
    return Notice(kind, template.format(cells=words), name, {"cells": cells}, quoted)


def strays_note(name: str, what: str, cells: int, example: str, place: str, for_a_model: bool = False) -> Notice:
    """The notice for cells that are not of their column's kind, which a model cannot change."""
    they, them = ("They count", "them") if cells > 1 else ("It counts", "it")
    end = ", read as gaps." if for_a_model else f". {they} as missing; set the column to categorical to keep {them}."
    words = f"Column $column is {what} except for {{cells}}{end}"
    return about_cells("cells that do not fit their kind", words, name, cells, place, example)


def note_strays(name: str, what: str, distinct: Distinct, stray: Mask, context: Context) -> list[Notice]:
    if not stray.any():
        return []
    cells, place, example = context.find(distinct, stray)
    return [strays_note(name, what, cells, example, place, bool(context.learned or context.version_1))]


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
