"""The words that each language uses in its dates, as Babel has them, with their English for the parser of dates."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

# Letters with their accents. An abbreviation, such as the Greek μ.μ., may have points within it and after it.
_WORD = r"[\pL\pM]+(?:\.[\pL\pM]+)*\.?"
_CUT = "\x1f"  # a control character, which no date holds

# These are asked first, as loading all of Babel's languages takes half a second.
_COMMON_LANGUAGES = """
    en de de_AT fr fr_CA es es_PE pt it nl sv nb nn da fi is pl cs sk hu ro hr sl bs sr sr_Latn bg mk ru uk be el tr
    ca gl eu lt lv et sq id ms fil sw af vi hi bn ar ja zh ko
"""
# Its dates count the years from 543 BC, so they would fall in the far future.
_OTHER_CALENDARS = ("th",)

# Babel's patterns have no ordinals, as in "1st of May", "1er mai" and "1º de maio".
_ORDINAL_WORDS = ("st", "nd", "rd", "th", "of", "er", "o")
_SHORTEST_ABBREVIATION = 3  # letters
_QUOTED_OR_FIELD = re.compile(r"'([^']*)'|[A-Za-z]")  # In a pattern such as d 'de' MMMM, bare letters are fields.


class Translation(NamedTuple):
    """The English for some words. A word that adds nothing to a date, such as a weekday, has the empty text."""

    language: str
    english: dict[str, str]

    @property
    def n_months(self) -> int:
        """The number of different months that the words name."""
        return len(set(MONTHS).intersection(self.english.values()))


def words_in(texts: pa.Array) -> list[str]:
    """Return the different words of some texts.

    >>> words_in(pa.array(["5 de mar. de 2024"]))
    ['de', 'mar.']
    """
    pieces = pc.unique(_cut_around_words(texts).flatten())
    return pieces.filter(pc.match_substring_regex(pieces, _WORD)).to_pylist()


def replace_words(texts: pa.Array, english: dict[str, str]) -> pa.Array:
    """Return the texts with each of these words replaced."""
    pieces = _cut_around_words(texts)
    places = pc.index_in(pieces.flatten(), pa.array(english.keys(), pa.string()))  # null for any other piece
    replacements = pa.array(english.values(), pa.string()).take(places)
    new_pieces = pa.ListArray.from_arrays(pieces.offsets, pc.coalesce(replacements, pieces.flatten()))
    return pc.binary_join(new_pieces, "")


def _cut_around_words(texts: pa.Array) -> pa.ListArray:
    """Return each text as a list of its words and of what stands between them."""
    return pc.split_pattern(pc.replace_substring_regex(texts, _WORD, rf"{_CUT}\0{_CUT}"), _CUT)


def translate(words: Collection[str], likely_language: str, *, in_any_language: bool) -> Translation:
    """Return the English for a column's words, by the language that knows the most of them.

    The `likely_language`, if any, wins if it knows them all. The rarer languages are tried only `in_any_language`.

    >>> translate(["sty", "lis"], "", in_any_language=False)
    Translation(language='pl', english={'sty': 'jan', 'lis': 'nov'})
    >>> translate(["lis"], "hr", in_any_language=False).english, translate(["lis"], "", in_any_language=False).english
    ({'lis': 'oct'}, {})
    """
    from babel import localedata

    all_languages = localedata.locale_identifiers()
    if likely_language in all_languages:
        best = _best_translations(words, [likely_language])
        if len(best[0].english) == len(words):
            return best[0]

    best = _best_translations(words, _COMMON_LANGUAGES.split())
    knows_most_words = len(best[0].english) > 0.8 * len(words)
    if in_any_language and not knows_most_words:
        languages = sorted(name for name in all_languages if name.isalpha() and name not in _OTHER_CALENDARS)
        best = _best_translations(words, [best[0].language, *languages])

    # Languages that fit equally well may disagree: "lis" is November in Poland, and October in Croatia.
    agreed = {}
    for word, meaning in best[0].english.items():
        if all(other.english.get(word, meaning) == meaning for other in best):
            agreed[word] = meaning
    if len(agreed) < len(best[0].english):
        return Translation("", agreed)
    return best[0]


def _best_translations(words: Collection[str], languages: Sequence[str]) -> list[Translation]:
    """Return the translations of those languages that know the most of the words."""
    keys = {word: _key(word) for word in words}
    translations = []
    for language in languages:
        vocabulary = _vocabulary(language)
        english = {word: vocabulary[key] for word, key in keys.items() if key in vocabulary}
        translations.append(Translation(language, english))
    most_known = max(len(translation.english) for translation in translations)
    return [translation for translation in translations if len(translation.english) == most_known]


def _key(word: str) -> str:
    """Return what the spellings of a word share, whatever its case, its accents and its final point."""
    decomposed = unicodedata.normalize("NFKD", word.casefold().replace("ı", "i"))
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter)).removesuffix(".")


def _keys_in(phrases: Iterable[str]) -> list[str]:
    """Return the key of each word in some of Babel's names. This parts words as `_WORD` does, but in Python."""
    keys = []
    for phrase in phrases:
        spaced = "".join(sign if sign == "." or unicodedata.category(sign)[0] in "LM" else " " for sign in phrase)
        keys += [_key(word.strip(".")) for word in spaced.split() if word.strip(".")]
    return keys


@cache
def _vocabulary(language: str) -> dict[str, str]:
    """Return the English for the key of each word that a language's dates may hold."""
    from babel import Locale

    locale = Locale.parse(language)
    months_of_key = defaultdict(set)
    fillers = list(_ORDINAL_WORDS)
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            fillers += _keys_in(locale.days[context][width].values())
            for number, name in locale.months[context][width].items():
                for key in _keys_in([name]):
                    months_of_key[key].add(MONTHS[number - 1])
    for patterns in (locale.date_formats, locale.time_formats, locale.datetime_formats):
        fillers += _keys_in(_QUOTED_OR_FIELD.sub(r" \1 ", str(pattern)) for pattern in patterns.values())

    # Programs abbreviate in their own ways, so the start of a name will do if no other month starts like it.
    months_of_start: defaultdict[str, set[str]] = defaultdict(set)
    for key, months in months_of_key.items():
        for length in range(_SHORTEST_ABBREVIATION, len(key)):
            months_of_start[key[:length]] |= months
    vocabulary = {start: min(months) for start, months in months_of_start.items() if len(months) == 1}

    # A later meaning wins. So the Spanish "mar" is March, and not Tuesday.
    vocabulary |= dict.fromkeys(fillers, "")
    for half in ("am", "pm"):
        vocabulary[half] = half
        keys = _keys_in([locale.day_periods["format"]["abbreviated"].get(half, half)])
        if len(keys) == 1:
            vocabulary[keys[0]] = half
    for key, months in months_of_key.items():
        # A word in the names of several months names none, as "de" in the Catalan "de gener".
        vocabulary[key] = min(months) if len(months) == 1 else ""
    return vocabulary
