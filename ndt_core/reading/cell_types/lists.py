"""Columns whose cells list several items, as a question with tick boxes gives: "Email, Chat"."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.table import Column

ANSWERS = ("no", "yes")
_SEPARATORS = ";|,"
_MOST_ITEMS, _FEWEST_ROWS, _MOST_TRIED = 30, 5, 2_000


def item_key(text: str) -> str:
    return text.lower().replace(" ", "")


def _items(label: str, separators: str) -> list[str]:
    return list(filter(None, map(str.strip, re.split(f"[{re.escape(separators)}]", label))))


def _listed(values: pd.Series) -> tuple[list[str], str]:
    """The items that are common enough to ask about, and the sign between them.

    Unlike the parts of "Portland, OR", the items of a list are few, vary in number, and change places.
    """
    labels = values.cat.categories[:_MOST_TRIED].tolist()
    text = "\n".join(labels[:200])
    separator = next((each for each in _SEPARATORS if 5 * text.count(each) >= len(labels[:200])), "")
    lists = [_items(label, separator) for label in labels] if separator else []
    firsts, later = {item_key(each[0]) for each in lists if each}, {item_key(own) for each in lists for own in each[1:]}
    known = firsts | later
    if len(set(map(len, lists))) < 2 or len(labels) <= len(known) + 2 or 3 * len(firsts & later) < len(known):
        return [], ""
    rows, spellings = Counter[str](), dict[str, str]()
    for items, size in zip(lists, values.value_counts(sort=False), strict=False):
        for item in items:
            rows[spellings.setdefault(item_key(item), item)] += size
    return sorted(item for item, size in rows.most_common(_MOST_ITEMS) if size >= _FEWEST_ROWS), separator


def includes(values: pd.Series, format: ColumnFormat) -> pd.Series:
    """Whether each cell lists the format's item. A gap stays a gap."""
    wanted, labels = item_key(format.item), values.cat.categories.tolist()
    found = [wanted in map(item_key, _items(label, format.separators)) for label in labels]
    return pd.Series(
        pd.Categorical.from_codes(np.array([*found, -1])[values.cat.codes], pd.Index(ANSWERS, dtype="str"))
    )


def item_columns(column: Column, values: pd.Series) -> list[tuple[pd.Series, Column]]:
    """A column of yes and no for each item, or none if these labels are no lists."""
    items, separator = _listed(values)
    separators = "".join(each for each in _SEPARATORS if each == separator or each not in "".join(items))
    found = []
    for item in items:
        own = replace(column.format, listed_in=column.name, item=item, separators=separators)
        found.append(
            (includes(values, own), Column(f"{column.name} includes {item}", "categorical", column.missing, "", own))
        )
    return found
