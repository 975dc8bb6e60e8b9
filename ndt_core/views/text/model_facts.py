"""Sentences on how a final model was fitted, and how well it does."""

from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.study.verdict.sentences import amount
from ndt_core.tasks.regression import TYPICAL_ERROR


def fitted_on(result: Result) -> str:
    final, settings = result.final, result.plan.settings
    which = "the earliest" if settings.time else "whole groups with" if settings.group else "a random"
    return (
        f"Fitted on {which} {final.fitted_rows:,} of the {result.plan.rows:,} rows; "
        f"{final.held_out_rows:,} others are held out to check it."
    )


def quality(result: Result, final: FinalModel, name: str | None = None) -> str:
    """Give `name` if the model is a step of that contender's path, whose mean over the repetitions is then known."""
    text = f"Its {result.plan.scoring.title} on them is {final.held_out[result.plan.metric]:.3f}"
    if TYPICAL_ERROR in final.held_out:
        text += f", with a typical error of {amount(final.held_out[TYPICAL_ERROR])}"
    if name is None or name not in result.board.outcomes:
        return f"{text}."
    mean = result.board.step_score(name, final.step)
    return f"{text}; a steadier guide is the mean of {mean:.3f} that models of this size got over the repetitions."
