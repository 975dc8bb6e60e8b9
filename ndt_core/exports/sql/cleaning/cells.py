"""What the readers of numbers, dates and levels share."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.calendars import Calendar
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.reading.cell_types.expected import GapTexts, gap_texts
from ndt_core.reading.spellings.notations import ANSWERS, BOOLEANS
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.names import clean_name

DIGITS = string.digits
# A text of these alone has no digit, so it is a gap among numbers and dates, whether or not it is a known marker.
NOT_DIGITS = string.ascii_lowercase + " ?.,-+*#/!()<>_\\–—"


@dataclass(frozen=True)
class CleanColumn:
    """One of a model's columns, once it is read."""

    value: Sql  # A gap is NULL among numbers and dates, and an empty text among levels.
    is_unsure: Sql | None = None  # the test for a cell that could not be read for certain, if there can be one
    calendar: Calendar | None = None  # for dates


def stored_cell(source: Input) -> Sql:
    """Return the table's column, under the name that the training file gave it."""
    if source.format is None:
        return sql.table_column(source.name)
    name = raw_name(source.name, source.format)
    # A repeated name was renamed. As the file typed it, it would mean the first column of that name.
    if clean_name(source.format.typed_name) == name:
        name = source.format.typed_name
    return sql.table_column(name)


def trimmed_cell(source: Input) -> Sql:
    """Return the table's column as text without white space at its ends, and an empty text for NULL."""
    return sql.coalesce(sql.trim(sql.exact_text(stored_cell(source)), sql.blanks()), "")


# The hundreds of channels of a spectrum all have the same answer, which is slow to find.
_gap_texts = lru_cache(maxsize=256)(gap_texts)


def gaps_of(source: Input) -> GapTexts:
    """Return what the reader of files takes for a gap in a column."""
    return _gap_texts(source.kind, source.levels, source.format)


def is_unparsed(source: Input, cell: Sql, parsed: Sql) -> Sql:
    """Return the test for a cell in lower case that was not parsed as a number or date, and is not surely a gap."""
    gaps = gaps_of(source)
    other_markers = sorted(marker for marker in gaps.markers | gaps.codes if marker.strip(NOT_DIGITS))
    # The reader of files takes these words for 0 and 1.
    answers = sorted(word for word in (*BOOLEANS, *ANSWERS) if word not in gaps.codes)
    has_no_digit = sql.all_of(sql.is_made_of(cell, NOT_DIGITS), cell.is_not_in(answers))
    is_gap = sql.any_of(has_no_digit, cell.is_in(other_markers))
    return sql.all_of(parsed.is_null(), sql.negated(is_gap))


def without_gap_codes(steps: Steps, source: Input, parsed: Sql, codes: Sequence[float]) -> Sql:
    """Return the parsed column, with NULL for each declared gap code."""
    if not codes:
        return parsed
    return steps.define(Purpose.INPUTS, source.name, sql.when(parsed.is_not_in(codes), parsed))
