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
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.cell_types.label_column import read_as_labels
from ndt_core.reading.cell_types.mixed_units import AmountsWithUnits, find_written_units, has_mixed_units
from ndt_core.reading.cell_types.strays import (
    FEW_VALUES,
    find_odd_cells,
    notices_of_strays,
    odd_cells_notice,
    strays_are_slips,
)
from ndt_core.reading.cell_types.units import find_unit, strip_unit, unit_as_written
from ndt_core.reading.spellings import notations, numbers
from ndt_core.reading.spellings.currencies import has_no_cents
from ndt_core.reading.spellings.markers import INFINITIES
from ndt_core.reading.spellings.numbers import MARK_NAMES, Decimal
from ndt_core.reading.spellings.patterns import matches
from ndt_core.reading.spellings.percents import are_fractions, as_percents, fractions_notice
from ndt_core.tables.column_format import ColumnFormat, Notation

_LIMIT_SIGN = re.compile(
    r"^(?:[<>]=?|[≤≥]) ?"  # <0.4, >= 6
    r"|\+$"  # 90+
)
_NOTATION_WORDS = {
    "debit": "debits are read as negative numbers, and credits as positive ones",
    "credit": "amounts that are marked as credits are read as negative numbers",
    "labelled": "the words beside the numbers of the scale are left out",
}
_MOST_TEXTS_FOR_EVIDENCE = 5000


@dataclass(frozen=True)
class _ParsedNumbers:
    """The value of each distinct text, or NaN, and which of them needed a second try."""

    values: Floats
    is_limit: Mask
    has_other_mark: Mask


def read_as_numbers(
    name: str, written: DistinctTexts, context: ReadingContext, *, forced: bool
) -> ColumnReading | None:
    """Read a column as numbers, or return None if it holds none and is not `forced` to.

    A column of codes such as 250.1, or one that is only half numbers, comes back as labels.
    """
    is_plain_gap = written.is_marker | written.is_one_of(context.options.missing)
    if not forced and notations.are_dotted_codes(name, written.head(2000, without=is_plain_gap)):
        return read_as_labels(name, written, context)

    # Take off the words that go with the numbers. `written` keeps them, for the notices that quote a stray.
    notation = _find_notation(written, is_plain_gap, context)
    texts = notations.strip_notation(written.texts, notation)
    if context.for_a_model:
        texts = notations.booleans_as_digits(texts, is_plain_gap)
    distinct = replace(written, texts=texts)

    # Amounts in several units are all parsed as if they were dollars, and each one's unit is kept beside it.
    written_units = find_written_units(distinct.texts, context)
    is_mixed = has_mixed_units(written_units, distinct, is_plain_gap, context)
    is_declared_gap = context.declared_gaps(distinct)
    if is_mixed:
        distinct = replace(distinct, texts=written_units.as_dollars(distinct.texts))

    # The first texts show the unit, and whether the rest are worth parsing.
    examples = distinct.head(100, without=is_plain_gap).to_pylist()
    if not context.plain_spellings_only:
        examples = [_LIMIT_SIGN.sub("", text) for text in examples]
    unit = "" if is_mixed else find_unit(examples, context, forced=forced)
    if not forced and not unit and sum(map(numbers.is_number, examples)) < len(examples) / 4:
        return None

    is_gap = distinct.is_marker | is_declared_gap
    texts = strip_unit(distinct.texts, unit)
    present = texts.filter(~is_gap)
    if not forced and numbers.are_codes(present):
        return None

    # The analyst's decimal mark wins, then the column's own, and then the file's.
    sample = present[:_MOST_TEXTS_FOR_EVIDENCE]
    shown_decimal = None if context.options.decimal else numbers.decimal_evidence(sample)
    if shown_decimal is None and not context.options.decimal:
        context = _with_likely_decimal(context, sample, unit)
    decimal = shown_decimal or context.decimal
    parsed = _parse_texts(texts, is_gap, decimal, context)
    is_stray = np.isnan(parsed.values) & ~is_gap
    if not forced:
        is_kept = distinct.is_one_of(context.options.keep) & ~is_declared_gap
        if not _is_numeric(distinct, parsed, is_stray, is_kept):
            return _read_as_mixed_labels(name, written, ~np.isnan(parsed.values), is_stray, context)

    notices = notices_of_strays(name, "numeric", written, is_stray, context)
    notices += _second_try_notices(name, written, parsed, context)
    if notation and not context.learned:
        notices.append(Notice("numbers with words", f"In column $column, {_NOTATION_WORDS[notation]}.", name))
    notices += _decimal_mark_notices(name, sample, shown_decimal, context)
    if not is_mixed:
        unit, unit_notices = unit_as_written(name, distinct, parsed.values, unit)
        notices += unit_notices
    # New rows name all their units, even where the model knows only one, so that a strange one is noticed.
    units: tuple[str, ...] = ()
    if is_mixed or context.learned:
        units = written_units.commonest_spellings(distinct, among=~np.isnan(parsed.values))

    text_values = parsed.values
    is_fraction = _find_bare_fractions(distinct.texts, text_values, unit, context)
    if is_fraction.any():
        text_values = np.where(is_fraction, as_percents(text_values), text_values)
        notation = "bare fractions"
        notices.append(fractions_notice(name, distinct.count_cells(is_fraction)))

    text_values = _with_infinities(text_values, distinct, may_be_infinite=distinct.is_marker & ~is_declared_gap)
    values = text_values[distinct.codes]
    gaps = distinct.tally(is_gap & np.isnan(text_values)) + blank_declared_numbers(values, decimal, context)
    reading = ColumnReading(
        pd.Series(values, copy=False),
        notices,
        gaps,
        format=ColumnFormat(decimal=decimal, unit=unit, notation=notation, units=units),
        unread=distinct.rows_with(is_stray),
    )
    if not is_mixed:
        return reading
    known_units = context.learned.units if context.learned else units
    return AmountsWithUnits(**vars(reading), units=written_units.by_row(distinct, known_units, np.isnan(values)))


