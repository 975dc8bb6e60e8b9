"""Reads headers of several rows: a question above its sub-labels, or names above units and descriptions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ndt_core.notices import Notice
from ndt_core.reading.layout.header import (
    count_filled,
    find_value_columns,
    is_value,
    is_word,
    levels_repeat,
    sample_columns,
)
from ndt_core.reading.records import TextRecord, pad_or_cut, starts_like_a_comment
from ndt_core.reading.spellings.dates import is_date
from ndt_core.tables.names import clean_name
from ndt_core.wording import count

_MOST_HEADER_ROWS = 4
ROWS_TO_JUDGE_A_HEADER = _MOST_HEADER_ROWS + 1
_BODY_ROWS_SEEN = 40
_LONGEST_LONE_UNIT = 3  # characters

_YEAR = re.compile(r"(?:19|20)\d\d")
_RULE_OR_BRACKETS = re.compile(r"[-–=:+]*|\(.*\)|\[.*\]")  # a ruled line, "-" for no unit, or a unit in brackets
# Orange's files give each column's type in their second line, and its role in the third.
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time", "text", "basket"}
_ORANGE_ROLE = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+) ?)*")
_PLACEHOLDERS = {"Response", "Open-Ended Response"}  # SurveyMonkey's sub-label for a question that has none


class MergedSpan(NamedTuple):
    """The top row of a sheet's merged cells. The line counts from 1, and the columns from 0."""

    line: int
    first_column: int
    last_column: int


def is_import_ids(row: TextRecord) -> bool:
    """Tell whether a row is the JSON with which Qualtrics ends its three rows of header."""
    return row.cells[0].startswith('{"ImportId"')


def count_known_names(names: Sequence[str], known_names: Collection[str]) -> int:
    """Count how many of `known_names` are among a row's names."""
    return len(set(map(clean_name, names)).intersection(known_names))


def _count_distinct_names(names: Sequence[str]) -> int:
    return len(set(names) - {""})


