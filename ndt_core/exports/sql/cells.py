"""What the readers of numbers, dates and levels share."""

import string
from dataclasses import dataclass

from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.reading.cell_types.expected import gap_texts
from ndt_core.sql import made_of, text, texts
from ndt_core.tables.encoding.features import Input

# A text of these alone has no digit, so it is a gap among numbers and dates, whether or not it is a known marker.
_NOT_DIGITS = string.ascii_lowercase + " ?.,-+*#/!()<>_\\–—"


@dataclass(frozen=True)
class SqlInput:
    """One of a model's columns, once it is read."""

    value: str  # a working column
    unsure: str  # the test for a cell that could not be read for certain


def column(source: Input) -> str:
    """The column as the file named it. Without the table's name, SQLite would take an absent one for a string."""
    name = (source.format and source.format.typed_name) or source.name
    return 'data."' + name.replace('"', '""') + '"'


def trimmed(source: Input) -> str:
    return f"COALESCE(TRIM(CAST({column(source)} AS TEXT), w0_blanks), '')"


def lower_case_cell(steps: Steps, source: Input) -> str:
    return steps.define(Step.cells, source.name, f"LOWER({trimmed(source)})")


def unsure_of(source: Input, cell: str, parsed: str) -> str:
    """The test for a cell in lower case that was not parsed as a number or date, and is not surely a gap either."""
    gaps = gap_texts(source.kind, source.levels, source.format)
    others = sorted(each for each in gaps.markers | gaps.codes if each.strip(_NOT_DIGITS))
    return (
        f"{parsed} IS NULL\n  AND NOT ({made_of(cell, text(_NOT_DIGITS))} OR {cell} IN {texts(others)})"
        f"\n  OR {cell} IN ('true', 'false')"
    )


def without_codes(steps: Steps, source: Input, parsed: str, codes: list[str]) -> str:
    """The parsed column, with NULL for each declared gap code."""
    if not codes:
        return parsed
    return steps.define(Step.inputs, source.name, f"CASE WHEN {parsed} NOT IN ({', '.join(codes)}) THEN {parsed} END")
