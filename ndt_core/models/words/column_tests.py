"""A test on one column in words.

A card says a test by the answers that stand on it, as in "tenure is 3 or more". A tree says it by its threshold, as in
"tenure > 2.5". In both, a missing cell passes only where the words say so.
"""

import math
from collections.abc import Sequence

from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest, column_test_of
from ndt_core.models.words.band_words import MISSING, group_words, question_title, stretch_words
from ndt_core.models.words.flags import ZERO_OR_ONE
from ndt_core.models.words.labels import labels_of
from ndt_core.models.words.values import CALENDAR, day, enclosed, item_words, one_of, subject, value_text
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input

_NOT_MISSING = "is not missing"
_FEW_LEVELS = 3  # which are listed, even if fewer levels fail the test
_MOST_LEVELS_ALWAYS_KNOWN = 4  # A column with more may be said by the levels that fail, even for known values only.


def card_phrase(test: ColumnTest, encoder: Encoder) -> str:
    """Return a test in the words of a card's answers, such as "tenure is 3 or more"."""
    bands = test.bands
    source = encoder.by_name[bands.column]
    known = test.known_answers
    is_one_group = len(test.passing) == 1 and bool(known) and known[0] < len(bands.groups)
    if is_one_group and source.format and source.format.item:
        return " or ".join(item_words(source, level) for level in bands.groups[known[0]])

    choices = []
    if bands.role != "set":
        choices = [stretch_words(bands, run[0], run[-1], encoder) for run in _runs(known)]
    elif known:
        choices = [_passing_levels_words(test, source)]
    if test.passes_gap:
        choices.append(MISSING)

    first, *others = choices or [""]
    phrase = f"{question_title(bands, encoder)} is {first}"
    if others:
        phrase += f" (or {', or '.join(others)})"
    return phrase


def _runs(answers: Sequence[int]) -> list[list[int]]:
    """Part rising numbers into runs of neighbours."""
    runs: list[list[int]] = []
    for answer in answers:
        if runs and runs[-1][-1] == answer - 1:
            runs[-1].append(answer)
        else:
            runs.append([answer])
    return runs


def _passing_levels_words(test: ColumnTest, source: Input) -> str:
    """Name the levels that pass, or those that fail if any other level passes."""
    passing: list[str] = []
    failing: list[str] = []
    for answer, group in enumerate(test.bands.groups):
        if answer in test.passing:
            passing += group
        else:
            failing += group
    if not test.passes_other_levels:
        return group_words(passing, source, one_of)
    if failing:
        return f"any level but {group_words(failing, source, enclosed)}"
    return "any level"


def tree_test(condition: Condition, encoder: Encoder, answer: bool = True) -> ColumnTest | None:
    """Return the test to be worded for an answer to a tree's condition, or None if the condition is a sum.

    A numeric column of 0 and 1 is tested by those two as levels, so such a test is for words and not for rows.
    """
    test = column_test_of(condition, encoder.by_name, answer)
    if test is None or test.role == "set" or encoder.by_name[test.column].levels != ZERO_OR_ONE:
        return test
    low, high = test.interval
    bands = Bands(test.column, "set", groups=tuple((level,) for level in ZERO_OR_ONE))
    passing = frozenset(value for value in (0, 1) if low < value <= high)
    return ColumnTest(bands, passing).with_gap(test.passes_gap)


def flag_test(feature: Feature, encoder: Encoder, answer: bool = True) -> ColumnTest:
    """Return the test that a flag is 1, or that it is 0 if `answer` is no."""
    test = tree_test(Condition((feature,), (1.0,), 0.5), encoder, answer)
    assert test is not None
    return test


def passing_places(test: ColumnTest) -> list[int]:
    """Return the places among its column's levels of those that pass a `tree_test`. A number has none."""
    return [answer for answer in test.known_answers if answer < len(test.bands.groups)]


