"""A column of text seen as its different values, so that each is worked on once."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, Mask
from ndt_core.reading.spellings.markers import NUMBER_GAPS
from ndt_core.tables.levels import clean_texts

Cells: TypeAlias = pa.Array | pa.ChunkedArray

_MARKERS = pa.array(sorted(NUMBER_GAPS))


@dataclass(frozen=True)
class Distinct:
    """The different texts of a column, and which of them each row holds."""

    texts: pa.Array  # cleaned; a null cell is ""
    codes: Ints  # each row's place in `texts`
    counts: Ints
    markers: Mask  # the texts that would be gaps among numbers
    all_different: bool  # false where cleaning may have made two texts equal

    def exactly(self, texts: tuple[str, ...]) -> Mask:
        """Which texts are one of these."""
        if not texts:
            return np.zeros(len(self.texts), dtype=bool)
        return np.asarray(pc.is_in(self.texts, clean_texts(pa.array(texts, pa.string()))))

    def spelt_like(self, texts: tuple[str, ...]) -> Mask:
        """Which texts are one of these, but for letter case, spacing, a final point or a final ".0"."""
        return np.asarray(pc.is_in(code_keys(self.texts), code_keys(clean_texts(pa.array(texts, pa.string())))))

    def tally(self, chosen: Mask) -> Counter[str]:
        """How many cells hold each of the chosen texts, empty cells aside."""
        tally: Counter[str] = Counter()
        for text, cells in zip(self.texts.filter(chosen).to_pylist(), self.counts[chosen].tolist(), strict=True):
            if text:
                tally[text] += cells
        return tally

    def rows(self, chosen: Mask) -> Mask | None:
        """The rows that hold one of the chosen texts, if any do."""
        return chosen[self.codes] if chosen.any() else None

    def first(self, chosen: Mask) -> tuple[int, str]:
        """The first row that holds one of the chosen texts, and that text."""
        row = int(chosen[self.codes].argmax())
        return row, self.texts[int(self.codes[row])].as_py()


def code_keys(texts: pa.Array) -> pa.Array:
    """The form in which cleaned texts are compared with declared gap codes."""
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"\s+", " ")
    return pc.replace_substring_regex(spaced, r"(\d)[.,]0+$|([^.])\.$", r"\1\2")


def is_textual(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(cells.type)


def distinct_texts(cells: Cells) -> Distinct:
    given = pa.types.is_dictionary(cells.type)
    if not given and _ascends(cells[:50]) and _ascends(cells):  # serial numbers need no hashing to tell apart
        written = pa.chunked_array([cells]) if isinstance(cells, pa.Array) else cells
        written = written.combine_chunks().cast(pa.string())
        texts, codes = clean_texts(written), np.arange(len(cells), dtype=np.int32)
        return Distinct(texts, codes, np.ones_like(codes), _are_markers(texts), texts.equals(written))
    encoded = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    encoded = encoded.unify_dictionaries() if given else pc.dictionary_encode(encoded)
    written = pa.concat_arrays([encoded.chunks[-1].dictionary.cast(pa.string()).fill_null(""), pa.array([""])])
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks])
    codes = indices.cast(pa.int32()).fill_null(len(written) - 1).to_numpy()
    counts = np.bincount(codes, minlength=len(written))
    used = counts > 0
    if not used[:-1].all():
        codes, written = (np.cumsum(used) - 1)[codes], written.filter(used)
    written = written[: int(used.sum())]
    texts = clean_texts(written)
    return Distinct(texts, codes, counts[used], _are_markers(texts), not given and texts.equals(written))


def _ascends(cells: Cells) -> bool:
    return not cells.null_count and bool(pc.all(pc.less(cells[:-1], cells[1:])).as_py())


def sample_texts(cells: Cells, size: int = 200) -> pa.Array:
    """Cleaned cells from four stretches of a column, without its gaps."""
    step = max(size // 4, -(-len(cells) // 4))
    pieces = [cells[start : start + size // 4].to_pylist() for start in range(0, len(cells), step)]
    texts = clean_texts(pa.array([text[:100] for piece in pieces for text in piece if text], pa.string()))
    return texts.filter(~_are_markers(texts))


def share_of(cells: Cells, text: str) -> float:
    """The share of cells that are exactly `text`."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    if pa.types.is_dictionary(cells.type):  # comparing it as it is would spell out every row
        hits = [pc.equal(chunk.dictionary, text).take(chunk.indices) for chunk in chunks]
    else:
        hits = [pc.equal(chunk, text) for chunk in chunks]
    return sum(each.true_count for each in hits) / len(cells)


def _are_markers(texts: pa.Array) -> Mask:
    return np.asarray(pc.is_in(pc.ascii_lower(texts), _MARKERS))
