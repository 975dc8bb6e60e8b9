"""Respells the dates of other countries and programs, so that `dates.py` can read them. Patterns are for lower case.

A text is changed only if it is no date as it stands, and becomes one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.spellings import languages
from ndt_core.reading.spellings.dates import have_date_shapes
from ndt_core.reading.spellings.patterns import matches

_MONTH = f"(?:{'|'.join(languages.MONTHS)})"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"

# Two numbers of a date, the later one a year: "5 de marzo de 2024", "24.01.24.". Or else the year comes first.
_DAY_AND_YEAR = (
    r"^\D*\d\d?\D{1,30}(?:\d\d?\D{1,3})?(?:(?:1[89]|20)\d\d|\d\d)(?:\D|$)"
    r"|^\D*(?:1[89]|20)\d\d\D{1,20}\d\d?(?:\D|$)"
)
_MONTH_AND_YEAR = r"^[\pL\pM]{3,}\D{1,6}(?:(?:19|20)\d\d|\d\d)\D{0,5}$|^(?:19|20)\d\d\D{4,20}$"  # okt-24, 2024. május
_FULL_DATE = r"^\D*\d\d?\D{3,30}(?:19|20)\d\d(?:\D|$)|^\D*(?:19|20)\d\d\D{3,20}\d\d?(?:\D|$)"
_DATE_OF_NUMBERS = r"\d[-/.] ?\d\d?[-/.] ?\d"

_MOST_WORDS = 60  # different ones: the months and the weekdays, in two spellings each, and a few more
_FEWEST_MONTHS = 3  # in a column such as "set 24", which a single word does not show to be dates

# A time keeps the clock that it shows, so its zone can go, whatever that is.
_ZONE = (
    r"(?: ?(?:gmt|utc)? ?[+−-]\d\d?(?::?\d\d)?)?"  # gmt+5:30, -03
    r"(?: ?z| (?:[a-z]{1,4}t|utc|msk|wib|wita|mes?z|uhr))?"  # est, cest
    r"(?: ?\[[^\]]*\]| \([^)]*\)"  # [europe/paris], (india standard time)
    r"| [a-z]+/[a-z_/-]+| [a-z ]+ time)?"  # america/new_york, pacific standard time
)

# Each is a pattern and its replacement. They are applied in order.
_BEFORE_TRANSLATING = (
    (r"[\s\x{a0}\x{202f}،]+", " "),
    (r"[\x{200e}\x{200f}॰]", ""),  # the marks of writing direction, and Hindi's of an abbreviation
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 "),
    (r"^(\d{4}) ?[年년] ?(\d\d?) ?[月월]$", r"\1m\2"),
    (r"(\d) ?([ap])\. ?m\b\.?", r"\1 \2m"),  # 4:10 p. m.
    (r"(:\d\d) ?([ap])$", r"\1 \2m"),  # 4:10p
    (rf"^(.* \d\d?) ({_CLOCK})(?: \S+)? (\d{{4}})$", r"\1 \3 \2"),  # fri jul 19 04:10:23 est 2024
    (rf"({_CLOCK}(?: ?[ap]m)?(?: [^\d\s]{{2,6}})??){_ZONE}$", r"\1"),
)
_AFTER_TRANSLATING = (
    (r"^[ ,.'’-]+|[ ,.]+$", ""),
    (r"[ ,'’]+(?:[.-]? +)*", " "),  # what the words that went have left between them
    (rf"^{_MONTH} (\d.*{_MONTH})", r"\1"),  # The first is a weekday, as in the Spanish "mar, 5 mar 2024".
    (r"^(\d{4})\. ?(\d\d?)\. ?(\d\d?)", r"\1-\2-\3"),  # 2024. 03. 05
    (rf"^(\d{{4}})\.? (\d\d?)\.? ({_MONTH})", r"\2 \3 \1"),  # 2024. 5. mar
    (rf"^(\d{{4}})\. ?({_MONTH})", r"\1 \2"),  # 2024. mar 5
    (r"( \d\d?)\.(\d\d)\.(\d\d)$", r"\1:\2:\3"),  # a time such as 14.05.33
    (r"(\d{4}\.? \d\d?)\.(\d\d)$", r"\1:\2"),
    (rf" ([ap]m) ?({_CLOCK})$", r" \2 \1"),
    (r"(\d)\. (\d\d?:)", r"\1 \2"),  # 24.01.2024. 14:05
)
# With a final point, these number the sections of a text.
_SECTION_NUMBER = r"^(?:\d\.\d\d?|\d\d?\.\d)\.\d\d\.$"


class RespeltDates(NamedTuple):
    """A column's texts, and the language from which any of them were translated."""

    texts: pa.Array
    language: str = ""


