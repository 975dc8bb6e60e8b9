"""Reads the cells of one column as numbers, dates or labels."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables import dates, levels, markers, numbers
from ndt_core.tables.kinds import name_words
from ndt_core.tables.numbers import Decimal
from ndt_core.tables.table import Kind, ReadOptions
from ndt_core.tables.wording import count, number_label, quote

Cells = pa.Array | pa.ChunkedArray

_GAPS = pa.array(sorted(markers.GAPS))
_NUMBER_GAPS = pa.array(sorted(markers.NUMBER_GAPS))


@dataclass(frozen=True)
class Context:
    """What the whole file tells about how to read one of its columns."""

    options: ReadOptions
    place: Callable[[int], str]
    decimal: Decimal = "."
    decimal_is_guess: bool = False
    day_first: bool | None = None
    guess_levels: bool = True  # whether a marker may be taken for a real level without being told
    lone_na: str | None = None  # the column that is full of "NA" in a file that has it nowhere else


@dataclass(frozen=True)
class Reading:
    values: pd.Series
    notes: dict[str, str] = field(default_factory=dict)  # by topic, so that many alike can be folded
    gaps: Counter[str] = field(default_factory=Counter)  # cells by the marker that made them gaps
    day_first: bool | None = None


@dataclass(frozen=True)
class Distinct:
    """A column as its different texts. All the work is done on these, once each."""

    texts: pa.Array
    codes: Ints
    counts: Ints

    def among(self, texts: pa.Array) -> Mask:
        return np.asarray(pc.is_in(pc.ascii_lower(self.texts), texts))

    def exactly(self, texts: tuple[str, ...]) -> Mask:
        if not texts:
            return np.zeros(len(self.texts), dtype=bool)
        return np.asarray(pc.is_in(self.texts, levels.clean_texts(pa.array(texts, self.texts.type))))

    def tally(self, chosen: Mask) -> Counter[str]:
        tally: Counter[str] = Counter()
        for text, cells in zip(
            self.texts.filter(chosen).to_pylist(), self.counts[chosen].tolist(), strict=True
        ):
            if text:
                tally[text] += cells
        return tally


def is_textual(cells: Cells) -> bool:
    return cells.type in (pa.string(), pa.large_string()) or pa.types.is_dictionary(cells.type)


def sample_texts(cells: Cells, size: int = 200) -> pa.Array:
    """Trimmed cells from the start, middle and end of a column, without its gaps."""
    step = max(size // 4, -(-len(cells) // 4))
    pieces = [cells[start : start + size // 4] for start in range(0, len(cells), step)]
    flat = [chunk for piece in pieces for chunk in getattr(piece, "chunks", [piece])]
    texts = levels.clean_texts(pa.concat_arrays([chunk.cast(pa.string()) for chunk in flat]).drop_null())
    return texts.filter(pc.invert(pc.is_in(pc.ascii_lower(texts), _NUMBER_GAPS)))


def read_cells(name: str, cells: Cells, wanted: Kind | None, context: Context) -> Reading:
    """`wanted` forces numbers, dates or labels; anything else leaves it to the cells."""
    if pa.types.is_timestamp(cells.type):
        return _from_dates(np.array(cells.to_numpy(zero_copy_only=False), "datetime64[us]"), wanted)
    if pa.types.is_integer(cells.type) and max(pc.max(cells).as_py() or 0, 0) > 2**53:
        cells = cells.cast(pa.string())
    if not is_textual(cells):
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return _from_numbers(name, Reading(pd.Series(values)), wanted, context)
    if wanted != "categorical" and (plain := _plain_numbers(cells, context)) is not None:
        return _from_numbers(name, Reading(pd.Series(plain, copy=False)), wanted, context)

    distinct = _distinct(cells)
    if wanted not in ("categorical", "date") and (reading := _as_numbers(name, distinct, wanted, context)):
        return _from_numbers(name, reading, wanted, context)
    if wanted != "categorical" and (reading := _as_dates(name, distinct, wanted, context)):
        return reading
    return _as_labels(name, distinct, context)


def _plain_numbers(cells: Cells, context: Context) -> Floats | None:
    """The quick way, for a column with nothing in it but bare numbers and empty cells."""
    if context.decimal == "," or context.decimal_is_guess or pa.types.is_dictionary(cells.type):
        return None
    try:
        for part in (cells[:64], cells):  # a failing cast is slow, so try a few first
            if pc.min(pc.binary_length(part)).as_py() == 0:
                part = pc.if_else(pc.equal(part, ""), None, part)
            parsed = pc.cast(part, pa.float64())
    except pa.ArrowInvalid:
        return None
    if not pc.all(pc.is_finite(parsed)).as_py() or numbers.are_codes(part.drop_null()[:500]):
        return None
    return parsed.to_numpy(zero_copy_only=False)


def _distinct(cells: Cells) -> Distinct:
    if not pa.types.is_dictionary(cells.type):
        cells = pc.dictionary_encode(cells)
    encoded = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    texts = pa.concat_arrays([encoded.dictionary.cast(pa.string()).fill_null(""), pa.array([""])])
    codes = np.asarray(encoded.indices.cast(pa.int32()).fill_null(len(texts) - 1))
    counts = np.bincount(codes, minlength=len(texts))
    used = counts > 0
    return Distinct(levels.clean_texts(texts.filter(used)), (np.cumsum(used) - 1)[codes], counts[used])


def _from_dates(values: dates.Dates, wanted: Kind | None) -> Reading:
    if wanted == "categorical":
        return Reading(levels.category_of_values(values))  # type: ignore[arg-type]
    if wanted == "numeric":
        return Reading(pd.Series((values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")))
    return Reading(pd.Series(values))


def _from_numbers(name: str, reading: Reading, wanted: Kind | None, context: Context) -> Reading:
    values, gaps = reading.values.to_numpy(), reading.gaps.copy()
    unwanted = {"inf": np.inf, "-inf": -np.inf}
    if context.options.missing:
        texts = [text.strip() for text in context.options.missing]
        unwanted |= zip(texts, numbers.parse_numbers(pa.array(texts), context.decimal), strict=True)
    for text, value in unwanted.items():
        if (found := values == value).any():
            gaps[text] += int(found.sum())
            values = np.where(found, np.nan, values)
    reading = replace(reading, values=pd.Series(values, copy=False), gaps=gaps)
    if wanted == "categorical":
        return replace(reading, values=levels.category_of_values(values))
    if wanted != "date" and (wanted or "date" not in name_words(name)):
        return reading
    moments = dates.dates_from_numbers(values)
    lost = np.isnat(moments) & ~np.isnan(values)
    if wanted != "date" and (lost.any() or (values < 19_000_000).any() or np.isnan(values).all()):
        return reading
    notes = {}
    if lost.any():
        row = int(lost.argmax())
        notes = _strays(name, "a date", int(lost.sum()), number_label(values[row]), context.place(row))
    return Reading(pd.Series(moments), notes, gaps)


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
    row = int(stray[distinct.codes].argmax())
    example = distinct.texts[int(distinct.codes[row])].as_py()
    return _strays(name, what, int(distinct.counts[stray].sum()), example, context.place(row))


def _mostly_parsed(distinct: Distinct, parsed: Mask, stray: Mask) -> bool:
    """A few odd cells are slips. Among a handful of values, one such as "3+" is a level."""
    good, bad = distinct.counts[parsed].sum(), distinct.counts[stray].sum()
    if not good or not bad:
        return bool(good)
    share = good / (good + bad)
    if parsed.sum() > 12:
        return bool(share >= 0.9 or (share >= 0.6 and stray.sum() <= 3))
    return bool(share >= 0.98 or (bad == 1 and share >= 0.8 and parsed.sum() > 3))


def _as_numbers(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    options, forced = context.options, wanted == "numeric"
    gap = distinct.among(_NUMBER_GAPS) | distinct.exactly(options.missing)
    texts = distinct.texts.filter(~gap)
    if not forced and (sum(map(numbers.is_number, texts[:40].to_pylist())) < len(texts[:40]) / 4):
        return None
    if not forced and numbers.are_codes(texts):
        return None
    evidence = None if options.decimal else numbers.decimal_evidence(texts[:5000]) if len(texts) else None
    decimal = evidence or context.decimal
    values = np.where(gap, np.nan, numbers.parse_numbers(distinct.texts, decimal))
    parsed = ~np.isnan(values)
    stray = ~parsed & ~gap
    has_level = parsed.sum() <= 12 and _holds_level(distinct, gap, options)
    if not forced and (has_level or not _mostly_parsed(distinct, parsed, stray)):
        return None

    notes = _stray_note(name, "numeric", distinct, stray, context)
    texts = distinct.texts.filter(parsed)[:5000]
    signed = numbers.matches(texts, numbers.SIGNS)
    if signed.any():
        example = texts.filter(signed)[:1]
        notes["currency or percent signs"] = (
            f"Column {quote(name)} is read without its currency or percent signs: "
            f"{quote(example[0].as_py())} is {number_label(numbers.parse_numbers(example, decimal)[0])}."
        )
    if context.decimal_is_guess and not evidence and (unclear := numbers.first_ambiguous(texts)):
        value = numbers.parse_numbers(pa.array([unclear]), decimal)[0]
        notes["numbers that read two ways"] = (
            f"In column {quote(name)}, {quote(unclear)} could hold a decimal mark or a thousands mark. "
            f"It is read as {number_label(value)}; if that is wrong, set the decimal mark."
        )
    return Reading(pd.Series(values[distinct.codes], copy=False), notes, distinct.tally(gap))


def _holds_level(distinct: Distinct, gap: Mask, options: ReadOptions) -> bool:
    return bool((gap & distinct.exactly(options.keep) & ~distinct.exactly(options.missing)).any())


def _as_dates(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    options, forced = context.options, wanted == "date"
    gap = distinct.among(_NUMBER_GAPS) | distinct.exactly(options.missing)
    if not forced and dates.date_share(distinct.texts.filter(~gap)[:100]) < 0.5:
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
    return Reading(
        pd.Series(values[distinct.codes]), notes, distinct.tally(gap), day_first if order else None
    )


def _as_labels(name: str, distinct: Distinct, context: Context) -> Reading:
    options = context.options
    told = distinct.exactly(options.missing)
    gap = distinct.among(_GAPS) & ~distinct.exactly(tuple(filter(str.strip, options.keep)))
    notes = {}
    if context.guess_levels:
        others = distinct.texts.filter(~gap & ~told)[:300].to_pylist()
        for marker in distinct.tally(gap & ~told):
            if markers.fits_among(marker, others) or (marker == "NA" and name == context.lone_na and others):
                gap = gap & ~distinct.exactly((marker,))
                notes["a level that looks like a gap"] = (
                    f"In column {quote(name)}, {quote(marker)} is kept as a level. "
                    "If it stands for a gap, add it to the texts that mean missing."
                )
    gap = gap | told
    texts = _number_labels(pc.if_else(gap, None, distinct.texts), context.decimal)
    return Reading(levels.to_category(distinct.codes, texts), notes, distinct.tally(gap))


def _number_labels(texts: pa.Array, decimal: Decimal) -> pa.Array:
    """One spelling for each number, whichever program wrote it: 1.0 is 1, and 2,50 is 2.5."""
    if not pc.any(pc.match_substring(texts, decimal)).as_py():
        return texts
    fraction = numbers.matches(texts, f"^-?(?:0|[1-9][0-9]{{0,14}})[{decimal}][0-9]+$")
    if not numbers.matches(texts.drop_null(), numbers.plain_pattern(decimal)).all():
        fraction = fraction & numbers.matches(texts, f"[{decimal}]0+$")
    labels = [number_label(value) for value in numbers.parse_numbers(texts.filter(fraction), decimal)]
    return pc.replace_with_mask(texts, pa.array(fraction), pa.array(labels, texts.type))
