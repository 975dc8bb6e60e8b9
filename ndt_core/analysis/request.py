"""All that `run` and `analyze` can be asked. A new setting is one field of `Settings`, `Goal` or `Choices`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ndt_core.decision.choices import Choices
from ndt_core.decision.goal import Goal
from ndt_core.errors import InputError
from ndt_core.setting import settings_of, values_for
from ndt_core.study.holdout.file import FRAME_NAME, HoldoutFile
from ndt_core.study.settings import Settings

RULES_FILES = {"policy": "policy.rules", "edit": "edited.rules"}  # the choices that are one, with its exported name

SETTINGS = [
    *settings_of(Settings, needs_new_run=True),
    *(replace(setting, default=None) for setting in settings_of(Goal)),  # There need be no goal.
    *settings_of(Choices),
]


def _goal_from(keywords: Mapping[str, Any]) -> Goal | None:
    goal = Goal(**values_for(Goal, keywords))
    if keywords["event"] is not None:
        return goal
    if goal.numbers.keys() == {"refer"}:
        raise InputError("Rows are referred by their chance of an event. Name the class to act on.")
    if goal.numbers:
        raise InputError("A gain, a cost, a capacity or a sensitivity needs an event. Name the class to act on.")
    return None


def _test_file_from(source: object) -> HoldoutFile | None:
    if source is None:
        return None
    if isinstance(source, str | os.PathLike):
        return HoldoutFile(Path(source).name)
    return HoldoutFile(FRAME_NAME)


@dataclass(frozen=True)
class Request:
    settings: Settings  # what shapes the study
    choices: Choices  # what shapes the decision
    files: tuple[str, ...] = field(default=(), compare=False)  # the rules files, as they were named
    test_source: Any = field(default=None, compare=False)  # the path or the frame that `choices.test` names

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Request":
        """Return the request for a value of each setting's keyword, checked as far as that needs no table."""
        settings = Settings(**values_for(Settings, keywords))
        settings.check()
        choices = Choices(goal=_goal_from(keywords), **values_for(Choices, keywords))
        choices.check()
        if settings.has_directions and settings.towards is None and choices.goal:
            settings = replace(settings, towards=choices.goal.event)

        files = {name: keywords[name] for name in RULES_FILES if keywords[name] is not None}
        texts: dict[str, Any] = {}
        for name, file in files.items():
            from ndt_core.models.rules_file.source import rules_from  # The command's help must not wait for it.

            texts[name] = rules_from(file)
        choices = replace(choices, margin=float(choices.margin), test=_test_file_from(keywords["test"]), **texts)
        return cls(settings, choices, tuple(str(file) for file in files.values()), keywords["test"])
