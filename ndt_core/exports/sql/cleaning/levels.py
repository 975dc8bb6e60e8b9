"""Reads a column of labels. No type says how a level is spelt, so the raw and the typed query both need this.

The reader of files is asked what each likely spelling of a level or a gap means, so that SQL agrees with it. Another
text is an unseen level only if it cannot be some further spelling that the reader would know.

A *meaning* is the place of a level, or one of `GAP`, `OTHER` and `_UNSURE`. A text's *key* is that text in lower case,
without doubled spaces, a final point, or the zeros that a number does not need.
"""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from functools import cache, lru_cache
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import DIGITS, CleanColumn, gaps_of, trimmed_cell
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.reading.cell_types.expected import BOOLEAN_SPELLINGS, ExpectedColumn
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.reading.spellings.dates import is_date
from ndt_core.reading.spellings.notations import ANSWERS, BOOLEANS
from ndt_core.tables.encoding.derived import ListItem
from ndt_core.tables.encoding.features import GAP, OTHER, Input
from ndt_core.tables.levels import clean_texts

_UNSURE = -3
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)  # SQLite folds no other letters
_PLAIN = string.ascii_letters + string.digits + string.punctuation + " "
_NUMBER_SIGNS = "-0123456789.,"


class _Spellings(NamedTuple):
    """The texts to look for, by their meaning."""

    exact: dict[int, list[str]]  # cells whose key would mislead
    keys: dict[int, list[str]]


def unseen_label(source: Input) -> str:
    """Return the text that stands for every level that training did not see."""
    label = "(unseen)"
    while label in source.levels:
        label = f"({label})"
    return label


def read_levels(steps: Steps, source: Input) -> CleanColumn:
    """Read the level as the model spells it, an empty text for a gap, or `unseen_label`."""
    cell = steps.define(Purpose.CELLS, source.name, trimmed_cell(source))
    list_item = ListItem.of(source.name, source.format)
    if list_item:
        return CleanColumn(_define_level(steps, source, _yes_if_listed(source, list_item, cell)))

    gaps = gaps_of(source)
    labels = [*source.levels, *sorted(gaps.levels | gaps.codes)]
    if source.format:
        labels += [code for code, _ in source.format.codes]
    has_numbers = any(map(_is_number, labels))
    key = steps.define(Purpose.SPELLINGS, source.name, _key_in_sql(cell, has_numbers))
    spellings = _spellings_to_look_for(source, labels, gaps.markers, has_numbers)

    def result(meaning: int) -> Sql:
        if meaning == _UNSURE:
            return sql.null()
        return sql.text(level_labels(source)[meaning])

    branches = [(cell.is_in(texts), result(meaning)) for meaning, texts in spellings.exact.items()]
    branches.append((sql.lower(cell).is_in(sorted(gaps.markers)), result(GAP)))
    for meaning, keys in spellings.keys.items():
        # The key of "a ." ends in a space.
        branches.append((key.is_in(keys, counts_final_spaces=True), result(meaning)))
    branches.append((_may_be_known(key, labels), result(_UNSURE)))
    level = _define_level(steps, source, sql.case(branches, result(OTHER)))
    return CleanColumn(level, is_unsure=level.is_null())


@lru_cache(maxsize=256)
def level_labels(source: Input) -> tuple[str, ...]:
    """Return all that a clean column of levels may hold, in the order of `Feature.level_values`."""
    return (*source.levels, unseen_label(source), "")


def _define_level(steps: Steps, source: Input, label: Sql) -> Sql:
    return steps.define(Purpose.INPUTS, source.name, sql.exact_text(label, is_text_already=True))


def _yes_if_listed(source: Input, list_item: ListItem, cell: Sql) -> Sql:
    """Return the level of a column that says whether a cell lists one item."""
    # Give the list one separator, and put that at both of its ends too.
    separator = list_item.separators[0]
    listed = sql.concat(separator, sql.replace(sql.lower(cell), " ", ""), separator)
    for other in list_item.separators[1:]:
        listed = sql.replace(listed, other, separator)

    tests = []
    for spelling in lowered_spellings(list_item.item.replace(" ", "")):
        tests.append(sql.replace(listed, f"{separator}{spelling}{separator}", "").differs_from(listed))

    gaps = gaps_of(source)
    is_gap = sql.lower(cell).is_in(sorted(gaps.markers | gaps.codes))
    yes = "yes" if "yes" in source.levels else unseen_label(source)
    no = "no" if "no" in source.levels else unseen_label(source)
    return sql.case([(is_gap, ""), (sql.any_of(*tests), yes)], no)


