"""Gives a decision its suggested formulas, if the analyst has asked for them."""

from functools import partial

from ndt_core.decision.choices import Choices
from ndt_core.decision.decision import Decision
from ndt_core.decision.refitter import Refitter
from ndt_core.errors import InputError
from ndt_core.study.problem import Problem
from ndt_core.suggestions.search import suggest_formulas
from ndt_core.suggestions.suggestion import Suggestions


def check_suggesting(problem: Problem, choices: Choices) -> None:
    """Refuse to look for formulas for a run that has no card."""
    if choices.suggest and problem.settings.sweep_only:
        raise InputError("A sweep alone has no scorecard for a formula to improve. Run every contender.")


def suggestions_for(refitter: Refitter, choices: Choices, earlier: Decision) -> Suggestions | None:
    """Return the suggestions for these choices. Of all the choices, only the number of questions shapes them."""
    if not choices.suggest:
        return None
    if earlier.suggestions is not None and earlier.choices.questions == choices.questions:
        return earlier.suggestions
    untested = refitter.untested  # The search samples a large table, and never sees a test file.
    search = partial(suggest_formulas, untested.problem, choices.questions)
    return untested.fold.data.shared(("suggestions", choices.questions), search)
