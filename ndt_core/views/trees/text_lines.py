"""Measures text and breaks it into lines, which SVG does not do for itself."""

import re
import unicodedata
from functools import lru_cache

FONT_SIZE = 13  # pixels

# Where a text may break, from the best place to the worst: after an item of a list, and after a word.
_BREAKS = (r"(?<=, )(?=.)", r"(?<=[ _])(?=.)")


@lru_cache(1024)
def _letter_width(letter: str) -> float:
    """Return a letter's width as a share of the font's size.

    The reader's font cannot be measured here, so these are enough for Arial and its wider stand-ins.
    """
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.25
    if letter in " .,:;!|'ijlftrI()[]-/·":
        return 0.35
    if letter in "mwMW%@…":
        return 1.0
    if letter.isupper():
        return 0.78
    if letter.isalnum():
        return 0.62
    return 0.8


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Return the width in pixels that a text needs at most."""
    return size * sum(map(_letter_width, text))


def _split_once(text: str) -> list[str]:
    """Split a text into the items of its list, or else into its words, or else into its letters."""
    for pattern in _BREAKS:
        parts = re.split(pattern, text)
        if len(parts) > 1:
            return parts
    return list(text)


def _fitting_pieces(text: str, width: float, size: float) -> list[str]:
    """Return the largest pieces of a text that each fit on a line."""
    if len(text) == 1 or text_width(text.rstrip(), size) <= width:
        return [text]
    pieces = []
    for part in _split_once(text):
        pieces += _fitting_pieces(part, width, size)
    return pieces


def wrap(text: str, width: float, size: float = FONT_SIZE) -> list[str]:
    """Break a text into lines. Nothing is left out, and a level in a list stays whole where it can."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    text = " ".join(printable.split())
    if not text:
        return []
    lines: list[str] = []
    for piece in _fitting_pieces(text, width, size):
        if lines and text_width(lines[-1] + piece.rstrip(), size) <= width:
            lines[-1] += piece
        else:
            lines.append(piece)
    return [line.strip() for line in lines]
