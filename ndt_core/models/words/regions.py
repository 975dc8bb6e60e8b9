"""The cells of one column that give an answer. Answers along a path are combined by intersecting these."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.models.condition import Condition
from ndt_core.models.words.values import CALENDAR, day, enclosed, item_words, one_of, subject, value_text
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import FLAG_ROLES, Feature, Input, Role

ZERO_OR_ONE = ("0", "1")


@dataclass(frozen=True)
class Region:
    """Values above `low` and up to `high`, or for a category the levels at `places`.

    `role` is `set` for any category and for a column of 0 and 1. `gap` and `new` say whether a missing cell, and a
    level that training did not see, are inside.
    """

    column: str
    role: Role
    gap: bool
    low: float = -math.inf
    high: float = math.inf
    places: frozenset[int] = frozenset()
    new: bool = False

    def overlap(self, other: "Region") -> "Region":
        low, high = max(self.low, other.low), min(self.high, other.high)
        gap, new = self.gap and other.gap, self.new and other.new
        return Region(self.column, self.role, gap, low, high, self.places & other.places, new)


def _ends(feature: Feature) -> tuple[float, float]:
    """What a feature makes of the cells 0 and 1."""
    if feature.role == "gap":
        return 0, 0
    return 0 if feature.low is None else max(feature.low, 0), 1 if feature.high is None else min(feature.high, 1)


def is_zero_or_one(feature: Feature, source: Input) -> bool:
    """Whether a numeric column is known to hold only 0 and 1, which its input shows by having these as levels."""
    return feature.role == "value" and source.levels == ZERO_OR_ONE and {feature.fill, *_ends(feature)} <= {0, 1}


def is_flag(feature: Feature, encoder: Encoder) -> bool:
    """Whether the feature is 0 or 1 for every row."""
    if feature.role in FLAG_ROLES:
        return feature.role == "gap" or {feature.fill, feature.other} <= {0, 1}
    return is_zero_or_one(feature, encoder.by_name[feature.column])


def region_of(condition: Condition, encoder: Encoder, answer: bool) -> Region | None:
    """The cells that give `answer`, or None if the condition is a sum that does not come down to one column."""
    feature, threshold = condition.features[0], condition.threshold
    source = encoder.by_name[feature.column]
    if any(each.column != source.name for each in condition.features):
        return None
    if source.kind == "categorical":
        terms = zip(condition.coefficients, condition.features, strict=True)
        sums = np.asarray(sum(weight * each.level_values(source) for weight, each in terms))
        *known, new, gap = (sums > threshold) == answer
        return Region(source.name, "set", bool(gap), places=frozenset(np.flatnonzero(known).tolist()), new=bool(new))
    if condition.coefficients != (1,):
        return None
    gap = ((1 if feature.role == "gap" else feature.fill) > threshold) == answer
    if source.levels == ZERO_OR_ONE:
        values = _ends(feature)
        return Region(source.name, "set", gap, places=frozenset(n for n in (0, 1) if (values[n] > threshold) == answer))
    lowest, highest = (0.0, 0.0) if feature.role == "gap" else (feature.low, feature.high)
    if highest is not None and threshold >= highest:
        threshold = math.inf
    elif lowest is not None and threshold < lowest:
        threshold = -math.inf
    low, high = (threshold, math.inf) if answer else (-math.inf, threshold)
    return Region(source.name, feature.role, gap, low, high)


def flag_region(feature: Feature, encoder: Encoder, answer: bool = True) -> Region:
    """The cells for which a flag is 1, or 0 if `answer` is no."""
    region = region_of(Condition((feature,), (1.0,), 0.5), encoder, answer)
    assert region is not None
    return region


def combined(regions: list[Region]) -> list[Region]:
    """What is left of one column after all of `regions`: one region, or for a date one for each of its parts."""
    by_role: dict[Role, Region] = {}
    for region in regions:
        by_role[region.role] = by_role[region.role].overlap(region) if region.role in by_role else region
    gap = all(region.gap for region in regions)
    if empty := [region for region in by_role.values() if region.low >= region.high]:
        return [replace(empty[0], gap=gap)]
    kept = [region for role, region in by_role.items() if role != "gap"] or regions[:1]
    return [replace(region, gap=gap) for region in kept]


def _span(names: list[str] | tuple[str, ...]) -> str:
    return one_of(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"


def _level_words(region: Region, source: Input) -> tuple[str, bool]:
    """The levels by their shorter side, and whether those words take in new levels too."""
    inside = [level for place, level in enumerate(source.levels) if place in region.places]
    outside = [level for place, level in enumerate(source.levels) if place not in region.places]
    first, last = min(region.places), max(region.places)
    if source.ordered and outside and last - first + 1 == len(inside) > 1:
        if last == len(source.levels) - 1:
            return f"is at least {inside[0]}", False
        return (f"is {_span(inside)}" if first else f"is at most {inside[-1]}"), False
    if not outside:
        return ("is not missing", True) if region.new or source.kind != "categorical" else ("is a known level", False)
    if len(inside) <= len(outside) or (len(inside) <= 3 and not region.new):
        return f"is {one_of(inside)}", False
    if not region.new:
        return f"is any known level but {enclosed(outside)}", False
    return f"is {'not' if len(outside) == 1 else 'none of'} {enclosed(outside)}", True


def range_words(region: Region, encoder: Encoder) -> str:
    """What follows the column's name for a region of numbers or dates, or "" if no known value is inside."""
    low, high = region.low, region.high
    has_low, has_high = low > -math.inf, high < math.inf
    if low >= high:
        return ""
    if not has_low and not has_high:
        return "is not missing"
    if region.role in CALENDAR:
        names = [name for place, name in enumerate(CALENDAR[region.role], 1) if low < place <= high]
        return f"falls {'in' if region.role == 'month' else 'on'} {_span(names)}" if names else ""
    if region.role == "hour":
        hours = [hour for hour in range(24) if low < hour <= high]
        return f"is from {hours[0]:02}:00 to {hours[-1]:02}:59" if hours else ""
    if region.role == "date":
        if has_low and has_high:
            return f"is from {day(low + 1)} to {day(high)}"
        return f"is after {day(low)}" if has_low else f"is on or before {day(high)}"
    feature = Feature(region.column, "value")
    if has_low and has_high:
        return f"is over {value_text(feature, low, encoder)} and up to {value_text(feature, high, encoder)}"
    return f"> {value_text(feature, low, encoder)}" if has_low else f"≤ {value_text(feature, high, encoder)}"


def region_words(region: Region, encoder: Encoder, known_only: bool = False) -> str:
    """The region in words. A gap is inside only where the words say so, unless they are for known values only."""
    source, name = encoder.by_name[region.column], subject(region.column, encoder)
    if known_only:
        region = replace(region, gap=False, new=2 * len(region.places) > len(source.levels) > 4)
    if source.format and source.format.item and region.role == "set" and len(region.places) == 1:
        return item_words(source, source.levels[min(region.places)]) + " (or is missing)" * region.gap
    if region.role == "set":
        words, says_new = _level_words(region, source) if region.places else ("", False)
    else:
        words, says_new = range_words(region, encoder), False
    extras = ["missing"] * region.gap + ["new"] * (
        region.new and not says_new and not source.is_yes_or_no and not known_only
    )
    if not words:
        return f"{name} is {' or '.join(extras)}" if extras else f"{name} has no possible value"
    if words == "is not missing" and region.gap:
        return f"{name} is anything"
    return f"{name} {words} (or {' or '.join(extras)})" if extras else f"{name} {words}"
