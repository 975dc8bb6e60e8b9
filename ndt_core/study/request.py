"""All that `run` and `analyze` can be asked. A new setting is one field in one of the four dataclasses named here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from ndt_core.errors import InputError
from ndt_core.setting import setting, settings_of, values_for
from ndt_core.study.decision.goal import Goal
from ndt_core.study.final.choices import Choices
from ndt_core.study.settings import Settings

MARGIN = 0.02
RULES_FILES = {"policy": "policy.rules", "edit": "edited.rules"}  # the settings that are one, with its exported name


def check_margin(margin: object) -> None:
    if not isinstance(margin, Real) or not 0 < float(margin) < 1:
        raise InputError(f"The margin is {margin}. Give a share between 0 and 1, such as 0.02 for 2 points.")


@dataclass(frozen=True)
class Request:
    settings: Settings
    choices: Choices
    margin: float = setting(MARGIN, "The smallest gain worth having; 0.02 is 2 points.")
    files: tuple[str, ...] = field(default=(), compare=False)  # the rules files, as they were named

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Request":
        """From a value for each setting's keyword. It is checked as far as that can be done without the table."""
        settings, goal = Settings(**values_for(Settings, keywords)), Goal(**values_for(Goal, keywords))
        settings.check()
        if settings.has_directions and settings.towards is None and keywords["event"] is not None:
            settings = replace(settings, towards=goal.event)
        check_margin(keywords["margin"])
        if keywords["event"] is None and goal.numbers:
            raise InputError("A gain, a cost, a capacity or a sensitivity needs an event. Name the class to act on.")
        choices = Choices(None if keywords["event"] is None else goal, **values_for(Choices, keywords))
        choices.check()
        if given := {name: keywords[name] for name in RULES_FILES if keywords[name] is not None}:
            from ndt_core.models.rules_file.source import rules_from  # the command's help must not wait for it

            choices = replace(choices, **{name: rules_from(each) for name, each in given.items()})  # type: ignore[arg-type]
        return cls(settings, choices, float(keywords["margin"]), tuple(map(str, given.values())))


SETTINGS = [
    *settings_of(Settings, needs_new_run=True),
    *settings_of(Request),
    *(replace(each, default=None) for each in settings_of(Goal)),  # there need be no goal
    *settings_of(Choices),
]
