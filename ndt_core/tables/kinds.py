"""Decides which columns are no use as features: identifiers, free text, constants and empty ones."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.tables.read_options import Kind
from ndt_core.wording import count

Verdict = tuple[Kind, str]

_KEY_WORDS = {"id", "uuid", "guid", "identifier", "rowid", "ssn"}
_SERIAL_WORDS = {"number", "no", "nr", "num", "code", "key", "serial", "ref", "row", "account", "phone"}
_INDEX_NAMES = {"index", "idx", "unnamed 0"}
_NOTE_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description", "review", "text"}
_MEASURE_WORDS = {"age", "year", "income", "salary", "price", "amount", "score", "count", "weight", "tenure"}
_JOINED_KEY = re.compile(r"(user|customer|cust|client|patient|subject|order|item|product|emp|record|member)id")


def name_words(name: str) -> list[str]:
    """The words of a column's name, in lower case.

    >>> name_words("customerID"), name_words("Sample No.")
    (['customer', 'id'], ['sample', 'no'])
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_key_name(name: str) -> bool:
    """Whether the name is one that identifiers have, such as "customer_id"."""
    words = name_words(name)
    return bool(words) and bool({words[0], words[-1]} & _KEY_WORDS or _JOINED_KEY.fullmatch(words[-1]))


def are_row_names(values: pd.Series) -> bool:
    """Whether the values could be the row numbers that R and pandas write, which may come in any order."""
    return values.dtype.kind == "f" and bool((values % 1 == 0).all()) and values.nunique() > 0.9 * len(values)


def judge(name: str, values: pd.Series) -> Verdict:
    """The kind of a typed column, and the reason for it where it is left out."""
    labelled = isinstance(values.dtype, pd.CategoricalDtype)
    cells = values.cat.codes.to_numpy() if labelled else values.to_numpy()
    gaps = cells < 0 if labelled else np.isnan(cells)
    present = cells[~gaps] if gaps.any() else cells
    if not len(present):
        return "empty", "It has no values."
    # One value among many gaps is a tick box, and does tell rows apart.
    if len(present) > 0.9 * len(cells) and present[0] == present[-1] and present.min() == present.max():
        return "constant", "It has the same value in every row."
    if labelled:
        return _judge_labels(name, pa.array(values.cat.categories), np.bincount(present))
    return ("date", "") if cells.dtype.kind == "M" else _judge_numbers(name, present)


def _judge_numbers(name: str, values: Floats) -> Verdict:
    """Numeric, unless the name or the steps mark an identifier. Being all different does not, for incomes are."""
    words, rows = name_words(name), len(values)
    if rows < 5 or (values[:100] % 1).any() or values.min() < 0:
        return "numeric", ""
    key = is_key_name(name) or " ".join(words) in _INDEX_NAMES
    serial = bool(words) and words[-1] in _SERIAL_WORDS
    spans_rows = rows <= np.ptp(values) + 1 <= 1.05 * rows
    if not (key or serial or spans_rows) or (values != np.floor(values)).any():
        return "numeric", ""
    distinct = len(pd.unique(values))
    counts_up = (np.diff(values) == 1).mean() > 0.8
    if key and (distinct > 0.9 * rows or (distinct > 20 and is_key_name(name))):
        return "identifier", f"Its name and its {distinct:,} different values mark it as an identifier."
    if serial and distinct >= 20 and (distinct > 0.9 * rows or counts_up):
        return "identifier", f"Its name and its {distinct:,} different values mark it as a serial number."
    if spans_rows and distinct == rows >= 20 and not _MEASURE_WORDS.intersection(words):
        return "identifier", "It numbers the rows."
    return "numeric", ""


def _judge_labels(name: str, levels: pa.Array, counts: np.ndarray) -> Verdict:
    distinct, rows = len(levels), int(counts.sum())
    sample = levels[:500]
    words = pc.mean(pc.count_substring(sample, " ")).as_py() + 1
    sentences = pc.mean(pc.match_substring_regex(sample, "[.!?]$")).as_py()
    varied = (distinct > 0.9 * rows and rows >= 10) or (distinct > 0.4 * rows and distinct > 50)
    one_offs = int((counts == 1).sum())
    note = bool(_NOTE_WORDS.intersection(name_words(name)))
    if (words >= 4 and (varied or distinct > 200 or (sentences > 0.5 and one_offs >= 3))) or (
        note and words >= 2 and (varied or one_offs >= 3)
    ):
        return "text", f"It is free text: {count(distinct, 'different phrase')}."
    if varied or (is_key_name(name) and (distinct > 20 or distinct == rows >= 5)):
        return ("identifier", f"It has {distinct:,} different values in {count(rows, 'row')}, like a name or a code.")
    return "categorical", ""
