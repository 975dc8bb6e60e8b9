"""Places levels on a known scale of words, such as Low to High, or Strongly disagree to Strongly agree."""

import re
from collections.abc import Sequence

from ndt_core.tables.levels import spelling_key

# Steps from lowest to highest. Words that share a step are joined by "/".
_POOR = "terrible/awful/very poor/very bad/worst, poor/bad"
_AVERAGE = "average/typical/ok/okay/neutral/satisfactory"
_GOOD = "above average, good, very good/better, great, excellent/best, very excellent, outstanding"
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
    # "Fair" is the middle of a scale that has no other. Beside "average" it lies lower than "below average" does.
    f"{_POOR}, below average, fair/{_AVERAGE}, {_GOOD}",
    f"{_POOR}, fair, below average, {_AVERAGE}, {_GOOD}",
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

# Scales with a low and a high pole, each of which takes a strength, as in "Strongly disagree" or "Somewhat likely".
_POLES = [
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
    ("unhappy", "happy"),
    ("difficult", "easy"),
    ("hard", "easy"),
    ("negative", "positive"),
    ("oppose", "support"),
    ("disapprove", "approve"),
    ("dislike", "like"),
    ("uncomfortable", "comfortable"),
    ("unfamiliar", "familiar"),
    ("useless", "useful"),
    ("weak", "strong"),
]
# How far the words before a pole go towards it, from the middle at 0. Only the order of these numbers matters.
_STRENGTHS = {
    "not at all": -3.5,
    "not": -3,
    "not very": -1,
    "not so": -1,
    "slightly": 1,
    "a little": 1,
    "somewhat": 2,
    "tend to": 2,
    "moderately": 2.5,
    "fairly": 2.6,
    "mostly": 2.7,
    "": 3,
    "quite": 3.5,
    "very": 4,
    "highly": 4,
    "strongly": 4,
    "extremely": 5,
    "completely": 5,
    "totally": 5,
}
_MIDDLE = re.compile(r"neutral|undecided|neither .+ nor .+")


def _parse_scale(scale: str) -> dict[str, int]:
    """Return the step of each phrase in one entry of `_SCALES`."""
    steps = {}
    for step, synonyms in enumerate(scale.split(", ")):
        for phrase in synonyms.split("/"):
            steps[phrase] = step
    return steps


_PARSED_SCALES = [_parse_scale(scale) for scale in _SCALES]


def find_word_steps(levels: Sequence[str]) -> list[float] | None:
    """Return each level's step, if all the levels are different steps of one known scale."""
    phrases = [_bare_phrase(level) for level in levels]
    return _steps_on_a_scale(phrases) or _steps_without_last_word(phrases) or _steps_between_poles(phrases)


def _bare_phrase(level: str) -> str:
    """Return the words of a level alone: "somewhat agree" for "2 - Somewhat agree", and "very high" for "VERY_HIGH"."""
    without_number_or_apostrophes = re.sub(r"^[0-9]+ ?[-.=:)] ?|['’]", "", spelling_key(level))
    return re.sub(r"[-_ ]+", " ", without_number_or_apostrophes)


def _steps_on_a_scale(phrases: list[str]) -> list[float] | None:
    """Return each phrase's step on the first of `_SCALES` that gives every phrase a step of its own."""
    for scale in _PARSED_SCALES:
        if not all(phrase in scale for phrase in phrases):
            continue
        steps: list[float] = [scale[phrase] for phrase in phrases]
        if len(set(steps)) == len(phrases):
            return steps
    return None


def _steps_without_last_word(phrases: list[str]) -> list[float] | None:
    """Return the steps of phrases that lie on a scale but for a shared last word, as "low risk" and "high risk" do."""
    last_words = {phrase.rpartition(" ")[2] for phrase in phrases}
    if len(last_words) != 1:
        return None
    ending = f" {last_words.pop()}"
    return _steps_on_a_scale([phrase.removesuffix(ending) for phrase in phrases])


def _steps_between_poles(phrases: list[str]) -> list[float] | None:
    """Return each phrase's step between the first pair of `_POLES` that gives every phrase a step of its own."""
    for low_pole, high_pole in _POLES:
        steps = []
        for phrase in phrases:
            step = _step_between(phrase, low_pole, high_pole)
            if step is not None:
                steps.append(step)
        if len(set(steps)) == len(phrases):
            return steps
    return None


def _step_between(phrase: str, low_pole: str, high_pole: str) -> float | None:
    """Return how far a phrase lies towards the high pole, or `None` if it is not on the scale of these poles."""
    if _MIDDLE.fullmatch(phrase):
        return 0
    strength, _, pole = phrase.rpartition(" ")
    if strength not in _STRENGTHS:
        return None
    if pole == high_pole:
        return _STRENGTHS[strength]
    if pole == low_pole:
        return -_STRENGTHS[strength]
    return None
