"""Decides which columns are no use as features: identifiers, free text, constants and empty ones."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.read_options import Kind
from ndt_core.wording import count

# Words in a column's name that hint at its kind.
_KEY_WORDS = {"id", "uuid", "guid", "identifier", "rowid", "ssn"}
_JOINED_KEY = re.compile(r"(user|customer|cust|client|patient|subject|order|item|product|emp|record|member)id")
_SERIAL_WORDS = {"number", "no", "nr", "num", "code", "key", "serial", "ref", "row", "account", "phone"}
_INDEX_NAMES = {"index", "idx", "unnamed 0"}
_NOTE_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "description", "review", "text"}
_MEASURE_WORDS = {"age", "year", "income", "salary", "price", "amount", "score", "count", "weight", "tenure"}

_NEARLY_ALL = 0.9  # as a share of the rows
_MIN_IDENTIFIER_ROWS = 5
_MANY_VALUES = 20  # different ones
_SAMPLED_LEVELS = 500  # the wording of a column is judged by this many of its levels


class Judgement(NamedTuple):
    """The kind of a column, and the reason for it if the column is left out."""

    kind: Kind
    reason: str = ""


def name_words(name: str) -> list[str]:
    """Return the words of a column's name, in lower case.

    >>> name_words("customerID"), name_words("Sample No.")
    (['customer', 'id'], ['sample', 'no'])
    """
    split_at_capitals = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", split_at_capitals.lower())


def is_key_name(name: str) -> bool:
    """Return whether the name is one that identifiers have, such as "customer_id"."""
    words = name_words(name)
    if not words:
        return False
    if words[0] in _KEY_WORDS or words[-1] in _KEY_WORDS:
        return True
    return _JOINED_KEY.fullmatch(words[-1]) is not None


def has_measure_name(name: str) -> bool:
    """Return whether the name is one that amounts have, such as "income" or "age_at_entry"."""
    return bool(_MEASURE_WORDS.intersection(name_words(name)))


def are_row_names(values: pd.Series) -> bool:
    """Return whether the values could be the row numbers that R and pandas write, which may come in any order."""
    if values.dtype.kind != "f" or not (values % 1 == 0).all():
        return False
    return values.nunique() > _NEARLY_ALL * len(values)


def judge_kind(name: str, values: pd.Series) -> Judgement:
    """Return the kind of a typed column, and the reason for it if the column is left out."""
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    if is_category:
        cells = values.cat.codes.to_numpy()
        is_gap = cells < 0
    else:
        cells = values.to_numpy()
        is_gap = np.isnan(cells)
    present = cells[~is_gap] if is_gap.any() else cells

    if not len(present):
        return Judgement("empty", "It has no values.")
    # One value among many gaps is a tick box, and does tell rows apart.
    if len(present) > _NEARLY_ALL * len(cells) and _are_all_equal(present):
        return Judgement("constant", "It has the same value in every row.")
    if is_category:
        return _judge_labels(name, pa.array(values.cat.categories), np.bincount(present))
    if cells.dtype.kind == "M":
        return Judgement("date")
    return _judge_numbers(name, present)


def _are_all_equal(cells: np.ndarray) -> bool:
    """Return whether all the cells are the same. Comparing the two ends first spares most columns a full pass."""
    return bool(cells[0] == cells[-1] and cells.min() == cells.max())


def _judge_numbers(name: str, values: Floats) -> Judgement:
    """Return "numeric", unless the column's name or the steps between its values mark it as an identifier.

    Values that are all different are not enough, since incomes are all different too.
    """
    n_rows = len(values)
    # An identifier is whole and never negative. The first rows are enough to rule out most measurements.
    if n_rows < _MIN_IDENTIFIER_ROWS or (values[:100] % 1).any() or values.min() < 0:
        return Judgement("numeric")

    # It also has a telling name, or a range with room for about one number a row.
    words = name_words(name)
    has_key_name = is_key_name(name)
    has_index_name = " ".join(words) in _INDEX_NAMES
    has_serial_name = bool(words) and words[-1] in _SERIAL_WORDS
    spans_the_rows = n_rows <= np.ptp(values) + 1 <= 1.05 * n_rows
    if not (has_key_name or has_index_name or has_serial_name or spans_the_rows):
        return Judgement("numeric")
    if (values != np.floor(values)).any():
        return Judgement("numeric")

    # The less the name says, the more the values must show.
    n_distinct = len(pd.unique(values))
    is_nearly_unique = n_distinct > _NEARLY_ALL * n_rows
    if (has_key_name and (is_nearly_unique or n_distinct > _MANY_VALUES)) or (has_index_name and is_nearly_unique):
        return Judgement("identifier", f"Its name and its {n_distinct:,} different values mark it as an identifier.")

    counts_up = (np.diff(values) == 1).mean() > 0.8
    if has_serial_name and n_distinct >= _MANY_VALUES and (is_nearly_unique or counts_up):
        return Judgement("identifier", f"Its name and its {n_distinct:,} different values mark it as a serial number.")

    if spans_the_rows and n_distinct == n_rows and n_rows >= _MANY_VALUES and not has_measure_name(name):
        return Judgement("identifier", "It numbers the rows.")
    return Judgement("numeric")


def _judge_labels(name: str, levels: pa.Array, level_counts: Ints) -> Judgement:
    """Return "categorical", unless the levels are phrases or names that seldom repeat."""
    n_levels = len(levels)
    n_rows = int(level_counts.sum())
    is_nearly_unique = n_levels > _NEARLY_ALL * n_rows and n_rows >= 10
    has_many_thin_levels = n_levels > 0.4 * n_rows and n_levels > 50
    seldom_repeats = is_nearly_unique or has_many_thin_levels

    if _is_free_text(name, levels, level_counts, seldom_repeats):
        return Judgement("text", f"It is free text: {count(n_levels, 'different phrase')}.")

    is_unique = n_levels == n_rows and n_rows >= _MIN_IDENTIFIER_ROWS
    if seldom_repeats or (is_key_name(name) and (n_levels > _MANY_VALUES or is_unique)):
        reason = f"It has {n_levels:,} different values in {count(n_rows, 'row')}, like a name or a code."
        return Judgement("identifier", reason)
    return Judgement("categorical")


def _is_free_text(name: str, levels: pa.Array, level_counts: Ints, seldom_repeats: bool) -> bool:
    """Return whether the levels read like phrases that people wrote, and not like answers picked from a list."""
    sample = levels[:_SAMPLED_LEVELS]
    mean_words = pc.mean(pc.count_substring(sample, " ")).as_py() + 1
    has_one_offs = int((level_counts == 1).sum()) >= 3

    # Under a name such as "comments", short phrases are enough.
    has_note_name = bool(_NOTE_WORDS.intersection(name_words(name)))
    if has_note_name and mean_words >= 2 and (seldom_repeats or has_one_offs):
        return True

    if mean_words < 4:
        return False
    share_of_sentences = pc.mean(pc.match_substring_regex(sample, "[.!?]$")).as_py()
    return seldom_repeats or len(levels) > 200 or (share_of_sentences > 0.5 and has_one_offs)
