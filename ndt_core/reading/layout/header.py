"""Tells a row of names from a row of data, by comparing it with the rows below."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from ndt_core.reading.spellings.dates import is_date
from ndt_core.reading.spellings.markers import NUMBER_GAPS
from ndt_core.reading.spellings.numbers import is_number

_COLUMNS_SEEN = 80


def filled(cells: Sequence[str]) -> int:
    """The number of cells that are not empty."""
    return sum(map(bool, cells))


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return is_number(cell) or is_date(cell)


def is_word(cell: str) -> bool:
    """Whether a cell is neither a gap, a number nor a date."""
    return cell.lower() not in NUMBER_GAPS and not is_value(cell)


def column_cells(body: Sequence[list[str]], most: int | None = None) -> dict[int, list[str]]:
    """The first cells that are not gaps, for the outermost columns: labels stand at either end of a wide table."""
    width = len(body[0]) if body else 0
    seen = [index for index in range(width) if min(index, width - 1 - index) < _COLUMNS_SEEN // 2]
    columns = {at: list(islice((row[at] for row in body if row[at].lower() not in NUMBER_GAPS), most)) for at in seen}
    return {index: cells for index, cells in columns.items() if cells}


def value_columns(body: Sequence[list[str]]) -> list[int]:
    """The columns that hold mostly numbers or dates."""
    tails = {index: Counter(cells) for index, cells in column_cells(body[::-1], 40).items()}
    return [
        index
        for index, own in tails.items()
        if sum(n for cell, n in own.items() if is_value(cell)) >= 0.7 * own.total()
    ]


def is_header(first: list[str], body: Sequence[list[str]]) -> bool:
    """Whether `first` is unlike the rows below it, as names are."""
    columns = {index: cells for index, cells in column_cells(body).items() if index < len(first)}
    if not columns:
        return 2 * sum(map(is_value, first)) < filled(first)
    values = [index for index in value_columns(body) if index in columns]
    dated = {index for index in values if is_date(first[index]) and not any(map(is_date, columns[index][:20]))}
    named = sum(is_word(first[index]) or index in dated for index in values)
    numbered = [index for index in values if is_value(first[index]) and index not in dated]
    labelled = {index: set(cells) for index, cells in columns.items() if index not in values and first[index]}
    repeated = sum(first[index] in levels for index, levels in labelled.items())
    novel = sum(
        first[index] not in levels and 3 * len(levels) <= len(columns[index]) for index, levels in labelled.items()
    )
    if named > len(numbered) or not numbered:
        return named > 0 or repeated <= 2 * novel
    if repeated > novel:
        return False
    if named and 3 * (named + novel) >= len(numbered):
        return True
    return _is_scale(first, body, numbered, hinted=bool(named or novel or not first[0]))


def _is_scale(first: list[str], body: Sequence[list[str]], numbered: list[int], hinted: bool) -> bool:
    """Wavelengths, years and channel numbers run in order, and are unlike the values below them."""
    heads = _sort_keys(first, numbered)
    ordered = _in_order(heads)
    if not heads or not (ordered or (hinted and len(heads) >= 3)):
        return False
    rows = [keys for row in body[:100] if len(keys := _sort_keys(row, numbered)) == len(heads)]
    if not rows:
        return hinted and ordered
    if _are_years_above_amounts(heads, rows):
        return True
    outside = sum(
        not 2 * min(below) - max(below) <= head <= 2 * max(below) - min(below)
        for head, below in zip(heads, zip(*rows, strict=True), strict=True)
    )
    if outside > 0.7 * len(heads) and (hinted or (len(heads) >= 3 and len(rows) >= 5)):
        return True
    even_steps = len({round(after - before, 6) for before, after in pairwise(heads)}) == 1
    enough = (3 if hinted else 4) if even_steps else (6 if hinted else 8)
    return ordered and len(heads) >= enough and sum(map(_in_order, rows)) < 0.2 * len(rows)


def _are_years_above_amounts(heads: list[float], rows: list[list[float]]) -> bool:
    """Tell whether a row holds years in order, where the rows below hold other numbers."""

    def are_years(values: list[float]) -> bool:
        return all(1900 <= value <= 2100 and value.is_integer() for value in values)

    # Any two numbers are in some order, so those must be neighbours.
    is_a_series = _in_order(heads) and (len(heads) >= 3 or abs(heads[-1] - heads[0]) == 1)
    return is_a_series and are_years(heads) and not any(map(are_years, rows))


def _sort_keys(cells: list[str], indexes: list[int]) -> list[float]:
    """Rough values, good enough to compare: ISO dates count by their digits."""
    keys = []
    for index in indexes:
        try:
            keys.append(float(re.sub(r"(?<=\d)-", "", cells[index]).replace(",", ".")))
        except ValueError:
            return []
    return keys


def _in_order(values: Sequence[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return bool(values) and (all(step > 0 for step in steps) or all(step < 0 for step in steps))


def is_units_row(cells: list[str], body: Sequence[list[str]]) -> bool:
    """Whether a row has words, dashes or brackets where the rows below have numbers."""
    values = [index for index in value_columns(body[:40]) if index < len(cells)]
    words = sum(is_word(cells[index]) for index in values)
    if all(re.fullmatch(r"[-–=:+]*|\(.*\)|\[.*\]", cell) for cell in cells):  # "-" for no unit, or a rule
        return bool(values) or all(len(cell) > 2 for cell in cells if cell)
    dashes = sum(cells[index] == "-" for index in values)
    alone = len(values) == filled(cells) == 1 < len(cells) and len(max(cells, key=len)) <= 3  # as in "kg,,"
    return words > 0 and words + dashes >= max(2 - alone, len(values) / 3) and not any(map(is_value, cells))
