"""Columns that look like numbers, but whose cells say more than a number: debits, a scale's words, and codes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.spellings.numbers import matches
from ndt_core.tables.column_format import Notation
from ndt_core.tables.kinds import name_words

# Spreadsheets write these in their own language.
BOOLEANS = dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro"), "1")
BOOLEANS |= dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), "0")
ANSWERS = dict.fromkeys(("yes", "y", "t", "ja", "oui", "sí"), "1") | dict.fromkeys(("no", "n", "f", "nein", "non"), "0")
_SIDES = (("dr|db|debit|soll", "cr|credit|haben"), ("d", "c"), ("s", "h"))  # a single letter counts only in its pair
_WORDS = r"[^\x00-\x40][^0-9]*"
_LABELLED = rf"^(?:([+-]?[0-9]{{1,3}})[-–—=:.()\s]+{_WORDS}|{_WORDS}?[(\s]([+-]?[0-9]{{1,3}})\)?)$"
_MOST_STEPS = 12
_CODE_WORDS = re.compile(r"icd\d*|diag\w*|dx\d*|code|version|section|clause")


def _side(words: str) -> str:
    return rf"(?i)^(?:(?:{words})\.? ?([^A-Za-z]*[0-9].*)|(.*[0-9][^A-Za-z]*?) ?(?:{words})\.?)$"


def find_notation(texts: pa.Array) -> Notation:
    """From a column's different texts, without its gaps. If only credits are marked, they are the negative ones."""
    if not re.search(r"[0-9][^\n]*?[^\W\d]|[^\W\d][^\n]*?[0-9]", "\n".join(each[:60] for each in texts.to_pylist())):
        return ""
    for place, pair in enumerate(_SIDES):
        debits, credits = (matches(texts, _side(each)) for each in pair)
        if debits.any() and (not place or (credits.any() and (debits | credits).mean() > 0.9)):
            return "debit" if not place or matches(texts, "[.,][0-9]{2}").any() else ""
        if credits.any() and not place:
            return "debit" if credits.mean() > 0.9 else "credit"
    labelled, bare = matches(texts, _LABELLED), matches(texts, "^[+-]?[0-9]{1,3}$")
    if len(texts) > _MOST_STEPS or not labelled.any() or bare.sum() < 2 or (~labelled & ~bare).sum() > 1:
        return ""
    steps = np.array(bare_numbers(texts.filter(labelled | bare), "labelled").to_pylist(), float)
    is_scale = len(set(steps)) == len(steps) and labelled[labelled | bare][[steps.argmin(), steps.argmax()]].all()
    return "labelled" if is_scale else ""


def bare_numbers(texts: pa.Array, notation: Notation) -> pa.Array:
    """The texts as plain numbers, as far as they are in this notation."""
    if notation == "labelled":
        return pc.replace_substring_regex(texts, _LABELLED, r"\1\2")
    if notation in ("debit", "credit"):
        for side, words in zip(("debit", "credit"), zip(*_SIDES, strict=True), strict=True):
            texts = pc.replace_substring_regex(texts, _side("|".join(words)), "-" * (side == notation) + r"\1\2")
    return texts


def as_flags(texts: pa.Array, gaps: np.ndarray) -> pa.Array:
    """TRUE and FALSE as 1 and 0, and so too yes and no in a column that holds nothing else."""
    lower = pc.utf8_lower(texts)
    only_answers = np.asarray(pc.is_in(lower, pa.array([*BOOLEANS, *ANSWERS, "0", "1"])))[~gaps].all()
    words = BOOLEANS | ANSWERS if only_answers else BOOLEANS
    return pc.coalesce(pa.array(list(words.values())).take(pc.index_in(lower, pa.array(list(words)))), texts)


def names_codes(name: str) -> bool:
    return any(map(_CODE_WORDS.fullmatch, name_words(name)))


def are_dotted_codes(name: str, texts: pa.Array) -> bool:
    """Whether different texts such as 250.1 are codes, which as numbers would lose V45.81 or be one with 250.10."""
    if not (names_codes(name) or re.search(r"(?m)^[A-Z][0-9]{2}", "\n".join(texts.to_pylist()))):
        return False
    numbered, lettered = matches(texts, r"^[0-9]+(\.[0-9]+)?$"), matches(texts, r"^[A-Z][0-9]{2,3}(\.[0-9A-Z]+)?$")
    if not (lettered.any() or names_codes(name)) or (numbered | lettered).mean() < 0.9:
        return False
    values = np.asarray(texts.filter(numbered).cast(pa.float64()))
    signs = [names_codes(name), lettered.any(), lettered.sum() > 1, matches(texts, r"^0[0-9]+\.").any()]
    return sum(map(bool, signs)) + (len(np.unique(values)) < len(values)) >= 2