def lowered_spellings(text: str) -> list[str]:
    """Return a text as each database has it in lower case. They differ in what they make of capitals beyond A to Z."""
    spellings = {text.lower(), text.translate(_ASCII_LOWER), text.replace("İ", "I").lower()}
    spellings.add("".join(letter.lower() for letter in text))
    return sorted(spellings)


def _is_number(label: str) -> bool:
    return not label.strip(_NUMBER_SIGNS) and bool(label.strip("-.,"))


def _spellings_to_look_for(
    source: Input, labels: list[str], gap_markers: Collection[str], has_numbers: bool
) -> _Spellings:
    """Ask the reader of files what the likely spellings of the known `labels` mean, and find the tests for them."""
    likely = []
    for label in labels:
        likely += _likely_spellings(label)
    meanings = _meanings(source, tuple(likely))

    def is_marker(spelling: str) -> bool:
        return spelling.translate(_ASCII_LOWER) in gap_markers

    # A key has the meaning of its spellings. Where those differ, as "a" and "A" may, only the very text tells.
    key_meanings: dict[str, int] = {}
    for spelling, meaning in meanings.items():
        if is_marker(spelling) and meaning == GAP:
            continue
        key = _key(spelling, has_numbers)
        if key_meanings.setdefault(key, meaning) != meaning:
            key_meanings[key] = _UNSURE

    # A text that the database may have made of a label is never taken for a new level.
    for spelling, meaning in _meanings(source, tuple(_rewritten_by_databases(labels))).items():
        key_meanings.setdefault(_key(spelling, has_numbers), _UNSURE if meaning == OTHER else meaning)

    exact_meanings = {}
    for spelling, meaning in meanings.items():
        meaning_by_key = GAP if is_marker(spelling) else key_meanings[_key(spelling, has_numbers)]
        if meaning_by_key != meaning or _folds_oddly(spelling):
            exact_meanings[spelling] = meaning

    # A key drops a mark after a last digit, as in "9:30." and "2.5,". The reader of files does not always do so.
    marked = tuple(label + mark for label in labels if label[-1:].isdigit() for mark in ".,")
    for spelling, meaning in _meanings(source, marked).items():
        if key_meanings.get(_key(spelling, has_numbers), meaning) not in (meaning, _UNSURE):
            exact_meanings[spelling] = meaning
    return _Spellings(exact=_by_meaning(exact_meanings), keys=_by_meaning(key_meanings))


def _by_meaning(meanings: dict[str, int]) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for spelling, meaning in meanings.items():
        groups[meaning].append(spelling)
    return groups


@lru_cache(maxsize=256)
def _meanings(source: Input, spellings: tuple[str, ...]) -> dict[str, int]:
    """Return the code that each text gets when a file is scored."""
    distinct = list(dict.fromkeys(spellings))
    if not distinct:
        return {}
    # In a column with no format, a file's spellings are merged among themselves, so they are read one at a time.
    batches = [distinct] if source.format else [[spelling] for spelling in distinct]
    expected = [ExpectedColumn(source.name, source.kind, source.levels, source.format)]
    codes: list[int] = []
    for batch in batches:
        frame = pd.DataFrame({source.name: pd.Series(batch, dtype="str")})
        cells = read_new_frame(frame, expected).cells
        codes += source.codes(cells[source.name], slice(None)).tolist()
    return dict(zip(distinct, codes, strict=True))


def _lower_letter_by_letter(label: str) -> str:
    """Return a text in lower case as DuckDB has it."""
    return "".join(letter.lower()[0] for letter in label)


def _folds_oddly(spelling: str) -> bool:
    """Return whether databases differ on a text's lower case, as they do for İ and a final Σ."""
    return _lower_letter_by_letter(spelling) != spelling.lower()


def _likely_spellings(label: str) -> list[str]:
    return [
        label,
        label.lower(),
        _lower_letter_by_letter(label),
        _lower_letter_by_letter(label.upper()),
        label.upper(),
        label.title(),
        label.capitalize(),
        unicodedata.normalize("NFD", label),
    ]


