"""Sentences on the scaled card, for the terminal, the Results page and the report."""

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.views.decision import words
from ndt_core.views.plain_text import paragraph
from ndt_core.views.text.model_facts import readable_instead
from ndt_core.wording import quote


def scaled_card_besides(result: Result) -> Candidate | None:
    """Return the scaled card, unless it is shown anyway as the model to take or as the one to read aloud."""
    card = result.decision.scaled_card
    if card is result.decision.recommended or card is readable_instead(result) or not words.is_worth_acting(result):
        return None
    return card


def assumed_bad_class(result: Result) -> str:
    """Say which class the scale takes for the bad one, if the analyst has named no event."""
    card = result.decision.scaled_card
    if card is None or result.decision.choices.goal:
        return ""
    bad, _ = card.model.words.worded_rule.compared(0)
    return f"No event is named, so the rarer class, {quote(bad)}, counts as bad."


def terminal_blocks(result: Result) -> list[str]:
    """Say what the scale means, where the scaled card acts, and how to get it."""
    card = result.decision.scaled_card
    if card is None or not words.is_worth_acting(result):
        return []
    sheet = card.model.wording.sheet()
    assert sheet is not None
    sentences = []
    if card is not result.decision.in_hand:  # That one stands under the answer already.
        sentences = [sheet.scale_sentence, sheet.verdict]
    assumed = assumed_bad_class(result)
    if assumed:
        sentences.insert(0, f"{assumed} If that is wrong, name the bad one with --event.")
    sentences.append(f"--export writes it as {card.name}.html to print, and as {card.name}.json to score with.")
    blocks = [f"The scaled card: {card.model.title}\n{paragraph(' '.join(sentences))}"]

    # What acting on the model in hand brings has been said already.
    goal = result.decision.choices.goal
    if goal and card is not result.decision.in_hand:
        blocks.append(paragraph(words.paragraphs(result, card, goal)[0]))
    return blocks
