"""Tells a row of names from a row of data, by comparing it with the rows below.

A *value* is a number or a date, and a *word* is any other cell that is no gap. A *body* is the cells of the rows of
full width below the row that is judged.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise

from ndt_core.reading.spellings.dates import is_date
from ndt_core.reading.spellings.markers import NUMBER_GAPS
from ndt_core.reading.spellings.numbers import is_number

_COLUMNS_SEEN_AT_EACH_END = 40
_CELLS_SEEN_FOR_TYPE = 40
_CELLS_SEEN_FOR_DATES = 20
_ROWS_SEEN_FOR_SCALE = 100
_LEAST_SHARE_OF_VALUES = 0.7  # in a column of values
_FIRST_YEAR = 1900
_LAST_YEAR = 2100
_HYPHEN_AFTER_DIGIT = re.compile(r"(?<=\d)-")


def count_filled(cells: Sequence[str]) -> int:
    """Count the cells that are not empty."""
    return sum(map(bool, cells))


def is_value(cell: str) -> bool:
    """Tell whether a cell is a number or a date."""
    return is_number(cell) or is_date(cell)


def is_word(cell: str) -> bool:
    """Tell whether a cell is neither a gap, a number nor a date."""
    return cell.lower() not in NUMBER_GAPS and not is_value(cell)


def levels_repeat(n_levels: int, n_cells: int) -> bool:
    """Tell whether a column has so few different texts that one more, in the row above it, stands out."""
    return 3 * n_levels <= n_cells


def sample_columns(body: Sequence[list[str]], most_cells: int | None = None) -> dict[int, list[str]]:
    """Return the first cells that are not gaps, by the index of their column. A column of gaps alone is left out.

    Of a wide table only the outermost columns are taken, as its labels stand at either end.
    """
    if not body:
        return {}
    width = len(body[0])
    columns = {}
    for index in range(width):
        if min(index, width - 1 - index) >= _COLUMNS_SEEN_AT_EACH_END:
            continue
        all_cells = (row[index] for row in body if row[index].lower() not in NUMBER_GAPS)
        cells = list(islice(all_cells, most_cells))
        if cells:
            columns[index] = cells
    return columns


def find_value_columns(body: Sequence[list[str]]) -> list[int]:
    """Return the indexes of the columns whose last cells are mostly numbers or dates."""
    value_columns = []
    for index, cells in sample_columns(body[::-1], _CELLS_SEEN_FOR_TYPE).items():
        n_values = sum(n_copies for cell, n_copies in Counter(cells).items() if is_value(cell))
        if n_values >= _LEAST_SHARE_OF_VALUES * len(cells):
            value_columns.append(index)
    return value_columns


def is_header(first_row: list[str], body: Sequence[list[str]]) -> bool:
    """Tell whether a table's first row is unlike the rows below it, as names are."""
    columns = {index: cells for index, cells in sample_columns(body).items() if index < len(first_row)}
    if not columns:  # With nothing to compare it with, a row is a header if it is mostly words.
        return 2 * sum(map(is_value, first_row)) < count_filled(first_row)
    value_columns = find_value_columns(body)

    # Each column is a witness, by whether its first cell is like the others.
    n_names_above_values = 0
    columns_headed_by_values = []
    n_old_levels = 0
    n_new_levels = 0
    for index, cells in columns.items():
        top_cell = first_row[index]
        if index in value_columns:
            if is_word(top_cell) or _is_date_above_numbers(top_cell, cells):
                n_names_above_values += 1
            elif is_value(top_cell):
                columns_headed_by_values.append(index)
        elif top_cell:
            levels = set(cells)
            if top_cell in levels:
                n_old_levels += 1
            elif levels_repeat(len(levels), len(cells)):
                n_new_levels += 1

    if n_names_above_values > len(columns_headed_by_values):
        return True
    if not columns_headed_by_values:  # Only the columns of labels can tell.
        return n_old_levels <= 2 * n_new_levels

    # At least half of the columns of values have a value on top. That is data, unless those are names all the same.
    if n_old_levels > n_new_levels:
        return False
    n_names = n_names_above_values + n_new_levels
    if n_names_above_values > 0 and 3 * n_names >= len(columns_headed_by_values):
        return True
    has_other_sign = n_names > 0 or not first_row[0]
    return _is_scale(first_row, body, columns_headed_by_values, has_other_sign)


