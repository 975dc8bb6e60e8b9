"""Which of an earlier run's choices still hold for a new run, whose target or columns may be others."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from ndt_core.decision.choices import Choices
from ndt_core.decision.deciding import check_choices
from ndt_core.errors import InputError
from ndt_core.setting import changed_settings
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.problem import Problem

_LABELS = {"edit": "edited model", "by": "groups", "scaled": "scale", "suggest": "suggestions"}


class CarriedChoices(NamedTuple):
    """The choices for the new run, with the labels of those that were kept, and why each other one was not."""

    choices: Choices
    kept: tuple[str, ...]
    left_behind: dict[str, str]


class _Choice(NamedTuple):
    field: str
    label: str
    value: Any


def _choices_made(choices: Choices) -> list[_Choice]:
    """Return each choice that is not at its default. Those that others depend on come first."""
    made = []
    if choices.goal is not None:
        made.append(_Choice("goal", "goal", choices.goal))
    for setting, value in changed_settings(replace(choices, test=None)):
        made.append(_Choice(setting.name, _LABELS.get(setting.name, setting.label), value))
    # An edit is read against the checklist and the scale, so it goes last.
    return sorted(made, key=lambda choice: choice.field == "edit")


def carry_over(earlier: Choices, problem: Problem, test: HoldoutFile | None) -> CarriedChoices:
    """Return as many of the `earlier` choices as suit the problem, which is to be judged on any `test` file."""
    made = _choices_made(earlier)

    # The steps of an edit are those of the earlier run's cards, so the card is taken as if it came from a file.
    with suppress(InputError):
        choices = check_choices(problem, replace(earlier, editing=None, test=test))
        return CarriedChoices(choices, tuple(choice.label for choice in made), {})

    # Something no longer fits. Add the choices one by one, to find out what.
    choices = Choices(test=test)
    kept = []
    left_behind = {}
    for choice in made:
        try:
            choices = check_choices(problem, replace(choices, **{choice.field: choice.value}))
        except InputError as error:
            left_behind[choice.label] = str(error)
        else:
            kept.append(choice.label)
    return CarriedChoices(choices, tuple(kept), left_behind)
