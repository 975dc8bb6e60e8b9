"""Splits text into records, and finds the separator that does it best."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ndt_core.errors import InputError
from ndt_core.reading.cell_types.numbers import is_number
from ndt_core.tables.wording import quote

COMMENT_SIGNS = ("#", "%", "//", "@")
_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_HOLDS_SEPARATOR = re.compile(r"[\t;|,]")
_WORD = re.compile(r'"((?:[^"]|"")*)"(?=\s|$)|([^ \t]+)')
_WIDE_GAP = re.compile(r"[ \t]{2,}|\t")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    wide_gaps: bool = False  # columns are two or more spaces apart, and cells may hold single spaces


@dataclass(slots=True)
class Record:
    line: int  # counts from 1
    cells: list[str]
    stray_quote: bool = False


def split_records(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[Record]:
    """A quote that never closes spoils only its own line, where a CSV parser would swallow the rest."""
    position, number = 0, first_line
    while position < len(text):
        line = next(_lines(text, position))
        cells: list[str] | None
        used = [line]
        if dialect.separator == " ":
            cells = _split_on_spaces(line.strip(), dialect)
        elif dialect.quote not in line:
            cells = line.removesuffix("\n").split(dialect.separator)
        else:
            cells, used = _split_quoted(text, position, dialect)
            if cells and len(cells) == 1 and _is_wrapped_row(cells[0], dialect):
                cells = _split_loosely(cells[0], dialect)
        if cells is None:
            yield Record(number, _split_loosely(line.removesuffix("\n"), dialect), stray_quote=True)
        else:
            yield Record(number, cells)
        position += sum(map(len, used))
        number += len(used)


def _lines(text: str, position: int) -> Iterator[str]:
    while position < len(text):
        end = text.find("\n", position) + 1 or len(text)
        yield text[position:end]
        position = end


def _split_on_spaces(line: str, dialect: Dialect) -> list[str]:
    if dialect.wide_gaps:
        return [cell.strip('"') for cell in _WIDE_GAP.split(line)]
    if '"' not in line:
        return re.split(r"[ \t]+", line)
    return [bare or quoted.replace('""', '"') for quoted, bare in _WORD.findall(line)]


def _split_quoted(text: str, position: int, dialect: Dialect) -> tuple[list[str] | None, list[str]]:
    used: list[str] = []

    def feed() -> Iterator[str]:
        for line in islice(_lines(text, position), 500):
            used.append(line)
            yield line

    for escape in (None, "\\"):
        used.clear()
        try:
            return next(_reader(feed(), dialect, escape, strict=True)), used
        except csv.Error:
            if "\\" + dialect.quote not in used[0]:
                break
    return None, used[:1]


def _is_wrapped_row(cell: str, dialect: Dialect) -> bool:
    """A spreadsheet that opens a file with the wrong separator saves each row as one quoted cell."""
    prose = f"{dialect.separator} " in cell or "\n" in cell
    return cell.count(dialect.separator) >= 2 and not prose and not is_number(cell)


def _reader(lines: Iterator[str], dialect: Dialect, escape: str | None, strict: bool) -> Iterator[list[str]]:
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quotechar=dialect.quote,
        escapechar=escape,
        skipinitialspace=True,
        strict=strict,
    )


def _split_loosely(line: str, dialect: Dialect) -> list[str]:
    if line.count(dialect.quote) % 2 == 0 and len(line) < csv.field_size_limit():
        return next(_reader(iter([line]), dialect, None, strict=False))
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


def find_dialect(sample: str, separator: str | None) -> Dialect:
    separators = [_named_separator(separator)] if separator else [*_SEPARATORS, " "]
    quoted = re.findall(r"(?:^|[,;\t|]) ?'[^'\n]*'(?=[,;\t|]|$)", sample, flags=re.MULTILINE)
    mark = "'" if len(quoted) > max(1, sample.count('"'), sample.count("'") / 3) else '"'
    present = sample + " " * ("\t" in sample)
    dialects = [Dialect(each, mark) for each in separators if separator or each in present]
    if " " in separators and "  " in sample:  # ahead of single spaces, so that it wins a tie
        dialects.insert(-1, Dialect(" ", wide_gaps=True))
    scores = {dialect: _score(sample, dialect) for dialect in dialects}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and (separator or scores[best] > 0.3):
        return best
    # One column: any separator that the file does not use will do.
    return Dialect(next((each for each in ",;\t|" if each not in sample), "\t"))


def _named_separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n\0\\":
        raise InputError(f"{quote(text)} cannot be the separator. Set it to one character, such as a comma, or to tab.")
    return separator


def _score(sample: str, dialect: Dialect) -> float:
    """High where rows come out equally long and their cells hold no other separator."""
    records = content(list(islice(split_records(sample, dialect), 400)))
    width = usual_width(records)
    fitting = [record for record in records if len(record.cells) == width]
    if width < 2 or _is_one_column(records, dialect):
        return 0.0
    rows = [[cell.strip() for cell in record.cells[:40]] for record in fitting[:30]]
    clean = sum(_is_whole(cell, dialect) for row in rows for cell in row) / sum(map(len, rows))
    even = len(fitting) / len(records)
    if dialect.separator == " ":
        return 0.9 * even**2 * clean
    if dialect.separator == "\t" and _tabs_only_align(records):
        return 0.5 * clean
    # Rows of uneven length are weaker evidence than even ones, but better than no separator at all.
    split = sum(len(record.cells) > 1 for record in records) / len(records)
    return (0.6 * even + 0.4 * split) * (0.4 + 0.6 * clean)


def _is_whole(cell: str, dialect: Dialect) -> bool:
    """Whether a cell looks like one value, and not like several that this dialect failed to part."""
    if dialect.separator in " \t" and " " in cell:
        numbers = [is_number(word) for word in cell.split()]
        if any(numbers) if dialect.wide_gaps else all(numbers) and not is_number(cell):
            return False
    rest = cell if dialect.separator == " " else cell.replace(dialect.separator, "")
    return not _HOLDS_SEPARATOR.search(rest) or is_number(cell)


def _tabs_only_align(records: Sequence[Record]) -> bool:
    """Whether tabs are doubled to line columns up: every row has the same number of values, and no spaces."""
    values = [[cell for cell in record.cells if cell] for record in records]
    doubled = any("" in record.cells[1:-1] for record in records[:1]) or len({len(r.cells) for r in records}) > 1
    spaced = any(" " in cell for row in values for cell in row)
    return doubled and not spaced and len(records) > 5 and len(set(map(len, values))) == 1


def _is_one_column(records: Sequence[Record], dialect: Dialect) -> bool:
    """One name above decimal commas, or above phrases."""
    if len(records) < 2 or len(records[0].cells) > 1:
        return False
    body = [record.cells for record in records[1:]]
    if dialect.separator == ",":
        return all(is_number(",".join(cells)) for cells in body)
    return dialect.separator == " " and not any(is_number(cell) for cells in body for cell in cells)
