"""A condition on several columns, in the plainest form that is exactly the same: and/or, points, or a sum."""

import math
from dataclasses import replace
from itertools import combinations

from ndt_core.models.condition import Condition
from ndt_core.models.words.regions import flag_region, is_flag, region_words
from ndt_core.models.words.values import either, format_of, subject, value_text
from ndt_core.numerals import number, signed
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

_MOST_FLAGS = 8  # the truth table doubles with each
_OR_NEW = " (or new)"
_Ways = list[frozenset[int]]  # each is a smallest set of tests that is enough


def flag_words(feature: Feature, encoder: Encoder, answer: bool = True) -> str:
    return region_words(flag_region(feature, encoder, answer), encoder)


def date_origin(feature: Feature) -> float:
    """The day from which a date is counted in a sum: its fill, which lies among the analyst's own dates."""
    return float(math.floor(feature.fill)) if feature.role == "date" else 0.0


def feature_name(feature: Feature, encoder: Encoder) -> str:
    """What the feature's number is, once `date_origin` has been taken from it."""
    name = subject(feature.column, encoder)
    if feature.role in ("set", "gap") or is_flag(feature, encoder):
        return flag_words(feature, encoder)
    if feature.role == "date":
        return f"days from {value_text(feature, date_origin(feature), encoder)} to {name}"
    if feature.role == "value":
        shown = format_of(feature.column, encoder)
        unit = {"number": shown.unit, "duration": "seconds", "time_of_day": "seconds after midnight"}[shown.display]
        return f"{name} in {unit}" if unit else name
    return f"{'step' if feature.role == 'code' else feature.role} of {name}"


def feature_notes(feature: Feature, encoder: Encoder, limits: bool = True) -> list[str]:
    """What else a reader needs to work the feature out, apart from its fill: limits, and the numbers for levels."""
    name, source = subject(feature.column, encoder), encoder.by_name[feature.column]
    if feature.role in ("code", "score"):
        pairs = zip([*source.levels, "a new level"], feature.level_values(source), strict=False)
        return [f"in {name}, {', '.join(f'{level} is {number(value, 4)}' for level, value in pairs)}"]
    if feature.role == "weekday":
        return ["Monday is 1"]
    if not limits or (feature.low is None and feature.high is None):
        return []
    low, high = (None if end is None else value_text(feature, end, encoder, 6) for end in (feature.low, feature.high))
    span = f"within {low} to {high}" if low and high else f"at {low} or more" if low else f"at {high} or less"
    return [f"{name} is held {span}"]


def _bracket(feature: Feature, encoder: Encoder) -> tuple[str, str]:
    """A flag's words as a term of a sum, and which other cells make it true, as they would clutter the sum."""
    region = flag_region(feature, encoder)
    if not region.places:
        return region_words(region, encoder), ""
    words, bare = region_words(region, encoder), region_words(replace(region, gap=False), encoder)
    others = ["a gap"] * (words != bare) + ["a new level"] * bare.endswith(_OR_NEW)
    return bare.removesuffix(_OR_NEW), " or ".join(others)


def sum_notes(condition: Condition, encoder: Encoder, limits: bool = True) -> str:
    """What a gap counts as in each term of a sum, and the features' other notes. And/or and points need none."""
    if _flag_parts(condition, encoder, True):
        return ""
    notes: dict[str, list[str]] = {"a gap": []}
    measured = [each for each in condition.features if not is_flag(each, encoder)]
    for each in condition.features:
        name = subject(each.column, encoder)
        if each in measured:
            notes["a gap"].append(f"{value_text(each, each.fill, encoder, 6)} in {name}")
        elif others := _bracket(each, encoder)[1]:
            notes.setdefault(others, []).append(f"true in {name}")
    gaps = [f"{what} counts as {either(values, 'and')}" for what, values in notes.items() if values]
    return "; ".join(
        dict.fromkeys([*gaps, *(note for each in measured for note in feature_notes(each, encoder, limits))])
    )


def term_texts(condition: Condition, encoder: Encoder) -> list[str]:
    """Each term with its sign, such as `tenure` and `− 0.03·[Contract is Two year]`."""
    texts: list[str] = []
    for feature, coefficient in zip(condition.features, condition.coefficients, strict=True):
        name, size = feature_name(feature, encoder), abs(coefficient)
        if is_flag(feature, encoder):
            name = f"[{_bracket(feature, encoder)[0]}]"
        elif 0 < size < 0.001:
            divisor = 1000.0 ** (math.ceil(-math.log10(size) / 3) - 1)
            name, size = f"({name} / {divisor:,.0f})", size * divisor
        elif feature.role == "date":
            name = f"({name})"
        sign = "− " if coefficient < 0 else "+ " if texts else ""
        texts.append(f"{sign}{'' if size == 1 else f'{number(size)}·'}{name}")
    return texts


