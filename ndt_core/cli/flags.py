"""The arguments and flags that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import MISSING
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ndt_core.setting import Setting

Command = Callable[..., None]


def option(text: str, *names: str, metavar: str | None = None) -> Any:
    """Return a Typer option with this help text. Without `names`, the flag is named after its parameter."""
    return typer.Option(*names, help=text, metavar=metavar)


File = Annotated[Path, typer.Argument(help="A table, such as a CSV, Excel, JSON or Parquet file.")]
Json = Annotated[bool, option("Print JSON.", "--json")]
Scheduler = Annotated[str | None, option("Hand the repetitions to this Dask scheduler.", metavar="ADDRESS")]


def _parameter_for(setting: Setting) -> Parameter:
    """Return the function parameter of which Typer makes the setting's flag."""
    value_type: Any = setting.kind
    default = setting.default
    help_text = setting.help
    if setting.by_column:
        value_type = str  # COLUMN=VALUE
    if setting.repeatable or setting.by_column:
        value_type = list[value_type]
        default = None
        help_text += " Repeatable."
    elif default is MISSING:
        default = Parameter.empty  # The flag is required.

    metavar = setting.metavar or "|".join(setting.choices) or None
    annotation = Annotated[value_type, option(help_text, setting.flag, metavar=metavar)]
    return Parameter(setting.keyword, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parameters_with_flags(command: Command, name: str, flags: list[Parameter]) -> list[Parameter]:
    """Return a command's parameters, with the `flags` in the place of the one called `name`."""
    parameters = []
    for parameter in signature(command).parameters.values():
        if parameter.name == name:
            parameters.extend(flags)
        else:
            # Only keyword-only parameters may go without a default after one that has a default.
            parameters.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))
    return parameters


def flag_group(
    name: str, settings: list[Setting], build: Callable[[dict[str, Any]], Any]
) -> Callable[[Command], Command]:
    """Return a decorator that gives a command one flag for each of the settings.

    The flags' values are handed to `build`, by keyword. The command gets what that returns as its parameter `name`.
    """
    flags = [_parameter_for(setting) for setting in settings]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def command_with_flags(**arguments: Any) -> None:
            flag_values = {flag.name: arguments.pop(flag.name) for flag in flags}
            arguments[name] = build(flag_values)
            command(**arguments)

        # Typer reads both the signature and the annotations.
        parameters = _parameters_with_flags(command, name, flags)
        command_with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command_with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command_with_flags

    return decorate
