"""A linear model's terms, in the analyst's units."""

import math
from dataclasses import dataclass

from ndt_core.models.words.regions import is_flag
from ndt_core.models.words.sums import date_origin, feature_name, feature_notes, flag_words
from ndt_core.models.words.values import format_of, subject, value_text, with_unit
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

_TIME_STEPS = ((1, "second"), (60, "minute"), (3600, "hour"))
_DATE_STEPS = ((1, "day"), (30, "30 days"), (365, "365 days"))
_READABLE = 0.01  # a term is given for a step that moves the score by at least this


@dataclass(frozen=True)
class Term:
    """Add `weight` if `words` hold, or for each step that they name."""

    column: str
    words: str  # such as "if smoker is yes" or "for each 10 kg of weight"
    weight: float
    note: str = ""  # what a gap counts as, and any limits


def _per_step(feature: Feature, weight: float, encoder: Encoder, is_log_odds: bool) -> tuple[float, str]:
    """A step of the feature whose effect is easy to read, and the words for it."""
    name, shown = subject(feature.column, encoder), format_of(feature.column, encoder)
    if feature.role == "date" or (feature.role == "value" and shown.display != "number"):
        steps = _DATE_STEPS if feature.role == "date" else _TIME_STEPS
        step, unit = next((each for each in steps if abs(weight) * each[0] >= _READABLE), steps[-1])
        if feature.role == "date":
            return step, f"for each {unit} from {value_text(feature, date_origin(feature), encoder)} to {name}"
        return step, f"for each {unit} of {name}"
    if feature.role != "value":
        return 1, f"for each {feature_name(feature, encoder)}"
    power = math.log10(abs(weight))
    exponent = max(math.ceil(math.log10(_READABLE) - power), 0) if power < 0.5 or not is_log_odds else -math.ceil(power)
    size = 10.0 ** min(exponent, 300)
    return size, f"for each {with_unit(number(size), shown.unit)} of {name}"


def feature_terms(feature: Feature, weight: float, encoder: Encoder, is_log_odds: bool) -> list[Term]:
    column, name = feature.column, subject(feature.column, encoder)
    if is_flag(feature, encoder):
        return [Term(column, f"if {flag_words(feature, encoder)}", weight)]
    if feature.role in ("score", "set"):
        source = encoder.by_name[column]
        pairs = zip([*source.levels, "a new level", "missing"], feature.level_values(source).tolist(), strict=True)
        return [Term(column, f"if {name} is {level}", weight * value) for level, value in pairs if value]
    step, words = _per_step(feature, weight, encoder, is_log_odds)
    notes = [f"a gap counts as {value_text(feature, feature.fill, encoder, 6)}", *feature_notes(feature, encoder)]
    return [Term(column, words, weight * step, "; ".join(notes))]
