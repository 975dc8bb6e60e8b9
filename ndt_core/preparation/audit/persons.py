"""Finds a column whose levels name people. No model may hold such a level, as models are passed on.

A false alarm costs a feature. So the less a header says, the more the values must show.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ndt_core.preparation.audit import person_words as known
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.kinds import name_words

_LEVELS_TRIED = 300

# Shares of a column's levels.
_MOST = 0.7
_MANY = 0.4
_SOME = 0.2

_FEWEST_UNKNOWN_NAMES = 5  # fewer unknown words under "doctor" are more likely kinds of doctor
_MOST_WORDS_OF_A_NAME = 5
_NOTABLE_SHARE_OF_ROWS = 0.05

_ADDRESS = r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}"
_SHARED_ADDRESS = rf"(?i)(?:{'|'.join(sorted(known.SHARED_MAILBOXES))})@"
_PLAIN_PHONE = re.compile(
    r"\+\d[\d ()./-]{7,18}\d"  # +49 30 1234567
    r"|(1[ .-])?(\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}( ?(x|ext\.?) ?\d+)?"  # (415) 555-0134
    r"|\(?0[1-9]\d{1,3}\)?[ /-]\d{3,4} ?\d{3,4}"  # 020 7946 0958
    r"|0[1-9]([ .]\d\d){4}"  # 06 12 34 56 78
)
_ANY_PHONE = re.compile(r"\+?[ ()./-]*(\d[ ()./-]*){7,15}")
_PLAIN_LOGIN = re.compile(r"@[A-Za-z]\w{2,}|[A-Z]{2,}\\[a-z][\w.]+")  # @anna, CORP\aschmidt
_ANY_LOGIN = re.compile(r"[^\W\d][\w.-]{2,}")
_WORD_OF_A_NAME = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_BRACKETED_OR_NUMBERED = re.compile(r"\(.*?\)|^[\d\W]+|[\d\W]+$")

_Words = list[str]


def names_persons(name: str, values: pd.Series) -> bool:
    """Return whether the column `name` of a typed table holds people's names, addresses, phone numbers or logins."""
    header = _header_words(name)
    is_headed_as_phone = not known.PHONE_HEADERS.isdisjoint(header)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return is_headed_as_phone and _are_phone_numbers(header, values)
    if not len(values.cat.categories):
        return False
    if _holds_addresses(values):
        return True

    levels = _sample_levels(values)
    if _share(levels, _PLAIN_LOGIN.fullmatch) >= _MANY:
        return True
    if is_headed_as_phone and _share(levels, _ANY_PHONE.fullmatch) >= _MANY:
        return True
    # Under "brand", Calvin Klein is no person, and under "product" 415-555-0134 is no phone number.
    if _is_headed_as_thing(header):
        return False
    if _share(levels, _PLAIN_PHONE.fullmatch) >= _MANY:
        return True
    return _are_logins(header, levels) or _are_names(header, levels)


def _header_words(name: str) -> _Words:
    """Return a header's words. Two that make one known word, as "first name" does, are joined."""
    words: _Words = []
    for word in name_words(_without_accents(name)):
        if words and words[-1] + word in known.NAME_HEADERS | known.LOGIN_HEADERS:
            words[-1] += word
        elif not word.isdigit():
            words.append(word)
    return words


def _subject_of(header: _Words) -> str:
    """Return the word that says what a column holds: "manager" for "store manager" and for "manager name"."""
    telling_words = [word for word in header if word not in ("name", "names", "nombre", "nom", "nome")]
    return (telling_words or header or [""])[-1]


def _is_headed_as_thing(header: _Words) -> bool:
    return _subject_of(header) in known.THING_HEADERS


def _sample_levels(values: pd.Series) -> list[str]:
    """Return some levels from all over a column's list of them."""
    categories = values.cat.categories
    step = -(-len(categories) // _LEVELS_TRIED)
    return [str(level).strip() for level in categories[::step]]


def _share(levels: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(level)) for level in levels) / len(levels)


def _holds_addresses(values: pd.Series) -> bool:
    """Return whether e-mail addresses are more than strays, which are too rare for any model to keep."""
    levels = values.cat.categories.astype("str")
    has_at_sign = np.flatnonzero(levels.str.contains("@", regex=False))
    candidates = levels[has_at_sign]
    addresses = has_at_sign[candidates.str.contains(_ADDRESS) & ~candidates.str.match(_SHARED_ADDRESS)]
    if not len(addresses):
        return False
    codes = values.cat.codes.to_numpy()
    rows_by_level = np.bincount(codes[codes >= 0], minlength=len(levels))
    rows_by_address = rows_by_level[addresses]
    if rows_by_address.max() >= FEWEST_ROWS_OF_A_LEVEL:
        return True
    return bool(rows_by_address.sum() > _NOTABLE_SHARE_OF_ROWS * rows_by_level.sum())


