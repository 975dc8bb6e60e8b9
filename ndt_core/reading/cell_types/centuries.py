"""Settles the century of years that have two digits."""

from datetime import date

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.reading.spellings.dates import Dates
from ndt_core.tables.kinds import name_words

_BIRTHS = ("birth", "born", "dob", "geb", "naiss", "nacim", "nasc")
_ENDS = ("due", "expir", "matur", "until", "end", "renew", "fällig", "ablauf")
_LARGEST_STEP, _FURTHEST = 5, 45  # years


def likely_century(name: str, years: Ints) -> int:
    """The first of the hundred years. Dates lie in the past, but for years that go on from the present without a break.

    If those would go on for very long, they are the past too. The column's name may settle it.
    """
    now, words = date.today().year, name_words(name)
    if any(word.startswith(_BIRTHS) for word in words):
        return now - 99
    if any(word.startswith(_ENDS) for word in words):
        return now - 99 + _FURTHEST
    ahead = np.unique([0, *(years - now) % 100])
    last = int(ahead[np.argmax(np.diff(ahead, append=1000) > _LARGEST_STEP)])
    return now - 99 + last * (last <= _FURTHEST)


def century_around(moments: Dates) -> int | None:
    """A century for later files, which holds these dates and leaves room on both sides. It gives none away."""
    if not len(known := moments[~np.isnat(moments)]):
        return None
    first, last = (np.quantile(known.astype("datetime64[Y]").astype(int), [0.001, 0.999]) + 1970).tolist()
    start = first - (95 - (last - first)) / 2 if last - first < 90 else last - 92
    return int(np.clip(5 * (start // 5), 1000, 2900))
