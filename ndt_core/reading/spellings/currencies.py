"""The currencies that the parser of numbers does not know, such as "Rs." or "KES". A column must show that it has one.

Their letters may as well start a code, as in "RM 101", so no single cell is read by them.
"""

import re
import unicodedata
from collections import Counter
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.spellings import numbers
from ndt_core.tables.units import quantities_of, unit_key

# Besides the signs, the codes of ISO 4217, and those in `tables/units.py`.
_ABBREVIATIONS = """
    R RM Ksh USh TSh Sh Tk NRs Re Php Dh Dhs SR QR KD BD RO JD LE S/ Bs Gs B/ Q SFr Dkr Nkr Skr TL Lei kn
    CFA FCFA đ руб р грн лв дин ден 円 元 원 บาท
"""
_ABBREVIATION_KEYS = {unit_key(abbreviation) for abbreviation in _ABBREVIATIONS.split()}
_KEYS_WITHOUT_CENTS = {"rp", "idr", "₫", "đ", "vnd", "clp", "cop", "₲", "pyg", "ft", "huf", "isk"}

_SPACE = "[ \u00a0\u202f]"
_NO_PAISE = "/[-=]"  # India and East Africa end a round amount so: Rs. 500/-
_CURRENCY = r"[^\s\d().,'+−–-]{1,5}\.?"
_AMOUNT = re.compile(
    rf"[-−(]*(?P<before>{_CURRENCY})?(?P<space>{_SPACE}?)[-−(]?"
    rf"(?P<number>[0-9](?:[0-9.,'’]|{_SPACE}(?=[0-9]))*)(?:{_NO_PAISE})?-?\)?"
    rf"{_SPACE}?(?P<after>{_CURRENCY})?\)?"
)
_CENTS_OR_THOUSANDS = re.compile(rf"[.,][0-9]{{2}}$|(?:[.,'’]|{_SPACE})[0-9]{{3}}")
_LEAST_SHARE = 0.9  # of the examples


@cache
def is_local_currency(text: str) -> bool:
    """Return whether a text names a currency, and is none of the signs that any number may have.

    >>> [is_local_currency(text) for text in ("Rs.", "₦", "MWK", "€", "kg")]
    [True, True, True, False, False]
    """
    if not re.fullmatch(_CURRENCY, text) or "\\" in text or re.fullmatch(numbers.SIGNS, text):
        return False
    if _has_currency_sign(text) or unit_key(text) in _ABBREVIATION_KEYS or quantities_of([text]) == ["money"]:
        return True
    if not re.fullmatch("[A-Z]{3}", text):
        return False
    from babel.numbers import is_currency

    return is_currency(text)


def _has_currency_sign(text: str) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in text)


def has_no_cents(currency: str) -> bool:
    """Return whether a currency is too small to be written with fractions, so that "Rp 12.500" has thousands."""
    return unit_key(currency) in _KEYS_WITHOUT_CENTS and is_local_currency(currency)


def find_currency(examples: list[str], *, are_amounts: bool) -> str:
    """Return the local currency of nearly all the examples, or the empty text. `are_amounts` says that is known.

    >>> find_currency(["Rs. 1,26,750", "Rs 980/-"], are_amounts=False), find_currency(["RM 101"], are_amounts=False)
    ('Rs.', '')
    """
    most_misses = (1 - _LEAST_SHARE) * len(examples)
    amounts = []
    for n_seen, text in enumerate(examples, 1):
        amount = _AMOUNT.fullmatch(text)
        if amount and bool(amount["before"]) != bool(amount["after"]):
            amounts.append(amount)
        elif n_seen - len(amounts) > most_misses:
            return ""
    if not amounts:
        return ""

    spellings = Counter(amount["before"] or amount["after"] for amount in amounts)
    currency = spellings.most_common(1)[0][0]
    n_with_currency = sum(count for spelling, count in spellings.items() if unit_key(spelling) == unit_key(currency))
    if n_with_currency < _LEAST_SHARE * len(examples):
        return ""
    if not are_amounts and not _are_written_like_money(currency, amounts):
        return ""
    return currency if is_local_currency(currency) else ""


def _are_written_like_money(currency: str, amounts: list[re.Match[str]]) -> bool:
    """Return whether there is a second sign of money, besides letters that may name a currency."""
    if _has_currency_sign(currency) or not currency.isascii():
        return True
    digits = [amount["number"] for amount in amounts]
    if 4 * sum(_CENTS_OR_THOUSANDS.search(number) is not None for number in digits) >= len(digits):
        return True
    if len(currency) == 1 or any(re.match("0[0-9]", number) for number in digits):
        return False
    if currency.endswith((".", "/")):
        return True
    # Codes touch their letters, or have one length, or count up from 1.
    lengths = set(map(len, digits))
    return all(amount["space"] for amount in amounts) and len(lengths) > 1 and max(lengths) > 3


def may_have_point(currency: str) -> bool:
    """Return whether a point after a currency belongs to it, as to an abbreviation. After a sign it is a decimal."""
    return not _has_currency_sign(currency)


def pattern_of(currency: str) -> str:
    """Return Arrow's pattern for a currency in any letter case. An abbreviation may have a point, or lack it."""
    stem = currency.removesuffix(".")
    point = r"\.?" if may_have_point(currency) else ""
    return rf"(?i:\Q{stem}\E){point}"


def as_dollars(texts: pa.Array, currency: str) -> pa.Array:
    """Return the texts with "$" in place of a currency, which the parser of numbers takes wherever it may stand.

    >>> as_dollars(pa.array(["Rs. 500/-", "(RS.12)", "7 Rs"]), "Rs.").to_pylist()
    ['$ 500', '($12)', '7 $']
    """
    with_dollars = pc.replace_substring_regex(texts, pattern_of(currency), "$")
    return pc.replace_substring_regex(with_dollars, f"([0-9]) ?{_NO_PAISE}$", r"\1")
