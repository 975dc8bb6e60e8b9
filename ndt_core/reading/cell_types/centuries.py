"""Settles the century of years that have two digits. A century is given by the first of its hundred years."""

from datetime import date

import numpy as np

from ndt_core.arrays import Ints, Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.spellings import dates
from ndt_core.tables.kinds import name_words

# How a word of the column's name starts if its dates lie in the past, and if they may lie far ahead.
_BIRTH_STEMS = ("birth", "born", "dob", "geb", "naiss", "nacim", "nasc", "född", "fødsel", "urodz")
_DEADLINE_STEMS = (
    *("due", "expir", "matur", "until", "end", "renew", "deadline", "fällig", "ablauf", "verfall"),
    *("verval", "échéance", "echeance", "vencim", "caduc", "scadenz", "validade"),
)
# "Valid to" and its like name a deadline by two words.
_VALID_STEMS = ("valid", "válid", "valab", "gültig", "gueltig", "geldig", "good", "cover", "lease", "contract")
_UP_TO_WORDS = {"to", "till", "thru", "through", "bis", "tot", "hasta", "jusqu", "até", "fino"}
# Their starts are those of "Geburt", but they are no births.
_OTHER_STEMS = ("gebucht", "gebühr", "gebiet", "gebäude", "gebruik")

_EARLIEST_CENTURY_OF_DEADLINES = 1950

# In years.
_LARGEST_STEP = 5
_FURTHEST_AHEAD = 45
_RECENT_PAST = 30


def chosen_century(name: str, context: ReadingContext) -> int | None:
    """Return the century that the analyst set for a column, if any.

    One that is set for the whole file and reaches far ahead is meant for its deadlines, and spares its births.
    """
    if context.own_century:
        return context.own_century
    century = context.options.century
    if century and century >= _EARLIEST_CENTURY_OF_DEADLINES and _is_name_of_births(name):
        return None
    return century


def settle_century(
    name: str, distinct: DistinctTexts, is_gap: Mask, day_first: bool, context: ReadingContext
) -> tuple[int, list[Notice]]:
    """Return the century by the analyst's word, a model's training or the column, with a notice if it is a guess.

    A guess goes unremarked if it puts every year in the recent past.
    """
    chosen = chosen_century(name, context)
    if chosen:
        return chosen, []
    if context.learned and context.learned.century:
        return context.learned.century, []
    years = dates.two_digit_years(distinct.texts, day_first)
    indices = np.flatnonzero((years >= 0) & ~is_gap)
    if not len(indices):
        return dates.USUAL_CENTURY, []
    century = _guess_century(name, years[indices])

    # The year that is furthest from the middle of the recent past serves as the example.
    this_year = date.today().year
    full_years = century + (years[indices] - century) % 100
    furthest = int(np.abs(full_years - (this_year - _RECENT_PAST // 2)).argmax())
    if this_year - _RECENT_PAST <= full_years[furthest] <= this_year:
        return century, []
    template = (
        f"Column $column has years of two digits, which are taken to lie from {century} to {century + 99}"
        "<: $quoted[0] is in $quoted[1]>. If that is wrong, set the century of this column."
    )
    example = distinct.texts[int(indices[furthest])].as_py()
    return century, [Notice("years of two digits", template, name, quoted=(example, str(full_years[furthest])))]


def _guess_century(name: str, years: Ints) -> int:
    """Return the likely century of these years of two digits.

    Dates lie in the past, but for years that go on from the present without a break. If those would go on for very
    long, they are the past too. The column's name may settle it.
    """
    this_year = date.today().year
    all_in_the_past = this_year - 99
    if _is_name_of_births(name):
        return all_in_the_past
    if _is_name_of_deadlines(name):
        return all_in_the_past + _FURTHEST_AHEAD

    # Take every year to lie ahead, and walk from the present to the first break.
    years_ahead = np.unique([0, *(years - this_year) % 100])
    is_before_a_break = np.diff(years_ahead, append=np.inf) > _LARGEST_STEP
    reach = int(years_ahead[is_before_a_break.argmax()])
    if reach > _FURTHEST_AHEAD:
        return all_in_the_past
    return all_in_the_past + reach


def _is_name_of_births(name: str) -> bool:
    return any(word.startswith(_BIRTH_STEMS) and not word.startswith(_OTHER_STEMS) for word in name_words(name))


def _is_name_of_deadlines(name: str) -> bool:
    words = name_words(name)
    if any(word.startswith(_DEADLINE_STEMS) for word in words):
        return True
    return any(word.startswith(_VALID_STEMS) for word in words) and not _UP_TO_WORDS.isdisjoint(words)


def century_around(moments: dates.Dates) -> int | None:
    """Return a century for later files, which holds these dates and leaves room on both sides.

    It is rounded down to five years, so that it gives no row's date away. Without any date, there is none.
    """
    present = moments[~np.isnat(moments)]
    if not len(present):
        return None
    years_since_1970 = present.astype("datetime64[Y]").astype(int)
    first, last = (np.quantile(years_since_1970, [0.001, 0.999]) + 1970).tolist()

    # The rounding takes up to 5 years from the end, which leaves 95 to share out. If the dates span nearly all of
    # them, the latest ones are kept inside.
    span = last - first
    start = first - (95 - span) / 2 if span < 90 else last - 92
    rounded = 5 * (start // 5)
    return int(np.clip(rounded, 1000, 2900))  # the range that the option `century` allows
