"""What a formula remembers of the columns that it reads. Models are passed on, so that is as little as it needs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.literals import MONTHS
from ndt_core.tables.column_format import Parent
from ndt_core.tables.disclosure import are_public
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.levels import count_levels, spelling_key
from ndt_core.tables.split_dates import number_of_level
from ndt_core.wording import quote

_LEAST_SHARE_OF_MONTHS = 0.9  # of the cells of a column that is read as months. The others give gaps
# New rows may bring months that training did not have.
_MONTH_SPELLINGS = (*MONTHS, *(name[:3] for name in MONTHS), "Sept", *map(str, range(1, 13)))


def as_input(parent: Parent) -> Input:
    """Return a parent as a column that a model reads."""
    return Input(parent.name, parent.kind, parent.levels, parent.ordered, parent.format)


def describe_parent(source: Input, cells: pd.Series, expression: ex.Expression) -> Parent:
    """Return what must be kept of a column to work out an expression on new rows. `source` has all its levels."""
    column_format = source.format
    if column_format is None or column_format.formulas:
        return Parent(source.name, source.kind, source.levels, source.ordered)
    if source.kind != "categorical":
        return Parent(source.name, source.kind, format=column_format)

    readers = [part for part in ex.walk(expression) if isinstance(part, ex.ColumnReader) and part.column == source.name]
    kept = _levels_named(source, readers)
    compared = {reader.level for reader in readers if isinstance(reader, ex.StepComparison)}
    unnamed_place = None
    if compared:
        kept.update(cells.cat.categories[are_public(cells.array)])
        unnamed_place = _place_of_unnamed_steps(source, cells, kept, compared)

    levels = [level for level in source.levels if level in kept]
    if any(isinstance(reader, ex.MonthName) for reader in readers):
        levels += _further_months(source, cells, levels)
    codes = tuple((code, label) for code, label in column_format.codes if label in levels)
    column_format = replace(column_format, codes=codes)
    return Parent(source.name, source.kind, tuple(levels), bool(compared), column_format, unnamed_place)


def _levels_named(source: Input, readers: list[ex.ColumnReader]) -> set[str]:
    """Return the levels that the analyst has named, with those that new rows could not be told from without."""
    if source.is_yes_or_no:
        return set(source.levels)
    named: set[str] = set()
    for reader in readers:
        if isinstance(reader, ex.HasLevel):
            named.update(reader.levels)
        elif isinstance(reader, ex.StepComparison):
            named.add(reader.level)
    if not named:
        return named
    keys = set(map(_loose_key, named))
    return {level for level in source.levels if _loose_key(level) in keys}


def _loose_key(level: str) -> str:
    """Return what the codes "a" and "A", or "07" and "7", have in common."""
    return spelling_key(level).lstrip("0")


def _place_of_unnamed_steps(source: Input, cells: pd.Series, kept: set[str], compared: set[str]) -> int | None:
    """Return how many kept steps lie below those that are too rare to name, which must all get the same answers."""
    has_rows = count_levels(cells.cat.codes.to_numpy(), len(source.levels)) > 0
    is_kept = np.array([level in kept for level in source.levels])
    unnamed = np.flatnonzero(has_rows & ~is_kept)
    if not len(unnamed):
        return None
    if not compared.isdisjoint(source.levels[unnamed[0] : unnamed[-1]]):
        raise InputError(
            f"{quote(source.name)} has steps of fewer than ten rows on both sides, and a model may name those only if "
            'you do. List the steps that you mean with "is one of".'
        )
    return int(is_kept[: unnamed[0]].sum())


def _further_months(source: Input, cells: pd.Series, levels: list[str]) -> list[str]:
    """Return the spellings of months that are not among `levels`: first the column's own, and then the usual ones."""
    is_month = np.array([1 <= number_of_level(level) <= len(MONTHS) for level in source.levels], bool)
    counts = count_levels(cells.cat.codes.to_numpy(), len(source.levels))
    if counts[is_month].sum() < _LEAST_SHARE_OF_MONTHS * counts.sum():
        raise InputError(f"{quote(source.name)} holds no months. Give their numbers, or their names in English.")

    # A rare cell such as "Mark" only starts like a month, and is not named.
    is_usable = is_month & are_public(cells.array)
    spellings = [level for level, usable in zip(source.levels, is_usable, strict=True) if usable]
    by_key: dict[str, str] = {}
    for spelling in (*levels, *spellings, *_MONTH_SPELLINGS):
        by_key.setdefault(_loose_key(spelling), spelling)
    return [spelling for spelling in by_key.values() if spelling not in levels]