def tree_phrase(test: ColumnTest, encoder: Encoder, known_only: bool = False) -> str:
    """Return a `tree_test` in words, such as "tenure > 2.5 (or missing)".

    With `known_only`, the words say nothing of where a gap or a new level goes.
    """
    source = encoder.by_name[test.column]
    places = passing_places(test)
    passes_gap = test.passes_gap
    passes_new = test.passes_other_levels
    if known_only:
        passes_gap = False
        # New levels may then go wherever that gives the shorter list.
        passes_new = 2 * len(places) > len(source.levels) > _MOST_LEVELS_ALWAYS_KNOWN

    if source.format and source.format.item and len(places) == 1:
        words = item_words(source, source.levels[places[0]])
        return f"{words} (or is missing)" if passes_gap else words

    # Say which known values pass.
    words = ""
    says_new = False
    if test.role != "set":
        words = _interval_words(test, encoder)
    elif places:
        words, says_new = _level_words(places, passes_new, source)

    # Add the other cells that pass.
    extras = []
    if passes_gap:
        extras.append(MISSING)
    if passes_new and not (says_new or known_only or source.is_yes_or_no):
        extras.append("new")

    name = subject(test.column, encoder)
    if not words and not extras:
        return f"{name} has no possible value"
    if not words:
        return f"{name} is {' or '.join(extras)}"
    if words == _NOT_MISSING and passes_gap:
        return f"{name} is anything"
    if extras:
        return f"{name} {words} (or {' or '.join(extras)})"
    return f"{name} {words}"


def _span(names: Sequence[str]) -> str:
    """Name some neighbouring levels, months or weekdays."""
    if len(names) < 3:
        return one_of(names)
    return f"{names[0]} to {names[-1]}"


def _level_words(places: Sequence[int], passes_new: bool, source: Input) -> tuple[str, bool]:
    """Word the levels at some places by the shorter side. Also tell whether those words take in new levels."""
    labels = labels_of(source, source.levels)
    inside = [labels[place] for place in places]
    passing = set(places)
    outside = [label for place, label in enumerate(labels) if place not in passing]

    are_neighbours = places[-1] - places[0] + 1 == len(places)
    if source.ordered and outside and are_neighbours and len(inside) > 1:
        if places[-1] == len(source.levels) - 1:
            return f"is at least {inside[0]}", False
        if places[0] == 0:
            return f"is at most {inside[-1]}", False
        return f"is {_span(inside)}", False
    if not outside:
        if passes_new or source.kind != "categorical":
            return _NOT_MISSING, True
        return "is a known level", False
    if len(inside) <= len(outside) or (len(inside) <= _FEW_LEVELS and not passes_new):
        return f"is {one_of(inside)}", False
    if not passes_new:
        return f"is any known level but {enclosed(outside)}", False
    negation = "not" if len(outside) == 1 else "none of"
    return f"is {negation} {enclosed(outside)}", True


def _interval_words(test: ColumnTest, encoder: Encoder) -> str:
    """Return what follows the column's name for a test on numbers or dates, or "" if no known value passes."""
    low, high = test.interval
    has_low = low > -math.inf
    has_high = high < math.inf
    if low >= high:
        return ""
    if not has_low and not has_high:
        return _NOT_MISSING

    if test.role in CALENDAR:
        names = [name for place, name in enumerate(CALENDAR[test.role], 1) if low < place <= high]
        preposition = "in" if test.role == "month" else "on"
        return f"falls {preposition} {_span(names)}" if names else ""
    if test.role == "hour":
        hours = [hour for hour in range(24) if low < hour <= high]
        return f"is from {hours[0]:02}:00 to {hours[-1]:02}:59" if hours else ""
    if test.role == "date":
        if not has_high:
            return f"is after {day(low)}"
        if not has_low:
            return f"is on or before {day(high)}"
        return f"is from {day(low + 1)} to {day(high)}"

    feature = Feature(test.column, "value")
    if not has_high:
        return f"> {value_text(feature, low, encoder)}"
    if not has_low:
        return f"≤ {value_text(feature, high, encoder)}"
    return f"is over {value_text(feature, low, encoder)} and up to {value_text(feature, high, encoder)}"


def flag_phrase(feature: Feature, encoder: Encoder, answer: bool = True) -> str:
    """Say that a flag is 1, or that it is 0 if `answer` is no."""
    return tree_phrase(flag_test(feature, encoder, answer), encoder)
