"""Finds the separator and the quote that split a sample of text best."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from ndt_core.errors import InputError
from ndt_core.reading.records import (
    NO_QUOTE,
    Dialect,
    TextRecord,
    split_records,
    usual_width,
    without_blanks_and_comments,
)
from ndt_core.reading.spellings.numbers import is_number
from ndt_core.wording import quote

_SEPARATORS = ("\t", ";", "|", ",", " ")  # The earlier one wins a tie.
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_QUOTE_NAMES = {"double": '"', "single": "'", "none": NO_QUOTE, "": NO_QUOTE}

_ANY_SEPARATOR = re.compile(r"[\t;|,]")
_CELL_IN_APOSTROPHES = re.compile(r"(?:^|[,;\t|]) ?'[^'\n]*'(?=[,;\t|]|$)", re.MULTILINE)
_CELL_IN_QUOTES = re.compile(r'(?:^|[,;\t|])"(?:[^"]++|"")*+"(?=[,;\t|]|$)', re.MULTILINE)

_ONE_COLUMN_SCORE = 0.3  # A file is one column unless a separator scores more than this.
_RECORDS_SPLIT = 400
# The cells are examined in a corner of the sample only.
_ROWS_EXAMINED = 30
_COLUMNS_EXAMINED = 40
_CHARACTERS_EXAMINED = 1_000


def find_dialect(sample: str, separator: str | None, quote_char: str | None = None) -> Dialect:
    """Find how `sample` is split into cells. A `separator` or a `quote_char` that is given is obeyed."""
    separator = _parse_separator(separator) if separator else None
    if quote_char is not None:
        return _choose_separator(sample, separator, _parse_quote_char(quote_char, separator))

    with_quotes = _choose_separator(sample, separator, '"')
    if not _may_quote_with_apostrophes(sample):
        return with_quotes
    with_apostrophes = _choose_separator(sample, separator, "'")
    # Where the standard reading is in order, apostrophes are quotes only if that moves no cell.
    width = _even_width(_split_sample(sample, with_quotes))
    if width < 2 or _even_width(_split_sample(sample, with_apostrophes)) == width:
        return with_apostrophes
    return with_quotes


def _parse_separator(text: str) -> str:
    """Return the separator that the analyst typed or named, or refuse it."""
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n\0\\":
        raise InputError(f"{quote(text)} cannot be the separator. Set it to one character, such as a comma, or to tab.")
    return separator


def _parse_quote_char(text: str, separator: str | None) -> str:
    """Return the quote that the analyst typed or named, or refuse it."""
    quote_char = _QUOTE_NAMES.get(text.lower(), text)
    is_a_sign = len(quote_char) == 1 and quote_char.isascii() and not (quote_char.isalnum() or quote_char.isspace())
    if not is_a_sign or quote_char in ("\\", separator):
        raise InputError(
            f"{quote(text)} cannot be the quote. Set it to one sign that is not the separator, "
            "such as an apostrophe, or to none."
        )
    return quote_char


def _may_quote_with_apostrophes(sample: str) -> bool:
    """Tell whether no cell is in double quotes, and over two thirds of the apostrophes enclose whole cells."""
    if "'" not in sample or _CELL_IN_QUOTES.search(sample):
        return False
    n_enclosed_cells = len(_CELL_IN_APOSTROPHES.findall(sample))
    return n_enclosed_cells > max(1, sample.count("'") / 3)


def _split_sample(sample: str, dialect: Dialect) -> list[TextRecord]:
    first_records = list(islice(split_records(sample, dialect), _RECORDS_SPLIT))
    return without_blanks_and_comments(first_records)


def _even_width(records: Sequence[TextRecord]) -> int:
    """Return the number of cells that every record has, or 0 if they differ or a quote is out of place."""
    widths = {len(record.cells) for record in records}
    if len(widths) != 1 or any(record.stray_quote for record in records):
        return 0
    return widths.pop()


def _candidate_dialects(sample: str, separator: str | None, quote_char: str) -> list[Dialect]:
    """List the dialects that are worth a try. Of two that score the same, the earlier is to be preferred."""
    if separator:
        separators = [separator]
    else:
        present = {candidate for candidate in _SEPARATORS if candidate in sample}
        if "\t" in present:  # Splitting on spaces splits on runs of tabs too.
            present.add(" ")
        separators = [candidate for candidate in _SEPARATORS if candidate in present and candidate != quote_char]

    dialects = []
    for candidate in separators:
        if candidate == " " and "  " in sample:
            dialects.append(Dialect(" ", quote_char, wide_gaps=True))
        dialects.append(Dialect(candidate, quote_char))
    return dialects


def _choose_separator(sample: str, separator: str | None, quote_char: str) -> Dialect:
    """Return the best of the dialects that have this quote, and this separator if one is given."""
    splits = {}
    scores = {}
    for dialect in _candidate_dialects(sample, separator, quote_char):
        splits[dialect] = _split_sample(sample, dialect)
        scores[dialect] = _score_split(splits[dialect], dialect)
    best = max(scores, key=lambda dialect: scores[dialect], default=None)
    if best is None or (not separator and scores[best] <= _ONE_COLUMN_SCORE):
        return _one_column_dialect(sample, quote_char)

    records = splits[best]
    if not records or _even_width(records) > 1:
        return best

    # The best score came with uneven rows. Lists or prose inside the cells of a table that is in perfect order must
    # not outvote its separator.
    header_is_one_cell = len(records[0].cells) == 1
    if header_is_one_cell or best.separator == " " or _CELL_IN_QUOTES.search(sample):
        for dialect, other_records in splits.items():
            if dialect.separator != " " and _even_width(other_records) > 1:
                return dialect

    # The file may be one column of quoted cells, which were taken for whole rows. A title above rows that are each
    # wrapped in quotes looks the same, but for the header among those rows.
    if header_is_one_cell:
        without_unwrapping = replace(best, unwrap=False)
        is_one_column = all(len(record.cells) == 1 for record in _split_sample(sample, without_unwrapping))
        if is_one_column and not _starts_with_names(records[1:]):
            return without_unwrapping
    return best


def _one_column_dialect(sample: str, quote_char: str) -> Dialect:
    """Return a dialect that splits no line. Any separator that the file does not use will do."""
    for separator in ",;\t|":
        if separator not in sample:
            return Dialect(separator, quote_char, unwrap=False)
    return Dialect("\t", quote_char, unwrap=False)


def _starts_with_names(records: Sequence[TextRecord]) -> bool:
    """Tell whether records are an even table with no number in its first row, and one in its last."""
    if _even_width(records) < 2:
        return False
    return not any(map(is_number, records[0].cells)) and any(map(is_number, records[-1].cells))


def _score_split(records: Sequence[TextRecord], dialect: Dialect) -> float:
    """Score a dialect from 0 to 1: high where rows come out equally long and their cells hold no other separator."""
    width = usual_width(records)
    if width < 2 or _is_one_column(records, dialect):
        return 0.0
    full_records = [record for record in records if len(record.cells) == width]
    share_even = len(full_records) / len(records)
    share_clean = _share_of_single_values(full_records, dialect)

    # Spaces lose to any other separator that does as well, but win against tabs that only line columns up.
    if dialect.separator == " ":
        return 0.9 * share_even**2 * share_clean
    if dialect.separator == "\t" and _tabs_only_align(records):
        return 0.5 * share_clean

    # Rows of uneven length are weaker evidence than even ones, but better than no separator at all.
    share_split = sum(len(record.cells) > 1 for record in records) / len(records)
    return (0.6 * share_even + 0.4 * share_split) * (0.4 + 0.6 * share_clean)


def _share_of_single_values(records: Sequence[TextRecord], dialect: Dialect) -> float:
    cells = []
    for record in records[:_ROWS_EXAMINED]:
        cells += record.cells[:_COLUMNS_EXAMINED]
    n_single_values = sum(_is_single_value(cell[:_CHARACTERS_EXAMINED].strip(), dialect) for cell in cells)
    return n_single_values / len(cells)


def _is_single_value(cell: str, dialect: Dialect) -> bool:
    """Tell whether a cell looks like one value, and not like several that the dialect failed to part."""
    if dialect.separator in " \t" and " " in cell:
        are_numbers = [is_number(word) for word in cell.split()]
        if dialect.wide_gaps:
            if any(are_numbers):
                return False
        elif all(are_numbers) and not is_number(cell):  # "1 234" is one number.
            return False

    # The dialect's own separator can only be in a cell that was quoted, so it is no sign of a failure.
    rest = cell
    if dialect.separator != " ":
        rest = cell.replace(dialect.separator, "")
    return not _ANY_SEPARATOR.search(rest) or is_number(cell)


def _tabs_only_align(records: Sequence[TextRecord]) -> bool:
    """Tell whether tabs are doubled to line columns up: every row has the same number of values, and no spaces."""
    if len(records) <= 5:
        return False
    header_has_doubled_tab = "" in records[0].cells[1:-1]
    widths = {len(record.cells) for record in records}
    if not header_has_doubled_tab and len(widths) == 1:
        return False

    value_counts = set()
    for record in records:
        values = [cell for cell in record.cells if cell]
        if any(" " in value for value in values):
            return False
        value_counts.add(len(values))
    return len(value_counts) == 1


def _is_one_column(records: Sequence[TextRecord], dialect: Dialect) -> bool:
    """Tell whether the records are one name above numbers with decimal commas, or above phrases."""
    if len(records) < 2 or len(records[0].cells) > 1:
        return False
    body = [record.cells for record in records[1:]]
    if dialect.separator == ",":
        return all(is_number(",".join(cells)) for cells in body)
    if dialect.separator == " ":
        return not any(any(map(is_number, cells)) for cells in body)
    return False
