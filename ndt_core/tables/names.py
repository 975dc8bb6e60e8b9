"""Column names, in the one spelling by which they are matched."""

import unicodedata
from collections.abc import Container

# Unicode's white space, and the invisible characters that come along when text is pasted.
BLANKS = " \t\n\r\v\f\x85\u00a0\u2002\u2003\u2007\u2009\u202f\u3000\u200b\u200e\u200f\u2060\ufeff"


def clean_name(name: str) -> str:
    """Return the name on one line, without the spaces around it."""
    lines = unicodedata.normalize("NFC", name.strip(BLANKS)).splitlines()
    return " ".join(line.strip() for line in lines).replace("\u00a0", " ")


def unused_name(name: str, taken: Container[str]) -> str:
    """Return the name for a new column, with a number after it if another column has it."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name} {number}"
    return candidate
