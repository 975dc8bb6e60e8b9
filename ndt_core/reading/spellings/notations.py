"""Columns that look like numbers, but whose cells say more than a number: debits, a scale's words, and codes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask
from ndt_core.reading.spellings.patterns import matches
from ndt_core.tables.column_format import Notation
from ndt_core.tables.kinds import name_words

# Spreadsheets write these in their own language.
_TRUE = ("true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
_FALSE = ("false", "falsch", "faux", "falso", "onwaar")
BOOLEANS = dict.fromkeys(_TRUE, "1") | dict.fromkeys(_FALSE, "0")

_YES = ("yes", "y", "t", "ja", "oui", "sí")
_NO = ("no", "n", "f", "nein", "non")
ANSWERS = dict.fromkeys(_YES, "1") | dict.fromkeys(_NO, "0")

_DIGIT_AND_LETTER_ON_A_LINE = re.compile(
    r"""
      [0-9] [^\n]*? [^\W\d]  # 120.50 DR
    | [^\W\d] [^\n]*? [0-9]  # Agree (4)
    """,
    re.VERBOSE,
)

# The marks of the two sides of an account, as alternatives in a pattern.
_DEBIT_WORDS = "dr|db|debit|soll"
_CREDIT_WORDS = "cr|credit|haben"
_DEBIT_AND_CREDIT_LETTERS = (("d", "c"), ("s", "h"))
_DEBIT_MARKS = "|".join([_DEBIT_WORDS, *(debit for debit, _ in _DEBIT_AND_CREDIT_LETTERS)])
_CREDIT_MARKS = "|".join([_CREDIT_WORDS, *(credit for _, credit in _DEBIT_AND_CREDIT_LETTERS)])

# A step of a scale. One of the two groups captures its number.
_STEP = "[+-]?[0-9]{1,3}"
_WORDS = r"[^\x00-\x40][^0-9]*"  # no digit, and at the start none of the signs before "A" in ASCII
_LABELLED_STEP = (
    rf"^(?:({_STEP})[-–—=:.()\s]+{_WORDS}"  # 10 - Extremely likely
    rf"|{_WORDS}?[(\s]({_STEP})\)?)$"  # Agree (4)
)
_MOST_STEPS = 12

_CODE_WORDS = re.compile(r"icd\d*|diag\w*|dx\d*|code|version|section|clause")  # icd10, diagnosis, dx1
_NUMBERED_CODE = r"^[0-9]+(\.[0-9]+)?$"  # 250.10
_LETTERED_CODE = r"^[A-Z][0-9]{2,3}(\.[0-9A-Z]+)?$"  # V45.81
_LINE_STARTS_LIKE_A_CODE = re.compile(r"^[A-Z][0-9]{2}", re.MULTILINE)  # V45


def _marked_amount(marks: str) -> str:
    """Return the pattern of an amount with one of these marks. One of the two groups captures the amount."""
    mark = rf"(?:{marks})\.?"
    mark_first = f"{mark} ?([^A-Za-z]*[0-9].*)"  # Dr. $120.50
    mark_last = f"(.*[0-9][^A-Za-z]*?) ?{mark}"  # 120.50 DR
    return f"(?i)^(?:{mark_first}|{mark_last})$"


def find_notation(texts: pa.Array) -> Notation:
    """Return the notation of a column, from its different texts without its gaps.

    If only credits are marked, they are the negative ones.

    >>> find_notation(pa.array(["12.50 DR", "8.00 CR"])), find_notation(pa.array(["1 - Poor", "2", "3", "4 - Good"]))
    ('debit', 'labelled')
    """
    lines = "\n".join(text[:60] for text in texts.to_pylist())
    if not _DIGIT_AND_LETTER_ON_A_LINE.search(lines):
        return ""

    if matches(texts, _marked_amount(_DEBIT_WORDS)).any():
        return "debit"
    is_credit = matches(texts, _marked_amount(_CREDIT_WORDS))
    if is_credit.mean() > 0.9:  # a column of credits alone stays positive
        return "debit"
    if is_credit.any():
        return "credit"

    # A single letter counts only in its pair, and on amounts with cents.
    for debit_letter, credit_letter in _DEBIT_AND_CREDIT_LETTERS:
        is_debit = matches(texts, _marked_amount(debit_letter))
        is_credit = matches(texts, _marked_amount(credit_letter))
        if is_debit.any() and is_credit.any() and (is_debit | is_credit).mean() > 0.9:
            has_cents = matches(texts, "[.,][0-9]{2}").any()
            return "debit" if has_cents else ""

    return "labelled" if _is_labelled_scale(texts) else ""


def _is_labelled_scale(texts: pa.Array) -> bool:
    """Return whether the texts are the steps of a scale, with words at both ends and bare numbers between."""
    if len(texts) > _MOST_STEPS:
        return False
    is_labelled = matches(texts, _LABELLED_STEP)
    is_bare = matches(texts, f"^{_STEP}$")
    is_step = is_labelled | is_bare
    if not is_labelled.any() or is_bare.sum() < 2 or (~is_step).sum() > 1:
        return False
    steps = np.array(strip_notation(texts.filter(is_step), "labelled").to_pylist(), float)
    if len(set(steps)) < len(steps):
        return False
    has_words = is_labelled[is_step]
    return bool(has_words[steps.argmin()] and has_words[steps.argmax()])


def strip_notation(texts: pa.Array, notation: Notation) -> pa.Array:
    """Return the texts as plain numbers, as far as they are in this notation.

    >>> strip_notation(pa.array(["12.50 DR", "8.00 CR", "3"]), "debit").to_pylist()
    ['-12.50', '8.00', '3']
    """
    if notation == "labelled":
        return pc.replace_substring_regex(texts, _LABELLED_STEP, r"\1\2")
    if notation in ("debit", "credit"):
        for side, marks in {"debit": _DEBIT_MARKS, "credit": _CREDIT_MARKS}.items():
            sign = "-" if side == notation else ""
            texts = pc.replace_substring_regex(texts, _marked_amount(marks), sign + r"\1\2")
    return texts


def booleans_as_digits(texts: pa.Array, is_gap: Mask) -> pa.Array:
    """Return the texts with TRUE and FALSE as 1 and 0, and so too yes and no in a column that holds nothing else."""
    lowered = pc.utf8_lower(texts)
    is_answer = np.asarray(pc.is_in(lowered, pa.array([*BOOLEANS, *ANSWERS, "0", "1"])))
    digit_of = dict(BOOLEANS)
    if is_answer[~is_gap].all():
        digit_of |= ANSWERS
    positions = pc.index_in(lowered, pa.array(list(digit_of)))  # null for any other text
    digits = pa.array(list(digit_of.values())).take(positions)
    return pc.coalesce(digits, texts)


def is_name_of_codes(name: str) -> bool:
    """Return whether a column's name, such as "ICD10" or "diag_1", says that it holds codes."""
    return any(_CODE_WORDS.fullmatch(word) for word in name_words(name))


def are_dotted_codes(name: str, texts: pa.Array) -> bool:
    """Return whether a column's different texts, such as 250.1, are codes.

    Read as numbers, such a column would lose V45.81, and 250.1 would be one with 250.10.
    """
    is_named_so = is_name_of_codes(name)
    if not is_named_so and not _LINE_STARTS_LIKE_A_CODE.search("\n".join(texts.to_pylist())):
        return False
    is_numbered = matches(texts, _NUMBERED_CODE)
    is_lettered = matches(texts, _LETTERED_CODE)
    if not is_named_so and not is_lettered.any():
        return False
    if (is_numbered | is_lettered).mean() < 0.9:
        return False

    # It takes two signs. Several lettered codes count as two.
    values = np.asarray(texts.filter(is_numbered).cast(pa.float64()))
    has_leading_zero = matches(texts, r"^0[0-9]+\.").any()
    has_equal_values = len(np.unique(values)) < len(values)
    signs = [is_named_so, is_lettered.any(), is_lettered.sum() > 1, has_leading_zero, has_equal_values]
    return sum(bool(sign) for sign in signs) >= 2
