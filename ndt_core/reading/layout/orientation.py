"""Notices a table that has a column for each sample, and a row for each feature."""

import re
from collections.abc import Sequence

from ndt_core.notices import Notice
from ndt_core.reading.layout.header import is_word
from ndt_core.reading.spellings.numbers import is_number

SIDEWAYS_NOTICE = Notice(
    "sideways",
    "The samples may be in columns, with a row for each feature. If so, transpose the table.",
)

_FEWEST_ROWS = 4
_FEWEST_SAMPLES = 5
_SAMPLES_SEEN = 40
_FIRST_ROWS_SEEN = 15
_LAST_ROWS_SEEN = 3
# The share of words among a row's filled cells: at most the first for numbers, and at least the second for labels.
_MOST_WORDS_AMONG_NUMBERS = 0.1
_FEWEST_WORDS_AMONG_LABELS = 0.6

_FEATURE_AXIS = re.compile(
    r"(wave ?(length|number)|raman shift|nm|cm-1|m/z|ppm|gene|probe|feature|variable)s?([ _]?(id|name))?( ?[(\[].*)?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*|[mckµun]?[glms]|%|°[CF]|\S+/\S+")


def looks_sideways(rows: Sequence[list[str]]) -> bool:
    """Tell whether the first column names the rows, and whole rows are numbers where others are labels.

    `rows` start with the header. A table of numbers alone counts if its corner says "wavelength", "gene" or the like.
    """
    if len(rows) < _FEWEST_ROWS or len(rows[0]) - 1 < _FEWEST_SAMPLES:
        return False
    rows_seen = [*rows[:_FIRST_ROWS_SEEN], *rows[_FIRST_ROWS_SEEN:][-_LAST_ROWS_SEEN:]]
    row_names = {row[0] for row in rows_seen}
    if len(row_names) < len(rows_seen):  # The features' names would all differ.
        return False

    step = 1 + len(rows[0]) // _SAMPLES_SEEN
    n_number_rows = 0
    n_label_rows = 0
    for index, row in enumerate(rows_seen):
        cells = [cell for cell in row[1::step] if cell]
        words = [cell for cell in cells if is_word(cell)]
        has_numbers = any(map(is_number, cells))
        # A feature has one kind of cell throughout. The header is exempt, as samples may be named in any way.
        if index > 0 and _mixes_kinds(len(cells), len(words), has_numbers):
            return False
        if has_numbers and not words:
            n_number_rows += 1
        if _are_labels(words):
            n_label_rows += 1

    if n_number_rows < 2:
        return False
    corner = rows[0][0]
    return n_label_rows > 0 or _FEATURE_AXIS.fullmatch(corner) is not None


def _mixes_kinds(n_cells: int, n_words: int, has_numbers: bool) -> bool:
    """Tell whether a row is neither values with a few stray words, nor words with no number among them."""
    if n_words >= _FEWEST_WORDS_AMONG_LABELS * n_cells:
        return has_numbers
    return n_words > _MOST_WORDS_AMONG_NUMBERS * n_cells


def _are_labels(words: list[str]) -> bool:
    """Tell whether words are a few classes that repeat. A row of units below an ordinary header repeats too."""
    n_levels = len(set(words))
    return 2 <= n_levels <= len(words) / 2 and not any(map(_UNIT.fullmatch, words))
