"""A condition on several columns, in the plainest form that is exactly the same: and/or, points, or a sum."""

import math
from itertools import combinations

from ndt_core.models.condition import Condition
from ndt_core.models.words.regions import flag_region, is_flag, region_words
from ndt_core.models.words.values import either, format_of, number, signed, subject, value_text
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature

_MOST_FLAGS = 8  # the truth table doubles with each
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


def feature_notes(feature: Feature, encoder: Encoder) -> list[str]:
    """What else a reader needs to work the feature out, apart from its fill: limits, and the numbers for levels."""
    name, source = subject(feature.column, encoder), encoder.by_name[feature.column]
    if feature.role in ("code", "score"):
        pairs = zip([*source.levels, "a new level"], feature.level_values(source), strict=False)
        return [f"in {name}, {', '.join(f'{level} is {number(value, 4)}' for level, value in pairs)}"]
    if feature.role == "weekday":
        return ["Monday is 1"]
    ends = [("no less", feature.low), ("no more", feature.high)]
    limits = [f"{word} than {value_text(feature, end, encoder, 6)}" for word, end in ends if end is not None]
    return [f"{name} counts as {' and '.join(limits)}"] if limits and not is_flag(feature, encoder) else []


def sum_notes(condition: Condition, encoder: Encoder) -> str:
    """What a gap counts as in each term that is not a flag, and then the features' other notes."""
    features = [each for each in condition.features if not is_flag(each, encoder)]
    fills = [f"{value_text(each, each.fill, encoder, 6)} in {subject(each.column, encoder)}" for each in features]
    gaps = [f"a gap counts as {either(fills, 'and')}"] if fills else []
    return "; ".join(dict.fromkeys([*gaps, *(note for each in features for note in feature_notes(each, encoder))]))


def term_texts(condition: Condition, encoder: Encoder) -> list[str]:
    """Each term with its sign, such as `tenure` and `− 0.03·[Contract is Two year]`."""
    texts: list[str] = []
    for feature, coefficient in zip(condition.features, condition.coefficients, strict=True):
        name, size = feature_name(feature, encoder), abs(coefficient)
        if feature.role in ("set", "gap") or is_flag(feature, encoder):
            name = f"[{name}]"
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
    points = [f"{signed(coefficient)} if {flag_words(feature, encoder)}" for coefficient, feature in terms]
    heading = f"{'at least' if answer else 'under'} {number(math.floor(condition.threshold) + 1)} points from:"
    return [heading, *(f"{text};" for text in points[:-1]), points[-1]], "of"


def sum_parts(condition: Condition, encoder: Encoder, answer: bool, grouped: bool = False) -> list[str]:
    """The condition in pieces between which a line may break. `grouped` makes it safe to join to others by "and"."""
    all_flags = all(is_flag(feature, encoder) for feature in condition.features)
    if all_flags and (found := _flag_parts(condition, encoder, answer)):
        parts, word = found
        return _bracketed(parts) if grouped and word != "and" else parts
    return [*term_texts(condition, encoder), f"{'>' if answer else '≤'} {number(shown_threshold(condition))}"]
