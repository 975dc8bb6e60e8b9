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

# East Asian keyboards type letters, digits and the signs within numbers at double width.
_NARROW = {ord(sign) + 0xFEE0: sign for sign in f"{string.ascii_letters}{string.digits}.+-%"} | {0xA0: " "}


def clean_texts(texts: pa.Array) -> pa.Array:
    """The texts trimmed, and with one spelling for letters and spaces that look the same."""
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return pc.ascii_trim_whitespace(texts)
    texts = pc.utf8_trim(texts, BLANKS)
    foreign = pc.invert(pc.string_is_ascii(texts))
    if not pc.any(foreign).as_py():
        return texts
    plain = [unicodedata.normalize("NFC", text).translate(_NARROW) for text in texts.filter(foreign).to_pylist()]
    return pc.replace_with_mask(texts, foreign, pa.array(plain, texts.type))


def spelling_key(label: str) -> str:
    """What the spellings of one label have in common.

    >>> spelling_key("New  York.") == spelling_key("new york")
    True
    """
    return " ".join(label.casefold().split()).removesuffix(".")


def to_category(codes: Ints, texts: pa.Array, *, all_different: bool = False) -> pd.Series:
    """A category from each row's place in `texts`. A null is a gap, and equal texts become one level."""
    if all_different:
        present = np.asarray(texts.is_valid())
        recode, texts = np.where(present, np.cumsum(present, dtype=np.int32) - 1, -1), texts.drop_null()
    else:
        encoded = pc.dictionary_encode(texts)
        recode, texts = np.asarray(encoded.indices.fill_null(-1)), encoded.dictionary
    dtype = pd.CategoricalDtype(pd.Index(texts.to_pandas(), dtype="str"))
    return pd.Series(pd.Categorical.from_codes(recode[codes], dtype=dtype, validate=False))


def category_of_values(values: Floats) -> pd.Series:
    """Numbers or dates as labels."""
    codes, distinct = pd.factorize(values)
    if values.dtype.kind == "M":
        texts = [str(moment).removesuffix(" 00:00:00") for moment in pd.DatetimeIndex(distinct)]
    else:
        texts = [number_label(value) for value in distinct.tolist()]
    return to_category(codes, pa.array([*texts, None], pa.string()))  # the code of a gap is -1


def sorted_labels(labels: list[str]) -> list[str]:
    """The labels in alphabetical order, or by value if they are all numbers."""
    try:
        if all(np.isfinite(float(label)) for label in labels):
            return sorted(labels, key=lambda label: (float(label), label))
    except ValueError:
        pass
    return sorted(labels)


def settle_levels(values: pd.Series, *, merge_codes: bool = True) -> tuple[pd.Series, dict[str, str]]:
    """Sorts the levels and merges the spellings of each into the commonest. Also gives what became what."""
    levels = values.cat.categories.tolist()
    codes = values.cat.codes.to_numpy()
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    merged = spelling_merges(dict(zip(levels, counts.tolist(), strict=True)), merge_codes)
    final = sorted_labels([level for level in levels if level not in merged])
    position = {level: index for index, level in enumerate(final)}
    recode = np.array([*(position[merged.get(level, level)] for level in levels), -1], dtype=np.int32)
    return pd.Series(pd.Categorical.from_codes(recode[codes], pd.Index(final, dtype="str"))), merged


def spelling_merges(counts: dict[str, int], merge_codes: bool = True) -> dict[str, str]:
    """For each rarer spelling of a label, the commonest one. `counts` gives the rows of each spelling."""
    spellings = defaultdict(list)
    for level in sorted(counts):
        spellings[spelling_key(level)].append(level)
    answers = set(spellings) in ({"y", "n"}, {"m", "f"}, {"t", "f"})
    merged: dict[str, str] = {}
    for key, group in spellings.items():
        commonest = max(group, key=counts.__getitem__)
        # In short codes case can be the meaning (a and A, Aa and AA); there only a rare spelling is a slip.
        is_code = len(key) <= 2 and key not in ("no", "ok", "ja", "si") and not answers
        rarer = [level for level in group if level != commonest]
        if not is_code or (merge_codes and all(counts[level] < counts[commonest] / 4 for level in rarer)):
            merged |= dict.fromkeys(rarer, commonest)
    return merged
