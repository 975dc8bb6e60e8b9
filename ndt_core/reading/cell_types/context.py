"""What the readers of one column are given, and what they give back."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import pandas as pd

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.spellings.numbers import Decimal
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.read_options import ReadOptions


@dataclass(frozen=True)
class ReadingContext:
    """What the analyst, the rest of the file and a saved model tell about how to read one column.

    Attributes
    ----------
    options : ReadOptions
        The analyst's overrides.
    place : callable
        Says where a row is in the file, as in "line 212".
    decimal : {".", ","}
        The decimal mark, for a column that does not show its own.
    decimal_is_guess : bool
        Whether the file leaves that mark in doubt.
    point_is_unexpected : bool
        Whether the numbers show a decimal point, in a file that looks as if it had decimal commas.
    commas_are_fractions : bool
        Whether 1,234 is a fraction all the same, as the file's looks outweigh the points in its other columns.
    day_first : bool or None
        The day order, for a column that does not show its own.
    likely_day_first : bool or None
        The order in which some column holds one day of each month. It counts only where no date shows the order.
    own_century : int or None
        The century that the analyst set for this column alone.
    guess_levels : bool
        Whether the counts of the labels may decide which of them are levels. Those of a few rows to score say nothing.
    lone_na : str or None
        The column that is full of "NA", in a file that has it nowhere else.
    for_a_model : bool
        Whether a saved model has fixed the column's kind. Among its numbers, TRUE is 1.
    learned : ColumnFormat or None
        How the column was read in that model's training, if the model remembers.
    plain_spellings_only : bool
        Whether to leave these unread: times, dates among numbers, limits such as <0.4, a unit that only some cells
        have, a cell with the other decimal mark or day order, and a date that could be a version number.
    literal_gap_codes : bool
        Whether a declared gap code stands only for its own text, and in a column of numbers for its value with the
        file's decimal mark. Otherwise it stands for every spelling of its text, number or date.
    """

    options: ReadOptions
    place: Callable[[int], str]
    decimal: Decimal = "."
    decimal_is_guess: bool = False
    point_is_unexpected: bool = False
    commas_are_fractions: bool = False
    day_first: bool | None = None
    likely_day_first: bool | None = None
    own_century: int | None = None
    guess_levels: bool = True
    lone_na: str | None = None
    for_a_model: bool = False
    learned: ColumnFormat | None = None
    plain_spellings_only: bool = False
    literal_gap_codes: bool = False

    @property
    def gap_codes(self) -> list[str]:
        """The texts that the analyst declared to mean a gap, trimmed."""
        return [code.strip() for code in self.options.missing]

    @property
    def keeps_clock(self) -> bool:
        """Whether a time with a zone is the time that its cell shows. It is, unless a model learnt from UTC."""
        if not self.for_a_model:
            return True
        return self.learned is not None and self.learned.keeps_clock

    @property
    def reads_local_dates(self) -> bool:
        """Whether to read dates in other languages, with named zones, or as Unix times.

        They were gaps to the models that learnt from UTC, and must stay so.
        """
        return self.keeps_clock

    def for_column(self, name: str) -> "ReadingContext":
        """Return the context with the named column's own century, and its gap codes among the missing texts."""
        if name not in self.options.missing_in and name not in self.options.century_in:
            return self
        missing = (*self.options.missing, *self.options.missing_in.get(name, ()))
        options = replace(self.options, missing=missing)
        return replace(self, options=options, own_century=self.options.century_in.get(name))

    def declared_gaps(self, distinct: DistinctTexts) -> Mask:
        """Return which texts the analyst declared to be gaps, in any spelling that is not to be kept."""
        codes = self.options.missing
        is_exact = distinct.is_one_of(codes)
        if not codes or self.literal_gap_codes:
            return is_exact
        is_kept = distinct.is_one_of(self.options.keep)
        return is_exact | (distinct.is_spelt_like(codes) & ~is_kept)


@dataclass(frozen=True)
class ColumnReading:
    """One column's typed values, and how they came about."""

    values: pd.Series
    notices: list[Notice] = field(default_factory=list)  # their kinds fit into "Another 9 columns have …"
    gaps: Counter[str] = field(default_factory=Counter)  # cells by the marker that made them gaps
    day_first: bool | None = None  # None unless some date's meaning depended on it
    format: ColumnFormat = field(default_factory=ColumnFormat)
    unread: Mask | None = None  # the rows whose cell is no gap, and could not be read

    @property
    def is_labels(self) -> bool:
        """Whether the values are labels, rather than numbers or dates."""
        return isinstance(self.values.dtype, pd.CategoricalDtype)

    def with_notices(self, *notices: Notice) -> "ColumnReading":
        """Return the reading with these notices after its own."""
        return replace(self, notices=[*self.notices, *notices])
