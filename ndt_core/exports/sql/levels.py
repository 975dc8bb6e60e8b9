"""Reads a column of labels.

The reader of files is asked what each likely spelling of a level or a gap means, so that SQL agrees with it. Another
text is an unseen level only if it cannot be some further spelling that the reader would know.
"""

import re
import string
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache

import pandas as pd
import pyarrow as pa

from ndt_core.exports.sql.cells import LOWER, SqlInput, lists_the_item, trimmed
from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.reading.cell_types.expected import BOOLEAN_SPELLINGS, ExpectedColumn, gap_texts
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.reading.spellings.dates import is_date
from ndt_core.reading.spellings.notations import ANSWERS, BOOLEANS
from ndt_core.sql import DIGITS, case, made_of, text, texts
from ndt_core.tables.encoding.features import GAP, OTHER, Input
from ndt_core.tables.levels import clean_texts

_UNSURE = -3
_PLAIN = string.ascii_letters + string.digits + string.punctuation + " "
_NUMBER_SIGNS = "-0123456789.,"


def unseen_label(source: Input) -> str:
    """What stands for every level that training did not see."""
    label = "(unseen)"
    while label in source.levels:
        label = f"({label})"
    return label


def read_levels(steps: Steps, source: Input) -> SqlInput:
    """Reads the level as the model spells it, an empty text for a gap, or `unseen_label`."""
    gaps = gap_texts(source.kind, source.levels, source.format)
    if source.format and source.format.item:
        cell = steps.define(Step.cells, source.name, trimmed(source))
        is_gap = f"LOWER({cell}) IN {texts(sorted(gaps.markers | gaps.codes))}"
        yes, no = (text(each if each in source.levels else unseen_label(source)) for each in ("yes", "no"))
        return SqlInput(
            steps.define(Step.inputs, source.name, case([(is_gap, "''"), (lists_the_item(source, cell), yes)], no)),
            "1 = 0",
        )
    codes = [code for code, _ in source.format.codes] if source.format else []
    known = [*source.levels, *sorted(gaps.levels | gaps.codes), *codes]
    has_numbers = any(not each.strip(_NUMBER_SIGNS) and each.strip("-.,") for each in known)
    cell = steps.define(Step.cells, source.name, trimmed(source))
    key = steps.define(Step.spellings, source.name, _key_in_sql(cell, has_numbers))

    spellings = tuple(each for label in known for each in _spellings(label))
    meanings = _meanings(source, spellings)
    by_key = defaultdict(set)
    for spelling, meaning in meanings.items():
        if spelling.translate(LOWER) not in gaps.markers or meaning != GAP:
            by_key[_key(spelling, has_numbers)].add(meaning)
    # Where spellings with one key differ in meaning, as "a" and "A" may, only the very text tells.
    keyed = {each: min(found) if len(found) == 1 else _UNSURE for each, found in by_key.items()}
    for rewritten, meaning in _meanings(source, tuple(_rewritten(known))).items():
        keyed.setdefault(_key(rewritten, has_numbers), _UNSURE if meaning == OTHER else meaning)
    exact = {
        spelling: meaning
        for spelling, meaning in meanings.items()
        if (GAP if spelling.translate(LOWER) in gaps.markers else keyed[_key(spelling, has_numbers)]) != meaning
        or _folds_oddly(spelling)
    }

    results = {GAP: "''", OTHER: text(unseen_label(source)), _UNSURE: "NULL"}
    results |= dict(enumerate(map(text, source.levels)))
    branches = [
        *((f"{cell} IN {texts(found)}", results[meaning]) for meaning, found in _grouped(exact).items()),
        (f"LOWER({cell}) IN {texts(sorted(gaps.markers))}", results[GAP]),
        *((f"{key} IN {texts(found)}", results[meaning]) for meaning, found in _grouped(keyed).items()),
        (_may_be_known(key, known), "NULL"),
    ]
    value = steps.define(Step.inputs, source.name, case(branches, results[OTHER]))
    return SqlInput(value, f"{value} IS NULL")


def _grouped(meanings: dict[str, int]) -> dict[int, list[str]]:
    groups = defaultdict(list)
    for spelling, meaning in meanings.items():
        groups[meaning].append(spelling)
    return groups


@lru_cache(maxsize=256)
def _meanings(source: Input, spellings: tuple[str, ...]) -> dict[str, int]:
    """The code that each text gets when a file is scored."""
    spellings = tuple(dict.fromkeys(spellings))
    expected = [ExpectedColumn(source.name, source.kind, source.levels, source.format)]
    # A model of file version 1 merges a file's spellings among themselves, so it is asked about one at a time.
    batches = [spellings] if source.format else [(spelling,) for spelling in spellings]
    codes: list[int] = []
    for batch in filter(None, batches):
        cells = read_new_frame(pd.DataFrame({source.name: pd.Series(list(batch), dtype="str")}), expected).cells
        codes += source.codes(cells[source.name], slice(None)).tolist()
    return dict(zip(spellings, codes, strict=True))