def _are_phone_numbers(header: _Words, values: pd.Series) -> bool:
    """Return whether a column with a word such as "phone" in its header holds whole numbers of 7 to 15 digits."""
    # "Mobile revenue" is an amount.
    if values.dtype.kind != "f" or header[-1] not in {*known.PHONE_HEADERS, "number", "no", "nr"}:
        return False
    numbers = values.dropna()
    return bool((numbers.between(1e6, 1e15) & (numbers % 1 == 0)).mean() > 0.95)


def _are_logins(header: _Words, levels: list[str]) -> bool:
    """Return whether the levels are user names, such as "jsmith" or "anna92", under a header that allows for it."""
    subject = _subject_of(header)
    logins = [level for level in levels if _ANY_LOGIN.fullmatch(level) and _words_of_name(level)]
    if len(logins) < _MOST * len(levels):
        return False
    if subject in known.LOGIN_HEADERS:
        # "user1" and "user2" are numbered, and name nobody.
        return len({tuple(_words_of_name(login)) for login in logins}) >= 3
    if subject in known.PERSON_HEADERS | known.PARTY_HEADERS:
        return _share(logins, _is_initial_and_surname) >= _MANY
    return False


def _is_initial_and_surname(login: str) -> bool:
    letters = "".join(_words_of_name(login))
    return letters[1:] in known.SURNAMES or letters[:-1] in known.SURNAMES | known.GIVEN_NAMES


def _are_names(header: _Words, levels: list[str]) -> bool:
    """Return whether the levels are personal names, by their words and by how much the header says."""
    words_by_level = [_words_of_name(level) for level in levels]
    # Levels that differ only in a number, as "Rep 1" and "Rep 2" do, count once.
    names = {tuple(words) for words in words_by_level if words}
    n_levels = len(names) + words_by_level.count([])
    n_full_names = sum(_is_full_name(words) for words in names)
    n_given_names = sum(len(words) == 1 and words[0] in known.GIVEN_NAMES for words in names)
    n_with_known_word = sum(any(_is_known_name(word) for word in words) for words in names)

    if n_full_names >= max(2, _MANY * n_levels) or n_given_names >= max(3, _MANY * n_levels):
        return True
    if len(names) < max(2, _MANY * n_levels):
        return False

    subject = _subject_of(header)
    if not known.NAME_HEADERS.isdisjoint(header):
        return True
    if subject in known.PARTY_HEADERS:
        return n_with_known_word >= max(2, _SOME * n_levels)
    if subject in known.PERSON_HEADERS:
        are_all_like_names = len(names) >= max(_FEWEST_UNKNOWN_NAMES, 0.9 * n_levels)
        return are_all_like_names or n_with_known_word >= _SOME * n_levels
    return False


def _words_of_name(level: str) -> _Words:
    """Return the words of a level in lower case, or none if the level cannot be a person's name.

    >>> _words_of_name("SCHMIDT, Anna (4711)"), _words_of_name("Senior Manager")
    (['schmidt', 'anna'], [])
    """
    text = _BRACKETED_OR_NUMBERED.sub("", _without_accents(level))
    if re.search(r"[\d&/:=<>+]", text):
        return []
    words = _WORD_OF_A_NAME.findall(re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", text).lower())
    if len(words) > _MOST_WORDS_OF_A_NAME or any(_is_ordinary(word) for word in words):
        return []
    # Letters such as "A" and "B" stand for people without naming them.
    if text.isascii() and len(text) <= 2 and text.lower() not in known.SURNAMES:
        return []
    return words


def _is_full_name(words: Sequence[str]) -> bool:
    """Return whether the words are plainly a name: "Anna Schmidt", "Schmidt, Anna", "A. Schmidt" or "Dr. Lee"."""
    if len(words) < 2:
        return False
    if any(word in known.TITLES or word in known.GIVEN_NAMES for word in words[:2]):
        return True
    has_initial = len(words[0]) == 1 or len(words[-1]) == 1
    return has_initial and any(_is_known_name(word) for word in words)


def _is_ordinary(word: str) -> bool:
    return word in known.ORDINARY_WORDS or known.ORDINARY_ENDING.fullmatch(word) is not None


def _is_known_name(word: str) -> bool:
    return word in known.GIVEN_NAMES or word in known.SURNAMES or known.SURNAME_SHAPE.fullmatch(word) is not None


def _without_accents(text: str) -> str:
    letters = [letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter)]
    return unicodedata.normalize("NFC", "".join(letters))
