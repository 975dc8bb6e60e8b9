"""Pieces of sentences that notices and errors share."""

import difflib
from collections.abc import Iterable, Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    """
    >>> count(1, "row"), count(1200, "class", "classes")
    ('1 row', '1,200 classes')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def quote(text: str, width: int = 60) -> str:
    """`text` in quotes, on one line and of bounded length."""
    line = " ".join(text[: 4 * width].split())
    return f'"{line}"' if len(line) <= width else f'"{line[: width - 1]}…"'


def listing(texts: Sequence[str], most: int = 4, last: str = "and") -> str:
    """
    >>> listing(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    parts = [quote(text) for text in texts[:most]]
    if len(texts) > most:
        parts.append(f"{len(texts) - most:,} more")
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def suggest(wrong: str, choices: Iterable[str], plural: str) -> str:
    """A sentence with the choices nearest to `wrong`, or failing that the first few."""
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(wrong.casefold(), folded, n=3)
    if close:
        return f"Did you mean {listing([folded[match] for match in close], last='or')}?"
    return f"The {plural} are {listing(list(folded.values()), most=10)}."


def number_label(value: float) -> str:
    """
    >>> number_label(1.0), number_label(0.25)
    ('1', '0.25')
    """
    value = float(value)
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
