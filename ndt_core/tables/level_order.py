"""Finds the order of levels that form a scale, such as Low, Medium and High, age bands, or grades."""

from collections.abc import Collection, Sequence

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.tables.levels import spelling_key
from ndt_core.tables.names import clean_name
from ndt_core.tables.scales.grades import find_grade_steps
from ndt_core.tables.scales.numbers import find_band_steps, find_numbered_steps
from ndt_core.tables.scales.words import find_word_steps
from ndt_core.wording import listing, quote

# A scale is looked for only in a column with this many levels.
_MIN_SCALE_LEVELS = 3
_MAX_SCALE_LEVELS = 40

OTHER_STEPS = "(others)"  # in an order, the place of all the levels that it does not name


def order_levels(name: str, values: pd.Series, chosen: Sequence[str] = (), declared: Sequence[str] = ()) -> pd.Series:
    """Return the category with its levels in order, or as it is if they have none.

    The order is the one `chosen` by the analyst, else the one `declared` by the file, else that of a known scale.
    """
    given_order = chosen or declared
    if not given_order and not _could_be_a_scale(len(values.cat.categories)):
        return values

    levels = values.cat.categories.tolist()
    positions = _find_positions(levels, given_order)
    if OTHER_STEPS in chosen:
        positions = dict.fromkeys(levels, chosen.index(OTHER_STEPS)) | positions
    unplaced = [level for level in levels if level not in positions]
    if chosen and unplaced:
        raise InputError(
            f"The order of column {quote(name)} lacks {listing(unplaced)}. "
            "Give every level a place in it, or add those to the texts that mean missing."
        )

    order = scale_order(levels, name) if unplaced else sorted(levels, key=positions.__getitem__)
    if not order:
        return values
    return values.cat.reorder_categories(order, ordered=True)


def naming_only(order: Sequence[str], levels: Collection[str]) -> tuple[str, ...]:
    """Return an order that names these levels alone, and can still be given for the whole column.

    >>> naming_only(["clerk", "Manager", "director", "owner"], {"Clerk", "Manager"})
    ('clerk', 'Manager', '(others)')
    """
    named_positions = set(_find_positions(list(levels), order).values())
    steps = [text if position in named_positions else OTHER_STEPS for position, text in enumerate(order)]
    return tuple(dict.fromkeys(steps))


def _could_be_a_scale(n_levels: int) -> bool:
    return _MIN_SCALE_LEVELS <= n_levels <= _MAX_SCALE_LEVELS


def _find_positions(levels: list[str], order: Sequence[str]) -> dict[str, int]:
    """Return the position in `order` of each level that it holds, in the same spelling or failing that in another."""
    if not order:
        return {}
    by_text = {text: position for position, text in enumerate(order)}
    by_spelling_key = {spelling_key(clean_name(text)): position for text, position in by_text.items()}

    positions = {}
    for level in levels:
        position = by_text.get(level, by_spelling_key.get(spelling_key(level)))
        if position is not None:
            positions[level] = position
    return positions


def scale_order(levels: Sequence[str], column: str = "") -> list[str] | None:
    """Return the levels from lowest to highest, if there are at least three and all of them lie on one scale.

    The name of their `column` may tell that letters are grades.

    >>> scale_order(["High", "Low", "Medium"]), scale_order(["65+", "18-64", "under 18"])
    (['Low', 'Medium', 'High'], ['under 18', '18-64', '65+'])
    >>> scale_order(["High", "Low", "Don't know"]) is None
    True
    """
    if not _could_be_a_scale(len(levels)):
        return None
    steps = find_word_steps(levels) or find_band_steps(levels) or find_numbered_steps(levels)
    steps = steps or find_grade_steps(levels, column)
    if not steps:
        return None
    return [level for _, level in sorted(zip(steps, levels, strict=True))]
