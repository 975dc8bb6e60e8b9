"""Pieces of sentences that notices, errors and pages share."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command's help must not wait for it
    import pandas as pd


def count(number: int, noun: str, plural: str = "") -> str:
    """The number with its noun, in the singular or the plural.

    >>> count(1, "row"), count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quote(text: str, width: int = 60) -> str:
    """`text` in quotes, on one line and of bounded length. It holds no double quote itself, so its end is plain."""
    line = " ".join(text[: 4 * width].replace('"', "'").split())
    return f'"{line}"' if len(line) <= width else f'"{line[: width - 1]}…"'


def in_a_row(parts: Sequence[str], last: str = "and") -> str:
    """The parts as a list in a sentence.

    >>> in_a_row(["a", "b", "c"])
    'a, b and c'
    """
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def listing(texts: Sequence[str], most: int = 4, last: str = "and") -> str:
    """The first few texts in quotes, and how many more there are.

    >>> listing(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    parts = [quote(text) for text in texts[:most]]
    if len(texts) > most:
        parts.append(f"{len(texts) - most:,} more")
    return in_a_row(parts, last)


def suggest(wrong: str, choices: Iterable[str], plural: str) -> str:
    """A sentence with the choices nearest to `wrong`, or failing that the first few."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.casefold(), folded, n=3)
    if close:
        return f"Did you mean {listing([folded[match] for match in close], last='or')}?"
    return f"The {plural} are {listing(list(folded.values()), most=10)}."


def number_label(value: float) -> str:
    """The shortest text that gives the number exactly.

    >>> number_label(1.0), number_label(0.25)
    ('1', '0.25')
    """
    value = float(value)
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def time_label(seconds: float, display: str = "duration") -> str:
    """Seconds as a clock shows them. A duration always has its hours, so that it reads only one way.

    >>> time_label(845), time_label(61.5), time_label(50_700, "time_of_day")
    ('0:14:05', '0:01:01.5', '14:05')
    """
    minutes, rest = divmod(round(abs(float(seconds)), 3), 60)
    hours, minutes = divmod(int(minutes), 60)
    last = f":{rest:06.3f}".rstrip("0").removesuffix(".")
    if display == "time_of_day":
        return f"{hours:02}:{minutes:02}{last if rest else ''}"
    return f"{'-' if seconds < 0 else ''}{hours}:{minutes:02}{last}"


def shorten(text: str, most: int = 40) -> str:
    """A long name for display. Both ends are kept, since survey questions often differ only at the end."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most * 3 // 5].rstrip()}…{text[1 - most * 2 // 5 :].lstrip()}"


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


@dataclass(frozen=True, eq=False)
class Listing:
    """A table of texts, with its title and a line on how to read it."""

    title: str
    reading: str
    frame: "pd.DataFrame"


def some(texts: Sequence[object], most: int, between: str = ", ") -> str:
    """As `listing`, for texts that need no quotes."""
    return between.join(map(str, texts[:most])) + f" and {len(texts) - most:,} more" * (len(texts) > most)
