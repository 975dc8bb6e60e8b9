"""How an edited card differs from the one that it came from, in sentences."""

from ndt_core.models.forms.card import Card
from ndt_core.models.words.sheet import word_questions
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.wording import unquoted_listing

_MOST_NAMED = 4  # answers in one sentence
_Answers = dict[str, str]  # the points of each answer, by its words
_Questions = dict[str, _Answers]  # by their titles


def changes(base: Card, edited: Card, encoder: Encoder) -> list[str]:
    """Say how an edited card differs from its base. Both must have their points towards the same class."""
    return _card_changes(_word_card(base, encoder), _word_card(edited, encoder))


def distance(base: Card, edited: Card, encoder: Encoder) -> tuple[int, int]:
    """Count the questions that only one of two cards asks, and then all the changes.

    By the changes alone, a card with new bands and points throughout would be nearest to one that asks almost nothing.
    """
    before = _word_card(base, encoder)
    after = _word_card(edited, encoder)
    return len(before.keys() ^ after.keys()), len(_card_changes(before, after))


def _word_card(card: Card, encoder: Encoder) -> _Questions:
    questions: _Questions = {}
    for question in word_questions(card.tables, encoder):
        title = question.title
        if question.only_if:
            title += f" (only if {' and '.join(question.only_if)})"
        questions[title] = {line.words: "/".join(map(str, line.points)).replace("-", "−") for line in question.lines}
    return questions


def _card_changes(before: _Questions, after: _Questions) -> list[str]:
    sentences = [f"Removed the question on {title}." for title in before if title not in after]
    for title, answers in after.items():
        if title in before:
            sentences += question_changes(title, before[title], answers, "answers", "points")
        else:
            sentences.append(f"Added a question on {title}.")
    return sentences


def question_changes(title: str, before: _Answers, after: _Answers, parts: str, values: str) -> list[str]:
    """Say how a card's question, or a sheet's line, has changed. `parts` and `values` are the nouns for what it has."""
    removed = [f"“{answer}”" for answer in before if answer not in after]
    added = [f"“{answer}”" for answer in after if answer not in before]
    moved = [
        f"“{answer}” from {before[answer]} to {points}"
        for answer, points in after.items()
        if answer in before and before[answer] != points
    ]

    sentences = []
    opening = f"Changed the {parts} of {title}"
    if added and removed:
        sentences.append(
            f"{opening}: {unquoted_listing(added, _MOST_NAMED)} in place of {unquoted_listing(removed, _MOST_NAMED)}."
        )
    elif added:
        sentences.append(f"{opening}: added {unquoted_listing(added, _MOST_NAMED)}.")
    elif removed:
        sentences.append(f"{opening}: took out {unquoted_listing(removed, _MOST_NAMED)}.")
    if moved:
        sentences.append(f"Changed the {values} of {title}: {unquoted_listing(moved, _MOST_NAMED)}.")
    return sentences
