"""What the readers of numbers, dates and levels share."""

import string
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.reading.cell_types.expected import gap_texts
from ndt_core.reading.spellings.notations import ANSWERS, BOOLEANS
from ndt_core.sql import case, made_of, text, texts
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.names import clean_name

LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # SQLite folds no other letters
# A text of these alone has no digit, so it is a gap among numbers and dates, whether or not it is a known marker.
NOT_DIGITS = string.ascii_lowercase + " ?.,-+*#/!()<>_\\–—"
_NAMES_IGNORE_CASE = '(SELECT "a" FROM (SELECT 1 AS "A", 2 AS "a") AS names) = 1'


@dataclass(frozen=True)
class SqlInput:
    """One of a model's columns, once it is read."""

    value: str  # a working column
    unsure: str  # the test for a cell that could not be read for certain


def readable(read: Mapping[str, SqlInput], names: Collection[str], case_twins: Collection[str]) -> str:
    """Give an expression that is 1 where every cell was `read` for certain, and otherwise 0.

    `names` are all the model's columns. `case_twins` are those whose name another column of the training table had in
    other letter case, which not every database tells apart.
    """
    doubts = [cell.unsure for cell in read.values()]
    if not set(case_twins).isdisjoint(names):
        doubts.insert(0, f"/* Two names differ only in letter case, which must count */ {_NAMES_IGNORE_CASE}")
    return case([(doubt, "0") for doubt in doubts], "1")


def column(source: Input) -> str:
    """The column as the file named it. Without the table's name, SQLite would take an absent one for a string."""
    name = source.name
    if source.format:
        name = source.format.listed_in or name
        # A repeated name was renamed. As the file typed it, it would mean the first column of that name.
        if clean_name(source.format.typed_name) == name:
            name = source.format.typed_name
    return 'data."' + name.replace('"', '""') + '"'


def lists_the_item(source: Input, cell: str) -> str:
    """Whether a cell lists the item of a column that stands for one. SQLite puts only A to Z in lower case."""
    assert source.format is not None
    first, *others = map(text, source.format.separators)
    listed = f"{first} || REPLACE(LOWER({cell}), ' ', '') || {first}"
    for other in others:
        listed = f"REPLACE({listed}, {other}, {first})"
    item = source.format.item.replace(" ", "")
    spellings = sorted(
        {item.lower(), item.translate(LOWER), item.replace("İ", "I").lower(), "".join(map(str.lower, item))}
    )
    return " OR ".join(f"REPLACE({listed}, {first} || {text(each)} || {first}, '') <> {listed}" for each in spellings)


def trimmed(source: Input) -> str:
    return f"COALESCE(TRIM(CAST({column(source)} AS TEXT), w0_blanks), '')"


def lower_case_cell(steps: Steps, source: Input) -> str:
    return steps.define(Step.cells, source.name, f"LOWER({trimmed(source)})")


def unsure_of(source: Input, cell: str, parsed: str) -> str:
    """The test for a cell in lower case that was not parsed as a number or date, and is not surely a gap either."""
    gaps = gap_texts(source.kind, source.levels, source.format)
    others = sorted(each for each in gaps.markers | gaps.codes if each.strip(NOT_DIGITS))
    words = sorted(each for each in (*BOOLEANS, *ANSWERS) if each not in gaps.codes)
    is_gap = f"{made_of(cell, text(NOT_DIGITS))} AND {cell} NOT IN {texts(words)} OR {cell} IN {texts(others)}"
    return f"{parsed} IS NULL\n  AND NOT ({is_gap})"


def without_codes(steps: Steps, source: Input, parsed: str, codes: list[str]) -> str:
    """The parsed column, with NULL for each declared gap code."""
    if not codes:
        return parsed
    return steps.define(Step.inputs, source.name, f"CASE WHEN {parsed} NOT IN ({', '.join(codes)}) THEN {parsed} END")
