"""Reads numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Mask
from ndt_core.reading.spellings.patterns import matches
from ndt_core.wording import number_label

Decimal = Literal[".", ","]
MARK_NAMES = {".": "point", ",": "comma"}

# A float holds no more digits than this exactly.
MOST_EXACT_DIGITS = 15

_SPACES = " \u00a0\u202f\u2009"  # plain, no-break, narrow no-break and thin
_CURRENCY = (
    "(?:(?:US|R|A|C)?[$€£¥₹₩₽₺]"  # a symbol: €, US$
    "|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|SEK|NOK|DKK|PLN"  # a code
    r"|kr\.?|Fr\.|zł|Kč)"  # an abbreviation
)
SIGNS = f"%|{_CURRENCY}"
_DASH = "[–—-]{1,2}"
_NO_DIGIT_OR_MARK = "[^0-9.,]*"
# 1,234 or $1.234: either mark could be a decimal mark or a thousands mark.
_AMBIGUOUS = f"^{_NO_DIGIT_OR_MARK}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}{_NO_DIGIT_OR_MARK}$"
# 991 or $870
_HUNDREDS = f"^{_NO_DIGIT_OR_MARK}[1-9][0-9]{{2}}{_NO_DIGIT_OR_MARK}$"
_NEGATIVE = (
    "^[^0-9]*[(−–-]"  # a minus or a bracket before the digits: -5, $(5)
    "|[0-9]-[^0-9]*$"  # a minus after them: 5-
)

_TOO_LONG = 64  # characters, for a text to be tried as a number
_MOST_MATCHED_IN_PYTHON = 250  # texts


def other_mark(decimal: Decimal) -> Decimal:
    """Return the comma for the point, and the point for the comma."""
    return "," if decimal == "." else "."


def plain_pattern(decimal: Decimal) -> str:
    """Return the pattern of a number with no grouping, unit or currency, such as -12.5, .5 or 1e-3."""
    digits = f"(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+)"
    exponent = "(?:[eE][+-]?[0-9]+)?"
    return f"^[+-]?{digits}{exponent}$"


def fraction_pattern(marks: str) -> str:
    """Return the pattern of a fraction with one of these marks and no leading zero, such as 2.50 or -0.5."""
    return f"^-?(?:0|[1-9][0-9]{{0,{MOST_EXACT_DIGITS - 1}}})[{marks}][0-9]+$"


@cache
def _number_pattern(decimal: Decimal) -> str:
    """Return the pattern of a number in any spelling that is read. The examples are for the decimal point."""
    thousands_mark = f"[{other_mark(decimal)}'’{_SPACES}]"
    grouped = f"[1-9][0-9]{{0,2}}(?:{thousands_mark}[0-9]{{3}})+"  # 1,234,567
    if decimal == ".":
        grouped += "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"  # as in India: 12,34,567
    whole = f"(?:{grouped}|[0-9]+)"
    exponent = "(?:[eE][+−-]?[0-9]+)?"
    digits = f"(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+){exponent}"

    space = f"[{_SPACES}]*"
    sign = "[+−–-]"
    before = f"(?:{_CURRENCY}{space})?"
    after = f"(?:{space}(?:{SIGNS}))?"
    forms = [
        f"{sign}?{before}{digits}{after}",  # -$5, 45 %
        f"{before}{sign}{digits}",  # $-5
        rf"{before}\({before}{digits}{after}\){after}",  # ($5)
        f"{before}{whole}(?:[{decimal}][0-9]+)?-{after}",  # 5.00-
        f"{sign}?{before}{whole}[{decimal}:]{_DASH}{after}",  # a price with no cents: 55.-
        f"{_CURRENCY}{space}{_DASH}|{_DASH}{space}{_CURRENCY}",  # the zero of accountants: $ -
    ]
    return f"^'?(?:{'|'.join(forms)})$"


@cache
def _number_with_either_mark() -> re.Pattern[str]:
    return re.compile(f"{_number_pattern('.')}|{_number_pattern(',')}")


def is_number(text: str) -> bool:
    """Return whether a text is a number, with either decimal mark.

    >>> [is_number(text) for text in ("1.234,5 €", "($5)", "55,-", "12A")]
    [True, True, True, False]
    """
    return len(text) < _TOO_LONG and _number_with_either_mark().match(text) is not None


def _are_numbers(texts: pa.Array, decimal: Decimal) -> Mask:
    """Return which texts are numbers with this decimal mark."""
    if len(texts) > _MOST_MATCHED_IN_PYTHON:
        return matches(texts, _number_pattern(decimal))
    # Arrow compiles the long pattern anew for each call, which for a sample takes longer than Python's matching.
    pattern = re.compile(_number_pattern(decimal))
    cells = texts.to_pylist()
    numbers = {text for text in set(cells) if text and pattern.fullmatch(text)}
    return np.array([text in numbers for text in cells], bool)


def parse_numbers(texts: pa.Array, decimal: Decimal) -> Floats:
    """Return the value of each trimmed text, or NaN. A percentage keeps the figure shown.

    >>> parse_numbers(pa.array(["1,234.5", "45%", "($5)", "many"]), ".").tolist()
    [1234.5, 45.0, -5.0, nan]
    """
    values = np.full(len(texts), np.nan)
    is_plain = matches(texts, plain_pattern(decimal))
    if is_plain.any():
        values[is_plain] = _cast_plain(texts.filter(is_plain), decimal)
    if not is_plain.all():
        is_formatted = np.zeros(len(texts), dtype=bool)
        is_formatted[~is_plain] = _are_numbers(texts.filter(~is_plain), decimal)
        if is_formatted.any():
            values[is_formatted] = _cast_formatted(texts.filter(is_formatted), decimal)
    values[np.isinf(values)] = np.nan
    return values


def parse_either_way(texts: Sequence[str], decimal: Decimal) -> Floats:
    """Return the value of each text with this decimal mark, or failing that with the other."""
    cells = pa.array(texts, pa.string())
    values = parse_numbers(cells, decimal)
    return np.where(np.isnan(values), parse_numbers(cells, other_mark(decimal)), values)


def _cast_plain(texts: pa.Array, decimal: Decimal) -> Floats:
    if decimal == ",":
        texts = pc.replace_substring(texts, ",", ".")
    return np.asarray(pc.cast(texts, pa.float64()))


def _cast_formatted(texts: pa.Array, decimal: Decimal) -> Floats:
    """Return the values of numbers that have thousands marks, signs or brackets."""
    # The dashes that are no minus go first: "55,-" is 55, and "$ -" is 0.
    without_cents = pc.replace_substring_regex(texts, f"([0-9])[.,:]{_DASH}", r"\1")
    texts = pc.if_else(matches(texts, "[0-9]"), without_cents, "0")
    is_negative = matches(texts, _NEGATIVE)

    # Strip all but the digits, the decimal mark and the exponent, whose minus Arrow needs in ASCII.
    texts = pc.replace_substring_regex(texts, f"{SIGNS}|[{other_mark(decimal)}'’(){_SPACES}]", "")
    texts = pc.utf8_trim(texts, "+−–-")
    texts = pc.replace_substring(texts, "−", "-")
    return np.where(is_negative, -1.0, 1.0) * _cast_plain(texts, decimal)


def decimal_evidence(texts: pa.Array) -> Decimal | None:
    """Return the decimal mark that the texts show, where some can be read in only one way or their sizes tell.

    >>> decimal_evidence(pa.array(["1,234", "2,5"])), decimal_evidence(pa.array(["1,234", "2,500"]))
    (',', None)
    """
    if not any(pc.any(pc.match_substring(texts, mark)).as_py() for mark in ".,"):
        return None

    # Most columns hold bare fractions with a point, and this test is quicker than the general one below.
    if matches(texts, r"^-?[0-9]*\.?[0-9]+$").all():
        is_clear_fraction = matches(texts, r"\.") & ~matches(texts, _AMBIGUOUS)
        if is_clear_fraction.any():
            return "."

    fits_point = _are_numbers(texts, ".")
    fits_comma = _are_numbers(texts, ",")
    if (fits_point | fits_comma).mean() < 0.5:
        return None
    n_only_point = int((fits_point & ~fits_comma).sum())
    n_only_comma = int((fits_comma & ~fits_point).sum())
    if n_only_point > n_only_comma:
        return "."
    if n_only_comma > n_only_point:
        return ","
    if n_only_point:
        return None
    return _evidence_of_sizes(texts)


def _evidence_of_sizes(texts: pa.Array) -> Decimal | None:
    """Return the decimal mark where the sizes of the numbers show that the mark in them is one of thousands.

    Beside 991 and 870, 1.965 has a thousands mark: fractions would all have three decimals, or some have fewer.
    """
    ambiguous = texts.filter(matches(texts, _AMBIGUOUS))
    # A few fractions may all have three decimals by chance, but hardly with a final zero, as in 1.960.
    if len(ambiguous) < 20 and not matches(ambiguous, "0[^0-9]*$").any():
        return None
    hundreds = texts.filter(matches(texts, _HUNDREDS))
    if len(pc.unique(hundreds)) < 3:
        return None
    has_unmarked_thousands = matches(texts, "[0-9]{4}").any()
    if has_unmarked_thousands:
        return None
    has_point = matches(ambiguous, r"\.")
    if has_point.all():
        return ","
    if has_point.any():
        return None
    return "."


def unambiguous_label(value: float) -> str:
    """Return a number in a spelling that cannot be taken for thousands.

    >>> unambiguous_label(1965.0), unambiguous_label(1.965)
    ('1965', '1.9650')
    """
    text = number_label(value)
    if re.match(_AMBIGUOUS, text):
        return text + "0"
    return text


def first_ambiguous(texts: pa.Array) -> str | None:
    """Return the first text, such as 1,234, whose value depends on the decimal mark."""
    is_ambiguous = matches(texts, _AMBIGUOUS)
    if not is_ambiguous.any():
        return None
    return texts[int(is_ambiguous.argmax())].as_py()


def are_codes(texts: pa.Array) -> bool:
    """Return whether digits would lose something as numbers: the zeros of 00501, or the end of a card number."""
    if not len(texts) or not pc.all(pc.ascii_is_decimal(texts)).as_py():
        return False
    lengths = np.asarray(pc.binary_length(texts))
    if lengths.min() > MOST_EXACT_DIGITS:
        return True
    has_fixed_width = lengths.min() == lengths.max() and lengths.max() > 2
    return bool(has_fixed_width and pc.any(pc.starts_with(texts, "0")).as_py())