def _is_year(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None


def needs_row_above(upper: TextRecord, lower: TextRecord, merges: Sequence[MergedSpan]) -> bool:
    """Tell whether the names in `lower` are incomplete without `upper`, which would otherwise be skipped as a title."""
    if upper.line + 1 != lower.line or len(upper.cells) != len(lower.cells) or starts_like_a_comment(upper.cells):
        return False
    # A title has only its first cell, or has a date. A year is no such sign, as it may stand above its quarters.
    if not any(upper.cells[1:]) or any(is_date(cell) and not _is_year(cell) for cell in upper.cells):
        return False
    if _PLACEHOLDERS.intersection(lower.cells):
        return True
    joined_names = _join_rows([upper, lower], merges)
    return _count_distinct_names(joined_names) > _count_distinct_names(lower.cells)


def count_header_rows(
    top_rows: Sequence[TextRecord], body: list[list[str]], known_names: Collection[str], merges: Sequence[MergedSpan]
) -> int:
    """Count how many of `top_rows` are header. The first is, and `body` is the rows of full width below that one."""
    if _has_orange_types(top_rows):
        has_roles = all(_ORANGE_ROLE.fullmatch(cell) for cell in top_rows[2].cells)
        return 3 if has_roles else 2

    # For each row, how many known names there would be if the header ended with it.
    candidates = top_rows[:_MOST_HEADER_ROWS]
    n_known_names = [0] * len(candidates)
    if known_names:
        for index in range(len(candidates)):
            names = _join_rows(candidates[: index + 1], merges)
            n_known_names[index] = count_known_names(names, known_names)

    # The header ends at the first row that shows no sign of belonging to it.
    has_rows_to_compare = len(top_rows) >= ROWS_TO_JUDGE_A_HEADER
    for index, row in enumerate(candidates[1:], 1):
        if body and body[0] is row.cells:  # A row is compared with those below it, and not with itself.
            body = body[1:]
        is_from_qualtrics = any(map(is_import_ids, top_rows[index : index + 2]))
        leads_to_known_names = max(n_known_names[index:]) > n_known_names[index - 1]
        if is_from_qualtrics or leads_to_known_names:
            continue
        if not has_rows_to_compare or not _continues_header(top_rows[0].cells, row.cells, body):
            return index
    return len(candidates)


def _has_orange_types(top_rows: Sequence[TextRecord]) -> bool:
    """Tell whether the second row holds Orange's types. It does not if the data in the fourth look the same."""
    if len(top_rows) < 4 or len(top_rows[1].cells) < 2:
        return False
    return _ORANGE_TYPES.issuperset(top_rows[1].cells) and not _ORANGE_TYPES.issuperset(top_rows[3].cells)


def _continues_header(names: list[str], cells: list[str], body: list[list[str]]) -> bool:
    """Tell whether a row below the names holds units, descriptions or sub-labels."""
    # A value above a value is data. That settles nearly every file, and is much quicker than what follows.
    if body:
        for cell, cell_below in zip(cells, body[0], strict=False):
            if cell[:1].isdigit() and is_value(cell) and is_value(cell_below) and not _is_year(cell):
                return False
    value_columns = find_value_columns(body[:_BODY_ROWS_SEEN])
    return _is_units_row(cells, value_columns) or _is_sub_header(names, cells, body, value_columns)


def _is_units_row(cells: list[str], value_columns: list[int]) -> bool:
    """Tell whether a row has words, dashes or brackets where the rows below have values."""
    cells_above_values = [cells[index] for index in value_columns if index < len(cells)]
    if all(_RULE_OR_BRACKETS.fullmatch(cell) for cell in cells):
        # In a table of words alone, a short dash may be data.
        return bool(cells_above_values) or all(len(cell) > 2 for cell in cells if cell)

    n_words = sum(map(is_word, cells_above_values))
    if n_words == 0 or any(map(is_value, cells)):
        return False
    # One word is enough only if it is short and all alone, and the table has one column of values, as in "kg,,".
    is_lone_unit = (
        len(cells_above_values) == 1
        and count_filled(cells) == 1
        and len(cells) > 1
        and max(map(len, cells)) <= _LONGEST_LONE_UNIT
    )
    n_units = n_words + cells_above_values.count("-")
    return is_lone_unit or n_units >= max(2, len(cells_above_values) / 3)


def _is_sub_header(names: list[str], cells: list[str], body: list[list[str]], value_columns: list[int]) -> bool:
    """Tell whether no cell of a row fits the column below it, and enough of them plainly do not."""
    if len(body) < 3 or len(cells) != len(body[0]) or len(names) < len(cells):
        return False
    if any(is_value(cells[index]) and not _is_year(cells[index]) for index in value_columns):
        return False

    # Names that are blank or shared call for sub-labels, so less evidence is needed below them.
    has_blank_names = any(cell and not name for name, cell in zip(names[1:], cells[1:], strict=False))
    has_shared_names = _count_distinct_names(names) < count_filled(names)
    names_are_incomplete = has_blank_names or has_shared_names

    n_misfits = 0
    for index, column in sample_columns(body).items():
        cell = cells[index]
        levels = set(column)
        if index in value_columns:
            # A year is a sub-label only where one is called for, and where years are rare in the column.
            if _is_year(cell) and (not names_are_incomplete or 4 * sum(map(_is_year, column)) > len(column)):
                return False
            is_misfit = cell not in levels and (is_word(cell) or is_value(cell))
        elif levels == {cell}:  # The answers to a tick box repeat its sub-label.
            is_misfit = not names[index]
        elif cell in levels:
            return False
        else:
            is_misfit = is_word(cell) and levels_repeat(len(levels), len(column))
        if is_misfit:
            n_misfits += 1

    if names_are_incomplete:
        return n_misfits >= 2
    return n_misfits >= max(3, count_filled(cells) / 2)


def settle_names(
    header_rows: Sequence[TextRecord], known_names: Collection[str], merges: Sequence[MergedSpan]
) -> tuple[list[str], list[Notice]]:
    """Return one name for each column from the rows of a header, and a notice of what became of the lower rows."""
    top_names = header_rows[0].cells
    if len(header_rows) == 1:
        return top_names, []

    # The rows are joined, unless a model knows more columns by one of the rows alone.
    choices = [_join_rows(header_rows, merges)]
    choices += [row.cells for row in header_rows if len(row.cells) == len(top_names)]
    names = max(choices, key=lambda choice: count_known_names(choice, known_names))
    if names == top_names:
        return names, [_left_out_notice(header_rows[1:])]

    example = next(name for name, top_name in zip(names, top_names, strict=True) if name != top_name)
    template = "The header has $rows, which are joined into names< such as $quoted>."
    return names, [Notice("header", template, counts={"rows": len(header_rows)}, quoted=(example,))]


def _left_out_notice(lower_rows: Sequence[TextRecord]) -> Notice:
    template = "Left out line #line, <$quoted, >which looks like a second header of units or descriptions."
    n_further_rows = len(lower_rows) - 1
    if n_further_rows == 1:
        template += " So does the next line."
    elif n_further_rows > 1:
        template += f" So do the next {count(n_further_rows, 'line')}."
    else:
        template += " If it holds the names, set the lines to skip to #above."
    first_row = lower_rows[0]
    counts = {"line": first_row.line, "above": first_row.line - 1}
    return Notice("header", template, counts=counts, quoted=(" ".join(first_row.cells),))


def _join_rows(header_rows: Sequence[TextRecord], merges: Sequence[MergedSpan]) -> list[str]:
    """Return the names of the top row, each lengthened by the rows below for as long as it is blank or shared."""
    width = len(header_rows[0].cells)
    rows = [pad_or_cut(row.cells, width) for row in header_rows]
    names = [""] * width
    for index, labels in enumerate(rows):
        rows_below = rows[index + 1 :]
        if rows_below:
            spans = [span for span in merges if span.line == header_rows[index].line]
            labels = _spread_labels(labels, names, rows_below, spans)

        n_copies = Counter(names)
        for column, (name, label) in enumerate(zip(names, labels, strict=True)):
            is_incomplete = not name or n_copies[name] > 1
            if is_incomplete and label not in _PLACEHOLDERS:
                names[column] = f"{name} {label}".strip()
    return names


def _spread_labels(
    labels: list[str], names_above: list[str], rows_below: list[list[str]], spans: list[MergedSpan]
) -> list[str]:
    """Repeat each label of a row over the columns that it covers: its merged cells, or else the blanks to its right."""
    width = len(labels)
    continued_columns: set[int] = set()  # those that belong to the same label as the column to their left
    for span in spans:
        continued_columns.update(range(span.first_column + 1, min(span.last_column + 1, width)))

    # With no merged cells to go by, a label goes on while there are sub-labels below it and the name above is the same.
    if not continued_columns:
        has_sub_label = [any(cells) for cells in zip(*rows_below, strict=True)]
        for column in range(1, width):
            if has_sub_label[column - 1] and has_sub_label[column] and names_above[column - 1] == names_above[column]:
                continued_columns.add(column)

    spread = list(labels)
    for column in range(1, width):
        if not spread[column] and column in continued_columns:
            spread[column] = spread[column - 1]
    return spread
