"""Whole columns as the cells of a CSV file: spelt, guarded, quoted and joined by Arrow's kernels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask, blocks
from ndt_core.exports.scored.scoring import whole
from ndt_core.exports.spreadsheets import find_formulas
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.wording import number_label

TEXT = pa.large_string()


def as_texts(cells: pa.Array, *, bare_integers: bool = False) -> pa.Array:
    """Cells as pandas would write them, with gaps left null. `bare_integers` writes 3.0 as 3, as a sheet shows it."""
    if cells.type == TEXT:
        return cells
    if pa.types.is_integer(cells.type):
        return cells.cast(TEXT)
    if pa.types.is_floating(cells.type):
        encoded = cells.dictionary_encode()
        spell = number_label if bare_integers else repr
        texts = [spell(value) if value == value else None for value in encoded.dictionary.to_pylist()]
        return pa.array(texts, TEXT).take(encoded.indices)
    return whole(pa.array(cells.to_pandas().astype("str")))


def new_texts(column: pd.Series, decimal: str) -> pa.Array:
    """A new column as texts, with this decimal mark in its numbers."""
    cells = whole(to_arrow(column))
    texts = as_texts(cells)
    return pc.replace_substring(texts, ".", decimal) if decimal != "." and pa.types.is_floating(cells.type) else texts


def formulas(texts: pa.Array) -> Mask:
    """The texts that a spreadsheet might run. Most are cleared by their first byte, which is far quicker."""
    offsets, data = _buffers(texts)
    if not len(data):
        return np.zeros(len(texts), dtype=bool)
    suspect = np.zeros(256, dtype=bool)
    suspect[list(b"=+-@ \t\n\r\f\v")] = True
    found = suspect[data.take(offsets[:-1], mode="clip")] & (offsets[1:] > offsets[:-1])
    if found.any():
        found[found] = find_formulas(texts.filter(found))
    return found


def formulas_in(cells: pa.Array | pa.ChunkedArray) -> Mask:
    """`formulas` for a whole column, which is spelt out only a block at a time."""
    found = np.empty(len(cells), dtype=bool)
    for block in blocks(len(cells)):
        found[block] = formulas(as_texts(whole(cells[block])))
    return found


def guarded(texts: pa.Array) -> pa.Array:
    """The texts with an apostrophe before each that a spreadsheet might run."""
    risky = formulas(texts)
    return pc.if_else(risky, joined(["'", texts]), texts) if risky.any() else texts


def quoted(texts: pa.Array, separator: str, mark: str = '"', *, always: bool = False) -> pa.Array:
    """Texts without nulls, in quotes where RFC 4180 asks for them."""
    texts, special = texts.fill_null(""), f"{separator}{mark}\n\r"
    if not always and not holds(texts, special):
        return texts
    inside = joined([mark, pc.replace_substring(texts, mark, 2 * mark), mark])
    return inside if always else pc.if_else(pc.match_substring_regex(texts, _any_of(special)), inside, texts)


def holds(texts: pa.Array, characters: str) -> bool:
    """Whether any of the texts has one of these ASCII characters."""
    data = text_bytes(texts)
    return any(character.encode() in data for character in characters)


def joined(parts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Joins the parts row by row. A plain text is the same in every row."""
    arrays = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*arrays)


def text_bytes(texts: pa.Array) -> bytes:
    """All the texts, one after another, in UTF-8."""
    offsets, data = _buffers(texts)
    return data[offsets[0] : offsets[-1]].tobytes()


def _buffers(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return starts, np.frombuffer(data or b"", np.uint8)


def _any_of(characters: str) -> str:
    return "[" + "".join(f"\\x{ord(character):02x}" for character in characters) + "]"
