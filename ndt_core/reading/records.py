"""Splits text into records. A record is the cells of one line, or of several where a quoted cell holds line breaks."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ndt_core.reading.spellings.numbers import is_number

COMMENT_SIGNS = ("#", "%", "//", "@")
NO_QUOTE = "\0"  # Decoding removes this character, so it quotes nothing.

_GAP = re.compile(r"[ \t]+")
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")
_ESCAPED_CHARACTER = re.compile(r"\\(.)")
_MOST_VOTES_PER_RECORD = 5


@dataclass(frozen=True)
class Dialect:
    """How the lines of a text are split into cells."""

    separator: str  # " " stands for any run of spaces and tabs
    quote: str = '"'
    wide_gaps: bool = False  # columns are two or more spaces apart, and cells may hold single spaces
    unwrap: bool = True  # a line that is one quoted cell may hold a whole row


@dataclass(slots=True)
class TextRecord:
    """One row of a file as texts. It may be a title, a header, data or a note."""

    line: int  # where it starts, counting from 1
    cells: list[str]
    stray_quote: bool = False
    wrapped: bool = False  # the whole row was inside one pair of quotes


class _QuotePatterns(NamedTuple):
    record: re.Pattern[str]  # captures a whole record, without its line end
    cell: re.Pattern[str]  # matches a separator and the cell after it, and captures the cell as (quoted, bare)


def split_records(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[TextRecord]:
    r"""Yield the records of `text`, each with the number of its first line.

    A quote that never closes spoils only its own line, where a CSV parser would swallow the rest.

    >>> [record.cells for record in split_records('a,"b,c"\n1,"2\n3,4\n', Dialect(","))]
    [['a', 'b,c'], ['1', '2'], ['3', '4']]
    """
    start = 0
    line_number = first_line
    while start < len(text):
        end = text.find("\n", start) + 1
        if end == 0:  # The last line has no line end.
            end = len(text)
        line = text[start:end].removesuffix("\n")

        if dialect.separator == " ":
            yield TextRecord(line_number, _split_on_spaces(line.strip(), dialect))
        elif dialect.quote not in line:
            yield TextRecord(line_number, line.split(dialect.separator))
        else:
            has_escaped_quote = "\\" + dialect.quote in line
            reading = _split_quoted(text, start, dialect, has_escaped_quote)
            if reading is None:
                yield TextRecord(line_number, _split_loosely(line, dialect), stray_quote=True)
            else:
                cells, end = reading
                if len(cells) == 1 and _is_wrapped_row(cells[0], dialect):
                    yield TextRecord(line_number, _split_loosely(cells[0], dialect), wrapped=True)
                else:
                    yield TextRecord(line_number, cells)
                line_number += text.count("\n", start, end - 1)  # the line breaks inside cells

        start = end
        line_number += 1


def _split_on_spaces(line: str, dialect: Dialect) -> list[str]:
    if dialect.wide_gaps:
        return [cell.strip(dialect.quote) for cell in _WIDE_GAP.split(line)]
    if dialect.quote not in line:
        return _GAP.split(line)
    quote = re.escape(dialect.quote)
    quoted_cell = rf"{quote}((?:[^{quote}]|{quote}{quote})*){quote}(?=\s|$)"
    bare_cell = r"([^ \t]+)"
    return _unquote_cells(re.findall(f"{quoted_cell}|{bare_cell}", line), dialect.quote)


def _unquote_cells(captures: list[tuple[str, str]], quote: str) -> list[str]:
    """Return the text of cells that were captured as (quoted, bare). Inside quotes, two quotes stand for one."""
    doubled_quote = 2 * quote
    return [bare or quoted.replace(doubled_quote, quote) for quoted, bare in captures]


def _split_quoted(text: str, start: int, dialect: Dialect, has_escaped_quote: bool) -> tuple[list[str], int] | None:
    r"""Return the cells of the record at `start` and where it ends, or None if its quotes are not in order.

    The csv module would do, but for its limit on a cell's length, which can only be raised for the whole process.

    A backslash before a quote may escape it, as in "24\", black", or be a cell's last character, as in "C:\". Such a
    record is read both ways, and the first reading that leaves no quote inside a bare cell is taken.
    """
    doubtful_reading = None
    for backslash_escapes in (False, True):
        if backslash_escapes and not has_escaped_quote:
            break
        patterns = _quote_patterns(dialect.separator, dialect.quote, backslash_escapes)
        match = patterns.record.match(text, start)
        if match is None:
            continue
        captures = patterns.cell.findall(dialect.separator + match[1])
        cells = _unquote_cells(captures, dialect.quote)
        if backslash_escapes:
            cells = [_ESCAPED_CHARACTER.sub(r"\1", cell) for cell in cells]

        is_doubtful = has_escaped_quote and any(dialect.quote in bare for _, bare in captures)
        if not is_doubtful:
            return cells, match.end()
        if doubtful_reading is None:
            doubtful_reading = (cells, match.end())
    return doubtful_reading


@cache
def _quote_patterns(separator: str, quote: str, backslash_escapes: bool) -> _QuotePatterns:
    """Build the grammar of RFC 4180 for a dialect, but let spaces lead a cell and quotes stand inside a bare one."""
    separator = re.escape(separator)
    quote = re.escape(quote)
    # `*+` and `++` never give back what they took, so a quote that does not close fails without backtracking.
    ordinary_text = f"[^{quote}]++"
    if backslash_escapes:
        ordinary_text = rf"[^{quote}\\]++|\\[\s\S]"
    inside_quotes = f"(?:{ordinary_text}|{quote}{quote})*+"
    bare = rf"(?!{quote})[^{separator}\n]*+"
    cell = f" *+(?:{quote}{inside_quotes}{quote}|{bare})"
    return _QuotePatterns(
        record=re.compile(rf"({cell}(?:{separator}{cell})*+)(?:\n|\Z)"),
        cell=re.compile(f"{separator} *+(?:{quote}({inside_quotes}){quote}|({bare}))"),
    )


def _is_wrapped_row(cell: str, dialect: Dialect) -> bool:
    """Tell whether a record's only cell is in fact a whole row.

    A spreadsheet that opens a file with the wrong separator saves each row as one quoted cell.
    """
    if not dialect.unwrap or cell.count(dialect.separator) < 2:
        return False
    is_prose = f"{dialect.separator} " in cell or "\n" in cell
    return not is_prose and not is_number(cell)


def _split_loosely(line: str, dialect: Dialect) -> list[str]:
    """Split one line whose quotes may be out of order. They are heeded only if they come in pairs."""
    has_paired_quotes = line.count(dialect.quote) % 2 == 0
    if has_paired_quotes and len(line) < csv.field_size_limit():
        reader = csv.reader([line], delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True)
        return next(reader)
    return [cell.strip(dialect.quote) for cell in line.split(dialect.separator)]


def usual_width(records: Sequence[TextRecord]) -> int:
    """Return the commonest number of cells in a record, and the larger one in a tie.

    A record has a vote for each of its first few cells, so many short notes do not outvote a table.
    """
    n_records_by_width = Counter(len(record.cells) for record in without_blanks_and_comments(records))

    def votes_then_width(width: int) -> tuple[int, int]:
        votes = n_records_by_width[width] * min(width, _MOST_VOTES_PER_RECORD)
        return votes, width

    return max(n_records_by_width, key=votes_then_width, default=1)


def is_blank(cells: Sequence[str]) -> bool:
    """Tell whether cells hold nothing but white space."""
    return not any(map(str.strip, cells))


def starts_like_a_comment(cells: Sequence[str]) -> bool:
    """Tell whether the first of a row's cells starts with a sign such as #."""
    return cells[0].startswith(COMMENT_SIGNS)


def without_blanks_and_comments(records: Sequence[TextRecord]) -> list[TextRecord]:
    """Return the records that are neither blank nor likely to be comments."""
    filled = [record for record in records if not is_blank(record.cells)]
    uncommented = [record for record in filled if not starts_like_a_comment(record.cells)]
    # Where all rows but a header start with such a sign, the sign is a part of the data.
    if len(uncommented) <= 1:
        return filled
    return uncommented


def cells_of_full_rows(records: Sequence[TextRecord], width: int) -> list[list[str]]:
    """Return the cells of the records that have exactly `width` of them, and are neither blank nor comments."""
    return [record.cells for record in without_blanks_and_comments(records) if len(record.cells) == width]


def pad_or_cut(cells: list[str], width: int) -> list[str]:
    """Return exactly `width` cells: the first ones, and then as many empty ones as are lacking."""
    return cells[:width] + [""] * (width - len(cells))
