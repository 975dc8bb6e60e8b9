"""Reads the cells of one column as numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask
from ndt_core.reading.cell_types import dates, markers, numbers
from ndt_core.reading.cell_types.distinct import Cells, Distinct, distinct_texts, is_textual
from ndt_core.reading.cell_types.numbers import Decimal
from ndt_core.tables import levels
from ndt_core.tables.kinds import name_words
from ndt_core.tables.read_options import Kind, ReadOptions
from ndt_core.tables.wording import count, number_label, quote

# A unit after a space, or one of the usual ones without it. "12A" is a seat, not a current.
_UNIT = re.compile(r"(?<=\d)(?: [^\d\s]{1,12}|kg|mg|km|cm|mm|ml|lbs?|°[CF]?)$")
_PLAIN = re.compile(numbers.plain_pattern("."))
_FEW_VALUES = 12


@dataclass(frozen=True)
class Context:
    """What the whole file tells about how to read one of its columns."""

    options: ReadOptions
    place: Callable[[int], str]
    decimal: Decimal = "."
    decimal_is_guess: bool = False
    day_first: bool | None = None
    guess_levels: bool = True  # false for a few rows to score, whose counts say nothing about levels
    lone_na: str | None = None  # the column that is full of "NA" in a file that has it nowhere else


@dataclass(frozen=True)
class Reading:
    values: pd.Series
    notes: dict[str, str] = field(default_factory=dict)  # by topic, so that many alike can be folded
    gaps: Counter[str] = field(default_factory=Counter)  # cells by the marker that made them gaps
    day_first: bool | None = None


def read_cells(name: str, cells: Cells, wanted: Kind | None, context: Context) -> Reading:
    """`wanted` forces numbers, dates or labels; anything else leaves it to the cells."""
    if pa.types.is_timestamp(cells.type):
        return _from_dates(np.array(cells.to_numpy(zero_copy_only=False), "datetime64[us]"), wanted)
    if pa.types.is_integer(cells.type) and (pc.max(cells).as_py() or 0) >= 10**15:
        cells = cells.cast(pa.string())
    if not is_textual(cells):
        values = np.array(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        return _from_numbers(name, values, wanted, context)
    if wanted != "categorical" and (plain := _plain_numbers(cells, context)) is not None:
        return _from_numbers(name, plain, wanted, context)

    distinct = distinct_texts(cells)
    if wanted not in ("categorical", "date") and (reading := _as_numbers(name, distinct, wanted, context)):
        return reading
    if wanted != "categorical" and (reading := _as_dates(name, distinct, wanted, context)):
        return reading
    return _as_labels(name, distinct, context)


def _plain_numbers(cells: Cells, context: Context) -> Floats | None:
    """The quick way, for a column with nothing in it but bare numbers and empty cells."""
    if context.decimal == "," or context.decimal_is_guess or pa.types.is_dictionary(cells.type):
        return None
    head = cells[:24].to_pylist()
    if not all(_PLAIN.fullmatch(text) for text in head if text is not None):  # a failing cast is slow
        return None
    if all(text.isdecimal() for text in head if text) and numbers.are_codes(cells[:500].drop_null()):
        return None
    try:
        parsed = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.require(parsed.to_numpy(zero_copy_only=False), requirements="W")
    # Arrow also reads "nan" and "inf", which have to be counted as the markers they are.
    return values if np.count_nonzero(np.isfinite(values)) == len(values) - parsed.null_count else None


def _from_dates(values: dates.Dates, wanted: Kind | None) -> Reading:
    if wanted == "categorical":
        return Reading(levels.category_of_values(values))  # type: ignore[arg-type]
    if wanted == "numeric":
        return Reading(pd.Series((values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")))
    return Reading(pd.Series(values))


def _from_numbers(name: str, values: Floats, wanted: Kind | None, context: Context) -> Reading:
    gaps: Counter[str] = Counter()
    unwanted = {"inf": np.inf, "-inf": -np.inf} if np.isinf(values).any() else {}
    if texts := [text.strip() for text in context.options.missing]:
        unwanted |= zip(texts, numbers.parse_numbers(pa.array(texts), context.decimal), strict=True)
    for text, value in unwanted.items():
        if (found := values == value).any():
            gaps[text] += int(found.sum())
            values[found] = np.nan
    if wanted == "categorical":
        return Reading(levels.category_of_values(values), gaps=gaps)
    if wanted == "date" or (wanted is None and "date" in name_words(name) and dates.are_day_numbers(values)):
        return replace(_numbers_as_dates(name, values, context), gaps=gaps)
    return Reading(pd.Series(values, copy=False), gaps=gaps)


def _numbers_as_dates(name: str, values: Floats, context: Context) -> Reading:
    moments = dates.dates_from_numbers(values)
    read, notes = ~np.isnat(moments), {}
    if read.any():
        row = int(read.argmax())
        notes["numbers that are read as dates"] = (
            f"Column {quote(name)} is read as dates: {number_label(values[row])} is "
            f"{moments[row].astype('datetime64[D]')}. If that is wrong, set the column to numeric."
        )
    if (lost := ~read & ~np.isnan(values)).any():
        row = int(lost.argmax())
        notes |= _strays(name, "a date", int(lost.sum()), number_label(values[row]), context.place(row))
    return Reading(pd.Series(moments), notes)


def _strays(name: str, what: str, cells: int, example: str, place: str) -> dict[str, str]:
    such, they = ("such as ", "They count") if cells > 1 else ("", "It counts")
    return {
        "cells that do not fit their kind": (
            f"Column {quote(name)} is {what} except for {count(cells, 'cell')}, {such}{quote(example)} on "
            f"{place}. {they} as missing; set the column to categorical to keep {'them' if such else 'it'}."
        )
    }


def _stray_note(name: str, what: str, distinct: Distinct, stray: Mask, context: Context) -> dict[str, str]:
    if not stray.any():
        return {}
    row, example = distinct.first(stray)
    return _strays(name, what, int(distinct.counts[stray].sum()), example, context.place(row))


def _mostly_parsed(distinct: Distinct, parsed: Mask, stray: Mask) -> bool:
    """A few odd cells are slips. Among a handful of values, one such as "3+" is a level."""
    good, bad = distinct.counts[parsed].sum(), distinct.counts[stray].sum()
    if not good or not bad:
        return bool(good)
    share = good / (good + bad)
    if parsed.sum() > _FEW_VALUES:
        return bool(share >= 0.9 or (share >= 0.6 and stray.sum() <= 3))
    return bool(share >= 0.98 or (bad == 1 and share >= 0.8 and parsed.sum() > 3))


def _as_numbers(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    options, forced = context.options, wanted == "numeric"
    told = distinct.exactly(options.missing)
    gap = distinct.markers | told
    head = distinct.texts[:100].filter(~gap[:100]).to_pylist()
    unit = _shared_unit(head) if forced or len(head) > _FEW_VALUES else ""
    if not forced and not unit and sum(map(numbers.is_number, head)) < len(head) / 4:
        return None
    texts = pc.replace_substring_regex(distinct.texts, f"\\Q{unit}\\E$", "") if unit else distinct.texts
    present = texts.filter(~gap)
    if not forced and numbers.are_codes(present):
        return None
    evidence = None if options.decimal else numbers.decimal_evidence(present[:5000])
    decimal = evidence or context.decimal
    values = np.where(gap, np.nan, numbers.parse_numbers(texts, decimal))
    parsed = ~np.isnan(values)
    stray = ~parsed & ~gap
    has_level = parsed.sum() <= _FEW_VALUES and (distinct.exactly(options.keep) & ~told).any()
    if not forced and (has_level or not _mostly_parsed(distinct, parsed, stray)):
        return _mixed(name, distinct, parsed, stray, context) if wanted is None else None

    notes = _stray_note(name, "numeric", distinct, stray, context)
    signed = parsed if unit else parsed & numbers.matches(texts, numbers.SIGNS)
    if signed.any():
        index = int(signed.argmax())
        notes["units, currency or percent signs"] = (
            f"Column {quote(name)} is read without its {'unit' if unit else 'currency or percent signs'}: "
            f"{quote(distinct.texts[index].as_py())} is {number_label(values[index])}."
        )
    if context.decimal_is_guess and not evidence:
        notes |= _two_ways_note(name, present[:5000], decimal)
    elif decimal != context.decimal:
        notes["another decimal mark"] = (
            f'Column {quote(name)} is read with "{decimal}" as its decimal mark, unlike the rest of the file.'
        )
    reading = _from_numbers(name, values[distinct.codes], wanted, context)
    return Reading(reading.values, notes | reading.notes, distinct.tally(gap) + reading.gaps)


def _shared_unit(texts: list[str]) -> str:
    """The unit that every one of these numbers ends in, if there is one."""
    found = _UNIT.search(texts[0]) if texts and not numbers.is_number(texts[0]) else None
    unit = found[0] if found and "\\" not in found[0] else ""
    return unit if all(text.endswith(unit) and numbers.is_number(text.removesuffix(unit)) for text in texts) else ""


def _two_ways_note(name: str, texts: pa.Array, decimal: Decimal) -> dict[str, str]:
    unclear = numbers.first_ambiguous(texts)
    if unclear is None:
        return {}
    value = numbers.parse_numbers(pa.array([unclear]), decimal)[0]
    return {
        "numbers that read two ways": (
            f"In column {quote(name)}, {quote(unclear)} could hold a decimal mark or a thousands mark. "
            f"It is read as {number_label(value)}; if that is wrong, set the decimal mark."
        )
    }


def _mixed(name: str, distinct: Distinct, parsed: Mask, stray: Mask, context: Context) -> Reading | None:
    """Labels, with a word of warning, for a column that is more numbers than not."""
    if parsed.sum() <= _FEW_VALUES or distinct.counts[parsed].sum() < distinct.counts[stray].sum():
        return None
    reading = _as_labels(name, distinct, context)
    row, example = distinct.first(stray)
    note = (
        f"Column {quote(name)} mixes numbers with text, such as {quote(example)} on {context.place(row)}, so "
        "it is read as labels. Set the column to numeric to count the text as missing."
    )
    return replace(reading, notes=reading.notes | {"numbers mixed with text": note})


def _as_dates(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    options, forced = context.options, wanted == "date"
    gap = distinct.markers | distinct.exactly(options.missing)
    if not forced and dates.date_share(distinct.texts[:100].filter(~gap[:100])) < 0.5:
        return None
    order = dates.find_order(distinct.texts)
    clues = (options.day_first, order and order.day_first, context.day_first)
    day_first = next((clue for clue in clues if isinstance(clue, bool)), None)
    notes = {}
    if order and day_first is None:
        day_first = "." in order.example[:3] or context.decimal == ","
        notes["dates that read two ways"] = (
            f"In column {quote(name)}, dates such as {quote(order.example)} could have the day or the month "
            f"first. They are read {'day' if day_first else 'month'} first; if that is wrong, set the order."
        )
    values = dates.parse_dates(distinct.texts, bool(day_first))
    if forced:
        counted = dates.dates_from_numbers(numbers.parse_numbers(distinct.texts, context.decimal))
        values = np.where(np.isnat(values), counted, values)
    values[gap] = dates.NO_DATE
    parsed = ~np.isnat(values)
    stray = ~parsed & ~gap
    if not forced and not _mostly_parsed(distinct, parsed, stray):
        return None
    notes |= _stray_note(name, "a date", distinct, stray, context)
    return Reading(pd.Series(values[distinct.codes]), notes, distinct.tally(gap), day_first if order else None)


def _as_labels(name: str, distinct: Distinct, context: Context) -> Reading:
    gap = distinct.exactly(context.options.missing)
    suspects = np.flatnonzero(distinct.markers & ~gap)
    others = distinct.texts[:300].filter(~(distinct.markers | gap)[:300]).to_pylist()
    kept, notes = {text.strip() for text in context.options.keep} - {""}, {}
    gap = gap.copy()
    for index, marker in zip(suspects, distinct.texts.take(suspects).to_pylist(), strict=True):
        if marker in kept or marker.lower() not in markers.GAPS:
            continue
        is_lone = marker == "NA" and name == context.lone_na and bool(others)
        if context.guess_levels and (is_lone or markers.fits_among(marker, others)):
            notes["a level that looks like a gap"] = (
                f"In column {quote(name)}, {quote(marker)} is kept as a level. "
                "If it stands for a gap, add it to the texts that mean missing."
            )
        else:
            gap[index] = True
    texts = pc.if_else(gap, None, distinct.texts) if gap.any() else distinct.texts
    labels = _number_labels(texts, context.decimal)
    values = levels.to_category(distinct.codes, labels, all_different=distinct.all_different and labels is texts)
    return Reading(values, notes, distinct.tally(gap))


def _number_labels(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """One spelling for each number, whichever program wrote it: 1.0 is 1, and 2,50 is 2.5."""
    if not pc.any(pc.match_substring(texts[:10_000], decimal)).as_py():
        return texts
    fraction = numbers.matches(texts, f"^-?(?:0|[1-9][0-9]{{0,14}})[{decimal}][0-9]+$")
    if not numbers.matches(texts.drop_null(), numbers.plain_pattern(decimal)).all():
        fraction = fraction & numbers.matches(texts, f"[{decimal}]0+$")
    labels = [number_label(value) for value in numbers.parse_numbers(texts.filter(fraction), decimal)]
    return pc.replace_with_mask(texts, pa.array(fraction), pa.array(labels, texts.type))
