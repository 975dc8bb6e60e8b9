"""Sentences on how a candidate was fitted, and how well it does."""

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.numerals import amount, score_text
from ndt_core.tasks.regression import TYPICAL_ERROR


def facts(result: Result, candidate: Candidate, as_in_the_answer: bool = True) -> str:
    """Say how a model was made, and give one score.

    That is its mean over the repetitions, as in the answer, or else the score that it promises from its held-out rows.
    With a test file it is always the latter.
    """
    plan = result.plan
    if candidate is result.decision.policy and candidate.score:
        score = f"mean {plan.scoring.title} on the test rows of the repetitions"
        if result.decision.choices.test:
            score = f"{plan.scoring.title} on {result.decision.held_out_in_words}"
        return (
            f"These are your own rules. Their {score} is {score_text(plan.metric, candidate.score.mean)}. "
            "Only the chances, and any points left open, were fitted."
        )

    sentences = [_describe_fitted_rows(result)]
    if as_in_the_answer and candidate.name in result.board.outcomes and not result.decision.choices.test:
        mean = score_text(plan.metric, result.board.step_score(candidate.name, candidate.step))
        sentences.append(f"Over the repetitions, such a model's mean {plan.scoring.title} is {mean}.")
    elif candidate.held_out:
        sentences.append(_describe_held_out_score(result, candidate))
    return " ".join(sentences)


def readable_instead(result: Result) -> Candidate | None:
    """Return the best short rules, where the model to take is too long to read aloud or is not plain rules.

    For a black box, it is a short rate sheet instead if that scores more.
    """
    if result.verdict is None or result.verdict.take_can_be_read_aloud:
        return None
    sheet = result.verdict.sheet_for_paper
    if sheet is not None and sheet.step is not None:
        return result.decision.at(sheet.name, sheet.step)
    return result.decision.readable


def _describe_fitted_rows(result: Result) -> str:
    plan = result.plan
    decision = result.decision
    if not decision.recommended.held_out:
        return f"Fitted on all {plan.rows:,} rows, so it has no held-out score of its own."
    if decision.choices.test:
        return f"Fitted on all {plan.rows:,} rows, and tested on {decision.held_out_in_words}."

    is_split_both_ways = bool(plan.preparation.column_as("time") and plan.preparation.column_as("group"))
    if is_split_both_ways:
        return (
            f"Fitted on {decision.fitted_rows:,} of the {plan.rows:,} rows; {decision.held_out_rows:,} later ones, of "
            "other groups, are held out to check it."
        )
    if plan.preparation.column_as("time"):
        which = "the earliest"
    elif plan.preparation.column_as("group"):
        which = "whole groups with"
    else:
        which = "a random"
    text = (
        f"Fitted on {which} {decision.fitted_rows:,} of the {plan.rows:,} rows; "
        f"{decision.held_out_rows:,} others are held out to check it."
    )
    if plan.drawn_shares:
        n_counted = plan.rows - decision.held_out_rows
        text += f" Its counts are of all the {n_counted:,} that the fitted rows were drawn from."
    return text


def _describe_held_out_score(result: Result, candidate: Candidate) -> str:
    metric = result.plan.metric
    text = f"Its {result.plan.scoring.title} on them is {score_text(metric, candidate.held_out[metric])}"
    typical_error = candidate.held_out.get(TYPICAL_ERROR)
    if typical_error is not None:
        text += f", with a typical error of {amount(typical_error)}"
    return f"{text}."
