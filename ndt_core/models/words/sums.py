"""A condition on several columns, in the plainest form that is exactly the same: and/or, points, or a sum."""

import math

from ndt_core.models.condition import Condition
from ndt_core.models.words.column_tests import flag_phrase, flag_test, passing_places, tree_phrase
from ndt_core.models.words.flag_sums import flag_sum_words
from ndt_core.models.words.flags import is_flag
from ndt_core.models.words.labels import labels_of
from ndt_core.models.words.values import either, format_of, subject, value_text
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

_OR_NEW = " (or new)"
_NOTE_DIGITS = 6
_THRESHOLD_DIGITS = 12
_SMALLEST_WEIGHT = 0.001  # A term with a smaller one is divided by a power of 1,000.


def date_origin(feature: Feature) -> float:
    """Return the day from which a date is counted in a sum: its fill, which lies among the analyst's own dates."""
    if feature.role == "date":
        return float(math.floor(feature.fill))
    return 0.0


def feature_name(feature: Feature, encoder: Encoder) -> str:
    """Say what a feature's number is, once `date_origin` has been taken from it."""
    if feature.role == "set" or is_flag(feature, encoder):
        return flag_phrase(feature, encoder)
    name = subject(feature.column, encoder)
    if feature.role == "date":
        return f"days from {value_text(feature, date_origin(feature), encoder)} to {name}"
    if feature.role == "value":
        shown = format_of(feature.column, encoder)
        units = {"number": shown.unit, "duration": "seconds", "time_of_day": "seconds after midnight"}
        unit = units[shown.display]
        return f"{name} in {unit}" if unit else name
    if feature.role == "code":
        return f"step of {name}"
    return f"{feature.role} of {name}"


def fill_text(feature: Feature, encoder: Encoder) -> str:
    """Write what a gap counts as."""
    return value_text(feature, feature.fill, encoder, _NOTE_DIGITS)


def feature_notes(feature: Feature, encoder: Encoder, limits: bool = True) -> list[str]:
    """Return what else a reader needs to work a feature out, apart from its fill: limits, or the levels' numbers."""
    name = subject(feature.column, encoder)
    if feature.role in ("code", "score"):
        source = encoder.by_name[feature.column]
        labels = [*labels_of(source, source.levels), "a new level"]
        levels = zip(labels, feature.level_values(source)[:-1], strict=True)
        numbers = ", ".join(f"{level} is {number(value, 4)}" for level, value in levels)
        return [f"in {name}, {numbers}"]
    if feature.role == "weekday":
        return ["Monday is 1"]

    ends = [value_text(feature, end, encoder, _NOTE_DIGITS) for end in (feature.low, feature.high) if end is not None]
    if not limits or not ends:
        return []
    if feature.high is None:
        return [f"{name} is held at {ends[0]} or more"]
    if feature.low is None:
        return [f"{name} is held at {ends[0]} or less"]
    return [f"{name} is held within {ends[0]} to {ends[1]}"]


def _flag_term(feature: Feature, encoder: Encoder) -> tuple[str, str]:
    """Word a flag as a term of a sum. The other cells that make it true come apart, as they would clutter the sum."""
    test = flag_test(feature, encoder)
    words = tree_phrase(test, encoder)
    if not passing_places(test):
        return words, ""
    without_gap = tree_phrase(test.with_gap(False), encoder)
    other_cells = []
    if words != without_gap:
        other_cells.append("a gap")
    if without_gap.endswith(_OR_NEW):
        other_cells.append("a new level")
    return without_gap.removesuffix(_OR_NEW), " or ".join(other_cells)


def sum_notes(condition: Condition, encoder: Encoder, limits: bool = True) -> str:
    """Say what a gap counts as in each term of a sum, with the features' other notes. And/or and points need none."""
    if flag_sum_words(condition, encoder, True):
        return ""
    values_by_cell: dict[str, list[str]] = {"a gap": []}
    other_notes = []
    for feature in condition.features:
        name = subject(feature.column, encoder)
        if is_flag(feature, encoder):
            _, other_cells = _flag_term(feature, encoder)
            if other_cells:
                values_by_cell.setdefault(other_cells, []).append(f"true in {name}")
        else:
            values_by_cell["a gap"].append(f"{fill_text(feature, encoder)} in {name}")
            other_notes += feature_notes(feature, encoder, limits)
    gap_notes = [f"{cell} counts as {either(values, 'and')}" for cell, values in values_by_cell.items() if values]
    return "; ".join(dict.fromkeys([*gap_notes, *other_notes]))


def _term_text(feature: Feature, size: float, encoder: Encoder) -> str:
    """Write a term without its sign, such as `tenure` or `0.03·[Contract is Two year]`."""
    name = feature_name(feature, encoder)
    if is_flag(feature, encoder):
        name = f"[{_flag_term(feature, encoder)[0]}]"
    elif 0 < size < _SMALLEST_WEIGHT:
        divisor = 1000.0 ** (math.ceil(-math.log10(size) / 3) - 1)
        name = f"({name} / {divisor:,.0f})"
        size *= divisor
    elif feature.role == "date":
        name = f"({name})"
    if size == 1:
        return name
    return f"{number(size)}·{name}"


def shown_threshold(condition: Condition) -> float:
    """Return the threshold of a sum as it is written, in which dates count from their origins."""
    terms = zip(condition.coefficients, condition.features, strict=True)
    shift = sum(coefficient * date_origin(feature) for coefficient, feature in terms)
    if not shift:
        return condition.threshold
    # The subtraction leaves noise in the digits beyond those of the shift.
    return round(condition.threshold - shift, _THRESHOLD_DIGITS - math.ceil(math.log10(abs(shift))))


def sum_parts(condition: Condition, encoder: Encoder, answer: bool, grouped: bool = False) -> list[str]:
    """Word a sum in pieces between which a line may break. `grouped` makes it safe to join to others by "and"."""
    flag_words = flag_sum_words(condition, encoder, answer)
    if flag_words is not None:
        if grouped and flag_words.joined_by != "and":
            return flag_words.bracketed()
        return flag_words.parts

    parts: list[str] = []
    for feature, coefficient in zip(condition.features, condition.coefficients, strict=True):
        text = _term_text(feature, abs(coefficient), encoder)
        if coefficient < 0:
            text = f"− {text}"
        elif parts:
            text = f"+ {text}"
        parts.append(text)
    comparison = ">" if answer else "≤"
    return [*parts, f"{comparison} {number(shown_threshold(condition))}"]