def _rewritten_by_databases(labels: list[str]) -> list[str]:
    """Return what a database makes of labels that it takes for booleans, times or whole numbers."""
    lowered = {label.lower() for label in labels}
    rewritten = [word for word, spellings in BOOLEAN_SPELLINGS.items() if not lowered.isdisjoint(spellings)]
    if "true" in rewritten and "false" in rewritten:
        rewritten += ["1", "0"]
    if not lowered.isdisjoint([*BOOLEANS, *ANSWERS, "0", "1"]):
        rewritten += BOOLEANS

    for label in labels:
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", label):
            rewritten += _spellings_of_time(label)
        elif re.fullmatch(r"[+0]\d+", label):
            rewritten.append(str(int(label)))
    return rewritten


def _spellings_of_time(label: str) -> list[str]:
    """Return a time such as 9:30 with and without its seconds, and with and without a leading zero."""
    with_seconds = label if label.count(":") == 2 else f"{label}:00"
    padded = [with_seconds.zfill(8)]
    if with_seconds.endswith(":00"):
        padded.append(padded[0][:5])
    return padded + [time.removeprefix("0") for time in padded]


def _key(spelling: str, has_numbers: bool) -> str:
    """Return the key of a text, as `_key_in_sql` does."""
    if has_numbers:
        with_point = spelling.replace(",", ".")
        if not spelling.strip(_NUMBER_SIGNS) and "." in with_point:
            return with_point.rstrip("0").rstrip(".")
        if spelling.isascii() and spelling.isdecimal():
            return spelling.lstrip("0") or "0"
    return spelling.translate(_ASCII_LOWER).replace("  ", " ").removesuffix(".")


def _key_in_sql(cell: Sql, has_numbers: bool) -> Sql:
    """Return the key of a trimmed cell, as `_key` does."""
    branches = []
    if has_numbers:
        with_point = sql.replace(cell, ",", ".")
        has_fraction = sql.all_of(sql.is_made_of(cell, _NUMBER_SIGNS), with_point.like("%.%"))
        branches.append((has_fraction, sql.trim_end(sql.trim_end(with_point, "0"), ".")))
        has_leading_zero = sql.all_of(cell.like("0%"), sql.is_made_of(cell, DIGITS))
        branches.append((has_leading_zero, sql.coalesce(sql.null_if(sql.trim_start(cell, "0"), ""), "0")))
    lowered = sql.replace(sql.lower(cell), "  ", " ")
    branches.append((cell.like("%."), sql.substring(lowered, 1, sql.length(lowered) - 1)))
    return sql.case(branches, lowered)


def _may_be_known(key: Sql, labels: list[str]) -> Sql:
    """Return the test that a text which matched nothing may still be a label, in a spelling that SQL cannot undo.

    That takes odd spacing, or a character that stands for others: a capital with an accent, say. A text is surely
    new if its first unusual character is none of those.
    """
    folded = [label.casefold() for label in labels]
    own_letters = {letter for letter in "".join(folded) if letter.isalnum()} - set(_PLAIN)
    decomposed = ".".join(unicodedata.normalize("NFD", label) for label in folded) + "."
    doubtful = {character for character, plain in _stand_ins().items() if plain in decomposed}
    doubtful |= set(decomposed).union(*labels) - set(_PLAIN)

    from_first_unusual = sql.shared(sql.trim_start(key, _PLAIN + "".join(sorted(own_letters))))
    without_doubtful = sql.trim_start(from_first_unusual, sql.blanks("".join(sorted(doubtful - own_letters))))
    tests = [key.like("%  %"), without_doubtful.differs_from(from_first_unusual)]
    if any(map(is_date, labels)):
        tests.append(key.like("____-__-__%"))  # A database writes a date in its own way.
    return sql.any_of(*tests)


@cache
def _stand_ins() -> dict[str, str]:
    """Return each character that the reader takes for others, with those others."""
    # Alphabets and signs beyond ASCII, and then ligatures and full-width forms.
    characters = [chr(code) for code in (*range(0x80, 0x2C00), *range(0xFB00, 0xFF5F))]
    stand_ins = {}
    for character, cleaned in zip(characters, clean_texts(pa.array(characters)).to_pylist(), strict=True):
        plain = unicodedata.normalize("NFD", cleaned.casefold())
        if plain and plain != character:
            stand_ins[character] = plain
    return stand_ins
