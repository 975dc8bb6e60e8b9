"""How one column was read, so that new rows can be read in the same way."""

from dataclasses import dataclass, field
from typing import Literal

Display = Literal["number", "duration", "time_of_day"]
Notation = Literal["", "debit", "credit", "labelled", "percent cells", "bare fractions"]
UnixUnit = Literal["", "seconds", "milliseconds", "microseconds", "nanoseconds"]
Part = Literal["", "number code", "date code", "unit"]


@dataclass(frozen=True)
class Parent:
    """A column that a formula reads. Of its `levels`, it holds only those that the formula needs."""

    name: str
    kind: Literal["numeric", "categorical", "date"]
    levels: tuple[str, ...] = ()
    ordered: bool = False
    format: "ColumnFormat | None" = None  # None if an earlier formula gives the column
    unnamed_place: int | None = None  # how many of the levels lie below the steps that are too rare to name

    @property
    def is_derived(self) -> bool:
        """Whether an earlier formula gives the column, and not the file."""
        return self.format is None


@dataclass(frozen=True)
class Formula:
    """How the column `name` is worked out from its `parents`. The `text` is as the analyst typed it."""

    name: str
    text: str
    parents: tuple[Parent, ...]


@dataclass(frozen=True)
class ColumnFormat:
    """The conventions by which a column's texts became values.

    An exported model keeps one for each column that it reads. Models are given to people who may not see
    the rows, so nothing here is a row's own value.

    Attributes
    ----------
    typed_name : str, default=""
        The header as the file had it, where that is not the column's cleaned name.
    gap_codes : tuple of str, default=()
        The texts and numbers that the analyst declared to mean a gap, such as "-999".
    kept_markers : tuple of str, default=()
        Texts such as "NA" or "-" that usually mean a gap, but are levels in this column.
    decimal : {".", ","} or None, default=None
        The decimal mark. None if the column did not come as text.
    day_first : bool or None, default=None
        Whether 03/04/2024 is in April. None if the table did not settle it.
    unit : str, default=""
        The unit, currency or percent sign that the numbers carried, such as "kg" or "€".
    display : {"number", "duration", "time_of_day"}, default="number"
        How to show a value. A duration is in seconds, and a time of day in seconds since midnight.
    hours_first : bool, default=False
        Whether a time of two parts, such as 14:05, is hours and minutes rather than minutes and seconds.
    century : int or None, default=None
        For dates, the first of the hundred years in which a year of two digits lies.
    notation : {"", "debit", "credit", "labelled", "percent cells", "bare fractions"}, default=""
        Whether `DR` or `CR` makes a number negative, words stand beside the numbers of a scale, the numbers
        were a sheet's fractions, shown and read as per cents, or a bare 0.45 stood for 45% among texts such as "26%".
    codes : tuple of (str, str), default=()
        Each code with the label that the file declared for it.
    listed_in, item, separators : str, default=""
        For a column that says whether another one lists an item: that column, the item, and the signs between items.
    keeps_clock : bool, default=False
        For dates, whether a time with a zone is the time that its cell shows. If not, it is moved to UTC.
    says_utc : bool, default=False
        For dates, whether every cell said that its clock is that of UTC.
    found_codes : tuple of str, default=()
        The numbers or days that the audit found to stand for a gap, such as "-999" or "1900-01-01".
    units : tuple of str, default=()
        The currencies or units that the numbers came in, if there were several. `unit` is then empty.
    part_of, part : str, default=""
        For a column that says which of its `found_codes` or `units` another one's cell has: that column, and which of
        the two it is. The other fields then tell how that column is read.
    filled_share : float, default=0.0
        The share of the cells that were gaps and took the value above them, as in the copy of a pivot table.
    language : str, default=""
        For dates, the language from which their words were translated, such as "pl".
    unix_unit : {"", "seconds", "milliseconds", "microseconds", "nanoseconds"}, default=""
        For dates that came as numbers, what those counted since 1970.
    formulas : tuple of Formula, default=()
        For a column that a formula gives: the earlier formulas that it needs, in order, and then its own.
    """

    typed_name: str = ""
    gap_codes: tuple[str, ...] = ()
    kept_markers: tuple[str, ...] = ()
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    unit: str = ""
    display: Display = "number"
    hours_first: bool = False
    century: int | None = None
    notation: Notation = ""
    codes: tuple[tuple[str, str], ...] = ()
    listed_in: str = ""
    item: str = ""
    separators: str = ""
    keeps_clock: bool = False
    says_utc: bool = False
    found_codes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    part_of: str = ""
    part: Part = ""
    filled_share: float = 0.0
    # No table of an earlier release has these, so they are no part of the text from which its fingerprint is made.
    language: str = field(default="", repr=False)
    unix_unit: UnixUnit = field(default="", repr=False)
    formulas: tuple[Formula, ...] = field(default=(), repr=False)

    @property
    def raw_parents(self) -> list[Parent]:
        """The columns of the file that its formulas read. One may come twice, with other levels."""
        parents = [parent for formula in self.formulas for parent in formula.parents if not parent.is_derived]
        return list(dict.fromkeys(parents))

    @property
    def ancestors(self) -> set[str]:
        """The names of all the columns that its formulas read, and of the file's columns that those are parts of."""
        names = {parent.name for formula in self.formulas for parent in formula.parents}
        for parent in self.raw_parents:
            assert parent.format is not None
            names.add(parent.format.listed_in or parent.format.part_of or parent.name)
        return names

    @property
    def is_of_codes(self) -> bool:
        """Whether the column says which gap code the cells of another one hold."""
        return self.part in ("number code", "date code")

    @property
    def kind_of_whole(self) -> Literal["numeric", "date"]:
        """For a column that is a part of another one's cells, the kind of that other column."""
        return "date" if self.part == "date code" else "numeric"
