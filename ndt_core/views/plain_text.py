"""Paragraphs and columns for a terminal."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from ndt_core.wording import TitledTable


def paragraph(text: str, bullet: str = "") -> str:
    return textwrap.fill(text, 100, initial_indent=bullet, subsequent_indent=" " * len(bullet), break_on_hyphens=False)


def columns(frame: pd.DataFrame) -> str:
    rows = [list(frame.columns), *frame.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def table(listing: TitledTable) -> str:
    return f"{listing.title}\n{columns(listing.frame)}\n{paragraph(listing.reading)}"


def bulleted(texts: Iterable[str]) -> str:
    return "\n".join(paragraph(text, "- ") for text in texts)
