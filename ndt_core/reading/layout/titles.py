"""Tells the titles and comments above a table from its first row."""

import re
from collections.abc import Sequence

from ndt_core.reading.layout.full_titles import is_title_above_names
from ndt_core.reading.layout.header import count_filled, find_value_columns, is_header, is_value, is_word
from ndt_core.reading.records import TextRecord, cells_of_full_rows, starts_like_a_comment

_MOST_WIDE_TITLES = 12  # rows that are as wide as the table, and yet above its header
# What an export says about itself.
_STAMP = re.compile(
    r"\d\d?[./-]\d\d?[./-]\d\d"  # 31.01.24
    r"|\d\d? \w{3,9} \d{4}"  # 31 January 2024
    r"|\w{3,9} \d\d?, \d{4}"  # January 31, 2024
    r"|\d:\d\d"  # 9:30
    r"|^\w+ \d+ (of|von|de|sur|/) \d+$"  # Page 1 of 3
)


def count_title_rows(rows: Sequence[TextRecord], width: int) -> int:
    """Count the titles and comments above a table. `rows` are trimmed and not blank, and `width` is the table's."""
    body = cells_of_full_rows(rows, width)
    usually_filled = 1
    if body:
        usually_filled = sorted(map(count_filled, body))[len(body) // 2]
    # The first quarter is passed over, as the titles and the header are among it.
    value_columns = find_value_columns(body[len(body) // 4 :])

    # The table starts with the first row that could belong to it. The last row cannot be that one.
    candidates = (
        index
        for index, row in enumerate(rows[:-1])
        if _could_be_in_table(row.cells, width, usually_filled, value_columns)
    )
    first_candidate = next(candidates, 0)
    start = first_candidate

    # A title can have as many cells as a row. A better header close below it shows that it is one.
    for index in candidates:
        if index >= first_candidate + _MOST_WIDE_TITLES or rows[index].cells == rows[start].cells:
            break
        if _is_better_header(rows, index, start, width, value_columns):
            start = index

    if _has_faint_header(rows, start, width):
        return start - 1
    return start


def _could_be_in_table(cells: list[str], width: int, usually_filled: int, value_columns: list[int]) -> bool:
    """Tell whether a row could be the header or data. `usually_filled` is how many cells a row tends to fill."""
    if cells[0].startswith(("# ", "##")):
        return False
    is_mostly_filled = 2 * count_filled(cells) > usually_filled
    if len(cells) != width:
        return is_mostly_filled and len(cells) > 1 and not starts_like_a_comment(cells)
    is_header_with_unnamed_index = not cells[0] and all(cells[1:])
    if is_mostly_filled or is_header_with_unnamed_index:
        return True

    # A row with many gaps is data if it has a value where values belong, and no word there or at its start.
    value_cells = [cells[column] for column in value_columns]
    return any(map(is_value, value_cells)) and not any(map(is_word, value_cells)) and not is_word(cells[0])


def _is_better_header(rows: Sequence[TextRecord], index: int, start: int, width: int, value_columns: list[int]) -> bool:
    """Tell whether the row at `index` is a likelier header than the one above it at `start`."""
    upper = rows[start].cells
    lower = rows[index].cells
    fits_better = len(lower) == width and len(upper) != width and count_filled(upper) != count_filled(lower)
    if len(lower) == width and is_title_above_names(upper, lower, rows[index + 1 :]):
        return True
    if not value_columns:
        # In a table of words alone, only its width tells a title. A header may be one name short, as R's is.
        return fits_better and index == start + 1 and len(upper) < width - 1

    # A header has words above most of the columns of values.
    n_words = sum(is_word(lower[column]) for column in value_columns if column < len(lower))
    if 2 * n_words <= len(value_columns):
        return False

    # A blank first cell is not held against the upper row, as an index often has no name.
    n_filled_above = count_filled(upper)
    if not upper[0]:
        n_filled_above += 1
    is_fuller = len(lower) == width and count_filled(lower) > n_filled_above
    follows_blank_line = rows[index].line > rows[index - 1].line + 1
    is_set_apart = follows_blank_line and not any(map(is_value, lower))
    return fits_better or is_fuller or is_set_apart or _is_stamped_title(upper, lower)


def _is_stamped_title(upper: list[str], names: list[str]) -> bool:
    """Tell whether a row above some names is about the export: it has one or two dates, a time or a page."""
    names_are_complete = len(set(names)) == count_filled(names) == len(names)
    if not names_are_complete or any(map(is_value, names)) or any(map(_STAMP.search, names)):
        return False
    n_stamps = sum(_STAMP.search(cell) is not None for cell in upper)
    most_stamps = max(2, len(upper) / 3)
    if len(upper) == 3:  # A date, a time and a page may fill it.
        most_stamps = 3
    return 1 <= n_stamps <= most_stamps


def _has_faint_header(rows: Sequence[TextRecord], start: int, width: int) -> bool:
    """Tell whether `start` is data under a header that is mostly blank, or is the last comment, as NumPy's is."""
    if start == 0:
        return False
    above = rows[start - 1].cells
    n_cells = len(above)
    if above[0] == "#" and n_cells > width:  # The comment's sign is a cell of its own.
        n_cells -= 1
    if n_cells != width:
        return False

    if above[0].startswith("#"):
        could_be_names = count_filled(above) >= width - 1
    else:
        is_adjacent = rows[start].line == rows[start - 1].line + 1
        could_be_names = is_adjacent and count_filled(above) >= 2 and not any(map(is_value, above))
    return could_be_names and not is_header(rows[start].cells, cells_of_full_rows(rows[start + 1 :], width))