def _with_likely_decimal(context: ReadingContext, sample: pa.Array, unit: str) -> ReadingContext:
    """Return the context for a column that reads both ways, with a comma if that is likelier than the file's point."""
    example = numbers.first_ambiguous(sample) if context.commas_are_fractions or unit else None
    if example is None or (context.learned and context.learned.decimal):
        return context
    is_fraction_with_comma = context.commas_are_fractions and "," in example
    is_thousands_with_point = has_no_cents(unit) and "." in example and not context.plain_spellings_only
    if is_fraction_with_comma or is_thousands_with_point:
        return replace(context, decimal=",", decimal_is_guess=True)
    return context


def _find_bare_fractions(texts: pa.Array, values: Floats, unit: str, context: ReadingContext) -> Mask:
    """Return which texts are fractions among per cents. A model knows from its training whether there are such."""
    none = np.zeros(len(values), dtype=bool)
    is_known = context.learned is not None and context.learned.notation == "bare fractions"
    if not is_known and (context.for_a_model or unit != "%"):
        return none
    has_sign = matches(texts, "%")
    is_bare = ~has_sign & ~np.isnan(values)
    if is_known or are_fractions(values[is_bare], values[has_sign]):
        return is_bare
    return none


def _with_infinities(values: Floats, distinct: DistinctTexts, may_be_infinite: Mask) -> Floats:
    """Return the value of each distinct text, now with those that spell an infinity."""
    values = values.copy()
    markers = distinct.texts.filter(may_be_infinite).to_pylist()
    values[may_be_infinite] = [INFINITIES.get(marker.lower(), np.nan) for marker in markers]
    return values


def blank_declared_numbers(values: Floats, decimal: Decimal, context: ReadingContext) -> Counter[str]:
    """Set the declared gap codes to NaN, in place, and return the number of cells of each."""
    value_of_code: dict[str, float] = {}
    codes = context.gap_codes
    learned = context.learned or ColumnFormat()
    if codes and learned.display == "number":
        if context.literal_gap_codes:
            code_values = numbers.parse_numbers(pa.array(codes), context.decimal)
        else:
            code_values = numbers.parse_either_way(codes, learned.decimal or decimal)
        value_of_code.update(zip(codes, code_values, strict=True))
    for code in codes:
        if code.lower() in INFINITIES:
            value_of_code[code] = INFINITIES[code.lower()]

    gaps: Counter[str] = Counter()
    for code, value in value_of_code.items():
        has_code = values == value
        if has_code.any():
            gaps[code] += int(has_code.sum())
            values[has_code] = np.nan
    return gaps


def _find_notation(distinct: DistinctTexts, is_gap: Mask, context: ReadingContext) -> Notation:
    """Return the notation that a model remembers, or else the one that the texts show."""
    if context.learned and context.learned.notation in _NOTATION_WORDS:
        return context.learned.notation
    return notations.find_notation(distinct.head(500, without=is_gap))


def _parse_texts(texts: pa.Array, is_gap: Mask, decimal: Decimal, context: ReadingContext) -> _ParsedNumbers:
    """Parse the texts as numbers, then what is left as limits, then what is left with the other decimal mark."""
    values = np.where(is_gap, np.nan, numbers.parse_numbers(texts, decimal))
    is_limit = np.zeros(len(values), dtype=bool)
    has_other_mark = np.zeros(len(values), dtype=bool)
    is_left = np.isnan(values) & ~is_gap
    if context.plain_spellings_only or not is_left.any():
        return _ParsedNumbers(values, is_limit, has_other_mark)

    leftovers = texts.filter(is_left)
    bare = pc.replace_substring_regex(leftovers, _LIMIT_SIGN.pattern, "")
    bare = pc.if_else(matches(bare, "[0-9]"), bare, "")
    retried = numbers.parse_numbers(bare, decimal)
    if not context.options.decimal:
        with_other_mark = numbers.parse_numbers(bare, numbers.other_mark(decimal))
        has_other_mark[is_left] = np.isnan(retried) & ~np.isnan(with_other_mark)
        retried = np.where(np.isnan(retried), with_other_mark, retried)
    is_limit[is_left] = matches(leftovers, _LIMIT_SIGN.pattern) & ~np.isnan(retried)
    values[is_left] = retried
    return _ParsedNumbers(values, is_limit, has_other_mark)


