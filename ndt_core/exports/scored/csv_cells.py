"""Whole columns as the cells of a CSV file: spelt, guarded, quoted and joined by Arrow's kernels."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, Mask, blocks
from ndt_core.exports.spreadsheets import are_formulas
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.wording import number_label

TEXT = pa.large_string()

# For each value of a byte, whether a text that a spreadsheet might run can begin with it.
_MAY_START_FORMULA = np.isin(np.arange(256), list(b"=+-@ \t\n\r\f\v"))


def as_one_array(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column in one piece, with its dictionary spelt out and room for any length of text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.string(), pa.null()):
        cells = cells.cast(TEXT)
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    if cells.num_chunks == 1:
        return cells.chunk(0)
    return cells.combine_chunks()


def spell_cells(cells: pa.Array, *, bare_integers: bool = False) -> pa.Array:
    """Return the cells as the texts that pandas would write, with gaps left null.

    `bare_integers` writes 3.0 as 3, as a sheet shows it.
    """
    if cells.type == TEXT:
        return cells
    if pa.types.is_integer(cells.type):
        return cells.cast(TEXT)
    if pa.types.is_floating(cells.type):
        # Python spells the floats, so each distinct value is spelt only once.
        encoded = cells.dictionary_encode()
        spell = number_label if bare_integers else repr
        texts = [None if math.isnan(value) else spell(value) for value in encoded.dictionary.to_pylist()]
        return pa.array(texts, TEXT).take(encoded.indices)
    return as_one_array(pa.array(cells.to_pandas().astype("str")))


def spell_new_column(column: pd.Series, decimal: str) -> pa.Array:
    """Return a new column as texts, with this decimal mark in its numbers."""
    cells = as_one_array(to_arrow(column))
    texts = spell_cells(cells)
    if decimal != "." and pa.types.is_floating(cells.type):
        return pc.replace_substring(texts, ".", decimal)
    return texts


def find_formulas(texts: pa.Array) -> Mask:
    """Tell for each text whether a spreadsheet might run it."""
    offsets, data = _view_buffers(texts)
    if not len(data):
        return np.zeros(len(texts), dtype=bool)

    # Most texts are cleared by their first byte, which is far quicker than a pattern. An empty text has none, and may
    # start beyond the end of the data.
    first_bytes = data.take(offsets[:-1], mode="clip")
    is_filled = offsets[1:] > offsets[:-1]
    risky = _MAY_START_FORMULA[first_bytes] & is_filled
    if risky.any():
        risky[risky] = are_formulas(texts.filter(risky))
    return risky


def find_formulas_in_column(cells: pa.Array | pa.ChunkedArray) -> Mask:
    """Return `find_formulas` for a column of any type, which is spelt out only a block at a time."""
    risky = np.empty(len(cells), dtype=bool)
    for block in blocks(len(cells)):
        texts = spell_cells(as_one_array(cells[block]))
        risky[block] = find_formulas(texts)
    return risky


def guard_formulas(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet might run."""
    risky = find_formulas(texts)
    if not risky.any():
        return texts
    return pc.if_else(risky, join_by_row(["'", texts]), texts)


def quote_texts(texts: pa.Array, separator: str, mark: str = '"', *, always: bool = False) -> pa.Array:
    """Put the texts between two of `mark` where RFC 4180 asks for that, or `always`. A null becomes an empty text."""
    texts = texts.fill_null("")
    special = f"{separator}{mark}\n\r"
    if not always and not contains_any(texts, special):
        return texts

    escaped = pc.replace_substring(texts, mark, 2 * mark)
    in_quotes = join_by_row([mark, escaped, mark])
    if always:
        return in_quotes
    # Each character is given by its code, so that none has a meaning in the pattern.
    codes = "".join(f"\\x{ord(character):02x}" for character in special)
    needs_quotes = pc.match_substring_regex(texts, f"[{codes}]")
    return pc.if_else(needs_quotes, in_quotes, texts)


def contains_any(texts: pa.Array, characters: str) -> bool:
    """Tell whether any of the texts has one of these ASCII characters."""
    data = concatenate_bytes(texts)
    return any(character.encode() in data for character in characters)


def join_by_row(parts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Join the parts row by row. A part that is a `str` is the same in every row."""
    arguments = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*arguments, pa.scalar(separator, TEXT))


def concatenate_bytes(texts: pa.Array) -> bytes:
    """Return all the texts, one after another, in UTF-8."""
    offsets, data = _view_buffers(texts)
    return data[offsets[0] : offsets[-1]].tobytes()


def _view_buffers(texts: pa.Array) -> tuple[Ints, Ints]:
    """Return Arrow's own `offsets` and `data`, uncopied. Text `i` is the bytes `data[offsets[i] : offsets[i + 1]]`."""
    _, offset_buffer, data_buffer = texts.buffers()
    # A slice of an array shares the buffers of the whole.
    offsets = np.frombuffer(offset_buffer, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)
    return offsets, data
