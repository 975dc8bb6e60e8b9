"""Reads numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask
from ndt_core.wording import number_label

Decimal = Literal[".", ","]
MARK_NAMES = {".": "point", ",": "comma"}

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = "(?:(?:US|R|A|C)?[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\\.?|Fr\\.|zł|Kč)"
SIGNS = f"%|{_CURRENCY}"
_DASH = "[–—-]{1,2}"
_TWO_WAYS = "^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_A_SAMPLE = 250  # texts
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"


def matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def captured(parts: pa.StructArray, name: str, default: float = 0) -> Floats:
    """The number that a regular expression captured under `name`, or `default` where it captured none."""
    if parts.type.get_field_index(name) < 0:
        return np.full(len(parts), float(default))
    texts = parts.field(name)
    return np.asarray(pc.cast(pc.if_else(pc.equal(texts, ""), str(default), texts), pa.float64()))


def plain_pattern(decimal: Decimal) -> str:
    return f"^[+-]?(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+){_EXPONENT}$"


@cache
def _pattern(decimal: Decimal) -> str:
    mark = f"[{other_mark(decimal)}'’{_SPACES}]"
    # The second way of grouping is India's: 12,34,567.
    grouped = f"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+"
    if decimal == ".":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    digits = f"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+−-]?[0-9]+)?"
    space, sign = f"[{_SPACES}]*", "[+−–-]"
    before, after = f"(?:{_CURRENCY}{space})?", f"(?:{space}(?:{SIGNS}))?"
    forms = [
        f"{sign}?{before}{digits}{after}",
        f"{before}{sign}{digits}",
        f"{before}\\({before}{digits}{after}\\){after}",
        f"{before}(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]+)?-{after}",
        f"{sign}?{before}(?:{grouped}|[0-9]+)[{decimal}:]{_DASH}{after}",  # a price with no cents: 55,-
        f"{_CURRENCY}{space}{_DASH}|{_DASH}{space}{_CURRENCY}",  # the zero of accountants
    ]
    return f"^'?(?:{'|'.join(forms)})$"


def other_mark(decimal: Decimal) -> Decimal:
    return "," if decimal == "." else "."


@cache
def _any_number() -> re.Pattern[str]:
    return re.compile(f"{_pattern('.')}|{_pattern(',')}")


def is_number(text: str) -> bool:
    return len(text) < 64 and _any_number().match(text) is not None


def _are_numbers(texts: pa.Array, decimal: Decimal) -> Mask:
    """Arrow compiles the long pattern anew for each call, which for a sample takes longer than Python's matching."""
    if len(texts) > _A_SAMPLE:
        return matches(texts, _pattern(decimal))
    cells, fits = texts.to_pylist(), re.compile(_pattern(decimal)).fullmatch
    found = {each: bool(each and fits(each)) for each in set(cells)}
    return np.array(list(map(found.__getitem__, cells)), bool)


def parse_numbers(texts: pa.Array, decimal: Decimal) -> Floats:
    """The value of each trimmed text, or NaN. A percentage keeps the figure shown: 45% is 45."""
    values = np.full(len(texts), np.nan)
    plain = matches(texts, plain_pattern(decimal))
    if plain.any():
        values[plain] = _cast(texts.filter(plain), decimal)
    if not plain.all():
        formatted = ~plain
        formatted[formatted] = _are_numbers(texts.filter(formatted), decimal)
        if formatted.any():
            values[formatted] = _cast_formatted(texts.filter(formatted), decimal)
    values[np.isinf(values)] = np.nan
    return values


def parse_either_way(texts: Sequence[str], decimal: Decimal) -> Floats:
    """The value of each text with this decimal mark, or failing that with the other."""
    cells = pa.array(texts, pa.string())
    values = parse_numbers(cells, decimal)
    return np.where(np.isnan(values), parse_numbers(cells, other_mark(decimal)), values)


def _cast(texts: pa.Array, decimal: Decimal) -> Floats:
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    return np.asarray(pc.cast(texts, pa.float64()))


def _cast_formatted(texts: pa.Array, decimal: Decimal) -> Floats:
    """The values of numbers that have thousands marks, signs or brackets."""
    texts = pc.if_else(matches(texts, "[0-9]"), pc.replace_substring_regex(texts, f"([0-9])[.,:]{_DASH}", r"\1"), "0")
    negative = matches(texts, "^[^0-9]*[(−–-]|[0-9]-[^0-9]*$")
    texts = pc.replace_substring_regex(texts, f"{SIGNS}|[{other_mark(decimal)}'’(){_SPACES}]", "")
    texts = pc.replace_substring(pc.utf8_trim(texts, "+−–-"), "−", "-")
    return np.where(negative, -1.0, 1.0) * _cast(texts, decimal)


def decimal_evidence(texts: pa.Array) -> Decimal | None:
    """The decimal mark that these texts show, where some can be read in only one way or their sizes tell."""
    if not any(pc.any(pc.match_substring(texts, mark)).as_py() for mark in ".,"):
        return None
    if matches(texts, r"^-?[0-9]*\.?[0-9]+$").all() and not (matches(texts, r"\.") <= matches(texts, _TWO_WAYS)).all():
        return "."  # as for most columns, and quicker than what follows
    point, comma = _are_numbers(texts, "."), _are_numbers(texts, ",")
    only_point, only_comma = int((point & ~comma).sum()), int((comma & ~point).sum())
    if (point | comma).mean() < 0.5:
        return None
    if only_point == only_comma:
        return None if only_point else _evidence_of_sizes(texts)
    return "." if only_point > only_comma else ","


def _evidence_of_sizes(texts: pa.Array) -> Decimal | None:
    """Beside 991 and 870, 1.965 has a thousands mark: fractions would all have three decimals, or some have fewer."""
    marked = texts.filter(matches(texts, _TWO_WAYS))
    if len(marked) < 20 and not matches(marked, "0[^0-9]*$").any():
        return None
    hundreds = texts.filter(matches(texts, "^[^0-9.,]*[1-9][0-9]{2}[^0-9.,]*$"))
    points = matches(marked, r"\.")
    if len(pc.unique(hundreds)) < 3 or matches(texts, "[0-9]{4}").any() or points.any() != points.all():
        return None
    return "," if points.all() else "."


def one_way(value: float) -> str:
    """A number in a spelling that cannot be taken for thousands.

    >>> one_way(1965.0), one_way(1.965)
    ('1965', '1.9650')
    """
    return (text := number_label(value)) + "0" * bool(re.match(_TWO_WAYS, text))


def first_ambiguous(texts: pa.Array) -> str | None:
    """The first text, such as 1,234, whose value depends on the decimal mark."""
    found = matches(texts, _TWO_WAYS)
    return texts[int(found.argmax())].as_py() if found.any() else None


def are_codes(texts: pa.Array) -> bool:
    """Whether digits would lose something as numbers: the zeros of 00501, or the end of a card number."""
    if not len(texts) or not pc.all(pc.ascii_is_decimal(texts)).as_py():
        return False
    lengths = np.asarray(pc.binary_length(texts))
    padded = lengths.min() == lengths.max() > 2 and pc.any(pc.starts_with(texts, "0")).as_py()
    return bool(padded or lengths.min() > 15)
