"""Sentences on what a final model is, how it was fitted, and how well it does."""

from ndt_core.exports.model import Model
from ndt_core.models.registry import FAMILIES
from ndt_core.models.rule_list import event_of
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.study.verdict.sentences import amount
from ndt_core.tasks.regression import TYPICAL_ERROR


def class_choices(model: Model) -> range:
    """The classes that each have a view of their own. There are none where one view shows the whole model."""
    predictor = model.predictor
    by_class = isinstance(predictor, LinearModel) or (isinstance(predictor, Rules) and len(predictor.trees) > 1)
    return range(len(model.classes) if by_class and len(model.classes) > 2 else 0)


def first_class(model: Model) -> int:
    """The class whose view opens first: the event, where it has a view of its own."""
    return (event_of(model.decision) or 0) if class_choices(model) else 0


def model_title(name: str, final: FinalModel) -> str:
    """The model and its size, such as "Sparse ADTree, 4 rounds, up to 3 terms"."""
    predictor, title = final.model.predictor, FAMILIES[name].title
    if not isinstance(predictor, Rules):
        return title
    terms = max((len(condition.features) for condition in predictor.conditions), default=0)
    return f"{title}, {final.setting}{f', up to {terms} terms' * (terms > 1)}"


def fitted_on(result: Result) -> str:
    final, settings = result.final, result.plan.settings
    if not result.models[result.default_model].held_out:
        return f"Fitted on all {result.plan.rows:,} rows, so it has no held-out score of its own."
    which = "the earliest" if settings.time else "whole groups with" if settings.group else "a random"
    return (
        f"Fitted on {which} {final.fitted_rows:,} of the {result.plan.rows:,} rows; "
        f"{final.held_out_rows:,} others are held out to check it."
    )


def quality(result: Result, final: FinalModel, name: str | None = None) -> str:
    """Give `name` if the model is a step of that contender's path, whose mean over the repetitions is then known."""
    metric, sentences = result.plan.scoring.title, []
    if final.held_out:
        error = final.held_out.get(TYPICAL_ERROR)
        typical = "" if error is None else f", with a typical error of {amount(error)}"
        sentences.append(f"Its {metric} on them is {final.held_out[result.plan.metric]:.3f}{typical}.")
    if name is not None and name in result.board.outcomes:
        mean = result.board.step_score(name, final.step)
        sentences.append(f"A steadier guide is the mean {metric} of such models over the repetitions, {mean:.3f}.")
    return " ".join(sentences)
