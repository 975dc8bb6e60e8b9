"""Words for the suggested formulas, which the page, the report and the terminal share."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from ndt_core.analysis.result import Result
from ndt_core.decision.score_words import interval_text
from ndt_core.numerals import score_text
from ndt_core.suggestions.suggestion import NamedFormula, Suggestion, Suggestions
from ndt_core.tasks.estimate import Estimate
from ndt_core.tasks.scores import TITLES
from ndt_core.views.plain_text import paragraph
from ndt_core.wording import count

TITLE = "Suggested formulas"
PURPOSE = "A ratio, a sum, a difference or a span of days can say in one question what takes a card several."
_ADVICE = "Accept one only if it makes sense to you."


@dataclass(frozen=True)
class Section:
    """All that is said of one search."""

    introduction: str
    gains: list[tuple[Suggestion, str]]  # each with the sentences on its gain
    together: str  # on the gain of all of them, if there are several
    held_back: list[tuple[NamedFormula, str]]  # each with the reason


def _gain_words(gain: Estimate, metric: str) -> str:
    return f"{score_text(metric, gain.mean)} of {TITLES[metric]}{interval_text(metric, gain)}"


def _introduction(suggestions: Suggestions, most_questions: int | None) -> str:
    if not suggestions.n_tried:
        return "No formula is suggested: no two columns are amounts or dates that can be set against each other."
    tried = count(suggestions.n_tried, "formula")
    if not suggestions.formulas:
        return f"No formula is suggested. It tried {tried}, and found no gain that holds on other rows."
    sentences = [
        f"It tried {tried} on half of the rows. Each gain is from the other half, and compares scorecards of "
        f"{count(suggestions.questions, 'question')} with and without that formula."
    ]
    if most_questions and suggestions.questions < most_questions:
        sentences.append(f"So the card can be shorter, though at {most_questions} questions no gain was confirmed.")
    return " ".join([*sentences, _ADVICE])


def _gain_sentences(suggestion: Suggestion, suggestions: Suggestions) -> str:
    gain = f"It adds {_gain_words(suggestion.gain, suggestions.metric)}."
    if suggestion.matched_by is None:
        return f"{gain} No longer card does as well without it."
    if suggestion.matched_by > suggestions.questions:
        return f"{gain} Without it, a card needs {suggestion.matched_by} questions to do as well."
    return gain


def section(result: Result) -> Section | None:
    """Return the words on a result's suggestions, or None if none were asked for."""
    suggestions = result.decision.suggestions
    if suggestions is None:
        return None
    together = ""
    if suggestions.joint_gain is not None:
        together = f"Together they add {_gain_words(suggestions.joint_gain, suggestions.metric)}."
    reason = (
        "This formula is held back, as it all but gives the target away. Use it only if both of its columns are known "
        "when you decide."
    )
    return Section(
        introduction=_introduction(suggestions, result.decision.choices.questions),
        gains=[(suggestion, _gain_sentences(suggestion, suggestions)) for suggestion in suggestions.formulas],
        together=together,
        held_back=[(formula, reason) for formula in suggestions.give_away],
    )


def _derive_flags(formulas: Iterable[NamedFormula]) -> str:
    return " ".join(f"--derive {shlex.quote(formula.definition)}" for formula in formulas)


def terminal_blocks(result: Result) -> list[str]:
    """Return the suggestions as the command prints them. No formula or flag is broken over lines."""
    words = section(result)
    if words is None:
        return []
    lines = [TITLE, paragraph(words.introduction)]
    for suggestion, gain in words.gains:
        lines += [f"- {suggestion.formula}", paragraph(gain, "  ")]
    if words.together:
        lines.append(paragraph(words.together))
    if words.gains:
        lines += ["To accept, run it again with:", f"  {_derive_flags(suggestion for suggestion, _ in words.gains)}"]
    for formula, reason in words.held_back:
        lines += [paragraph(reason), f"  {_derive_flags([formula])} --use {shlex.quote(formula.name)}"]
    return ["\n".join(lines)]
