"""Paragraphs and columns for a terminal."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from ndt_core.wording import TitledTable

_LINE_WIDTH = 100


def paragraph(text: str, bullet: str = "") -> str:
    """Return a text broken into lines. After a `bullet`, the later lines are indented to match the first."""
    indent = " " * len(bullet)
    return textwrap.fill(text, _LINE_WIDTH, initial_indent=bullet, subsequent_indent=indent, break_on_hyphens=False)


def columns(frame: pd.DataFrame) -> str:
    """Return a frame with its header, in columns that are aligned to the left."""
    rows = [list(frame.columns), *frame.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def table(listing: TitledTable) -> str:
    """Return a table with its title above it, and how to read it below."""
    return f"{listing.title}\n{columns(listing.frame)}\n{paragraph(listing.reading)}"


def bulleted(texts: Iterable[str]) -> str:
    """Return the texts as a list, each after a dash."""
    return "\n".join(paragraph(text, "- ") for text in texts)
