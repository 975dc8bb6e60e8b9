"""Reads numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask

Decimal = Literal[".", ","]

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = "(?:(?:US|R|A|C)?[$€£¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\\.?|zł|Kč)"
SIGNS = f"%|{_CURRENCY}"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"


def matches(texts: pa.Array, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def plain_pattern(decimal: Decimal) -> str:
    return f"^[+-]?(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+){_EXPONENT}$"


@cache
def _pattern(decimal: Decimal) -> str:
    mark = f"[{_other(decimal)}'’{_SPACES}]"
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
        f"{before}{digits}-{after}",
    ]
    return f"^'?(?:{'|'.join(forms)})$"


def _other(decimal: Decimal) -> Decimal:
    return "," if decimal == "." else "."


@cache
def _any_number() -> re.Pattern[str]:
    return re.compile(f"{_pattern('.')}|{_pattern(',')}")


def is_number(text: str) -> bool:
    return len(text) < 64 and _any_number().match(text) is not None


def parse_numbers(texts: pa.Array, decimal: Decimal) -> Floats:
    """The value of each trimmed text, or NaN. A percentage keeps the figure shown: 45% is 45."""
    values = np.full(len(texts), np.nan)
    plain = matches(texts, plain_pattern(decimal))
    if plain.any():
        values[plain] = _cast(texts.filter(plain), decimal)
    if not plain.all():
        dressed = ~plain
        dressed[dressed] = matches(texts.filter(dressed), _pattern(decimal))
        if dressed.any():
            values[dressed] = _undress(texts.filter(dressed), decimal)
    values[np.isinf(values)] = np.nan
    return values


def _cast(texts: pa.Array, decimal: Decimal) -> Floats:
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    return np.asarray(pc.cast(texts, pa.float64()))


def _undress(texts: pa.Array, decimal: Decimal) -> Floats:
    negative = matches(texts, "^[^0-9]*[(−–-]|[0-9.,]-[^0-9]*$")
    texts = pc.replace_substring_regex(texts, f"{SIGNS}|[{_other(decimal)}'’(){_SPACES}]", "")
    texts = pc.replace_substring(pc.utf8_trim(texts, "+−–-"), "−", "-")
    return np.where(negative, -1.0, 1.0) * _cast(texts, decimal)


def decimal_evidence(texts: pa.Array) -> Decimal | None:
    """The decimal mark that these texts show, where some can be read in only one way."""
    if not len(texts):
        return None
    point, comma = matches(texts, _pattern(".")), matches(texts, _pattern(","))
    only_point, only_comma = int((point & ~comma).sum()), int((comma & ~point).sum())
    if only_point == only_comma or (point | comma).mean() < 0.5:
        return None
    return "." if only_point > only_comma else ","


def first_ambiguous(texts: pa.Array) -> str | None:
    """The first text, such as 1,234, whose value depends on the decimal mark."""
    found = matches(texts, "^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$")
    return texts[int(found.argmax())].as_py() if found.any() else None


def are_codes(texts: pa.Array) -> bool:
    """Whether digits would lose something as numbers: the zeros of 00501, or the end of a card number."""
    if not len(texts) or not pc.all(pc.ascii_is_decimal(texts)).as_py():
        return False
    lengths = np.asarray(pc.binary_length(texts))
    padded = lengths.min() == lengths.max() > 2 and pc.any(pc.starts_with(texts, "0")).as_py()
    return bool(padded or lengths.min() > 15)
