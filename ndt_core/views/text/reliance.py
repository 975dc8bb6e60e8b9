"""Says which columns an answer rests on, and what came of leaving one out."""

import shlex

from ndt_core.analysis.result import Result
from ndt_core.decision.score_words import whole_percents
from ndt_core.numerals import score_text
from ndt_core.tables.names import clean_name
from ndt_core.wording import in_a_row, listing, quote

QUESTION = "Is each known when you decide?"
SHARES_READING = "Each share is that column's part in the best model's predictions."
ONLY_IF_KNOWN = "It holds only if each is known at the moment of the decision, and not filled in afterwards."
_MOST_COLUMNS_NAMED = 8


def shares_in_words(result: Result) -> list[tuple[str, str]]:
    """Return the label and the share of each column that the answer rests on. The shares never add up to over 100%."""
    rests_on = result.decision.rests_on
    words = result.decision.in_hand.model.words
    labels = [words.column_label(reliance.column) for reliance in rests_on]
    percents = whole_percents([reliance.share for reliance in rests_on])
    return [(label, f"{percent}%") for label, percent in zip(labels, percents, strict=True)]


def _with_shares(result: Result) -> list[str]:
    """Return each column that the answer rests on with its share, such as `"income" (34%)`."""
    return [f"{quote(label)} ({share})" for label, share in shares_in_words(result)]


def columns_sentence(result: Result) -> str:
    """Name the columns that the answer rests on. A sweep alone, or a run that did not keep them, gives no text."""
    if result.verdict is None or not result.decision.rests_on:
        return ""
    return f"This answer rests on {in_a_row(_with_shares(result))}."


def for_the_terminal(result: Result) -> str:
    """Name the columns, and the flag that leaves one out."""
    sentence = columns_sentence(result)
    if not sentence:
        return ""
    example = shlex.quote(result.decision.rests_on[0].column)
    return f"{sentence} If one is not known when you decide, run it again without it, as with --drop {example}."


def for_a_reader(result: Result) -> str:
    """Name the columns for the report, whose reader cannot run it again."""
    sentence = columns_sentence(result)
    if not sentence:
        return ""
    return f"{sentence} {ONLY_IF_KNOWN}"


# An answer beside the one that had more columns


def _further_columns(earlier: Result, later: Result) -> tuple[str, ...]:
    return later.plan.settings.drop[len(earlier.plan.settings.drop) :]


def answer_title(result: Result, first: Result, last: Result) -> str:
    """Say how one of a row of answers, each with fewer columns than the one before, differs from the others."""
    if result is first:
        return f"With {listing(_further_columns(first, last), _MOST_COLUMNS_NAMED)}"
    return f"Without {listing(_further_columns(first, result), _MOST_COLUMNS_NAMED)}"


def answer_in_brief(result: Result) -> list[str]:
    """Return the few lines by which an answer is compared with another, after its headline."""
    verdict = result.verdict
    assert verdict is not None
    board = result.board
    metric = result.plan.metric
    best_score = max(board.mean(name) for name in (*board.rules, *board.rivals))
    if verdict.has_model_to_take:
        # At one fixed size a model may score more than its contender, whose size is picked anew in each repetition.
        best_score = max(best_score, verdict.take.score)
    lines = [f"Best {result.plan.scoring.title}: {score_text(metric, best_score)}"]
    if verdict.has_model_to_take:
        lines.append(f"To take: {result.decision.recommended.model.title}, {score_text(metric, verdict.take.score)}")
    else:
        lines.append("No model to take")
    if result.decision.rests_on:
        lines.append(f"Rests most on {_with_shares(result)[0]}")
    return lines


def _directed_columns(result: Result) -> list[str]:
    settings = result.plan.settings
    return [clean_name(name) for name in (*settings.increasing, *settings.decreasing)]


def left_behind(earlier: Result, later: Result) -> str:
    """Say which of the analyst's directions, policy and edits went with the columns. If none did, return no text."""
    dropped = []
    kept_directions = _directed_columns(later)
    lost_directions = [name for name in _directed_columns(earlier) if name not in kept_directions]
    if lost_directions:
        dropped.append(f"the direction of {listing(lost_directions, _MOST_COLUMNS_NAMED)}")
    if earlier.decision.policy and not later.decision.policy:
        dropped.append("today's policy")
    if earlier.decision.edited and not later.decision.edited:
        dropped.append("the edited card")
    if not dropped:
        return ""
    return f"This run goes without {in_a_row(dropped)}, which the earlier run keeps."
