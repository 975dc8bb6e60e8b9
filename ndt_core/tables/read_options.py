"""The choices that the analyst can make about reading a table."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["numeric", "categorical", "date", "text", "identifier", "constant", "empty"]
USABLE_KINDS: tuple[Kind, ...] = ("numeric", "categorical", "date")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader. `None` leaves a choice to detection."""

    separator: str | None = None  # " " stands for any run of spaces
    encoding: str | None = None
    header: bool | None = None
    skip_lines: int | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()  # further texts that mean a gap
    keep: tuple[str, ...] = ()  # texts such as "NA" that are real levels
    kinds: dict[str, Kind] = field(default_factory=dict)
    quote: str | None = None  # the character around a cell that holds a separator
    transpose: bool = False  # the file has a column for each sample
    order: dict[str, tuple[str, ...]] = field(default_factory=dict)  # a column's levels, lowest first
    missing_in: dict[str, tuple[str, ...]] = field(default_factory=dict)  # texts that mean a gap in one column only
