"""The choices that the analyst can make about reading a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from ndt_core.errors import InputError
from ndt_core.setting import setting
from ndt_core.tables.names import clean_name
from ndt_core.wording import listing, quote, suggest

Kind = Literal["numeric", "categorical", "date", "text", "identifier", "constant", "empty"]
USABLE_KINDS: tuple[Kind, ...] = ("numeric", "categorical", "date")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for the reader. `None` leaves a choice to detection."""

    separator: str | None = setting(None, "One character, `tab`, or `space` for any run of spaces.")
    encoding: str | None = setting(None, "Such as utf-8 or cp1252.")
    header: bool | None = setting(None, "Whether the first row names the columns.", flag="--header/--no-header")
    skip_lines: int | None = setting(None, "Lines above the table.")
    decimal: Literal[".", ","] | None = setting(None, "The decimal mark: . or ,")
    day_first: bool | None = setting(None, "How to read 01/02/2024.", flag="--day-first/--month-first")
    sheet: str | None = setting(None, "The workbook's sheet.")
    missing: tuple[str, ...] = setting((), "A further text that means a gap.")
    keep: tuple[str, ...] = setting((), "A text such as NA that is a real level.")
    kinds: dict[str, Kind] = setting(dict, "Set a column's kind.", flag="--kind", metavar="COL=KIND")
    quote: str | None = setting(None, "The character around a cell that holds a separator.", metavar="CHAR")
    transpose: bool = setting(False, "The file has a column for each sample.")
    order: dict[str, tuple[str, ...]] = setting(dict, "A column's levels, lowest first.", metavar="COL=A,B,C")
    missing_in: dict[str, tuple[str, ...]] = setting(dict, "A text that means a gap in one column.", metavar="COL=TEXT")
    century: int | None = setting(None, "Years of two digits lie in the hundred years from this one.", metavar="YEAR")
    century_in: dict[str, int] = setting(dict, "The same for one column.", metavar="COL=YEAR")


def check_options(options: ReadOptions) -> None:
    """Raise an `InputError` for an option with which no file could be read."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{quote(str(options.decimal))} cannot be the decimal mark. Set a point or a comma.")
    if options.skip_lines is not None and options.skip_lines < 0:
        raise InputError(f"The lines to skip cannot be {options.skip_lines}. Set 0 or more.")
    for century in (options.century, *options.century_in.values()):
        if century is not None and century not in range(1000, 2901):
            raise InputError(f"A century cannot start in {century}. Set a year of four digits, such as 1900.")
    known_kinds = get_args(Kind)
    for name, kind in options.kinds.items():
        if kind not in known_kinds:
            raise InputError(
                f"Column {quote(name)} cannot have the kind {quote(str(kind))}. "
                f"Choose {listing(known_kinds, most=len(known_kinds), last='or')}."
            )


def match_column_names(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    """Return the options with each column spelt as in `names`, or raise an `InputError` for one that is not there."""
    return replace(
        options,
        kinds=_match_columns(options.kinds, names, what="the kind"),
        order=_match_columns(options.order, names, what="the order"),
        missing_in=_match_columns(options.missing_in, names, what="the gap codes"),
        century_in=_match_columns(options.century_in, names, what="the century"),
    )


def _match_columns(by_column: dict[str, Any], names: Sequence[str], what: str) -> dict[str, Any]:
    """Return one option's values with each column spelt as in `names`. `what` names the option in an error."""
    known_names = set(names)
    matched = {}
    for name, value in by_column.items():
        if name not in known_names:
            name = clean_name(str(name))
        if name not in known_names:
            raise InputError(f"There is no column {quote(name)} to set {what} of. {suggest(name, names, 'columns')}")
        matched[name] = value
    return matched
