"""Finds the order of levels that form a scale, such as Low, Medium and High, or age bands."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.tables.levels import spelling_key
from ndt_core.tables.names import clean_name
from ndt_core.wording import listing, quote

_MOST_LEVELS = 40

# Steps from lowest to highest. Words that share a step are joined by "/".
_SCALES = [
    "none/no/zero, minimal/negligible/trace, very low/lowest, low, low medium/medium low/below average/below normal, "
    "medium/med/mid/middle/moderate/normal/average, medium high/above average/above normal/elevated, high, "
    "very high/highest/urgent, critical/extreme",
    "l, m, h",
    "none/no/absent/normal, minimal/trace/trivial, mild/minor/slight/light, moderate/medium, "
    "severe/major/serious/heavy, very severe/critical/extreme/profound, fatal",
    "never, almost never/very rarely/hardly ever, rarely/seldom, occasionally, sometimes, about half the time, "
    "often/frequently/regularly, very often/very frequently/usually/most of the time/mostly, almost always, "
    "always/all the time",
    "never, yearly/annually, quarterly, monthly, fortnightly, weekly, daily, hourly",
    "terrible/awful/very poor/very bad/worst, poor/bad, below average, fair, average/ok/okay/neutral/satisfactory, "
    "above average, good, very good/better, great, excellent/best, outstanding",
    "much worse, worse, somewhat worse/slightly worse, same/the same/about the same/no change, "
    "somewhat better/slightly better, better, much better",
    "not at all, a little/slightly, somewhat, moderately, quite a bit/quite, very/very much/a lot, extremely",
    "definitely not, probably not/no, maybe/might or might not/possibly, probably/probably yes, "
    "definitely/definitely yes",
    "xxs, xs, s, m, l, xl, xxl/2xl, xxxl/3xl",
    "tiny/micro, extra small/very small/x small, small, medium/mid/midsize, large/big, "
    "extra large/very large/x large, huge",
    "beginner/novice/basic, intermediate, advanced, expert",
    "intern/trainee, entry/entry level/junior, mid/mid level, senior, lead, principal/executive",
    "none, primary, secondary, tertiary",
    "none, primary/elementary, high school/secondary, some college, associate/associates, bachelor/bachelors, "
    "master/masters, phd/doctorate",
    "bronze, silver, gold, platinum, diamond",
    "freezing, cold, cool, mild, warm, hot",
    "underweight, normal/healthy, overweight, obese",
    "sehr niedrig, niedrig/gering, mittel, hoch, sehr hoch",
    "nie, selten, manchmal/gelegentlich, oft/häufig, immer",
]
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")} for scale in _SCALES
]

# Scales with two poles and a strength, such as "Strongly disagree" or "Somewhat likely".
_POLES = [
    *(("disagree", "agree"), ("dissatisfied", "satisfied"), ("unsatisfied", "satisfied"), ("unlikely", "likely")),
    *(("unimportant", "important"), ("unhappy", "happy"), ("difficult", "easy"), ("hard", "easy")),
    *(("negative", "positive"), ("oppose", "support"), ("disapprove", "approve"), ("dislike", "like")),
    *(("uncomfortable", "comfortable"), ("unfamiliar", "familiar"), ("useless", "useful"), ("weak", "strong")),
]
_STRENGTHS = {
    **{"not at all": -3.5, "not": -3, "not very": -1, "not so": -1, "slightly": 1, "a little": 1, "somewhat": 2},
    **{"tend to": 2, "moderately": 2.5, "fairly": 2.6, "mostly": 2.7, "": 3, "quite": 3.5, "very": 4, "highly": 4},
    **{"strongly": 4, "extremely": 5, "completely": 5, "totally": 5},
}
_MIDDLE = re.compile(r"neutral|undecided|neither .+ nor .+")

_NUMBER = re.compile(r"([0-9]{1,3}(?:[,. ][0-9]{3})+(?![0-9])|[0-9]+(?:[.,][0-9]+)?)( ?k\b)?")
_BELOW = r"<=?|≤|\b(?:under|below|less than|fewer than|up to|(?:or|and) (?:less|fewer|under|below|younger))\b"
_ABOVE = r">=?|≥|\+|\b(?:over|above|more than|at least|plus|(?:or|and) (?:more|over|above|older|up))\b"


def in_order(name: str, values: pd.Series, chosen: Sequence[str] = (), declared: Sequence[str] = ()) -> pd.Series:
    """The category with its levels in order, or as it is if they have none.

    The order is the one `chosen` by the analyst, else the one `declared` by the file, else that of a known scale.
    """
    if not chosen and not declared and not 3 <= len(values.cat.categories) <= _MOST_LEVELS:
        return values
    levels = values.cat.categories.tolist()
    places = _places(levels, chosen or declared)
    if chosen and (absent := [level for level in levels if level not in places]):
        raise InputError(
            f"The order of column {quote(name)} lacks {listing(absent)}. "
            "Give every level a place in it, or add those to the texts that mean missing."
        )
    order = sorted(places, key=places.__getitem__) if len(places) == len(levels) else scale_order(levels)
    return values.cat.reorder_categories(order, ordered=True) if order else values


def _places(levels: list[str], order: Sequence[str]) -> dict[str, int]:
    exact = {text: place for place, text in enumerate(order)}
    loose = {spelling_key(clean_name(text)): place for text, place in exact.items()}
    found = {level: exact.get(level, loose.get(spelling_key(level))) for level in levels} if order else {}
    return {level: place for level, place in found.items() if place is not None}


def scale_order(levels: Sequence[str]) -> list[str] | None:
    """The levels from lowest to highest, if there are at least three and all of them lie on one scale.

    >>> scale_order(["High", "Low", "Medium"]), scale_order(["65+", "18-64", "under 18"])
    (['Low', 'Medium', 'High'], ['under 18', '18-64', '65+'])
    >>> scale_order(["High", "Low", "Don't know"]) is None
    True
    """
    if not 3 <= len(levels) <= _MOST_LEVELS:
        return None
    steps = _word_steps(levels) or _band_steps(levels) or _numbered_steps(levels)
    return [level for _, level in sorted(zip(steps, levels, strict=True))] if steps else None


def _word_steps(levels: Sequence[str]) -> list[float] | None:
    # "2 - Somewhat agree" and "VERY_HIGH" are the words alone.
    keys = [re.sub(r"^[0-9]+ ?[-.=:)] ?|['’]", "", spelling_key(level)) for level in levels]
    words = [re.sub(r"[-_ ]+", " ", key) for key in keys]
    shared = set.intersection(*({word.rpartition(" ")[2]} for word in words))  # "low risk", "high risk"
    for texts in (words, *([word.removesuffix(f" {last}") for word in words] for last in shared)):
        for scale in _STEPS:
            if all(text in scale for text in texts) and len({scale[text] for text in texts}) == len(texts):
                return [scale[text] for text in texts]
    for low, high in _POLES:
        steps = [step for word in words if (step := _pole_step(word, low, high)) is not None]
        if len(set(steps)) == len(words):
            return steps
    return None


def _numbered_steps(levels: Sequence[str]) -> list[float] | None:
    """For a scale of which some steps are bare numbers, and the others have words after theirs."""
    found = [re.fullmatch(r"([0-9]{1,2})(?: ?[-–=:(] ?[^0-9]+)?", level) for level in levels]
    steps = [float(each[1]) for each in found if each]
    return steps if len(set(steps)) == len(levels) and 0 < sum(map(str.isdecimal, levels)) < len(levels) else None


def _pole_step(words: str, low: str, high: str) -> float | None:
    if _MIDDLE.fullmatch(words):
        return 0
    strength, _, pole = words.rpartition(" ")
    if pole not in (low, high) or strength not in _STRENGTHS:
        return None
    return _STRENGTHS[strength] * (1 if pole == high else -1)


def _band_steps(levels: Sequence[str]) -> list[float] | None:
    """The place of each level, if all are ranges or amounts in one unit that do not overlap."""
    bands = []
    for level in levels:
        if not (band := _band(spelling_key(level))):
            return None
        bands.append(band)
    units = {unit for _, _, unit in bands} - {""}
    # Bare numbers that were set to categorical are codes.
    if len(units) > 1 or (not units and all(low == high for low, high, _ in bands)):
        return None
    ranges = sorted((low, high) for low, high, _ in bands)
    if any(before[1] > after[0] or before == after for before, after in pairwise(ranges)):
        return None
    return [ranges.index((low, high)) for low, high, _ in bands]


def _band(text: str) -> tuple[float, float, str] | None:
    """The two ends and the unit of a text such as "18-24", "under $20k" or "(0, 2]"."""
    found = _NUMBER.findall(text)
    shape = re.sub(r"[$€£¥%]", "", _NUMBER.sub("#", text))
    if not 1 <= len(found) <= 2 or any(re.match("0[0-9]{2}", digits) for digits, _ in found):
        return None
    ends = [_amount(digits) * (1000 if thousands else 1) for digits, thousands in found]
    if len(ends) == 2:
        form = re.fullmatch(r"[\[(]?# ?(?:[-–—,]|to|to under|to less than) ?#[\])]? ?([^\W\d]*)", shape)
        if found[1][1] and not found[0][1] and 1000 * ends[0] < ends[1]:  # 20-50k
            ends[0] *= 1000
        return (ends[0], ends[1], form[1].removesuffix("s")) if form and ends[0] < ends[1] else None
    below, above = re.search(_BELOW, shape), re.search(_ABOVE, shape)
    rest = re.sub(f"{_BELOW}|{_ABOVE}", "", shape).strip()
    if not (form := re.fullmatch(r"#(?: +([^\W\d]+))?", rest)) or (below and above):
        return None
    return -math.inf if below else ends[0], math.inf if above else ends[0], (form[1] or "").removesuffix("s")


def _amount(digits: str) -> float:
    grouped = re.fullmatch(r"[1-9][0-9]{0,2}(?:[,. ][0-9]{3})+|.*[,. ].*[,. ].*|.* .*", digits)
    return float(re.sub("[,. ]", "", digits) if grouped else digits.replace(",", "."))
