"""Turns a column's distinct texts into the levels of a category."""

import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.grid import BLANKS
from ndt_core.tables.wording import number_label


def clean_texts(texts: pa.Array) -> pa.Array:
    """Trimmed, and with one spelling for letters and spaces that look the same."""
    texts = pc.utf8_trim(texts, BLANKS)
    foreign = pc.invert(pc.string_is_ascii(texts))
    if not pc.any(foreign).as_py():
        return texts
    composed = [
        unicodedata.normalize("NFC", text).replace("\u00a0", " ")
        for text in texts.filter(foreign).to_pylist()
    ]
    return pc.replace_with_mask(texts, foreign, pa.array(composed, texts.type))


def to_category(codes: Ints, texts: pa.Array) -> pd.Series:
    """`codes` point into `texts`, where a null is a gap and equal texts become one level."""
    encoded = pc.dictionary_encode(texts)
    codes = np.asarray(encoded.indices.fill_null(-1))[codes]
    levels = pd.Index(encoded.dictionary.to_pandas(), dtype="str")
    return pd.Series(pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(levels), validate=False))


def category_of_values(values: Floats) -> pd.Series:
    """Numbers or dates as labels."""
    codes, distinct = pd.factorize(values)
    if values.dtype.kind == "M":
        texts = [str(moment).removesuffix(" 00:00:00") for moment in pd.DatetimeIndex(distinct)]
    else:
        texts = [number_label(value) for value in distinct.tolist()]
    return to_category(codes, pa.array([*texts, None], pa.string()))  # the code of a gap is -1


def sorted_labels(labels: list[str]) -> list[str]:
    """In numeric order where they are all numbers."""
    try:
        if all(np.isfinite(float(label)) for label in labels):
            return sorted(labels, key=lambda label: (float(label), label))
    except ValueError:
        pass
    return sorted(labels)


def settle_levels(values: pd.Series) -> tuple[pd.Series, dict[str, str]]:
    """Sorts the levels and merges spellings that differ in case. Also gives what became what."""
    levels = values.cat.categories.tolist()
    codes = values.cat.codes.to_numpy()
    merged = _case_merges(dict(zip(levels, np.bincount(codes + 1)[1:].tolist(), strict=True)))
    final = sorted_labels([level for level in levels if level not in merged])
    position = {level: index for index, level in enumerate(final)}
    recode = np.array([*(position[merged.get(level, level)] for level in levels), -1], dtype=np.int32)
    return pd.Series(pd.Categorical.from_codes(recode[codes], pd.Index(final, dtype="str"))), merged


def _case_merges(counts: dict[str, int]) -> dict[str, str]:
    spellings = defaultdict(list)
    for level in counts:
        spellings[" ".join(level.casefold().split())].append(level)
    merged = {}
    for key, group in spellings.items():
        if len(group) > 1:
            commonest = max(sorted(group), key=counts.__getitem__)
            # In short codes case can be the meaning (a and A, Aa and AA); a slip of the hand is rare.
            is_code = len(key) <= 2 and key not in ("no", "ok", "ja", "si") and not _is_answer_key(spellings)
            for level in group:
                if level != commonest and not (is_code and counts[level] >= max(2, counts[commonest] / 4)):
                    merged[level] = commonest
    return merged


def _is_answer_key(keys: dict[str, list[str]]) -> bool:
    return set(keys) in ({"y", "n"}, {"m", "f"}, {"t", "f"})
