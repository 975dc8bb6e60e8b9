"""Finds where a table starts among the first rows of a file, and whether it has a header."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.layout.header import filled, is_header, is_value, is_word, value_columns
from ndt_core.reading.layout.orientation import SIDEWAYS, looks_sideways
from ndt_core.reading.layout.stacked import Merges, count_header_rows, is_import_ids, joined_names, needs_row_above
from ndt_core.reading.records import COMMENT_SIGNS, Record, content, usual_width
from ndt_core.reading.spellings.numbers import is_number
from ndt_core.tables.names import clean_name
from ndt_core.tables.read_options import ReadOptions

_SKIPPED = "Skipped $lines of text above the table<, starting with $quoted>. If that is wrong, set the lines to skip."
_PAST_THE_END = 10**9
_TITLE_ROWS = 12
_STAMP = re.compile(
    r"\d\d?[./-]\d\d?[./-]\d\d|\d\d? \w{3,9} \d{4}|\w{3,9} \d\d?, \d{4}|\d:\d\d|^\w+ \d+ (of|von|de|sur|/) \d+$"
)


@dataclass(frozen=True)
class Layout:
    start: int  # the line of the header, or of the first row where there is none
    body: int  # the line after the header
    width: int
    header: list[str] | None
    notices: list[Notice] = field(default_factory=list)
    typed: list[str] | None = None  # the header with the spaces around its names
    shift: int = 0  # how many columns to the right of its place in the line each name belongs


def find_layout(
    records: Sequence[Record], options: ReadOptions, known: Collection[str] = (), merges: Merges = ()
) -> Layout:
    """Finds the header and the first row of data among `records`, the first few hundred of a file.

    `known` are column names that the file is expected to have, and `merges` a sheet's merged cells.
    """
    rows = filled_rows(records, options)
    width = usual_width(rows)
    named = _known_header(rows, known) if options.header is not False else None
    index = 0
    if options.skip_lines is None:
        index = first_table_row(rows, width) if named is None else named
        if index and any(map(is_import_ids, rows[index : index + 2])):
            exported = rows[max(0, index - 1 - is_import_ids(rows[index])) : index]
            index -= sum(filled(row.cells) == width for row in exported)
    has_header = True if named == index else options.header
    height = 0  # the number of header rows, once it is known
    if index and has_header is not False and needs_row_above(rows[index - 1], rows[index], merges):
        above = count_header_rows(rows[index - 1 : index + 4], _body(rows[index:], width), known, merges)
        if above > 1:
            index, height, has_header = index - 1, above, True
    first, below = rows[index], rows[index + 1 :]
    header, shift = _aligned(first.cells, below, width)
    body = _body(below, width)

    notices = []
    if index:
        words = _SKIPPED
        notices.append(Notice("lines skipped", words, None, {"lines": index}, (" ".join(rows[0].cells),)))
    if not known and looks_sideways([first.cells, *body]):
        notices.append(SIDEWAYS)
    if has_header is None:
        unnamed = bool(known) and all(re.fullmatch(r"column_\d+", name) for name in known)
        has_header = is_header(header, body) and not (unnamed and len(body) < 10)
        notices += [] if unnamed and not has_header else _header_notices(header, has_header)
    if not has_header:
        return Layout(first.line, first.line, width, None, notices)

    top = [Record(first.line, header), *below[:4]]
    height = height or count_header_rows(top, body, known, merges)
    names, notice = joined_names(top[:height], known, merges)
    after = records if height == 1 else below
    following = next((each.line for each in after if each.line > top[height - 1].line), _PAST_THE_END)
    as_typed = {cell.strip(): cell for each in records if each.line == first.line for cell in reversed(each.cells)}
    typed = [as_typed.get(name, name) for name in names]
    return Layout(first.line, following, len(names), names, notices + notice, typed, shift)


def filled_rows(records: Iterable[Record], options: ReadOptions) -> list[Record]:
    """The records that are not blank, with their cells trimmed. Refuses a file that has none."""
    rows = [Record(each.line, [cell.strip() for cell in each.cells]) for each in records]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        advice = "Skip fewer lines." if options.skip_lines else "Choose a file that holds a table."
        raise InputError(f"The file is empty. {advice}")
    return rows


def _header_notices(first: list[str], has_header: bool) -> list[Notice]:
    words = (
        "The first row is mostly numbers, and is taken as the column names. "
        "If it is data, say that the file has no header."
        if has_header
        else "The first row looks like data, so the columns are named column_1, column_2 and so on. "
        "If it holds names, say that the file has a header."
    )
    return [Notice("header", words)] if not has_header or 2 * sum(map(is_number, first)) > len(first) else []


def _known_header(rows: Sequence[Record], known: Collection[str]) -> int | None:
    wanted = set(known)
    if not wanted:
        return None
    hits = [len(wanted.intersection(map(clean_name, row.cells))) for row in rows[:100]]
    best = max(hits)
    return hits.index(best) if best and 2 * best >= min(len(wanted), len(rows[hits.index(best)].cells)) else None


def _aligned(cells: list[str], below: Sequence[Record], width: int) -> tuple[list[str], int]:
    """Header cells, placed over the columns that they name, and how far to the right that moved them."""
    shift = 0
    if len(cells) == width + 1 and cells[0] == "#":
        cells, shift = cells[1:], -1
    elif cells[0].startswith("# ") and len(cells[0]) > 2 and not cells[0].startswith("# of"):
        cells = [cells[0][2:], *cells[1:]]
    body = _body(below, width)
    if len(cells) == width - 1 and body and all(row[-1] for row in body):
        firsts = [row[0] for row in body]
        if len(set(firsts)) == len(firsts) or all(is_word(row[0]) and is_value(row[-1]) for row in body):
            return ["", *cells], 1  # R writes no name above its row names
    while len(cells) > width and not cells[-1]:
        cells = cells[:-1]
    return cells + [""] * (width - len(cells)), shift


def _body(rows: Sequence[Record], width: int) -> list[list[str]]:
    return [row.cells for row in content(rows) if len(row.cells) == width]


def first_table_row(rows: Sequence[Record], width: int) -> int:
    """The index of the header, or of the first row of data, below any titles and comments."""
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
            start = index if wordy and (fuller or misfit or apart or _is_title_of(best, cells)) else start
        elif misfit and index == start + 1 and len(best) < width - 1:
            start = index
    return start - _has_faint_header(rows, start, width)


def _is_title_of(upper: list[str], names: list[str]) -> bool:
    """Whether a row as wide as the header is about the export: it has one or two dates, a time or a page."""
    stamped = sum(bool(_STAMP.search(cell)) for cell in upper)
    whole = len(set(names)) == filled(names) == len(names) and not any(map(is_value, names))
    return whole and 1 <= stamped <= max(2, len(upper) / 3) + (len(upper) == 3) and not any(map(_STAMP.search, names))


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
