"""Turns a column's distinct texts into the levels of a category."""

import string
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.names import BLANKS
from ndt_core.wording import number_label

# East Asian keyboards type letters, digits and the signs within numbers at double width. Unicode puts each of those
# this far after its ASCII form.
_FULL_WIDTH_OFFSET = 0xFEE0
_PLAIN_CHARACTERS = {ord(sign) + _FULL_WIDTH_OFFSET: sign for sign in f"{string.ascii_letters}{string.digits}.+-%"}
_PLAIN_CHARACTERS[ord("\N{NO-BREAK SPACE}")] = " "

# Labels of one or two letters that are words or answers, and not codes in which letter case may be the meaning.
_SHORT_WORDS = ("no", "ok", "ja", "si")
_PAIRS_OF_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})


def clean_texts(texts: pa.Array) -> pa.Array:
    """Return the texts trimmed, and with one spelling for letters and spaces that look the same."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return pc.ascii_trim_whitespace(texts)

    texts = pc.utf8_trim(texts, BLANKS)
    is_not_ascii = pc.invert(pc.string_is_ascii(texts))
    if not pc.any(is_not_ascii).as_py():
        return texts

    originals = texts.filter(is_not_ascii).to_pylist()
    replacements = [unicodedata.normalize("NFC", text).translate(_PLAIN_CHARACTERS) for text in originals]
    return pc.replace_with_mask(texts, is_not_ascii, pa.array(replacements, texts.type))


def spelling_key(label: str) -> str:
    """Return what the spellings of one label have in common.

    >>> spelling_key("New  York.") == spelling_key("new york")
    True
    """
    return " ".join(label.casefold().split()).removesuffix(".")


def to_category(codes: Ints, texts: pa.Array, *, all_different: bool = False) -> pd.Series:
    """Return the category whose rows hold `texts[codes]`. A null is a gap, and equal texts become one level.

    `all_different` promises that no two texts are equal, which saves comparing them.
    """
    if all_different:
        is_present = np.asarray(texts.is_valid())
        level_of_text = np.where(is_present, np.cumsum(is_present, dtype=np.int32) - 1, -1)
        levels = texts.drop_null()
    else:
        encoded = pc.dictionary_encode(texts)
        level_of_text = np.asarray(encoded.indices.fill_null(-1))
        levels = encoded.dictionary
    dtype = pd.CategoricalDtype(pd.Index(levels.to_pandas(), dtype="str"))
    return pd.Series(pd.Categorical.from_codes(level_of_text[codes], dtype=dtype, validate=False))


def category_of_values(values: Floats) -> pd.Series:
    """Return numbers or dates as a category, with a level for each distinct value."""
    codes, distinct = pd.factorize(values)
    if values.dtype.kind == "M":
        texts = [str(moment).removesuffix(" 00:00:00") for moment in pd.DatetimeIndex(distinct)]
    else:
        texts = [number_label(value) for value in distinct.tolist()]
    # The code of a gap is -1, which picks the null at the end.
    return to_category(codes, pa.array([*texts, None], pa.string()))


def count_levels(codes: Ints, n_levels: int) -> Ints:
    """Return the number of rows of each level. A row with a negative code belongs to no level."""
    return np.bincount(codes[codes >= 0], minlength=n_levels)


def sorted_labels(labels: list[str]) -> list[str]:
    """Return the labels in alphabetical order, or by value if they are all numbers."""
    try:
        are_numbers = all(np.isfinite(float(label)) for label in labels)
    except ValueError:
        are_numbers = False
    if are_numbers:
        return sorted(labels, key=lambda label: (float(label), label))
    return sorted(labels)


def settle_levels(values: pd.Series, *, merge_codes: bool = True) -> tuple[pd.Series, dict[str, str]]:
    """Sort a category's levels, and merge the spellings of each into the commonest.

    Return the new category, and the merges as `spelling_merges` gives them.
    """
    levels = values.cat.categories.tolist()
    codes = values.cat.codes.to_numpy()
    counts = dict(zip(levels, count_levels(codes, len(levels)).tolist(), strict=True))
    merges = spelling_merges(counts, merge_codes)

    final_levels = sorted_labels([level for level in levels if level not in merges])
    final_codes = {level: code for code, level in enumerate(final_levels)}
    new_codes = [final_codes[merges.get(level, level)] for level in levels]
    # The code of a gap is -1, which picks the -1 at the end.
    recode = np.array([*new_codes, -1], dtype=np.int32)
    category = pd.Categorical.from_codes(recode[codes], pd.Index(final_levels, dtype="str"))
    return pd.Series(category), merges


def spelling_merges(counts: dict[str, int], merge_codes: bool = True) -> dict[str, str]:
    """Return the commonest spelling for each rarer spelling of a label. `counts` gives the rows of each spelling.

    In short codes, letter case can be the meaning (a and A, Aa and AA). So a code's spellings are merged only if all
    but one are rare enough to be slips, and never without `merge_codes`.
    """
    spellings_by_key = defaultdict(list)
    for level in sorted(counts):
        spellings_by_key[spelling_key(level)].append(level)
    are_initials = set(spellings_by_key) in _PAIRS_OF_INITIALS

    merges: dict[str, str] = {}
    for key, spellings in spellings_by_key.items():
        commonest = max(spellings, key=counts.__getitem__)
        rarer = [spelling for spelling in spellings if spelling != commonest]
        is_code = len(key) <= 2 and key not in _SHORT_WORDS and not are_initials
        if is_code:
            are_slips = all(counts[spelling] < counts[commonest] / 4 for spelling in rarer)
            if not (merge_codes and are_slips):
                continue
        for spelling in rarer:
            merges[spelling] = commonest
    return merges