def _is_date_above_numbers(top_cell: str, cells: list[str]) -> bool:
    return is_date(top_cell) and not any(map(is_date, cells[:_CELLS_SEEN_FOR_DATES]))


def _is_scale(first_row: list[str], body: Sequence[list[str]], columns: list[int], has_other_sign: bool) -> bool:
    """Tell whether the values that head these columns are a scale, such as wavelengths, years or channel numbers.

    A scale runs in order, and is unlike the values below it. Less evidence is needed where the row has another sign
    of being a header, which is a name above some other column or a blank corner.
    """
    heads = _rough_values(first_row, columns)
    is_ordered = _is_monotonic(heads)
    if not is_ordered and not (has_other_sign and len(heads) >= 3):
        return False

    rows = []
    for cells in body[:_ROWS_SEEN_FOR_SCALE]:
        values = _rough_values(cells, columns)
        if values:
            rows.append(values)
    if not rows:
        return has_other_sign and is_ordered
    if _are_years_above_amounts(heads, rows):
        return True

    # Most heads lie far outside the values below them.
    has_enough_to_compare = has_other_sign or (len(heads) >= 3 and len(rows) >= 5)
    if has_enough_to_compare and _count_outlying_heads(heads, rows) > 0.7 * len(heads):
        return True

    # The heads are in order, too many of them for chance, while few rows of data are.
    if not is_ordered or len(heads) < _fewest_heads_in_order(heads, has_other_sign):
        return False
    return sum(map(_is_monotonic, rows)) < 0.2 * len(rows)


def _count_outlying_heads(heads: list[float], rows: list[list[float]]) -> int:
    """Count the heads that lie outside their column's range by more than that range is long."""
    n_outlying = 0
    for head, column in zip(heads, zip(*rows, strict=True), strict=True):
        lowest = min(column)
        highest = max(column)
        if not 2 * lowest - highest <= head <= 2 * highest - lowest:
            n_outlying += 1
    return n_outlying


def _fewest_heads_in_order(heads: list[float], has_other_sign: bool) -> int:
    """Return how many values in order make a scale. Fewer will do if their steps are all the same."""
    steps = {round(after - before, 6) for before, after in pairwise(heads)}
    if len(steps) == 1:
        return 3 if has_other_sign else 4
    return 6 if has_other_sign else 8


def _are_years(values: list[float]) -> bool:
    return all(_FIRST_YEAR <= value <= _LAST_YEAR and value.is_integer() for value in values)


def _are_years_above_amounts(heads: list[float], rows: list[list[float]]) -> bool:
    """Tell whether a row holds years in order, where the rows below hold other numbers."""
    # Any two numbers are in some order, so those must be neighbours.
    is_a_series = _is_monotonic(heads) and (len(heads) >= 3 or abs(heads[-1] - heads[0]) == 1)
    return is_a_series and _are_years(heads) and not any(map(_are_years, rows))


def _rough_values(cells: list[str], columns: list[int]) -> list[float]:
    """Return a row's values in these columns, well enough to compare them, or none at all if one cannot be read.

    An ISO date counts by its digits, so that 2024-01-31 is 20240131.
    """
    values = []
    for index in columns:
        text = _HYPHEN_AFTER_DIGIT.sub("", cells[index]).replace(",", ".")
        try:
            values.append(float(text))
        except ValueError:
            return []
    return values


def _is_monotonic(values: Sequence[float]) -> bool:
    """Tell whether there are values, and they either rise at every step or fall at every step."""
    if not values:
        return False
    steps = [after - before for before, after in pairwise(values)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