def shown_threshold(condition: Condition) -> float:
    """The threshold of the sum that `term_texts` writes, in which dates count from their origins."""
    terms = zip(condition.coefficients, condition.features, strict=True)
    shift = sum(coefficient * date_origin(feature) for coefficient, feature in terms)
    return round(condition.threshold - shift, 12 - math.ceil(math.log10(abs(shift)))) if shift else condition.threshold


def _ways_to_pass(condition: Condition, wanted: list[bool], answer: bool) -> _Ways:
    """The smallest sets of flags that give `answer` when they, and no others, have their `wanted` values."""
    ways: _Ways = []
    places = range(len(wanted))
    for way in (frozenset(way) for size in range(len(wanted) + 1) for way in combinations(places, size)):
        total = 0.0
        for place, coefficient in enumerate(condition.coefficients):  # from the left, to round as the model does
            total += coefficient * ((place in way) == wanted[place])
        if (total > condition.threshold) == answer and not any(smaller <= way for smaller in ways):
            ways.append(way)
    return ways


def _bracketed(parts: list[str]) -> list[str]:
    return parts if len(parts) == 1 else [f"[{parts[0]}", *parts[1:-1], f"{parts[-1]}]"]


def _logic(ways: _Ways, tests: list[str]) -> tuple[list[str], str] | None:
    """`ways` in words that name each test once, with the outermost joining word. None if there are no such words."""
    used = sorted(frozenset().union(*ways))
    needed, alone = frozenset.intersection(*ways), frozenset().union(*(way for way in ways if len(way) == 1))
    if needed or alone:
        word = "and" if needed else "or"
        rest = [way - needed for way in ways if way != needed] if needed else [way for way in ways if len(way) > 1]
        groups = [[tests[place]] for place in sorted(needed or alone)]
        if rest:
            if (inner := _logic(rest, tests)) is None:
                return None
            groups.append(_bracketed(inner[0]))
        later = [part for first, *others in groups[1:] for part in (f"{word} {first}", *others)]
        return [*groups[0], *later], word
    size = len(ways[0])
    if len(ways) == math.comb(len(used), size) and all(len(way) == size for way in ways):
        return [f"at least {size} of:", *(f"{tests[place]};" for place in used[:-1]), tests[used[-1]]], "of"
    return None


def _flag_parts(condition: Condition, encoder: Encoder, answer: bool) -> tuple[list[str], str] | None:
    """A sum of flags as and/or, or else as whole points. None if it is neither."""
    terms = list(zip(condition.coefficients, condition.features, strict=True))
    if not all(is_flag(feature, encoder) for _, feature in terms):
        return None
    if len(terms) <= _MOST_FLAGS:
        wanted = [(coefficient > 0) == answer for coefficient, _ in terms]
        ways = _ways_to_pass(condition, wanted, answer)
        if not ways or not ways[0]:
            return ["always" if ways else "never"], "and"
        tests = [flag_words(feature, encoder, value) for (_, feature), value in zip(terms, wanted, strict=True)]
        if found := _logic(ways, tests):
            return found
    if not all(float(coefficient).is_integer() for coefficient, _ in terms):
        return None
    # A point lost where a flag is true is a point won where it is false, so that all points are positive.
    points = [f"{signed(abs(weight))} if {flag_words(feature, encoder, weight > 0)}" for weight, feature in terms]
    mark = math.floor(condition.threshold) + 1 - sum(min(weight, 0) for weight, _ in terms)
    heading = f"{'at least' if answer else 'under'} {number(mark)} points from:"
    return [heading, *(f"{text};" for text in points[:-1]), points[-1]], "of"


def sum_parts(condition: Condition, encoder: Encoder, answer: bool, grouped: bool = False) -> list[str]:
    """The condition in pieces between which a line may break. `grouped` makes it safe to join to others by "and"."""
    if found := _flag_parts(condition, encoder, answer):
        parts, word = found
        return _bracketed(parts) if grouped and word != "and" else parts
    return [*term_texts(condition, encoder), f"{'>' if answer else '≤'} {number(shown_threshold(condition))}"]
