"""How an edited rate sheet differs from the one that it came from, in sentences."""

from collections.abc import Sequence

from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.forms.rate_sheet import RateSheet
from ndt_core.models.rules_file.changes import question_changes
from ndt_core.models.rules_file.sheet_reading import LineKey
from ndt_core.models.words.rate_sheet_wording import WordedLine, word_lines
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Encoder


def lines_apart(first: Sequence[RateLine], second: Sequence[RateLine]) -> int:
    """Count the lines that only one of two sheets has."""
    return len(set(map(LineKey.of, first)) ^ set(map(LineKey.of, second)))


def _worded_by_key(sheet: RateSheet, encoder: Encoder) -> dict[LineKey, WordedLine]:
    return dict(zip(map(LineKey.of, sheet.lines), word_lines(sheet.lines, encoder), strict=True))


def _amounts_by_words(line: WordedLine) -> dict[str, str]:
    return {part.words: part.amount for part in line.parts}


def sheet_changes(base: RateSheet, edited: RateSheet, encoder: Encoder) -> list[str]:
    """Say how an edited sheet differs from its base."""
    before = _worded_by_key(base, encoder)
    after = _worded_by_key(edited, encoder)
    sentences = []
    if edited.multiplies != base.multiplies:
        sentences.append("Made the lines multiply." if edited.multiplies else "Made the lines add.")
    sentences += [f"Removed the line on {line.heading}." for key, line in before.items() if key not in after]
    for key, line in after.items():
        if key not in before:
            sentences.append(f"Added a line on {line.heading}.")
            continue
        old_amounts = _amounts_by_words(before[key])
        sentences += question_changes(line.heading, old_amounts, _amounts_by_words(line), "parts", "amounts")
    if number(edited.start) != number(base.start):
        sentences.append(f"Changed the start from {number(base.start)} to {number(edited.start)}.")
    return sentences