def may_be_local_dates(texts: pa.Array) -> bool:
    """Return whether at least half of some texts have the numbers that a date would have. It is a quick first test."""
    return len(texts) > 0 and bool(matches(texts, f"{_DAY_AND_YEAR}|{_MONTH_AND_YEAR}").mean() >= 0.5)


def respell_dates(texts: pa.Array, likely_language: str = "", *, are_dates: bool) -> RespeltDates:
    """Return the texts with each local date in a spelling that can be parsed. `are_dates` says that this is known.

    >>> texts = pa.array(["19 de julio de 2024", "24.01.2024.", "2024/07/19 4:10 PM GMT+5:30", "soon"])
    >>> respell_dates(texts, are_dates=True).texts.to_pylist()
    ['19 jul 2024', '24.01.2024', '2024/07/19 4:10 pm', 'soon']
    """
    is_odd = ~have_date_shapes(texts)
    is_odd[is_odd] = matches(texts.filter(is_odd), f"{_DAY_AND_YEAR}|{_MONTH_AND_YEAR}")
    is_odd[is_odd] = ~matches(texts.filter(is_odd), _SECTION_NUMBER)
    if not is_odd.any():
        return RespeltDates(texts)

    respelt = _apply(_BEFORE_TRANSLATING, pc.utf8_lower(texts.filter(is_odd)))
    language = ""
    is_left = ~have_date_shapes(respelt)
    if is_left.any():
        translated, language = _translate(respelt.filter(is_left), likely_language, are_dates)
        respelt = pc.replace_with_mask(respelt, is_left, _apply(_AFTER_TRANSLATING, translated))

    is_date = have_date_shapes(respelt)
    if not is_date.any():
        return RespeltDates(texts)
    is_changed = np.zeros(len(texts), dtype=bool)
    is_changed[is_odd] = is_date
    return RespeltDates(pc.replace_with_mask(texts, is_changed, respelt.filter(is_date)), language)


def _apply(replacements: Sequence[tuple[str, str]], texts: pa.Array) -> pa.Array:
    for pattern, replacement in replacements:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _translate(texts: pa.Array, likely_language: str, are_dates: bool) -> RespeltDates:
    """Return the texts with English for their words, if those are few and belong to the dates of some language."""
    words = languages.words_in(texts)
    are_full_dates = bool(matches(texts, _FULL_DATE).mean() > 0.5)
    # It takes two signs: a month's name, and either a day with a whole year or further months.
    has_months_as_numbers = bool(matches(texts, _DATE_OF_NUMBERS).mean() > 0.5)
    needs_several_months = not (are_dates or are_full_dates or has_months_as_numbers)
    if has_months_as_numbers:
        # Some languages have a letter for each weekday, but in "2024-01-05 E" it may as well name a shift.
        words = [word for word in words if len(word) > 1 or not word.isascii()]
    if not words or len(words) > _MOST_WORDS or (needs_several_months and len(words) < _FEWEST_MONTHS):
        return RespeltDates(texts)

    translation = languages.translate(
        words, likely_language, in_any_language=are_full_dates and not has_months_as_numbers
    )
    if needs_several_months and translation.n_months < _FEWEST_MONTHS:
        return RespeltDates(texts)
    return RespeltDates(languages.replace_words(texts, translation.english), translation.language)