def _is_numeric(distinct: DistinctTexts, parsed: _ParsedNumbers, is_stray: Mask, is_kept: Mask) -> bool:
    """Return whether to read the column as numbers. `is_kept` marks the texts that the analyst says are levels."""
    is_parsed = ~np.isnan(parsed.values)
    exact_values = parsed.values[is_parsed & ~parsed.is_limit]
    if len(exact_values) > FEW_VALUES:
        return strays_are_slips(distinct, is_parsed, is_stray)
    if is_kept.any():
        return False
    # Among a few whole numbers, or very few of any sort, "3+" is a level and not a limit.
    are_whole = not (exact_values % 1).any()
    if are_whole or len(exact_values) <= 5:
        is_parsed = is_parsed & ~parsed.is_limit
        is_stray = is_stray | parsed.is_limit
    return strays_are_slips(distinct, is_parsed, is_stray)


def _read_as_mixed_labels(
    name: str, distinct: DistinctTexts, is_parsed: Mask, is_stray: Mask, context: ReadingContext
) -> ColumnReading | None:
    """Read a column that is more numbers than not as labels, with a word of warning. Return None for any other."""
    if not is_stray.any() or is_parsed.sum() <= FEW_VALUES:
        return None
    if distinct.count_cells(is_parsed) < distinct.count_cells(is_stray):
        return None
    strays = find_odd_cells(distinct, is_stray, context)
    template = (
        f"Column $column mixes numbers with text, <such as $quoted|first> on {strays.place}, so it is read as labels. "
        "Set the column to numeric to count the text as missing."
    )
    counts = {"cells": strays.n_cells}
    notice = Notice("numbers mixed with text", template, name, counts=counts, quoted=(strays.example,))
    return read_as_labels(name, distinct, context).with_notices(notice)


def _second_try_notices(
    name: str, distinct: DistinctTexts, parsed: _ParsedNumbers, context: ReadingContext
) -> list[Notice]:
    """Return notices of the cells that give only a limit, and of those that have the other decimal mark."""
    notices = []
    if parsed.is_limit.any():
        cells = find_odd_cells(distinct, parsed.is_limit, context)
        first_row = distinct.first_row_with(parsed.is_limit)
        limit = numbers.unambiguous_label(parsed.values[distinct.codes[first_row]])
        template = "Column $column gives only a limit in {cells}. Such a cell is read as its limit<, here $quoted[1]>."
        notices.append(odd_cells_notice("values beyond a limit", template, name, cells, limit))
    if parsed.has_other_mark.any():
        cells = find_odd_cells(distinct, parsed.has_other_mark, context)
        template = (
            "Column $column has the other decimal mark in {cells}. "
            "Such a cell is read in the only way that makes it a number."
        )
        notices.append(odd_cells_notice("both decimal marks", template, name, cells))
    return notices


def _decimal_mark_notices(
    name: str, sample: pa.Array, shown_decimal: Decimal | None, context: ReadingContext
) -> list[Notice]:
    """Return a notice if the column's decimal mark is in doubt, or is not that of the file."""
    if shown_decimal is None:
        if context.decimal_is_guess or context.point_is_unexpected:
            return _ambiguity_notices(name, sample, context)
    elif shown_decimal != context.decimal and not context.learned:
        template = f"Column $column is read with a decimal {MARK_NAMES[shown_decimal]}, unlike the rest of the file."
        return [Notice("another decimal mark", template, name)]
    return []


def _ambiguity_notices(name: str, sample: pa.Array, context: ReadingContext) -> list[Notice]:
    """Return a notice if the column has a number such as 1,234, and is read with the file's decimal mark."""
    example = numbers.first_ambiguous(sample)
    if example is None:
        return []
    is_read_as_fraction = context.decimal in example
    # A fraction that the other columns bear out needs no notice, whatever the separator.
    if is_read_as_fraction and not context.decimal_is_guess:
        return []
    read_as = "a fraction" if is_read_as_fraction else "<$quoted[1]|thousands>"
    template = (
        "In column $column, <$quoted[0] could be $quoted[1], or a fraction between $quoted[2] and $quoted[3]|some "
        f"numbers could be thousands or fractions>. It is read as {read_as}; if that is wrong, set the decimal mark."
    )
    as_thousands = int(re.sub(r"\D", "", example))
    whole_part = as_thousands // 1000
    quoted = (example, str(as_thousands), str(whole_part), str(whole_part + 1))
    return [Notice("numbers that read two ways", template, name, quoted=quoted)]
