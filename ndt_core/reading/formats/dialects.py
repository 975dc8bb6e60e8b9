"""Finds the separator and the quote that split a sample of text best."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ndt_core.errors import InputError
from ndt_core.reading.records import NO_QUOTE, Dialect, Record, content, split_records, usual_width
from ndt_core.reading.spellings.numbers import is_number
from ndt_core.wording import quote

_SEPARATORS = ("\t", ";", "|", ",")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_HOLDS_SEPARATOR = re.compile(r"[\t;|,]")
_QUOTE_NAMES = {"double": '"', "single": "'", "none": NO_QUOTE, "": NO_QUOTE}
_IN_APOSTROPHES = re.compile(r"(?:^|[,;\t|]) ?'[^'\n]*'(?=[,;\t|]|$)", re.MULTILINE)
_IN_QUOTES = re.compile(r'(?:^|[,;\t|])"(?:[^"]++|"")*+"(?=[,;\t|]|$)', re.MULTILINE)


def find_dialect(sample: str, separator: str | None, mark: str | None = None) -> Dialect:
    """How `sample` is split into cells. A `separator` or a quote `mark` that is given is obeyed."""
    separator = _named_separator(separator) if separator else None
    if mark is not None:
        return _best_dialect(sample, separator, _named_quote(mark, separator))
    standard = _best_dialect(sample, separator, '"')
    if "'" not in sample or _IN_QUOTES.search(sample):
        return standard
    if len(_IN_APOSTROPHES.findall(sample)) <= max(1, sample.count("'") / 3):
        return standard
    single = _best_dialect(sample, separator, "'")
    # Where the standard reading is in order, apostrophes are quotes only if that moves no cell.
    width = _even_width(_records(sample, standard))
    return single if width < 2 or _even_width(_records(sample, single)) == width else standard


def _best_dialect(sample: str, separator: str | None, mark: str) -> Dialect:
    separators = [separator] if separator else [each for each in (*_SEPARATORS, " ") if each != mark]
    present = sample + " " * ("\t" in sample)
    dialects = [Dialect(each, mark) for each in separators if separator or each in present]
    if " " in separators and "  " in sample:  # ahead of single spaces, so that it wins a tie
        dialects.insert(-1, Dialect(" ", mark, wide_gaps=True))
    splits = {dialect: _records(sample, dialect) for dialect in dialects}
    scores = {dialect: _score(records, dialect) for dialect, records in splits.items()}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not (separator or scores[best] > 0.3):
        # One column: any separator that the file does not use will do.
        return Dialect(next((each for each in ",;\t|" if each not in sample), "\t"), mark, unwrap=False)
    if _even_width(splits[best]) > 1 or not splits[best]:
        return best
    # Lists or prose inside the cells of a table that is in perfect order must not outvote its separator.
    outside_header = len(splits[best][0].cells) == 1
    yields = outside_header or best.separator == " " or _IN_QUOTES.search(sample)
    for dialect, records in splits.items():
        if dialect.separator != " " and _even_width(records) > 1 and yields:
            return dialect
    whole = replace(best, unwrap=False)
    one_column = outside_header and all(len(record.cells) == 1 for record in _records(sample, whole))
    # A title above rows that are each wrapped in quotes looks the same, but for the header among those rows.
    return whole if one_column and not _starts_with_names(splits[best][1:]) else best


def _records(sample: str, dialect: Dialect) -> list[Record]:
    return content(list(islice(split_records(sample, dialect), 400)))


def _even_width(records: Sequence[Record]) -> int:
    """The number of cells that every record has, or 0 if they differ or a quote is out of place."""
    widths = {0 if record.stray_quote else len(record.cells) for record in records}
    return widths.pop() if len(widths) == 1 else 0


def _starts_with_names(records: Sequence[Record]) -> bool:
    return (
        _even_width(records) > 1
        and not any(map(is_number, records[0].cells))
        and any(map(is_number, records[-1].cells))
    )


def _named_quote(text: str, separator: str | None) -> str:
    mark = _QUOTE_NAMES.get(text.lower(), text)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark.isspace() or mark in ("\\", separator):
        raise InputError(
            f"{quote(text)} cannot be the quote. Set it to one sign that is not the separator, "
            "such as an apostrophe, or to none."
        )
    return mark


def _named_separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n\0\\":
        raise InputError(f"{quote(text)} cannot be the separator. Set it to one character, such as a comma, or to tab.")
    return separator


def _score(records: Sequence[Record], dialect: Dialect) -> float:
    """High where rows come out equally long and their cells hold no other separator."""
    width = usual_width(records)
    fitting = [record for record in records if len(record.cells) == width]
    if width < 2 or _is_one_column(records, dialect):
        return 0.0
    rows = [[cell[:1000].strip() for cell in record.cells[:40]] for record in fitting[:30]]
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
