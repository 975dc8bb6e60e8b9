"""Today's policy in words, so that the brief's reader knows what the model is set against."""

from typing import NamedTuple

from ndt_core.models.model import Model
from ndt_core.wording import capital, count

_MOST_RULES = 20


class PolicyRules(NamedTuple):
    reading: str
    rules: list[str]


def policy_rules(policy: Model) -> PolicyRules:
    """Return the rules that give points, and how they are used. They come from the model, not from the typed text."""
    sheet = policy.wording.sheet()
    assert sheet is not None
    lines = [line for question in sheet.questions for line in question.lines]
    every_answer = zip(policy.wording.rules(), lines, strict=True)
    scoring = [(rule, line.points) for rule, line in every_answer if any(line.points)]

    passing = sheet.first_passing
    is_one_point_each = all(points == (1,) for _, points in scoring)
    if passing and passing.lowest == 1 and is_one_point_each and not any(sheet.start):
        reading = f"{capital(passing.outcome)} if any of these holds:"
        rules = [rule.when for rule, _ in scoring]
    else:
        reading = f"{sheet.reading} An answer that is not listed gets none."
        if any(sheet.start):
            reading += f" Start with {sheet.worth(sheet.start)}."
        rules = [f"{rule.when}: {rule.outcome}" for rule, _ in scoring]

    if len(rules) > _MOST_RULES:
        rest = f"And {count(len(rules) - _MOST_RULES, 'more rule')}, which the analyst's report lists."
        rules = [*rules[:_MOST_RULES], rest]
    return PolicyRules(reading, rules)