def _simply_lower(label: str) -> str:
    """As DuckDB has it, letter by letter."""
    return "".join(letter.lower()[0] for letter in label)


def _folds_oddly(spelling: str) -> bool:
    """Whether databases differ on its lower case, as they do for İ and a final Σ."""
    return _simply_lower(spelling) != spelling.lower()


def _spellings(label: str) -> list[str]:
    cases = [label.lower(), _simply_lower(label), _simply_lower(label.upper()), label.upper(), label.title()]
    cases.append(label.capitalize())
    return [label, *cases, unicodedata.normalize("NFD", label)]


def _rewritten(labels: list[str]) -> list[str]:
    """What a database makes of labels that it takes for booleans, times or whole numbers."""
    found = [word for word, forms in BOOLEAN_SPELLINGS.items() if any(label.lower() in forms for label in labels)]
    if "true" in found and "false" in found:
        found += ["1", "0"]
    found += list(BOOLEANS) * any(label.lower() in (*BOOLEANS, *ANSWERS, "0", "1") for label in labels)
    for label in labels:
        if re.fullmatch(r"\d\d?:\d\d(:\d\d)?", label):
            full = (label if label.count(":") == 2 else f"{label}:00").zfill(8)
            forms = [full, full[:5]] if full.endswith(":00") else [full]
            found += [*forms, *(each.removeprefix("0") for each in forms)]
        elif re.fullmatch(r"[+0]\d+", label):
            found.append(str(int(label)))
    return found


def _key(spelling: str, has_numbers: bool) -> str:
    """What `_key_in_sql` gives."""
    if has_numbers and not spelling.strip(_NUMBER_SIGNS) and "." in (pointed := spelling.replace(",", ".")):
        return pointed.rstrip("0").rstrip(".")
    if has_numbers and spelling.isascii() and spelling.isdecimal():
        return spelling.lstrip("0") or "0"
    return spelling.translate(LOWER).replace("  ", " ").removesuffix(".")


def _key_in_sql(cell: str, has_numbers: bool) -> str:
    """The text in lower case, without doubled spaces, a final point or the zeros that a number needs not."""
    lowered, pointed = f"REPLACE(LOWER({cell}), '  ', ' ')", f"REPLACE({cell}, ',', '.')"
    fraction = f"{made_of(cell, text(_NUMBER_SIGNS))} AND {pointed} LIKE '%.%'"
    padded = f"{cell} LIKE '0%' AND {made_of(cell, DIGITS)}", f"COALESCE(NULLIF(LTRIM({cell}, '0'), ''), '0')"
    branches = [(fraction, f"RTRIM(RTRIM({pointed}, '0'), '.')"), padded] * has_numbers
    return case([*branches, (f"{cell} LIKE '%.'", f"SUBSTR({lowered}, 1, LENGTH({lowered}) - 1)")], lowered)


def _may_be_known(key: str, labels: list[str]) -> str:
    """Whether a text that matched nothing may still be one of the labels, in a spelling that SQL cannot undo.

    That takes odd spacing, or a character that stands for others: a capital with an accent, say. A text is surely
    new if its first unusual character is none of those.
    """
    decomposed = ".".join(unicodedata.normalize("NFD", label.casefold()) for label in labels) + "."
    own = {each for label in labels for each in label.casefold() if each.isalnum()} - set(_PLAIN)
    doubtful = {each for each, plain in _stand_ins().items() if plain in decomposed}
    doubtful |= set(decomposed).union(*labels) - set(_PLAIN)
    rest = f"LTRIM({key}, {text(_PLAIN + ''.join(sorted(own)))})"
    tests = [f"{key} LIKE '%  %'", f"LTRIM({rest}, w0_blanks || {text(''.join(sorted(doubtful - own)))}) <> {rest}"]
    if any(map(is_date, labels)):
        tests.append(f"{key} LIKE '____-__-__%'")
    return "\n  OR ".join(tests)


@cache
def _stand_ins() -> dict[str, str]:
    """Each character that the reader takes for others, with those others."""
    characters = [chr(code) for code in (*range(0x80, 0x2C00), *range(0xFB00, 0xFF5F))]
    cleaned = clean_texts(pa.array(characters)).to_pylist()
    plain = (unicodedata.normalize("NFD", each.casefold()) for each in cleaned)
    return {each: other for each, other in zip(characters, plain, strict=True) if other and other != each}
