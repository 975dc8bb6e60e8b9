"""Pieces of sentences that notices, errors and pages share."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # pandas is slow to import, and the command's help must not wait for it
    import pandas as pd


@dataclass(frozen=True, eq=False)
class TitledTable:
    """A table of texts, with its title and a line on how to read it."""

    title: str
    reading: str
    frame: "pd.DataFrame"


def count(number: int, noun: str, plural: str = "") -> str:
    """Return the number with its noun, in the singular or the plural.

    >>> count(1, "row"), count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def quote(text: str, width: int = 60) -> str:
    """Return `text` in double quotes, on one line and cut to `width` characters.

    Double quotes within the text become single ones, so that it is plain where the text ends.
    """
    beginning = text[: 4 * width].replace('"', "'")
    line = " ".join(beginning.split())
    if len(line) > width:
        line = f"{line[: width - 1]}…"
    return f'"{line}"'


def shorten(text: str, most: int = 40) -> str:
    """Return a name in at most `most` characters, for display.

    Both ends of a long name are kept, since survey questions often differ only at the end.
    """
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    # The beginning gets three fifths of the room, and the end shares the rest with the ellipsis.
    beginning = text[: most * 3 // 5].rstrip()
    end = text[1 - most * 2 // 5 :].lstrip()
    return f"{beginning}…{end}"


def capital(text: str) -> str:
    """Return `text` with its first letter in upper case, and the others as they are."""
    return text[0].upper() + text[1:]


def in_a_row(parts: Sequence[str], last: str = "and") -> str:
    """Return the parts as a list in a sentence, with the word `last` before the final one.

    >>> in_a_row(["a", "b", "c"])
    'a, b and c'
    """
    if len(parts) <= 1:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}"


def listing(texts: Sequence[str], most: int = 4, last: str = "and") -> str:
    """Return the first few texts in quotes, and how many more there are.

    >>> listing(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    parts = [quote(text) for text in texts[:most]]
    if len(texts) > most:
        parts.append(f"{len(texts) - most:,} more")
    return in_a_row(parts, last)


def unquoted_listing(texts: Sequence[object], most: int, between: str = ", ") -> str:
    """Return the first few texts with no quotes, and how many more there are.

    >>> unquoted_listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    shown = between.join(str(text) for text in texts[:most])
    if len(texts) > most:
        return f"{shown} and {len(texts) - most:,} more"
    return shown


def suggest(wrong: str, choices: Iterable[str], plural: str) -> str:
    """Return a sentence that offers the choices nearest to `wrong`, or the first few if none is near.

    `plural` says what the choices are, such as "columns".
    """
    by_lower_case = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(wrong.casefold(), by_lower_case, n=3)
    if matches:
        nearest = [by_lower_case[match] for match in matches]
        return f"Did you mean {listing(nearest, last='or')}?"
    return f"The {plural} are {listing(list(by_lower_case.values()), most=10)}."


def number_label(value: float) -> str:
    """Return the shortest text that gives the number exactly.

    >>> number_label(1.0), number_label(0.25)
    ('1', '0.25')
    """
    value = float(value)
    if value.is_integer() and abs(value) < 1e16:  # from there on, `repr` writes an exponent
        return str(int(value))
    return repr(value)


def time_label(seconds: float, display: str = "duration") -> str:
    """Return a number of seconds as a clock shows them, to the millisecond at most.

    A duration always has its hours and its seconds, so that it reads only one way.

    >>> time_label(845), time_label(61.5), time_label(50_700, "time_of_day")
    ('0:14:05', '0:01:01.5', '14:05')
    """
    total_seconds = round(abs(float(seconds)), 3)
    total_minutes, odd_seconds = divmod(total_seconds, 60)
    hours, minutes = divmod(int(total_minutes), 60)
    seconds_text = f"{odd_seconds:06.3f}".rstrip("0").removesuffix(".")

    if display == "time_of_day":
        if odd_seconds:
            return f"{hours:02}:{minutes:02}:{seconds_text}"
        return f"{hours:02}:{minutes:02}"
    sign = "-" if seconds < 0 else ""
    return f"{sign}{hours}:{minutes:02}:{seconds_text}"
