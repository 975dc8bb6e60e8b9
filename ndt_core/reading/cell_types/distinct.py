"""A column of text seen as its different values, so that each is worked on once."""

import math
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
# The groups capture the character before the ending, which stays.
_IGNORED_ENDING = (
    r"(\d)[.,]0+$"  # -999.00
    r"|([^.])\.$"  # unknown.
)

_SAMPLE_STRETCHES = 4
_CELLS_IN_A_STRETCH = 50
_LONGEST_SAMPLED = 100  # characters


@dataclass(frozen=True)
class DistinctTexts:
    """The different texts of a column, and which of them each row holds.

    A mask that the methods take or return has one entry for each text, unless they say otherwise.
    """

    texts: pa.Array  # cleaned; a null cell is ""
    codes: Ints  # each row's place in `texts`
    counts: Ints  # of the rows that hold each text
    is_marker: Mask  # the texts that would be gaps among numbers
    all_different: bool  # false where cleaning may have made two texts equal

    def head(self, size: int, without: Mask) -> pa.Array:
        """Return the first `size` texts, less those in the mask `without`."""
        return self.texts[:size].filter(~without[:size])

    def is_one_of(self, texts: tuple[str, ...]) -> Mask:
        """Return which texts are exactly one of the given ones."""
        if not texts:
            return np.zeros(len(self.texts), dtype=bool)
        cleaned = clean_texts(pa.array(texts, pa.string()))
        return np.asarray(pc.is_in(self.texts, cleaned))

    def is_spelt_like(self, texts: tuple[str, ...]) -> Mask:
        """Return which texts are one of the given ones, but for letter case, spacing or a final "." or ".0"."""
        cleaned = clean_texts(pa.array(texts, pa.string()))
        return np.asarray(pc.is_in(gap_code_keys(self.texts), gap_code_keys(cleaned)))

    def count_cells(self, chosen: Mask) -> int:
        """Return how many cells hold any of the chosen texts."""
        return int(self.counts[chosen].sum())

    def tally(self, chosen: Mask) -> Counter[str]:
        """Return how many cells hold each of the chosen texts, empty cells aside."""
        tally: Counter[str] = Counter()
        for text, n_cells in zip(self.texts.filter(chosen).to_pylist(), self.counts[chosen].tolist(), strict=True):
            if text:
                tally[text] += n_cells
        return tally

    def rows_with(self, chosen: Mask) -> Mask | None:
        """Return a mask of the rows that hold one of the chosen texts, or None if no text is chosen."""
        if not chosen.any():
            return None
        return chosen[self.codes]

    def first_row_with(self, chosen: Mask) -> int:
        """Return the first row that holds one of the chosen texts."""
        return int(chosen[self.codes].argmax())


def gap_code_keys(texts: pa.Array) -> pa.Array:
    """Return cleaned texts in the form in which they are compared with declared gap codes.

    >>> gap_code_keys(pa.array(["Not  known.", "-999.00"])).to_pylist()
    ['not known', '-999']
    """
    single_spaced = pc.replace_substring_regex(pc.utf8_lower(texts), r"\s+", " ")
    return pc.replace_substring_regex(single_spaced, _IGNORED_ENDING, r"\1\2")


def is_textual(cells: Cells) -> bool:
    """Return whether the cells are texts, whether written out or kept in a dictionary."""
    return cells.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(cells.type)


def find_distinct_texts(cells: Cells) -> DistinctTexts:
    """Return the different texts of a column of text."""
    if isinstance(cells, pa.Array):
        cells = pa.chunked_array([cells])
    is_encoded = pa.types.is_dictionary(cells.type)

    # Texts that ascend, as serial numbers do, need no hashing to tell apart.
    if not is_encoded and _ascends(cells[:50]) and _ascends(cells):
        written = cells.combine_chunks().cast(pa.string())
        texts = clean_texts(written)
        codes: Ints = np.arange(len(cells), dtype=np.int32)
        counts = np.ones_like(codes)
        return DistinctTexts(texts, codes, counts, _are_markers(texts), all_different=texts.equals(written))

    # Number the texts. The null cells get an entry of their own, at the end.
    encoded = cells.unify_dictionaries() if is_encoded else pc.dictionary_encode(cells)
    dictionary = encoded.chunks[-1].dictionary.cast(pa.string()).fill_null("")
    written = pa.concat_arrays([dictionary, pa.array([""])])
    indices = pa.chunked_array([chunk.indices for chunk in encoded.chunks])
    codes = indices.cast(pa.int32()).fill_null(len(written) - 1).to_numpy()

    # Drop the entries that no row uses. The last can go without renumbering the rows.
    counts = np.bincount(codes, minlength=len(written))
    is_used = counts > 0
    if is_used[:-1].all():
        written = written[: int(is_used.sum())]
    else:
        new_codes = np.cumsum(is_used) - 1
        codes = new_codes[codes]
        written = written.filter(is_used)

    texts = clean_texts(written)
    all_different = not is_encoded and texts.equals(written)
    return DistinctTexts(texts, codes, counts[is_used], _are_markers(texts), all_different)


def _ascends(cells: Cells) -> bool:
    return not cells.null_count and bool(pc.all(pc.less(cells[:-1], cells[1:])).as_py())


def _are_markers(texts: pa.Array) -> Mask:
    return np.asarray(pc.is_in(pc.ascii_lower(texts), _MARKERS))


def sample_texts(cells: Cells) -> pa.Array:
    """Return cleaned cells from a few stretches of a column, without its gaps."""
    step = max(_CELLS_IN_A_STRETCH, math.ceil(len(cells) / _SAMPLE_STRETCHES))
    sample = []
    for start in range(0, len(cells), step):
        stretch = cells[start : start + _CELLS_IN_A_STRETCH].to_pylist()
        sample += [text[:_LONGEST_SAMPLED] for text in stretch if text]
    texts = clean_texts(pa.array(sample, pa.string()))
    return texts.filter(~_are_markers(texts))
