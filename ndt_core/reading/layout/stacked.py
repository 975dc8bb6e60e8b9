"""Headers of several rows: a question above its sub-labels, or names above units and descriptions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from ndt_core.notices import Notice
from ndt_core.reading.layout.header import column_cells, filled, is_units_row, is_value, is_word, value_columns
from ndt_core.reading.records import COMMENT_SIGNS, Record
from ndt_core.reading.spellings.dates import is_date
from ndt_core.tables.names import clean_name
from ndt_core.wording import count

Merges = Sequence[tuple[int, int, int]]  # for each merged range: its first line, and its first and last column

_MOST_ROWS = 4
_YEAR = re.compile(r"(?:19|20)\d\d")
# Orange's files give each column's type in their second line, and its role in the third.
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time", "text", "basket"}
_ORANGE_FLAG = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=\S+) ?)*")
_PLACEHOLDERS = {"Response", "Open-Ended Response"}  # SurveyMonkey's sub-label for a question that has none


def is_import_ids(row: Record) -> bool:
    """Whether a row is the JSON with which Qualtrics ends its three rows of header."""
    return row.cells[0].startswith('{"ImportId"')


def needs_row_above(upper: Record, lower: Record, merges: Merges) -> bool:
    """Whether the names in `lower` are incomplete without `upper`, which would otherwise be skipped as a title."""
    if upper.line + 1 != lower.line or len(upper.cells) != len(lower.cells) or upper.cells[0].startswith(COMMENT_SIGNS):
        return False
    if not any(upper.cells[1:]) or any(is_date(cell) and not _YEAR.fullmatch(cell) for cell in upper.cells):
        return False
    if _PLACEHOLDERS.intersection(lower.cells):
        return True
    return len(set(_join([upper, lower], merges)) - {""}) > len(set(lower.cells) - {""})


def count_header_rows(top: Sequence[Record], body: list[list[str]], known: Collection[str], merges: Merges) -> int:
    """How many of the rows `top` are header. The first is, and `body` is the rows of full width below that one."""
    if (
        len(top) > 3
        and _ORANGE_TYPES.issuperset(top[1].cells)
        and not _ORANGE_TYPES.issuperset(top[3].cells)
        and len(top[1].cells) > 1
    ):
        return 2 + all(_ORANGE_FLAG.fullmatch(cell) for cell in top[2].cells)
    heights = range(1, min(len(top), _MOST_ROWS) + 1) if known else ()
    hits = [_hits(_join(top[:rows], merges), known) for rows in heights]
    height = 1
    for index, row in enumerate(top[1:_MOST_ROWS], 1):
        if body and body[0] is row.cells:
            body = body[1:]
        exported = any(map(is_import_ids, top[index : index + 2]))
        expected = bool(hits) and max(hits[index:]) > hits[index - 1]
        if not (exported or expected or (len(top) > 4 and _looks_like_header(top[0].cells, row.cells, body))):
            break
        height += 1
    return height


def joined_names(header: Sequence[Record], known: Collection[str], merges: Merges) -> tuple[list[str], list[Notice]]:
    """One name for each column from the rows of a header, and a notice of what became of the lower rows."""
    first = header[0].cells
    if len(header) == 1:
        return first, []
    # A model may know the columns by one of the rows alone.
    choices = [_join(header, merges), *(row.cells for row in header if len(row.cells) == len(first))]
    names = max(choices, key=lambda names: _hits(names, known))
    if names != first:
        example = next(name for name, old in zip(names, first, strict=True) if name != old)
        words = "The header has $rows, which are joined into names< such as $quoted>."
        return names, [Notice("header", words, None, {"rows": len(header)}, (example,))]
    more = f" So does the next {'line' if len(header) == 3 else count(len(header) - 2, 'line')}." * (len(header) > 2)
    words = f"Left out line #line, <$quoted, >which looks like a second header of units or descriptions.{more}"
    return names, [Notice("header", words, None, {"line": header[1].line}, (" ".join(header[1].cells),))]


def _hits(names: Sequence[str], known: Collection[str]) -> int:
    return len(set(map(clean_name, names)).intersection(known))


def _join(header: Sequence[Record], merges: Merges) -> list[str]:
    """Names from the top row, each lengthened by the rows below for as long as it is blank or shared."""
    width = len(header[0].cells)
    rows = [(row.cells + [""] * width)[:width] for row in header]
    names = [""] * width
    for index, cells in enumerate(rows):
        if index + 1 < len(rows):
            spans = [(first, last) for line, first, last in merges if line == header[index].line]
            below = ["".join(column) for column in zip(*rows[index + 1 :], strict=True)]
            cells = _spread(cells, below, names, spans)
        copies = Counter(names)
        names = [
            f"{name} {cell}".strip() if (not name or copies[name] > 1) and cell not in _PLACEHOLDERS else name
            for name, cell in zip(names, cells, strict=True)
        ]
    return names


def _spread(cells: list[str], below: list[str], above: list[str], spans: list[tuple[int, int]]) -> list[str]:
    """Repeats each label over the columns that it covers: its merged cells, or else the blanks to its right."""
    cells = list(cells)
    merged = {column for first, last in spans for column in range(first + 1, min(last + 1, len(cells)))}
    for column in range(1, len(cells)):
        open_ended = below[column - 1] and below[column] and above[column - 1] == above[column]
        if not cells[column] and (column in merged if merged else open_ended):
            cells[column] = cells[column - 1]
    return cells


def _looks_like_header(names: list[str], cells: list[str], body: list[list[str]]) -> bool:
    """Whether a row below the names holds units, descriptions or sub-labels."""
    for cell, below in zip(cells, body[0] if body else (), strict=False):
        if cell[:1].isdigit() and is_value(cell) and is_value(below) and not _YEAR.fullmatch(cell):
            return False  # as for nearly every file, and much quicker than what follows
    return is_units_row(cells, body) or _is_sub_header(names, cells, body)


def _is_sub_header(names: list[str], cells: list[str], body: list[list[str]]) -> bool:
    """Whether no cell of a row fits the column below it, and enough of them plainly do not."""
    if len(body) < 3 or len(cells) != len(body[0]) or len(names) < len(cells):
        return False
    values = value_columns(body[:40])
    if any(is_value(cells[index]) and not _YEAR.fullmatch(cells[index]) for index in values):
        return False
    unnamed = any(cell and not name for name, cell in zip(names[1:], cells[1:], strict=False))
    incomplete = unnamed or len(set(names) - {""}) < filled(names)
    strangers = 0
    for index, column in column_cells(body).items():
        cell, levels = cells[index], set(column)
        if index in values:
            if _YEAR.fullmatch(cell) and (
                not incomplete or 4 * len(list(filter(_YEAR.fullmatch, column))) > len(column)
            ):
                return False
            strangers += cell not in levels and (is_word(cell) or is_value(cell))
        elif levels == {cell}:  # the answers to a tick box repeat its sub-label
            strangers += not names[index]
        elif cell in levels:
            return False
        else:
            strangers += is_word(cell) and 3 * len(levels) <= len(column)
    return strangers >= (2 if incomplete else max(3, filled(cells) / 2))
