"""What a saved model expects of a column: its name and kind, its gaps, and the spellings of its levels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.reading.cell_types.distinct import gap_code_keys
from ndt_core.reading.spellings import markers, numbers
from ndt_core.reading.spellings.notations import BOOLEANS
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.levels import clean_texts, spelling_key, to_category
from ndt_core.wording import number_label

InputKind = Literal["numeric", "categorical", "date"]

# The labels that databases and pandas turn into each boolean.
BOOLEAN_SPELLINGS = {"true": ("true", "t", "yes", "y"), "false": ("false", "f", "no", "n")}

_FRACTION = re.compile(numbers.fraction_pattern(".,"))
_CLOCK = re.compile("(?P<hour>[0-9][0-9]?):(?P<minute>[0-9][0-9])(?::(?P<second>[0-9][0-9]))?")  # 9:30, 09:30:00


@dataclass(frozen=True)
class ExpectedColumn:
    """A column that a saved model reads.

    `format` is how the column was read in training. Without one, only its plain spellings are read. With
    `case_matters`, the training table had another column of this name in other letter case. With
    `must_be_finite`, an infinity is a gap.
    """

    name: str
    kind: InputKind
    levels: tuple[str, ...] = ()
    format: ColumnFormat | None = None
    case_matters: bool = False
    must_be_finite: bool = False

    @property
    def is_derived(self) -> bool:
        """Whether formulas give the column, so that a file need not have it."""
        return self.format is not None and bool(self.format.formulas)

    @property
    def name_in_files(self) -> str:
        """The column's name, or that of the column of whose cells it is a part, as an item of a list is."""
        return raw_name(self.name, self.format)

    @property
    def names_to_look_for(self) -> tuple[str, ...]:
        """The names under which a new table may have the column, the better one first."""
        if self.format and self.format.is_of_codes:
            return (self.name_in_files,)
        # In a frame from `read_table`, the amounts have lost their units to a column of their own.
        if self.format and self.format.part == "unit":
            return (self.name, self.name_in_files)
        return (self.name_in_files, self.name)


@dataclass(frozen=True)
class GapTexts:
    """The texts that mean a gap in one column, once `names.BLANKS` are trimmed from both ends.

    Among numbers and dates, whatever cannot be read is a gap as well.
    """

    markers: frozenset[str]  # in lower case, and matched in any case of A to Z
    codes: frozenset[str]  # in lower case, and matched in any case, spacing, and with a final "." or ".0"
    levels: frozenset[str]  # matched exactly, and never gaps, though they look like one of the above
    numbers: tuple[float, ...]  # gaps in a column of numbers or dates, however they are written

    def __contains__(self, text: str) -> bool:
        cleaned = clean_texts(pa.array([text], pa.string()))
        text = cleaned[0].as_py()
        if text in self.levels:
            return False
        lowered = text.encode().lower().decode()  # as bytes, only A to Z change
        return lowered in self.markers or gap_code_keys(cleaned)[0].as_py() in self.codes


def gap_texts(kind: InputKind, levels: Sequence[str] = (), format: ColumnFormat | None = None) -> GapTexts:
    """Return what a model reads as a gap in a column, for a program that has to agree with the model.

    >>> gaps = gap_texts("categorical", ("NA", "EU"), ColumnFormat(gap_codes=("unknown",)))
    >>> [text in gaps for text in ("NA", "na", " Unknown", "EU")]
    [False, True, True, False]
    """
    format = format or ColumnFormat()
    cleaned_codes = clean_texts(pa.array(format.gap_codes, pa.string()))
    codes = frozenset(gap_code_keys(cleaned_codes).to_pylist())
    if kind == "categorical":
        gaps = GapTexts(markers=markers.GAPS, codes=codes, levels=frozenset(), numbers=())
        lookalikes = frozenset(text for text in (*levels, *format.kept_markers) if text in gaps)
        return replace(gaps, levels=lookalikes)

    gap_numbers: tuple[float, ...] = ()
    if format.display == "number":
        values = numbers.parse_either_way(format.gap_codes, format.decimal or ".")
        gap_numbers = tuple(values[~np.isnan(values)].tolist())
    return GapTexts(markers=markers.NUMBER_GAPS, codes=codes, levels=frozenset(), numbers=gap_numbers)


def match_levels(values: pd.Series, levels: tuple[str, ...], label_of_code: dict[str, str]) -> pd.Series:
    """Respell each label as the level that it is a spelling or the code of, if there is exactly one."""
    levels_of_key = _index_levels(levels, label_of_code)
    known = set(levels)
    labels = values.cat.categories.tolist()
    for index, label in enumerate(labels):
        if label in known:
            continue
        candidates = levels_of_key.get(_level_key(label), set())
        if len(candidates) == 1:
            labels[index] = next(iter(candidates))
    # A gap's code is -1, which picks the null at the end.
    return to_category(values.cat.codes.to_numpy(), pa.array([*labels, None], pa.string()))


def _index_levels(levels: tuple[str, ...], label_of_code: dict[str, str]) -> dict[str, set[str]]:
    """Return the levels that each key may stand for. A level's spelling wins over a code, and that over a boolean."""
    levels_of_key: dict[str, set[str]] = {}
    for level in levels:
        levels_of_key.setdefault(_level_key(level), set()).add(level)
    for code, label in label_of_code.items():
        levels_of_key.setdefault(_level_key(code), {label})
    for boolean, digit in BOOLEANS.items():
        spellings = (digit, *BOOLEAN_SPELLINGS["true" if digit == "1" else "false"])
        same = {level for level in levels if level.lower() in spellings or BOOLEANS.get(level.lower()) == digit}
        if len(levels) > 2:  # 0 and 1 are booleans only in a column of two levels
            same.discard(digit)
        levels_of_key.setdefault(boolean, same)
    return levels_of_key


def _level_key(label: str) -> str:
    """Return what the spellings of a level share, whichever program has written it."""
    clock = _CLOCK.fullmatch(label)
    if clock:  # a database writes 9:30 as 09:30:00
        return f"{int(clock['hour'])}:{clock['minute']}:{clock['second'] or '00'}"
    if _FRACTION.fullmatch(label):
        return number_label(float(label.replace(",", ".")))
    if label.isdecimal():  # a spreadsheet drops the zeros of 00501
        return label.lstrip("0") or "0"
    return spelling_key(label.replace("İ", "I"))  # a capital İ may have lost its dot
