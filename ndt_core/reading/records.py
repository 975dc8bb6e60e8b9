"""Splits text into records of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ndt_core.reading.spellings.numbers import is_number

COMMENT_SIGNS = ("#", "%", "//", "@")
NO_QUOTE = "\0"  # decoding removes this character, so it quotes nothing
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    wide_gaps: bool = False  # columns are two or more spaces apart, and cells may hold single spaces
    unwrap: bool = True  # a line that is one quoted cell may hold a whole row


@dataclass(slots=True)
class Record:
    line: int  # counts from 1
    cells: list[str]
    stray_quote: bool = False
    wrapped: bool = False  # the whole row was inside one pair of quotes


def split_records(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[Record]:
    """The records of `text`, each with the number of its first line.

    A quote that never closes spoils only its own line, where a CSV parser would swallow the rest.
    """
    position, number = 0, first_line
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text)
        line = text[position:end].removesuffix("\n")
        if dialect.separator == " ":
            yield Record(number, _split_on_spaces(line.strip(), dialect))
        elif dialect.quote not in line:
            yield Record(number, line.split(dialect.separator))
        elif quoted := _split_quoted(text, position, dialect, escaped="\\" + dialect.quote in line):
            cells, end = quoted
            wrapped = len(cells) == 1 and _is_wrapped_row(cells[0], dialect)
            yield Record(number, _split_loosely(cells[0], dialect) if wrapped else cells, wrapped=wrapped)
            number += text.count("\n", position, end - 1)
        else:
            yield Record(number, _split_loosely(line, dialect), stray_quote=True)
        position, number = end, number + 1


def _split_on_spaces(line: str, dialect: Dialect) -> list[str]:
    mark = dialect.quote
    if dialect.wide_gaps:
        return [cell.strip(mark) for cell in _WIDE_GAP.split(line)]
    if mark not in line:
        return re.split(r"[ \t]+", line)
    words = re.findall(r"{0}((?:[^{0}]|{0}{0})*){0}(?=\s|$)|([^ \t]+)".format(re.escape(mark)), line)
    return [bare or quoted.replace(2 * mark, mark) for quoted, bare in words]


def _split_quoted(text: str, position: int, dialect: Dialect, escaped: bool) -> tuple[list[str], int] | None:
    """The cells of the record at `position` and where it ends, or None if its quotes are not in order.

    The csv module would do, but for its limit on a cell's length, which can only be raised for the whole process.
    """
    mark = dialect.quote
    loose = None  # a reading that leaves a quote inside a bare cell, as "24\", black" does without its backslash
    for backslashes in (False, True) if escaped else (False,):
        record, cell = _grammar(dialect.separator, mark, backslashes)
        if match := record.match(text, position):
            found = cell.findall(dialect.separator + match[1])
            cells = [bare or quoted.replace(2 * mark, mark) for quoted, bare in found]
            read = [re.sub(r"\\(.)", r"\1", each) for each in cells] if backslashes else cells, match.end()
            if not escaped or not any(mark in bare for _, bare in found):
                return read
            loose = loose or read
    return loose


@cache
def _grammar(separator: str, mark: str, backslashes: bool) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for a record of RFC 4180, and for one cell with the separator before it. Spaces may lead a cell."""
    separator, mark = re.escape(separator), re.escape(mark)
    plain = rf"[^{mark}\\]++|\\[\s\S]" if backslashes else f"[^{mark}]++"
    quoted, bare = f"(?:{plain}|{mark}{mark})*+", rf"(?!{mark})[^{separator}\n]*+"
    cell = f" *+(?:{mark}{quoted}{mark}|{bare})"
    return (
        re.compile(rf"({cell}(?:{separator}{cell})*+)(?:\n|\Z)"),
        re.compile(f"{separator} *+(?:{mark}({quoted}){mark}|({bare}))"),
    )


def _is_wrapped_row(cell: str, dialect: Dialect) -> bool:
    """A spreadsheet that opens a file with the wrong separator saves each row as one quoted cell."""
    prose = f"{dialect.separator} " in cell or "\n" in cell
    return dialect.unwrap and cell.count(dialect.separator) >= 2 and not prose and not is_number(cell)


def _split_loosely(line: str, dialect: Dialect) -> list[str]:
    if line.count(dialect.quote) % 2 == 0 and len(line) < csv.field_size_limit():
        return next(csv.reader([line], delimiter=dialect.separator, quotechar=dialect.quote, skipinitialspace=True))
    return [cell.strip(dialect.quote) for cell in line.split(dialect.separator)]


def usual_width(records: Sequence[Record]) -> int:
    """The commonest number of cells. Each cell has a vote, so many short notes do not outvote a table."""
    widths = Counter(len(record.cells) for record in content(records))
    return max(widths, key=lambda width: (widths[width] * min(width, 5), width), default=1)


def content(records: Sequence[Record]) -> list[Record]:
    """The records that are neither blank nor likely to be comments."""
    filled = [record for record in records if any(cell.strip() for cell in record.cells)]
    plain = [record for record in filled if not record.cells[0].startswith(COMMENT_SIGNS)]
    return plain if len(plain) > 1 else filled
