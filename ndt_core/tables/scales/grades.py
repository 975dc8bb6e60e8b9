"""Places levels on a scale of grades: A1 to G5, AAA to D, A+ to F, or Stage I to Stage IV.

They are put in the order in which they are listed, with A or I first, whether that is the best grade or the worst.
"""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from ndt_core.tables.levels import spelling_key

# Bare letters or numerals are as often mere names, as of three treatments. They need one of these words, either before
# each level or in the column's name.
_GRADE_WORDS = ("grade", "subgrade", "grading", "rating", "stage", "tier", "band", "rank", "risk", "quality", "score")
# These say so only before each level, as a column named "level" or "class" may hold anything.
_WORDS_BEFORE_A_GRADE = (*_GRADE_WORDS, "level", "class", "phase", "step", "year")
_WORD_BEFORE = re.compile(rf"(?P<word>{'|'.join(_WORDS_BEFORE_A_GRADE)})[ _-]?(?P<grade>.+)")
_WORDS_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

# A letter, which an agency may repeat as in BBB or lengthen as in Baa, and then a notch.
_LETTER_GRADE = re.compile(
    r"(?P<stem>(?P<letter>[a-h])(?:(?P=letter){1,2}|a{1,2})?) ?(?P<notch>\+{1,3}|\*|[-−–]|[1-9]|)"
)
_PLACES_OF_SIGNS = {"+++": -3, "++": -2, "+": -1, "*": -1, "": 0, "-": 1, "−": 1, "–": 1}
_BELOW_EVERY_LETTER = ("hr", "u")  # a lender's "high risk", and a school's "unclassified"
_FEWEST_LETTERS_OF_SUBGRADES = 3

_ROMAN_NUMERALS = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_NUMBERED_GRADE = re.compile(r"(?P<number>[0-9]{1,2}|[ivx]{1,4})(?P<part>[a-c]?)")

_Place = tuple[int, ...]  # sorts as the grades do


def find_grade_steps(levels: Sequence[str], column: str = "") -> list[float] | None:
    """Return each level's rank, if all the levels are different grades of one kind. `column` is their column's name.

    >>> find_grade_steps(["BBB-", "AAA", "B", "AA+"]), find_grade_steps(["Stage IV", "Stage I", "Stage IIb"])
    ([2, 0, 3, 1], [2, 0, 1])
    >>> find_grade_steps(["B", "A", "C"], "treatment"), find_grade_steps(["B", "A", "C"], "LoanGrade")
    (None, [1, 0, 2])
    """
    grades = [spelling_key(level) for level in levels]
    without_word = _without_shared_word(grades)
    is_announced = without_word is not None or _names_a_grade(column)
    grades = without_word or grades

    places = _places_of_letters(grades)
    if places and not is_announced and not _look_like_grades(grades):
        return None
    # Bare numbers that were set to categorical are codes.
    are_bare_numbers = without_word is None and all(grade.isdecimal() for grade in grades)
    if not places and is_announced and not are_bare_numbers:
        places = _places_of_numbers(grades)
    if not places or len(set(places)) < len(places):
        return None
    rising = sorted(places)
    return [rising.index(place) for place in places]


def _names_a_grade(column: str) -> bool:
    words = {word.lower().removesuffix("s") for word in _WORDS_OF_A_NAME.findall(column)}
    return not words.isdisjoint(_GRADE_WORDS)


def _without_shared_word(texts: list[str]) -> list[str] | None:
    """Return what follows a word such as "grade", if every text begins with the same one."""
    matches = [match for match in map(_WORD_BEFORE.fullmatch, texts) if match]
    if len(matches) < len(texts) or len({match["word"] for match in matches}) > 1:
        return None
    return [match["grade"] for match in matches]


def _places_of_letters(grades: list[str]) -> list[_Place] | None:
    """Return the place of each grade that is made of letters. A longer stem comes first, as BBB does before BB."""
    places: list[_Place] = []
    for grade in grades:
        match = _LETTER_GRADE.fullmatch(grade)
        if grade in _BELOW_EVERY_LETTER:
            places.append((len(ascii_lowercase),))
        elif match:
            notch = match["notch"]
            notch_place = int(notch) if notch.isdecimal() else _PLACES_OF_SIGNS[notch]
            places.append((ascii_lowercase.index(match["letter"]), -len(match["stem"]), notch_place))
        else:
            return None
    return places


def _look_like_grades(grades: list[str]) -> bool:
    """Return whether letters are grades by their look alone: they have signs, are ratings, or run A1, A2, B1."""
    matches = [match for match in map(_LETTER_GRADE.fullmatch, grades) if match]
    letters = {match["letter"] for match in matches}
    notches = {match["notch"] for match in matches}
    stem_lengths = {len(match["stem"]) for match in matches}

    # With only A and B, signs are those of blood groups.
    has_signs = any(notch and notch in _PLACES_OF_SIGNS for notch in notches) and not letters <= {"a", "b"}
    are_ratings = 3 in stem_lengths and len(stem_lengths) > 1
    are_subgrades = (
        all(notch.isdecimal() for notch in notches)
        and len(letters) >= _FEWEST_LETTERS_OF_SUBGRADES
        and letters == set(ascii_lowercase[: len(letters)])
        and len(grades) >= 2 * len(letters)
    )
    return has_signs or are_ratings or are_subgrades


def _places_of_numbers(grades: list[str]) -> list[_Place] | None:
    """Return the place of each grade that is a number, Arabic or Roman, with any letter after it."""
    places: list[_Place] = []
    for grade in grades:
        match = _NUMBERED_GRADE.fullmatch(grade)
        if match is None:
            return None
        number = match["number"]
        part = ("", "a", "b", "c").index(match["part"])
        if number.isdecimal():
            places.append((int(number), part))
        elif number in _ROMAN_NUMERALS:
            places.append((_ROMAN_NUMERALS.index(number), part))
        else:
            return None
    return places
