"""The phrases that a decision's sentences, tables and charts share, in the analyst's words."""

from ndt_core.decision.goal import Amount
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number
from ndt_core.tasks.class_rule import named_class


def precise_percent(share: float) -> str:
    """Write a cut-off, or a share that the analyst gave, to four digits."""
    return f"{number(100 * share, 4)}%"


def event_label(words: Vocabulary) -> str:
    """Return how the event reads where it stands alone. A bare "Yes" gets the target's name before it."""
    event = words.decision_rule.event
    assert event is not None
    return named_class(words.target_label, words.class_labels[event])


def amount_text(amount: Amount, words: Vocabulary) -> str:
    """Write the goal's gain or cost: a number with any currency, or the formula as it was typed."""
    if isinstance(amount, str):
        return amount
    return words.with_currency(number(amount))
