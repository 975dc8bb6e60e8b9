"""How an edited card differs from the one that it came from, in sentences."""

from ndt_core.models.forms.card import Card
from ndt_core.models.forms.sheet import Question
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.wording import unquoted_listing

_MOST_NAMED = 4  # answers in one sentence
_Questions = dict[str, dict[str, str]]  # the points of each answer, by the question's title


def _title(question: Question) -> str:
    return question.title + f" (only if {' and '.join(question.only_if)})" * bool(question.only_if)


def _points(question: Question) -> dict[str, str]:
    return {line.words: "/".join(map(str, line.points)).replace("-", "−") for line in question.lines}


def _question_changes(title: str, before: dict[str, str], after: dict[str, str]) -> list[str]:
    gone, new = (
        [f"“{each}”" for each in own if each not in other] for own, other in ((before, after), (after, before))
    )
    moved = [f"“{each}” from {before[each]} to {own}" for each, own in after.items() if before.get(each, own) != own]
    found = [f"Changed the points of {title}: {unquoted_listing(moved, _MOST_NAMED)}."] * bool(moved)
    if gone or new:
        was, now = unquoted_listing(gone, _MOST_NAMED), unquoted_listing(new, _MOST_NAMED)
        how = f"{now} in place of {was}" if gone and new else f"added {now}" if new else f"took out {was}"
        found.insert(0, f"Changed the answers of {title}: {how}.")
    return found


def _questions(card: Card, encoder: Encoder) -> _Questions:
    return {_title(each): _points(each) for each in card.worded(encoder)}


def _differences(before: _Questions, after: _Questions) -> list[str]:
    found = [f"Removed the question on {title}." for title in before if title not in after]
    for title, points in after.items():
        found += (
            _question_changes(title, before[title], points) if title in before else [f"Added a question on {title}."]
        )
    return found


def changes(base: Card, edited: Card, encoder: Encoder) -> list[str]:
    """Both cards must have their points towards the same class."""
    return _differences(_questions(base, encoder), _questions(edited, encoder))


def distance(base: Card, edited: Card, encoder: Encoder) -> tuple[int, int]:
    """The questions that only one of the cards asks, and then all the changes.

    By the changes alone, a card with new bands and points throughout would be nearest to one that asks almost nothing.
    """
    before, after = _questions(base, encoder), _questions(edited, encoder)
    return len(before.keys() ^ after.keys()), len(_differences(before, after))
