"""Columns whose cells list several items, as a question with tick boxes gives: "Email, Chat"."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.derived import item_key, split_items
from ndt_core.tables.table import Column

_SEPARATORS = ";|,"  # in the order in which they are tried

_MOST_ITEMS = 30
_MOST_LABELS_SPLIT = 2_000
_LABELS_FOR_THE_SEPARATOR = 200


def find_item_columns(column: Column, values: pd.Series) -> list[Column]:
    """Return a column of yes and no for each item that is common enough to ask about, or none for other labels."""
    labels = values.cat.categories[:_MOST_LABELS_SPLIT].tolist()
    separator = _find_separator(labels[:_LABELS_FOR_THE_SEPARATOR])
    if not separator:
        return []
    lists = [split_items(label, separator) for label in labels]
    if not _are_lists(lists):
        return []
    rows_of_each_list = values.value_counts(sort=False).tolist()[: len(lists)]
    items = _common_items(lists, rows_of_each_list)

    # A later file may part the items by another sign, so any that is in no item will do.
    all_items = "".join(items)
    separators = "".join(sign for sign in _SEPARATORS if sign == separator or sign not in all_items)
    item_columns = []
    for item in items:
        item_format = replace(column.format, listed_in=column.name, item=item, separators=separators)
        item_columns.append(Column(f"{column.name} includes {item}", "categorical", column.missing, format=item_format))
    return item_columns


def _find_separator(labels: list[str]) -> str:
    """Return the first sign that comes at least once for every five labels, or else the empty text."""
    text = "\n".join(labels)
    for sign in _SEPARATORS:
        if 5 * text.count(sign) >= len(labels):
            return sign
    return ""


def _are_lists(lists: list[list[str]]) -> bool:
    """Return whether the parts of a column's different labels are the items of lists.

    Unlike the parts of "Portland, OR", the items of a list are few, vary in number, and change places.
    """
    first_items: set[str] = set()
    later_items: set[str] = set()
    for items in lists:
        first_items.update(map(item_key, items[:1]))
        later_items.update(map(item_key, items[1:]))
    n_items = len(first_items | later_items)

    are_few = len(lists) > n_items + 2
    vary_in_number = len({len(items) for items in lists}) > 1
    change_places = 3 * len(first_items & later_items) >= n_items
    return are_few and vary_in_number and change_places


def _common_items(lists: list[list[str]], rows_of_each_list: list[int]) -> list[str]:
    """Return the items that enough rows list, in alphabetical order, each in the first spelling that is met."""
    first_spellings: dict[str, str] = {}
    rows_of_item: Counter[str] = Counter()
    for items, n_rows in zip(lists, rows_of_each_list, strict=True):
        spellings = [first_spellings.setdefault(item_key(item), item) for item in items]
        for spelling in dict.fromkeys(spellings):  # A row counts once, however often it lists an item.
            rows_of_item[spelling] += n_rows
    commonest = rows_of_item.most_common(_MOST_ITEMS)
    return sorted(item for item, n_rows in commonest if n_rows >= FEWEST_ROWS_OF_A_LEVEL)
