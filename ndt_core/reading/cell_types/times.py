"""Reads durations and times of day, such as 1:02:33 and 2:05 pm, as seconds."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import Context, Reading, mostly_parsed, note_strays
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.spellings import numbers
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.kinds import name_words
from ndt_core.wording import number_label

_CLOCK = (
    r"^(?P<minus>-)?(?:(?P<days>[0-9]{1,5}) days?,? )?(?P<first>[0-9]{1,6}):(?P<second>[0-5][0-9])"
    r"(?::(?P<third>[0-5][0-9]))?(?:[.,](?P<fraction>[0-9]{1,9}))?(?:[ \x{202f}]?(?P<half>[ap])\.?m\.?)?$"
)
_SPELT_OUT = (  # 1h 20min, and ISO 8601's PT1H20M
    r"^p?(?:(?P<days>[0-9]{1,5}) ?d(?:ays?)? ?)?t?(?:(?P<hours>[0-9]{1,6}) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<minutes>[0-9]{1,6}) ?m(?:ins?|inutes?)? ?)?(?:(?P<seconds>[0-9]{1,9}(?:\.[0-9]+)?) ?s(?:ecs?|econds?)?)?$"
)
_CLOCK_TEXT = re.compile(_CLOCK.replace(r"\x{202f}", "\u202f"))
_SPELT_OUT_TEXT = re.compile(_SPELT_OUT)

_HOUR_WORDS = {"hours", "hrs", "worked", "sleep", "slept", "flight", "overtime"}
_DURATION_WORDS = _HOUR_WORDS | {
    *("duration", "length", "elapsed", "wait", "waiting", "lap", "pace", "spent", "runtime", "minutes", "mins"),
    *("delay", "dauer", "handle", "talk", "hold", "taken"),
}
_CLOCK_WORDS = {"at", "start", "started", "end", "ended", "arrival", "arrived", "departure", "clock", "uhrzeit"}


def as_times(name: str, distinct: Distinct, forced: bool, context: Context) -> Reading | None:
    """The column in seconds, or None if it holds neither durations nor times of day."""
    style = context.learned or _find_style(name, distinct)
    if style is None or style.display == "number":
        return None
    gap = distinct.markers | context.declared_gaps(distinct)
    values = np.where(gap, np.nan, parse_times(distinct.texts, style.hours_first))
    parsed = ~np.isnan(values)
    stray = ~parsed & ~gap
    if not forced and not mostly_parsed(distinct, parsed, stray):
        return None
    what = "a duration" if style.display == "duration" else "a time of day"
    notes = note_strays(name, what, distinct, stray, context)
    if parsed.any():
        short = parsed & numbers.matches(distinct.texts, "^[^:]*:[^:]*$")  # the form that could be misread
        index = int((short if short.any() else parsed).argmax())
        unit = "seconds" + " after midnight" * (style.display == "time_of_day")
        words = f"Column $column is read as {what}<: $quoted[0] is $quoted[1]|, in> {unit}."
        quoted = distinct.texts[index].as_py(), number_label(values[index])
        notes.append(Notice("durations or times of day", words, name, quoted=quoted))
    found = ColumnFormat(display=style.display, hours_first=style.hours_first)
    return Reading(
        pd.Series(values[distinct.codes]), notes, distinct.tally(gap), format=found, unread=distinct.rows(stray)
    )


def parse_times(texts: pa.Array, hours_first: bool) -> Floats:
    """The seconds that each trimmed text stands for, or NaN. A bare number is seconds already.

    >>> parse_times(pa.array(["1:02:33", "14:05", "2:05 pm", "1h 20min", "90"]), hours_first=False).tolist()
    [3753.0, 845.0, 50700.0, 4800.0, 90.0]
    """
    texts = pc.utf8_lower(texts)
    values = numbers.parse_numbers(texts, ".")
    if hours_first:
        values[(values > 0) & (values < 60)] = np.nan  # beside 7:30, a bare 8 is hardly seconds
    if (fits := numbers.matches(texts, _CLOCK)).any():
        values[fits] = _clock_seconds(pc.extract_regex(texts.filter(fits), _CLOCK), hours_first)
    if (fits := numbers.matches(texts, _SPELT_OUT) & numbers.matches(texts, "[0-9]")).any():
        parts = pc.extract_regex(texts.filter(fits), _SPELT_OUT)
        sizes = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
        values[fits] = sum(size * numbers.captured(parts, part) for part, size in sizes.items())
    return values


def _clock_seconds(parts: pa.StructArray, hours_first: bool) -> Floats:
    first, second, third, days = (numbers.captured(parts, part) for part in ("first", "second", "third", "days"))
    has = {part: np.asarray(pc.not_equal(parts.field(part), "")) for part in ("minus", "days", "third", "half")}
    digits = np.asarray(pc.binary_length(parts.field("fraction")))
    fraction = numbers.captured(parts, "fraction") / 10.0**digits
    afternoon = np.asarray(pc.equal(parts.field("half"), "p"))
    first = np.where(has["half"] & (first <= 12), first % 12 + 12 * afternoon, first)
    in_hours = has["third"] | has["half"] | has["days"] | (hours_first & (digits == 0))
    seconds = np.where(in_hours, 3600 * first + 60 * second + third, 60 * first + second) + fraction
    return np.where(has["minus"], -1, 1) * (86_400 * days + seconds)


def _find_style(name: str, distinct: Distinct) -> ColumnFormat | None:
    """Whether the column holds durations or times of day, by its cells and its name. None if neither."""
    head = distinct.texts[:200].filter(~distinct.markers[:200])
    if not numbers.matches(head[:30], "[0-9](?::[0-9]| ?[A-Za-z]+ ?[0-9])").any():
        return None
    texts = [text.lower() for text in head.to_pylist()]
    clocks = [found for found in map(_CLOCK_TEXT.match, texts) if found]
    # "5m" alone may be metres or millions, so some cells have to give two units.
    spelt = [sum(map(bool, found.groups())) for found in map(_SPELT_OUT_TEXT.match, texts) if found]
    if len(clocks) + len(spelt) * (max(spelt, default=0) > 1) < len(texts) / 2:
        return None
    words = set(name_words(name))
    if _are_times_of_day(clocks, words):
        return ColumnFormat(display="time_of_day", hours_first=True)
    mixed = len({bool(clock["third"]) for clock in clocks}) > 1  # as players show 14:05 beside 1:02:33
    return ColumnFormat(display="duration", hours_first=bool(words & _HOUR_WORDS) and not mixed)


def _are_times_of_day(clocks: list[re.Match[str]], words: set[str]) -> bool:
    if any(clock["half"] for clock in clocks):
        return True
    if not clocks or words & _DURATION_WORDS:
        return False
    if any(clock["minus"] or clock["days"] or int(clock["first"]) > 24 for clock in clocks):
        return False
    if any(clock["fraction"] and not clock["third"] for clock in clocks):
        return False
    full = [clock for clock in clocks if clock["third"]] or clocks
    return bool(words & _CLOCK_WORDS or np.median([int(clock["first"]) for clock in full]) >= 6)
