"""Sentences on how a final model was fitted, and how well it does."""

from ndt_core.numerals import amount
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.tasks.regression import TYPICAL_ERROR


def _fitted_on(result: Result) -> str:
    final, settings = result.final, result.plan.settings
    if not result.models[result.default_model].held_out:
        return f"Fitted on all {result.plan.rows:,} rows, so it has no held-out score of its own."
    which = "the earliest" if settings.time else "whole groups with" if settings.group else "a random"
    return (
        f"Fitted on {which} {final.fitted_rows:,} of the {result.plan.rows:,} rows; "
        f"{final.held_out_rows:,} others are held out to check it."
    )


def facts(result: Result, final: FinalModel, on_its_path: bool = True) -> str:
    """How a model was made, and how well it does."""
    if (policy := result.final.policy) and final is policy.final and policy.score:
        return (
            f"These are your own rules. Their mean {result.plan.scoring.title} on the test rows of the repetitions is "
            f"{policy.score.mean:.3f}. Only the chances, and any points left open, were fitted."
        )
    return f"{_fitted_on(result)} {_quality(result, final, on_its_path)}".strip()


def _quality(result: Result, final: FinalModel, on_its_path: bool) -> str:
    """Only for a model that is on a contender's path is the mean over the repetitions known."""
    metric, sentences = result.plan.scoring.title, []
    if final.held_out:
        error = final.held_out.get(TYPICAL_ERROR)
        typical = "" if error is None else f", with a typical error of {amount(error)}"
        sentences.append(f"Its {metric} on them is {final.held_out[result.plan.metric]:.3f}{typical}.")
    if on_its_path and (name := final.model.identity.name) in result.board.outcomes:
        mean = result.board.step_score(name, final.step)
        sentences.append(f"A steadier guide is the mean {metric} of such models over the repetitions, {mean:.3f}.")
    return " ".join(sentences)
