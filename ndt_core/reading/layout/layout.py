"""Finds where a table starts among the first rows of a file, and whether it has a header."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.layout.header import count_filled, is_header, is_value, is_word
from ndt_core.reading.layout.orientation import SIDEWAYS_NOTICE, looks_sideways
from ndt_core.reading.layout.stacked import (
    ROWS_TO_JUDGE_A_HEADER,
    MergedSpan,
    count_header_rows,
    count_known_names,
    is_import_ids,
    needs_row_above,
    settle_names,
)
from ndt_core.reading.layout.titles import count_title_rows
from ndt_core.reading.records import TextRecord, cells_of_full_rows, usual_width
from ndt_core.reading.spellings.numbers import is_number
from ndt_core.tables.read_options import ReadOptions

_PAST_THE_END = 10**9  # the line at which the body starts if nothing follows the header
_ROWS_SEARCHED_FOR_KNOWN_NAMES = 100
_NAME_BY_POSITION = re.compile(r"column_\d+")
_FEWEST_ROWS_TO_SHOW_A_HEADER = 10  # in a file for a model that was trained without one


@dataclass(frozen=True)
class Layout:
    """Where a table lies in a text file or a sheet, and what its columns are called. Lines count from 1."""

    start: int  # the line of the header, or of the first row where there is none
    body: int  # the line after the header
    width: int
    header: list[str] | None
    notices: list[Notice] = field(default_factory=list)
    untrimmed_header: list[str] | None = None  # with the spaces around its names
    shift: int = 0  # how many columns to the right of its place in the line each name belongs

    @property
    def has_header(self) -> bool:
        return self.header is not None

    @property
    def names(self) -> list[str]:
        """Return a name for each column, which is blank if there is no header."""
        return self.header or [""] * self.width

    @property
    def typed_names(self) -> list[str]:
        """Return each column's name as it was typed, with any spaces around it."""
        return self.untrimmed_header or self.names

    def fill_in(self, options: ReadOptions) -> ReadOptions:
        """Return `options` with the header and the lines to skip as they were found."""
        return replace(options, header=self.has_header, skip_lines=self.start - 1)


class _TableStart(NamedTuple):
    row_index: int  # among the rows that are not blank
    has_header: bool | None  # None where it is still to be judged
    n_header_rows: int | None = None


def find_layout(
    records: Sequence[TextRecord],
    options: ReadOptions,
    known_names: Collection[str] = (),
    merges: Sequence[MergedSpan] = (),
) -> Layout:
    """Find the header and the first row of data among `records`, the first few hundred of a file.

    `known_names` are those of columns that the file is expected to have, and `merges` are a sheet's merged cells.
    """
    # Find the table's first row, below any titles.
    rows = trim_records(records, options)
    width = usual_width(rows)
    start = _find_start(rows, width, options, known_names, merges)
    first_row = rows[start.row_index]
    rows_below = rows[start.row_index + 1 :]
    body = cells_of_full_rows(rows_below, width)
    header, shift = _align_header(first_row.cells, body, width)

    notices = []
    if start.row_index > 0:
        notices.append(_titles_notice(rows[: start.row_index]))
    if not known_names and looks_sideways([first_row.cells, *body]):
        notices.append(SIDEWAYS_NOTICE)

    # Judge whether that row holds names or data.
    has_header = start.has_header
    if has_header is None:
        has_header, header_notices = _judge_header(header, body, known_names)
        notices += header_notices
    if not has_header:
        return Layout(start=first_row.line, body=first_row.line, width=width, header=None, notices=notices)

    # Find how far down the header goes, and make one name for each column of its rows.
    top_rows = [TextRecord(first_row.line, header), *rows_below[: ROWS_TO_JUDGE_A_HEADER - 1]]
    n_header_rows = start.n_header_rows or count_header_rows(top_rows, body, known_names, merges)
    header_rows = top_rows[:n_header_rows]
    names, naming_notices = settle_names(header_rows, known_names, merges)

    # Blank lines below a header of one row belong to the body. Those below a taller one are passed over.
    candidates = records if n_header_rows == 1 else rows_below
    return Layout(
        start=first_row.line,
        body=_first_line_after(header_rows[-1].line, candidates),
        width=len(names),
        header=names,
        notices=notices + naming_notices,
        untrimmed_header=_restore_spaces(names, records, first_row.line),
        shift=shift,
    )


def trim_records(records: Iterable[TextRecord], options: ReadOptions) -> list[TextRecord]:
    """Return the records that are not blank, with their cells trimmed. Refuse a file that has none."""
    rows = []
    for record in records:
        cells = [cell.strip() for cell in record.cells]
        if any(cells):
            rows.append(TextRecord(record.line, cells))
    if not rows:
        advice = "Skip fewer lines." if options.skip_lines else "Choose a file that holds a table."
        raise InputError(f"The file is empty. {advice}")
    return rows


