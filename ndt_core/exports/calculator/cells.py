"""From a typed cell to a column's value, as `reading/new_rows.py` does it for a file.

A number is itself, and a date its days since 1970, with the time as a fraction. A gap among those is `GAP`. A category
gives its *place*, counted from 1: that of its level, or the next for any other level, or the one after for a gap.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.exports.calculator.fields import Field, field_name
from ndt_core.exports.calculator.spellings import (
    NO_BREAK_SPACE,
    declared_gap_values,
    level_spellings,
    number_gap_texts,
    place_of_level,
)
from ndt_core.exports.calculator.working import GAP, Formula, Working, literal
from ndt_core.formulas.computing import ANSWERS
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import item_key
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.mended_cells import NO_CODE

EPOCH = "DATE(1970,1,1)"  # It is asked for, since spreadsheets do not all count their days from the same one.
SECONDS_IN_A_DAY = 86_400
_LAST_SERIAL_DAY = 2_958_465  # 31 December 9999
_FIRST_YEAR = 1900  # that DATE takes as it stands


def place_of_answer(source: Input, answer: Formula) -> Formula:
    """Return the place in a column of no and yes, for a step that gives 0, 1 or a gap."""
    if_no, if_yes = (place_of_level(source, level) for level in ANSWERS)
    return f"IF({answer}={GAP},{source.n_codes},IF({answer}=1,{if_yes},{if_no}))"


def _date_literal(value: Any) -> Formula:
    moment = np.datetime64(value, "s")
    days = moment.astype(np.int64) / SECONDS_IN_A_DAY
    calendar = pd.Timestamp(moment)
    if calendar.year < _FIRST_YEAR:
        return literal(days)
    # Excel's count of days is one off in early 1900, where the commonest gap code lies. Its own DATE allows for that.
    return f"(DATE({calendar.year},{calendar.month},{calendar.day})-{EPOCH}+{literal(days % 1)})"


def _value_literal(field: Field, value: Any) -> Formula:
    if field.kind == "date":
        return _date_literal(value)
    return literal(float(value))


class TypedCells:
    """Adds the steps that read the fields. For each field, `faults` holds the step that is 1 if its cell is bad."""

    def __init__(self, working: Working, fields: dict[str, Field]) -> None:
        self._working = working
        self._fields = fields
        self._places: dict[Input, Formula] = {}
        self.faults: dict[str, Formula] = {}

    def _field(self, source: Input) -> Field:
        return self._fields[field_name(source)]

    # Numbers and dates

    def number(self, source: Input) -> Formula:
        """Return the value of a column of numbers or dates."""
        field = self._field(source)
        value = self._number_with_codes(source)
        codes = source.format.found_codes if source.format else ()
        return self._without(field, value, [_value_literal(field, code) for code in codes])

    def _without(self, field: Field, value: Formula, codes: list[Formula]) -> Formula:
        if not codes:
            return value
        is_code = ",".join(f"{value}={code}" for code in codes)
        return self._working.add_step(f"{field.name}: without gap codes", f"IF(OR({is_code}),{GAP},{value})")

    def _number_with_codes(self, source: Input) -> Formula:
        """Return a number or a date. The gap codes that the audit found are still in it, as they may have points."""
        field = self._field(source)
        cell = field.cell
        self._check_is_number(field, source)

        value = cell
        if field.kind == "date":
            value = f"{cell}-{EPOCH}"
        elif field.kind == "percent":
            value = f"ROUND({cell}*100,10)"
        elif field.kind in ("duration", "time_of_day"):
            value = f"ROUND({cell}*{SECONDS_IN_A_DAY},6)"
        value = self._working.add_step(f"{field.name}: value", f"IF(ISNUMBER({cell}),{value},{GAP})")
        return self._without(field, value, [_value_literal(field, code) for code in declared_gap_values(source)])

    def _check_is_number(self, field: Field, source: Input) -> None:
        cell = field.cell
        if_number = "0"
        if field.kind == "date":  # such as 20240131
            if_number = f"IF(ABS({cell})>{_LAST_SERIAL_DAY},1,0)"
        elif field.kind == "time_of_day":  # such as 14 for 14:00
            if_number = f"IF(OR({cell}<0,{cell}>1),1,0)"
        gap_texts = self._working.add_list("Texts that mean a missing number or date", number_gap_texts(source))
        if_text = f'IF(TRIM({cell})="",0,IF(SUMPRODUCT(--EXACT({gap_texts},LOWER(TRIM({cell}&""))))>0,0,1))'
        fault = f"IF(OR(ISERROR({cell}),ISLOGICAL({cell})),1,IF(ISNUMBER({cell}),{if_number},{if_text}))"
        self.faults[field.name] = self._working.add_step(f"{field.name}: cannot be read", fault)

    # Categories

    def text(self, source: Input) -> Formula:
        """Return a cell as a trimmed text. Numbers and booleans are written alike in every language."""
        field = self._field(source)
        cell = field.cell
        self.faults[field.name] = self._working.add_step(f"{field.name}: cannot be read", f"IF(ISERROR({cell}),1,0)")
        if_text = f'TRIM(SUBSTITUTE({cell}&"","{NO_BREAK_SPACE}"," "))'
        if_number = f'SUBSTITUTE({cell}&"",",",".")'
        if_boolean = f'IF({cell},"true","false")'
        text = f'IF(ISERROR({cell}),"",IF(ISLOGICAL({cell}),{if_boolean},IF(ISNUMBER({cell}),{if_number},{if_text})))'
        return self._working.add_step(f"{field.name}: text", text)

    def place(self, source: Input) -> Formula:
        """Return the place of a category's cell."""
        if source not in self._places:
            if source.format and source.format.is_of_codes:
                formula = self._place_of_code(source, source.format)
            elif source.format and source.format.item:
                formula = self._place_of_item(source, source.format)
            else:
                formula = self._place_of_text(source)
            self._places[source] = self._working.add_step(f"{source.name}: level", formula)
        return self._places[source]

    def _look_up(self, heading: str, places: dict[str, int], text: Formula) -> Formula:
        """Return the place that a list gives for a text, or 0. MATCH would ignore case, and take * for any letters."""
        if not places:
            return "0"
        texts, numbers = self._working.add_table([heading, "Level"], [list(places), list(places.values())])
        return f"SUMPRODUCT(EXACT({texts},{text})*{numbers})"

    def _place_of_text(self, source: Input) -> Formula:
        text = self.text(source)
        exact, loose = level_spellings(source, self._field(source).labels)
        exactly = self._look_up(f"{source.name}, spelt exactly so", exact, text)
        loosely = self._look_up(f"{source.name}, in any letter case", loose, f"LOWER({text})")
        found = f'IF({text}="",{source.n_codes},IF({exactly}>0,{exactly},{loosely}))'
        found = self._working.add_step(f"{source.name}: found in its lists", found)
        return f"IF({found}>0,{found},{len(source.levels) + 1})"

    def _place_of_code(self, source: Input, column_format: ColumnFormat) -> Formula:
        field = self._field(source)
        value = self._number_with_codes(Input(field.name, column_format.kind_of_whole, format=column_format))
        place = str(place_of_level(source, NO_CODE))
        for code in column_format.found_codes:
            place = f"IF({value}={_value_literal(field, code)},{place_of_level(source, code)},{place})"
        return f"IF({value}={GAP},{source.n_codes},{place})"

    def _place_of_item(self, source: Input, column_format: ColumnFormat) -> Formula:
        whole = Input(column_format.listed_in, "categorical", format=replace(column_format, item="", listed_in=""))
        # The list is written as "|email|chat|", so that no item is found within another.
        items = f'SUBSTITUTE(LOWER({self.text(whole)})," ","")'
        first, *others = list(column_format.separators)
        separator = self._working.add_text("A sign between items", first)
        for sign in others:
            items = f"SUBSTITUTE({items},{self._working.add_text('A sign between items', sign)},{separator})"
        items = self._working.add_step(f"{whole.name}: items", f"{separator}&{items}&{separator}")

        wanted = self._working.add_text(source.name, f"{first}{item_key(column_format.item)}{first}")
        answer = f"IF({self.place(whole)}={whole.n_codes},{GAP},IF(ISNUMBER(FIND({wanted},{items})),1,0))"
        return place_of_answer(source, self._working.add_step(source.name, answer))
