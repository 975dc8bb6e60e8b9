"""Finds where a table starts among the first rows of a file, and whether it has a header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ndt_core.errors import InputError
from ndt_core.reading.cell_types.numbers import is_number
from ndt_core.reading.formats.records import COMMENT_SIGNS, Record, content, usual_width
from ndt_core.reading.layout.header import filled, is_header, is_units_row, is_value, is_word, value_columns
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.wording import count, quote

_PAST_THE_END = 10**9
_TITLE_ROWS = 12


@dataclass(frozen=True)
class Layout:
    start: int  # the line of the header, or of the first row where there is none
    body: int  # the line after the header
    width: int
    header: list[str] | None
    notices: list[str] = field(default_factory=list)
    typed: list[str] | None = None  # the header with the spaces around its names


def find_layout(records: Sequence[Record], options: ReadOptions, known: Collection[str] = ()) -> Layout:
    """`records` are the first few hundred; `known` are column names that the file is expected to have."""
    rows = [Record(each.line, [cell.strip() for cell in each.cells]) for each in records]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        advice = "Skip fewer lines." if options.skip_lines else "Choose a file that holds a table."
        raise InputError(f"The file is empty. {advice}")
    width = usual_width(rows)
    named = _known_header(rows, known) if options.header is not False else None
    index = 0
    if options.skip_lines is None:
        index = _first_table_row(rows, width) if named is None else named
    first, below = rows[index], rows[index + 1 :]
    header = _aligned(first.cells, below, width)

    notices = []
    if index:
        notices.append(
            f"Skipped {count(index, 'line')} of text above the table, starting with "
            f"{quote(' '.join(rows[0].cells))}. If that is wrong, set the lines to skip."
        )
    has_header = True if named == index else options.header
    if has_header is None:
        unnamed = bool(known) and all(re.fullmatch(r"column_\d+", name) for name in known)
        body = _body(below, width)
        has_header = is_header(header, body) and not (unnamed and len(body) < 10)
        notices += [] if unnamed and not has_header else _header_notices(header, has_header)
    if not has_header:
        return Layout(first.line, first.line, width, None, notices)

    following = next((each.line for each in records if each.line > first.line), _PAST_THE_END)
    if len(below) > 3 and is_units_row(below[0].cells, _body(below[1:], width)):
        notices.append(
            f"Left out line {below[0].line:,}, {quote(' '.join(below[0].cells))}, which looks like a second "
            "header of units or descriptions."
        )
        following = below[1].line
    as_typed = {cell.strip(): cell for each in records if each.line == first.line for cell in reversed(each.cells)}
    return Layout(first.line, following, len(header), header, notices, [as_typed.get(name, name) for name in header])


def _header_notices(first: list[str], has_header: bool) -> list[str]:
    if not has_header:
        return [
            "The first row looks like data, so the columns are named column_1, column_2 and so on. "
            "If it holds names, say that the file has a header."
        ]
    if 2 * sum(map(is_number, first)) > len(first):
        return [
            "The first row is mostly numbers, and is taken as the column names. "
            "If it is data, say that the file has no header."
        ]
    return []


def _known_header(rows: Sequence[Record], known: Collection[str]) -> int | None:
    wanted = set(known)
    if not wanted:
        return None
    hits = [len(wanted.intersection(map(clean_name, row.cells))) for row in rows[:100]]
    best = max(hits)
    return hits.index(best) if best and 2 * best >= min(len(wanted), len(rows[hits.index(best)].cells)) else None


def _aligned(cells: list[str], below: Sequence[Record], width: int) -> list[str]:
    """Header cells, placed over the columns that they name."""
    if len(cells) == width + 1 and cells[0] == "#":
        cells = cells[1:]
    elif cells[0].startswith("# ") and len(cells[0]) > 2 and not cells[0].startswith("# of"):
        cells = [cells[0][2:], *cells[1:]]
    body = _body(below, width)
    if len(cells) == width - 1 and body and all(row[-1] for row in body):
        firsts = [row[0] for row in body]
        if len(set(firsts)) == len(firsts) or all(is_word(row[0]) and is_value(row[-1]) for row in body):
            return ["", *cells]  # R writes no name above its row names
    while len(cells) > width and not cells[-1]:
        cells = cells[:-1]
    return cells + [""] * (width - len(cells))


def _body(rows: Sequence[Record], width: int) -> list[list[str]]:
    return [row.cells for row in content(rows) if len(row.cells) == width]


def _first_table_row(rows: Sequence[Record], width: int) -> int:
    body = _body(rows, width)
    usual = sorted(map(filled, body))[len(body) // 2] if body else 1
    values = value_columns(body[len(body) // 4 :])
    fitting = (index for index, row in enumerate(rows[:-1]) if _fits(row.cells, width, usual, values))
    start = first = next(fitting, 0)
    # A title can have as many cells as a row. A better header close below it shows that it is one.
    for index in takewhile(lambda index: index < first + _TITLE_ROWS, fitting):
        best, cells = rows[start].cells, rows[index].cells
        if cells == best:
            break
        misfit = len(cells) == width and len(best) != width and filled(best) != filled(cells)
        if values:
            wordy = 2 * sum(is_word(cells[at]) for at in values if at < len(cells)) > len(values)
            fuller = len(cells) == width and filled(cells) > filled(best) + (not best[0])
            apart = rows[index].line > rows[index - 1].line + 1 and not any(map(is_value, cells))
            start = index if wordy and (fuller or misfit or apart) else start
        elif misfit and index == start + 1 and len(best) < width - 1:
            start = index
    return start - _has_faint_header(rows, start, width)


def _fits(cells: list[str], width: int, usual: int, values: list[int]) -> bool:
    """Whether a row could be the header or data. `usual` is how many cells a row tends to fill."""
    if cells[0].startswith(("# ", "##")):
        return False
    if len(cells) != width:
        return len(cells) > 1 and not cells[0].startswith(COMMENT_SIGNS) and 2 * filled(cells) > usual
    sparse_data = any(is_value(cells[at]) for at in values) and not any(is_word(cells[at]) for at in values)
    unnamed_index = not cells[0] and all(cells[1:])
    return 2 * filled(cells) > usual or (sparse_data and not is_word(cells[0])) or unnamed_index


def _has_faint_header(rows: Sequence[Record], start: int, width: int) -> bool:
    """Whether `start` is data under a header that is mostly blank, or is the last comment, as NumPy's is."""
    above = rows[start - 1].cells if start else [""]
    if len(above) - (above[0] == "#" and len(above) > width) != width:
        return False
    if above[0].startswith("#"):
        names = filled(above) >= width - 1
    else:
        adjacent = start > 0 and rows[start].line == rows[start - 1].line + 1
        names = adjacent and filled(above) >= 2 and not any(map(is_value, above))
    return names and not is_header(rows[start].cells, _body(rows[start + 1 :], width))
