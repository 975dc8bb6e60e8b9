"""Reads a column of texts as numbers, with its decimal mark, its unit and its detection limits."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import (
    FEW_VALUES,
    Context,
    Reading,
    about_cells,
    mostly_parsed,
    note_strays,
)
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.cell_types.label_column import as_labels
from ndt_core.reading.spellings import notations, numbers
from ndt_core.reading.spellings.numbers import MARK_NAMES, Decimal
from ndt_core.tables.column_format import ColumnFormat, Notation
from ndt_core.tables.read_options import Kind

# A unit after a space, or one of the usual ones without it. "12A" is a seat, not a current.
_UNIT = re.compile(r"(?<=\d)(?: [^\d\s]{1,12}|kg|mg|km|cm|mm|ml|lbs?|°[CF]?)$")
_LIMIT = re.compile(r"^(?:[<>]=?|[≤≥]) ?|\+$")  # <0.4, >= 6, 90+
_SIGN = re.compile(numbers.SIGNS)
_NOTATIONS = {
    "debit": "debits are read as negative numbers, and credits as positive ones",
    "credit": "amounts that are marked as credits are read as negative numbers",
    "labelled": "the words beside the numbers of the scale are left out",
}


@dataclass(frozen=True)
class _Parsed:
    """The value of each distinct text, or NaN, and which of them needed a second try."""

    values: Floats
    at_limit: Mask
    other_mark: Mask


def as_numbers(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    """The column as numbers, or None if it is not. One that is only half numbers comes back as labels."""
    forced = wanted == "numeric"
    written, known = distinct, ~(distinct.markers | distinct.exactly(context.options.missing))
    if not forced and notations.are_dotted_codes(name, distinct.texts[:2000].filter(known[:2000])):
        return as_labels(name, distinct, context)
    distinct, notation = _in_plain_numbers(distinct, known, context)
    head = distinct.texts[:100].filter(known[:100])
    examples = head.to_pylist() if context.version_1 else [_LIMIT.sub("", text) for text in head.to_pylist()]
    unit = _find_unit(examples, forced, context)
    if not forced and not unit and sum(map(numbers.is_number, examples)) < len(examples) / 4:
        return None
    declared = context.declared_gaps(distinct)
    gap = distinct.markers | declared
    texts = pc.replace_substring_regex(distinct.texts, f" ?\\Q{unit}\\E$", "") if unit else distinct.texts
    present = texts.filter(~gap)
    if not forced and numbers.are_codes(present):
        return None
    evidence = None if context.options.decimal else numbers.decimal_evidence(present[:5000])
    decimal = evidence or context.decimal
    parsed = _parse(texts, gap, decimal, context)
    stray = np.isnan(parsed.values) & ~gap
    if not forced and not _is_numeric(distinct, parsed, stray, distinct.exactly(context.options.keep) & ~declared):
        return _as_mixed_labels(name, written, ~np.isnan(parsed.values), stray, context)

    notes = note_strays(name, "numeric", written, stray, context) + _second_try_notes(name, distinct, parsed, context)
    unit, unit_note = _unit_or_sign(name, distinct, parsed.values, unit)
    if notation and not context.learned:
        notes.append(Notice("numbers with words", f"In column $column, {_NOTATIONS[notation]}.", name))
    if not evidence and (context.decimal_is_guess or context.against_habit):
        notes += _two_ways_note(name, present[:5000], decimal, context)
    elif decimal != context.decimal and not context.learned:
        words = f"Column $column is read with a decimal {MARK_NAMES[decimal]}, unlike the rest of the file."
        notes.append(Notice("another decimal mark", words, name))
    values = parsed.values[distinct.codes]
    gaps = distinct.tally(gap) + blank_declared_numbers(values, decimal, context)
    found = ColumnFormat(decimal=decimal, unit=unit, notation=notation)
    return Reading(pd.Series(values, copy=False), notes + unit_note, gaps, format=found, unread=distinct.rows(stray))


def _in_plain_numbers(distinct: Distinct, known: Mask, context: Context) -> tuple[Distinct, Notation]:
    """The texts without the words that go with their numbers. For a model, TRUE is 1 as well."""
    learned = context.learned.notation if context.learned and context.learned.notation in _NOTATIONS else ""
    notation = learned or notations.find_notation(distinct.texts[:500].filter(known[:500]))
    texts = notations.bare_numbers(distinct.texts, notation)
    if context.learned or context.version_1:
        texts = notations.as_flags(texts, ~known)
    return replace(distinct, texts=texts), notation


def blank_declared_numbers(values: Floats, decimal: Decimal, context: Context) -> Counter[str]:
    """Sets infinities and declared gap codes to NaN, in place, and counts the cells of each."""
    unwanted = {"inf": np.inf, "-inf": -np.inf} if np.isinf(values).any() else {}
    learned = context.learned or ColumnFormat()
    if (codes := [text.strip() for text in context.options.missing]) and learned.display == "number":
        if context.version_1:
            unwanted |= zip(codes, numbers.parse_numbers(pa.array(codes), context.decimal), strict=True)
        else:
            unwanted |= zip(codes, numbers.parse_either_way(codes, learned.decimal or decimal), strict=True)
    gaps: Counter[str] = Counter()
    for text, value in unwanted.items():
        if (found := values == value).any():
            gaps[text] += int(found.sum())
            values[found] = np.nan
    return gaps


def _parse(texts: pa.Array, gap: Mask, decimal: Decimal, context: Context) -> _Parsed:
    """Parses plain numbers, then what is left as limits, then what is left with the other decimal mark."""
    values = np.where(gap, np.nan, numbers.parse_numbers(texts, decimal))
    at_limit, other_mark = np.zeros((2, len(values)), dtype=bool)
    left = np.isnan(values) & ~gap
    if left.any() and not context.version_1:
        bare = pc.replace_substring_regex(texts.filter(left), _LIMIT.pattern, "")
        bare = pc.if_else(numbers.matches(bare, "[0-9]"), bare, "")
        again = numbers.parse_numbers(bare, decimal)
        if not context.options.decimal:
            swapped = numbers.parse_numbers(bare, numbers.other_mark(decimal))
            other_mark[left] = np.isnan(again) & ~np.isnan(swapped)
            again = np.where(np.isnan(again), swapped, again)
        at_limit[left] = numbers.matches(texts.filter(left), _LIMIT.pattern) & ~np.isnan(again)
        values[left] = again
    return _Parsed(values, at_limit, other_mark)


def _is_numeric(distinct: Distinct, parsed: _Parsed, stray: Mask, kept: Mask) -> bool:
    """Whether to read the column as numbers. Among a few whole numbers, "3+" is a level and not a limit."""
    read = ~np.isnan(parsed.values)
    exact = parsed.values[read & ~parsed.at_limit]
    if len(exact) > FEW_VALUES:
        return mostly_parsed(distinct, read, stray)
    if len(exact) <= 5 or not (exact % 1).any():
        read, stray = read & ~parsed.at_limit, stray | parsed.at_limit
    return not kept.any() and mostly_parsed(distinct, read, stray)


def _find_unit(examples: list[str], forced: bool, context: Context) -> str:
    """The unit to strip from the numbers: that of nearly all the examples, or else that of a saved model."""
    learned = context.learned.unit if context.learned else ""
    known = "" if _SIGN.fullmatch(learned) or "\\" in learned else learned
    if not forced and len(examples) <= FEW_VALUES:
        return ""
    if context.learned and not learned and len(examples) < 4:  # "2 days" alone is as stray as among numbers
        return ""
    units = Counter(map(_unit_of, examples))
    unit = max(units.keys() - {""}, key=lambda unit: (units[unit], unit), default="")
    if context.version_1:
        return unit.strip() if units[unit] == len(examples) else ""
    share = sum(size for each, size in units.items() if each.strip() == unit.strip()) / max(1, len(examples))
    return unit.strip() if share >= (0.5 if forced and not context.learned else 0.9) and unit else known


def _unit_of(text: str) -> str:
    found = _UNIT.search(text)
    if not found or "\\" in found[0] or numbers.is_number(text):
        return ""
    return found[0] if numbers.is_number(text[: found.start()]) else ""


def _unit_or_sign(name: str, distinct: Distinct, values: Floats, unit: str) -> tuple[str, list[Notice]]:
    """The unit, currency or percent sign that the numbers were written with, and a notice that it is dropped."""
    signed = ~np.isnan(values) & numbers.matches(distinct.texts, f"\\Q{unit}\\E$" if unit else numbers.SIGNS)
    if not signed.any():
        return "", []
    index = int(signed.argmax())
    words = f"Column $column is read without its {'unit' if unit else 'currency or percent signs'}"
    quoted = distinct.texts[index].as_py(), numbers.one_way(values[index])
    note = Notice("units, currency or percent signs", words + "<: $quoted[0] is $quoted[1]>.", name, quoted=quoted)
    if not unit:
        signs = Counter(_SIGN.findall(" ".join(distinct.texts.filter(signed)[:100].to_pylist())))
        unit = signs.most_common(1)[0][0]
    return unit, [note]


def _second_try_notes(name: str, distinct: Distinct, parsed: _Parsed, context: Context) -> list[Notice]:
    notes = []
    if parsed.at_limit.any():
        value = parsed.values[distinct.codes[distinct.first(parsed.at_limit)[0]]]
        words = "Column $column gives only a limit in {cells}. Such a cell is read as its limit<, here $quoted[1]>."
        found = context.find(distinct, parsed.at_limit)
        notes.append(about_cells("values beyond a limit", words, name, *found, numbers.one_way(value)))
    if parsed.other_mark.any():
        words = "Column $column has the other decimal mark in {cells}. "
        words += "Such a cell is read in the only way that makes it a number."
        notes.append(about_cells("both decimal marks", words, name, *context.find(distinct, parsed.other_mark)))
    return notes


def _two_ways_note(name: str, texts: pa.Array, decimal: Decimal, context: Context) -> list[Notice]:
    """A fraction that the other columns bear out needs none, whatever the separator."""
    unclear = numbers.first_ambiguous(texts)
    if unclear is None or (decimal in unclear and not context.decimal_is_guess):
        return []
    whole = int(re.sub(r"\D", "", unclear))
    words = (
        "In column $column, <$quoted[0] could be $quoted[1], or a fraction between $quoted[2] and $quoted[3]|some "
        "numbers could be thousands or fractions>. It is read "
        f"as {'a fraction' if decimal in unclear else '<$quoted[1]|thousands>'}; "
        "if that is wrong, set the decimal mark."
    )
    quoted = (unclear, *map(str, (whole, whole // 1000, whole // 1000 + 1)))
    return [Notice("numbers that read two ways", words, name, quoted=quoted)]


def _as_mixed_labels(name: str, distinct: Distinct, parsed: Mask, stray: Mask, context: Context) -> Reading | None:
    """Labels, with a word of warning, for a column that is more numbers than not."""
    if not stray.any() or parsed.sum() <= FEW_VALUES or distinct.counts[parsed].sum() < distinct.counts[stray].sum():
        return None
    reading = as_labels(name, distinct, context)
    words = "Column $column mixes numbers with text, <such as $quoted|first> on {}, so it is read as labels. "
    words += "Set the column to numeric to count the text as missing."
    cells, place, example = context.find(distinct, stray)
    note = Notice("numbers mixed with text", words.format(place), name, {"cells": cells}, (example,))
    return replace(reading, notes=[*reading.notes, note])
