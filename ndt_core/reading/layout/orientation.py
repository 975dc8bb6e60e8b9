"""Notices a table that has a column for each sample, and a row for each feature."""

import re
from collections.abc import Sequence

from ndt_core.notices import Notice
from ndt_core.reading.layout.header import is_word
from ndt_core.reading.spellings.numbers import is_number

_SIDEWAYS = "The samples may be in columns, with a row for each feature. If so, transpose the table."
SIDEWAYS = Notice("sideways", _SIDEWAYS, remedy="transpose")

_FEWEST_SAMPLES = 5
_SAMPLES_SEEN = 40
_FEATURE_AXIS = re.compile(
    r"(wave ?(length|number)|raman shift|nm|cm-1|m/z|ppm|gene|probe|feature|variable)s?([ _]?(id|name))?( ?[(\[].*)?",
    re.IGNORECASE,
)
_UNIT = re.compile(r"[(\[].*|[mckµun]?[glms]|%|°[CF]|\S+/\S+")


def looks_sideways(rows: Sequence[list[str]]) -> bool:
    """Whether the first column names the rows, and whole rows are numbers where others are labels.

    `rows` start with the header. A table of numbers alone counts if its corner says "wavelength", "gene" or the like.
    """
    if len(rows) < 4 or len(rows[0]) <= _FEWEST_SAMPLES:
        return False
    seen = [*rows[:15], *rows[15:][-3:]]
    if len({row[0] for row in seen}) < len(seen):
        return False
    step = 1 + len(rows[0]) // _SAMPLES_SEEN
    numbers = labels = 0
    for index, row in enumerate(seen):
        cells = [cell for cell in row[1::step] if cell]
        words = [cell for cell in cells if is_word(cell)]
        if index and 0.1 * len(cells) < len(words) < 0.6 * len(cells):
            return False
        if index and any(map(is_number, cells)) and len(words) >= 0.6 * len(cells):
            return False
        numbers += not words and any(map(is_number, cells))
        labels += 2 <= len(set(words)) <= len(words) / 2 and not any(map(_UNIT.fullmatch, words))
    return numbers >= 2 and (labels > 0 or bool(_FEATURE_AXIS.fullmatch(rows[0][0])))