def _find_start(
    rows: list[TextRecord], width: int, options: ReadOptions, known_names: Collection[str], merges: Sequence[MergedSpan]
) -> _TableStart:
    """Find the first row of the table, and as much about its header as shows on the way."""
    known_header_index = None
    if options.header is not False:
        known_header_index = _find_known_header(rows, known_names)

    index = 0
    if options.skip_lines is None:
        index = known_header_index if known_header_index is not None else count_title_rows(rows, width)
        index = _back_to_top_of_qualtrics_header(rows, index, width)
    has_header = True if index == known_header_index else options.header

    # The last row that was taken for a title may be the top of a header of several rows.
    if index > 0 and has_header is not False and needs_row_above(rows[index - 1], rows[index], merges):
        top_rows = rows[index - 1 :][:ROWS_TO_JUDGE_A_HEADER]
        n_header_rows = count_header_rows(top_rows, cells_of_full_rows(rows[index:], width), known_names, merges)
        if n_header_rows > 1:
            return _TableStart(index - 1, has_header=True, n_header_rows=n_header_rows)
    return _TableStart(index, has_header)


def _find_known_header(rows: Sequence[TextRecord], known_names: Collection[str]) -> int | None:
    """Return the index of the row with the most known names, if it has half of them or they are half of its cells."""
    distinct_names = set(known_names)
    if not distinct_names:
        return None
    counts = [count_known_names(row.cells, distinct_names) for row in rows[:_ROWS_SEARCHED_FOR_KNOWN_NAMES]]
    n_known = max(counts)
    index = counts.index(n_known)
    if n_known > 0 and 2 * n_known >= min(len(distinct_names), len(rows[index].cells)):
        return index
    return None


def _back_to_top_of_qualtrics_header(rows: list[TextRecord], index: int, width: int) -> int:
    """Return `index`, or the top of Qualtrics' three rows of header if `index` is the second or the third of them."""
    if is_import_ids(rows[index]):
        n_rows_above = 2
    elif index + 1 < len(rows) and is_import_ids(rows[index + 1]):
        n_rows_above = 1
    else:
        return index
    rows_above = rows[max(0, index - n_rows_above) : index]
    n_full_rows_above = sum(count_filled(row.cells) == width for row in rows_above)
    return index - n_full_rows_above


def _titles_notice(titles: list[TextRecord]) -> Notice:
    template = (
        "Skipped $lines of text above the table<, starting with $quoted>. If that is wrong, set the lines to skip."
    )
    return Notice("lines skipped", template, counts={"lines": len(titles)}, quoted=(" ".join(titles[0].cells),))


def _align_header(cells: list[str], body: list[list[str]], width: int) -> tuple[list[str], int]:
    """Return a header's cells, placed over the columns that they name, and how far to the right that moved them."""
    # A header may be written as a comment, whose sign is a cell of its own or a part of the first.
    shift = 0
    if len(cells) == width + 1 and cells[0] == "#":
        cells = cells[1:]
        shift = -1
    elif cells[0].startswith("# ") and not cells[0].startswith("# of"):
        cells = [cells[0].removeprefix("# "), *cells[1:]]

    if len(cells) == width - 1 and _has_row_names(body):  # R writes no name above its row names.
        return ["", *cells], 1

    while len(cells) > width and not cells[-1]:
        cells = cells[:-1]
    return cells + [""] * (width - len(cells)), shift


def _has_row_names(body: list[list[str]]) -> bool:
    """Tell whether it is the first column, and not the last, that a header which is one name short leaves unnamed."""
    if not body or not all(row[-1] for row in body):
        return False
    first_cells_all_differ = len({row[0] for row in body}) == len(body)
    return first_cells_all_differ or all(is_word(row[0]) and is_value(row[-1]) for row in body)


def _judge_header(cells: list[str], body: list[list[str]], known_names: Collection[str]) -> tuple[bool, list[Notice]]:
    """Tell whether the cells of a table's first row are names, with a notice if that could be a surprise."""
    # A model that knows its columns as column_1 and so on was trained on a file without a header.
    expects_no_header = bool(known_names) and all(_NAME_BY_POSITION.fullmatch(name) for name in known_names)
    has_header = is_header(cells, body)
    if expects_no_header and (not has_header or len(body) < _FEWEST_ROWS_TO_SHOW_A_HEADER):
        return False, []

    if not has_header:
        template = (
            "The first row looks like data, so the columns are named column_1, column_2 and so on. "
            "If it holds names, say that the file has a header."
        )
        return False, [Notice("header", template)]
    if 2 * sum(map(is_number, cells)) > len(cells):
        template = (
            "The first row is mostly numbers, and is taken as the column names. "
            "If it is data, say that the file has no header."
        )
        return True, [Notice("header", template)]
    return True, []


def _first_line_after(line: int, records: Sequence[TextRecord]) -> int:
    for record in records:
        if record.line > line:
            return record.line
    return _PAST_THE_END


def _restore_spaces(names: list[str], records: Sequence[TextRecord], header_line: int) -> list[str]:
    """Give each name the spaces that it has around it in the file. A name that was joined stays as it is."""
    header_record = next(record for record in records if record.line == header_line)
    untrimmed: dict[str, str] = {}
    for cell in header_record.cells:
        untrimmed.setdefault(cell.strip(), cell)
    return [untrimmed.get(name, name) for name in names]
