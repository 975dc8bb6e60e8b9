"""Reads a column of texts as durations or times of day, and decides which of the two it holds."""

import re

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.cell_types.strays import notices_of_strays, strays_are_slips
from ndt_core.reading.spellings import times
from ndt_core.reading.spellings.patterns import matches
from ndt_core.tables.column_format import ColumnFormat, Display
from ndt_core.tables.kinds import name_words
from ndt_core.wording import number_label

# Words of a column's name. Under the first, a duration such as 7:30 is hours and minutes.
_HOUR_WORDS = {"hours", "hrs", "worked", "sleep", "slept", "flight", "overtime"}
_DURATION_WORDS = _HOUR_WORDS | {
    *("duration", "length", "elapsed", "wait", "waiting", "lap", "pace", "spent", "runtime", "minutes", "mins"),
    *("delay", "dauer", "handle", "talk", "hold", "taken"),
}
_TIME_OF_DAY_WORDS = {"at", "start", "started", "end", "ended", "arrival", "arrived", "departure", "clock", "uhrzeit"}

_HINT_OF_A_TIME = "[0-9](?::[0-9]| ?[A-Za-z]+ ?[0-9])"  # the "4:0" of 14:05, or the "1h 2" of 1h 20min
_ONE_COLON = "^[^:]*:[^:]*$"  # 14:05
_EARLIEST_USUAL_HOUR = 6

_WHAT_IT_IS = {"duration": "a duration", "time_of_day": "a time of day"}
_UNITS = {"duration": "seconds", "time_of_day": "seconds after midnight"}


def read_as_times(name: str, distinct: DistinctTexts, context: ReadingContext, *, forced: bool) -> ColumnReading | None:
    """Read a column as seconds, or return None if it holds neither durations nor times of day.

    If `forced`, any number of its cells may be strays.
    """
    style = context.learned or _find_style(name, distinct)
    if style is None or style.display == "number":
        return None
    is_gap = distinct.is_marker | context.declared_gaps(distinct)
    seconds = np.where(is_gap, np.nan, times.parse_times(distinct.texts, style.hours_first))
    is_parsed = ~np.isnan(seconds)
    is_stray = ~is_parsed & ~is_gap
    if not forced and not strays_are_slips(distinct, is_parsed, is_stray):
        return None

    notices = notices_of_strays(name, _WHAT_IT_IS[style.display], distinct, is_stray, context)
    if is_parsed.any():
        notices.append(_example_notice(name, distinct, seconds, style.display))
    return ColumnReading(
        pd.Series(seconds[distinct.codes]),
        notices,
        gaps=distinct.tally(is_gap),
        format=ColumnFormat(display=style.display, hours_first=style.hours_first),
        unread=distinct.rows_with(is_stray),
    )


def _example_notice(name: str, distinct: DistinctTexts, seconds: Floats, display: Display) -> Notice:
    """Return the notice that shows how one cell was read: if there is one, a cell that could be misread."""
    is_parsed = ~np.isnan(seconds)
    could_be_misread = is_parsed & matches(distinct.texts, _ONE_COLON)
    candidates = could_be_misread if could_be_misread.any() else is_parsed
    index = int(candidates.argmax())
    template = f"Column $column is read as {_WHAT_IT_IS[display]}<: $quoted[0] is $quoted[1]|, in> {_UNITS[display]}."
    quoted = (distinct.texts[index].as_py(), number_label(seconds[index]))
    return Notice("durations or times of day", template, name, quoted=quoted)


def _find_style(name: str, distinct: DistinctTexts) -> ColumnFormat | None:
    """Return the format of a column of durations or times of day, by its cells and its name, or None for any other."""
    head = distinct.head(200, without=distinct.is_marker)
    if not matches(head[:30], _HINT_OF_A_TIME).any():
        return None

    # At least half of the texts have to be times.
    texts = [text.lower() for text in head.to_pylist()]
    clocks = [match for match in map(times.CLOCK.match, texts) if match]
    with_units = [match for match in map(times.WITH_UNITS.match, texts) if match]
    n_times = len(clocks)
    # "5m" alone may be metres or millions, so some cells have to give two units.
    if any(_count_units(match) > 1 for match in with_units):
        n_times += len(with_units)
    if n_times < len(texts) / 2:
        return None

    words = set(name_words(name))
    if _are_times_of_day(clocks, words):
        return ColumnFormat(display="time_of_day", hours_first=True)
    # Players show 14:05 beside 1:02:33, and there the shorter form has no hours.
    mixes_two_and_three_parts = len({bool(clock["third"]) for clock in clocks}) > 1
    hours_first = bool(words & _HOUR_WORDS) and not mixes_two_and_three_parts
    return ColumnFormat(display="duration", hours_first=hours_first)


def _count_units(match: re.Match[str]) -> int:
    return sum(1 for amount in match.groups() if amount)


def _are_times_of_day(clocks: list[re.Match[str]], words_of_name: set[str]) -> bool:
    """Return whether texts such as 14:05 are times of day rather than durations."""
    if any(clock["half"] for clock in clocks):  # am or pm
        return True
    if not clocks or words_of_name & _DURATION_WORDS:
        return False
    if any(clock["minus"] or clock["days"] or int(clock["first"]) > 24 for clock in clocks):
        return False
    if any(clock["fraction"] and not clock["third"] for clock in clocks):  # 14:05.3
        return False
    if words_of_name & _TIME_OF_DAY_WORDS:
        return True
    # Only a time of three parts surely starts with hours, so those decide if there are any.
    with_hours = [clock for clock in clocks if clock["third"]] or clocks
    return bool(np.median([int(clock["first"]) for clock in with_hours]) >= _EARLIEST_USUAL_HOUR)
