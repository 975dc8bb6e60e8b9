"""Sentences on how a final model was fitted, and how well it does."""

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.numerals import amount, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR


def _fitted_on(result: Result) -> str:
    final, settings = result.decision, result.plan.settings
    if not result.decision.recommended.held_out:
        return f"Fitted on all {result.plan.rows:,} rows, so it has no held-out score of its own."
    which = "the earliest" if settings.time else "whole groups with" if settings.group else "a random"
    return (
        f"Fitted on {which} {final.fitted_rows:,} of the {result.plan.rows:,} rows; "
        f"{final.held_out_rows:,} others are held out to check it."
    )


def facts(result: Result, final: Candidate, as_in_the_answer: bool = True) -> str:
    """How a model was made, and one score: its mean over the repetitions, or the one that it promises."""
    if (policy := result.decision.policy) and final is policy and policy.score:
        return (
            f"These are your own rules. Their mean {result.plan.scoring.title} on the test rows of the repetitions is "
            f"{score_text(result.plan.metric, policy.score.mean)}. "
            "Only the chances, and any points left open, were fitted."
        )
    return f"{_fitted_on(result)} {_quality(result, final, as_in_the_answer)}".strip()


def _quality(result: Result, final: Candidate, as_in_the_answer: bool) -> str:
    title, metric, name = result.plan.scoring.title, result.plan.metric, final.model.identity.name
    if as_in_the_answer and name in result.board.outcomes:
        mean = score_text(metric, result.board.step_score(name, final.step))
        return f"Over the repetitions, such a model's mean {title} is {mean}."
    if not final.held_out:
        return ""
    error = final.held_out.get(TYPICAL_ERROR)
    typical = "" if error is None else f", with a typical error of {amount(error)}"
    return f"Its {title} on them is {score_text(metric, final.held_out[metric])}{typical}."


def readable_instead(result: Result) -> Candidate | None:
    """Return the best short rules, where the model to take is too long to read aloud or is not plain rules."""
    if result.verdict is None or result.verdict.take_can_be_read_aloud:
        return None
    return result.decision.readable
