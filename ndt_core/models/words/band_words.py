"""The title and the answers of a card's question."""

import math
from collections.abc import Callable, Sequence

from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.words.labels import labels_of
from ndt_core.models.words.values import CALENDAR, day, either, subject, value_text
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input

MISSING = "missing"
OTHER_LEVEL = "any other level"
_LONGEST_ORDERED_LIST = 3  # levels. More neighbouring levels than this are given by their ends.
_EDGE_DIGITS = 15


def question_title(bands: Bands, encoder: Encoder) -> str:
    """Return what a question is about, such as "tenure" or "month of signup"."""
    name = subject(bands.column, encoder)
    if bands.role in ("month", "weekday", "hour"):
        return f"{bands.role} of {name}"
    return name


def answer_words(bands: Bands, encoder: Encoder) -> list[str]:
    """Return each answer as it stands on a card."""
    if bands.role == "set":
        source = encoder.by_name[bands.column]
        groups = [group_words(group, source, either) for group in bands.groups]
        return [*groups, OTHER_LEVEL, MISSING]
    known = [stretch_words(bands, answer, answer, encoder) for answer in range(bands.gap_answer)]
    return [*known, gap_words(encoder.by_name[bands.column])]


def gap_words(source: Input) -> str:
    """Return the answer of a column's gaps, which names any codes that were found to stand for one."""
    if source.format is None or not source.format.found_codes or source.format.is_of_codes:
        return MISSING
    return f"{MISSING} or coded {either(source.format.found_codes)}"


def group_words(levels: Sequence[str], source: Input, write_list: Callable[[Sequence[str]], str]) -> str:
    """Name some levels in the column's order."""
    places = sorted(source.levels.index(level) for level in levels)
    names = labels_of(source, [source.levels[place] for place in places])
    are_neighbours = places[-1] - places[0] + 1 == len(places)
    if source.ordered and are_neighbours and len(places) > _LONGEST_ORDERED_LIST:
        return f"from {names[0]} up to and including {names[-1]}"
    return write_list(names)


def stretch_words(bands: Bands, first: int, last: int, encoder: Encoder) -> str:
    """Word the bands from `first` to `last` as one. They hold the values from `low` up to just under `high`."""
    ends = (-math.inf, *bands.edges, math.inf)
    low = ends[first]
    high = ends[last + 1]
    if low == -math.inf and high == math.inf:
        return "any value"
    if bands.role in CALENDAR:
        names = [name for place, name in enumerate(CALENDAR[bands.role], 1) if low <= place < high]
        if not names:
            return "none"
        return either(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"
    if bands.role == "hour":
        return f"{max(low, 0):02.0f}:00 to {min(high, 24) - 1:02.0f}:59"
    if bands.role == "date":
        if low == -math.inf:
            return f"before {day(high)}"
        if high == math.inf:
            return f"{day(low)} or later"
        return f"{day(low)} to {day(high - 1)}"
    return _number_band_words(bands, low, high, encoder)


def _number_band_words(bands: Bands, low: float, high: float, encoder: Encoder) -> str:
    def text(value: float) -> str:
        return value_text(Feature(bands.column, bands.role), value, encoder, _EDGE_DIGITS)

    has_low = low > -math.inf
    has_high = high < math.inf

    # An edge that was typed as "over" or "up to" some value is given back in those words.
    over = just_below(low) if has_low else None
    up_to = just_below(high) if has_high else None
    if up_to == low:
        return text(low)
    if over is not None or up_to is not None:
        limits = []
        if over is not None:
            limits.append(f"over {text(over)}")
        elif has_low:
            limits.append(f"at least {text(low)}")
        if up_to is not None:
            limits.append(f"up to {text(up_to)}")
        elif has_high:
            limits.append(f"under {text(high)}")
        return " and ".join(limits)

    if not has_high:
        return text(low) if bands.manner == "flag" else f"{text(low)} or more"
    holds_whole_numbers = bands.manner != "measure"
    if holds_whole_numbers and max(low, 0) == high - 1:
        return text(high - 1)
    if not has_low:
        return f"under {text(high)}"
    if holds_whole_numbers:
        return f"{text(low)} to {text(high - 1)}"
    return f"{text(low)} to under {text(high)}"
