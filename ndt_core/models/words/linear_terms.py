"""A formula's terms, in the analyst's units."""

import math
from dataclasses import dataclass

from ndt_core.models.words.column_tests import flag_phrase
from ndt_core.models.words.flags import is_flag
from ndt_core.models.words.labels import labels_of
from ndt_core.models.words.sums import date_origin, feature_name, feature_notes, fill_text
from ndt_core.models.words.values import format_of, subject, value_text, with_unit
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

# Steps from the smallest to the largest, in seconds and in days.
_TIME_STEPS = ((1, "second"), (60, "minute"), (3600, "hour"))
_DATE_STEPS = ((1, "day"), (30, "30 days"), (365, "365 days"))
_READABLE = 0.01  # a term is given for a step that moves the score by at least this
_STEEP_POWER = 0.5  # Log-odds that move by 10 to this power for one unit are given for a part of a unit.
_LARGEST_EXPONENT = 300  # of a step, which must be a float


@dataclass(frozen=True)
class WordedTerm:
    """Add `weight` if `words` hold, or for each step that they name."""

    words: str  # such as "if smoker is yes" or "for each 10 kg of weight"
    weight: float
    note: str = ""  # what a gap counts as, and any limits


def word_term(feature: Feature, weight: float, encoder: Encoder, is_log_odds: bool) -> list[WordedTerm]:
    """Word one term of a formula. A category with a number for each level gets a line for each."""
    if is_flag(feature, encoder):
        return [WordedTerm(f"if {flag_phrase(feature, encoder)}", weight)]
    if feature.role in ("score", "set"):
        name = subject(feature.column, encoder)
        source = encoder.by_name[feature.column]
        labels = [*labels_of(source, source.levels), "a new level", "missing"]
        levels = zip(labels, feature.level_values(source).tolist(), strict=True)
        return [WordedTerm(f"if {name} is {level}", weight * value) for level, value in levels if value]
    step, words = _readable_step(feature, weight, encoder, is_log_odds)
    notes = [f"a gap counts as {fill_text(feature, encoder)}", *feature_notes(feature, encoder)]
    return [WordedTerm(f"for each {words}", weight * step, "; ".join(notes))]


def _readable_step(feature: Feature, weight: float, encoder: Encoder, is_log_odds: bool) -> tuple[float, str]:
    """Return a step of the feature whose effect is easy to read, and the words for that step."""
    name = subject(feature.column, encoder)
    if feature.role == "date":
        step, unit = _smallest_readable(_DATE_STEPS, weight)
        return step, f"{unit} from {value_text(feature, date_origin(feature), encoder)} to {name}"
    if feature.role != "value":
        return 1, feature_name(feature, encoder)
    shown = format_of(feature.column, encoder)
    if shown.display != "number":
        step, unit = _smallest_readable(_TIME_STEPS, weight)
        return step, f"{unit} of {name}"

    # Any other number goes by a power of ten.
    power = math.log10(abs(weight))
    if is_log_odds and power >= _STEEP_POWER:
        exponent = -math.ceil(power)
    else:
        exponent = max(math.ceil(math.log10(_READABLE) - power), 0)
    size = 10.0 ** min(exponent, _LARGEST_EXPONENT)
    return size, f"{with_unit(number(size), shown.unit)} of {name}"


def _smallest_readable(steps: tuple[tuple[int, str], ...], weight: float) -> tuple[int, str]:
    for size, unit in steps:
        if abs(weight) * size >= _READABLE:
            return size, unit
    return steps[-1]
