"""The choices that the analyst can make about reading a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from ndt_core.errors import InputError
from ndt_core.tables.names import clean_name
from ndt_core.wording import listing, quote, suggest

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


def check_options(options: ReadOptions) -> None:
    """Refuses a value that no file could be read with."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{quote(str(options.decimal))} cannot be the decimal mark. Set a point or a comma.")
    if options.skip_lines is not None and options.skip_lines < 0:
        raise InputError(f"The lines to skip cannot be {options.skip_lines}. Set 0 or more.")
    for name, kind in options.kinds.items():
        if kind not in get_args(Kind):
            raise InputError(
                f"Column {quote(name)} cannot have the kind {quote(str(kind))}. "
                f"Choose {listing(get_args(Kind), most=7, last='or')}."
            )


def for_columns(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    """The options with each column called as the table calls it, or an error for one that the table lacks."""
    known = set(names)
    renamed: dict[str, Any] = {}
    for option, what in {"kinds": "the kind", "order": "the order", "missing_in": "the gap codes"}.items():
        renamed[option] = {}
        for given, value in getattr(options, option).items():
            name = given if given in known else clean_name(str(given))
            if name not in known:
                raise InputError(
                    f"There is no column {quote(name)} to set {what} of. {suggest(name, names, 'columns')}"
                )
            renamed[option][name] = value
    return replace(options, **renamed)
