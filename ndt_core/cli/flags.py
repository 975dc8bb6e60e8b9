"""The arguments and flags that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import MISSING
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from ndt_core.setting import Setting


def option(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


File = Annotated[Path, typer.Argument(help="A CSV (gzipped or not), xlsx or Parquet file.")]
Json = Annotated[bool, option("Print JSON.", "--json")]
Scheduler = Annotated[str | None, option("Hand the repetitions to this Dask scheduler.", metavar="ADDRESS")]


Command = Callable[..., None]


def _flag(setting: Setting) -> Parameter:
    several = setting.repeatable or setting.by_column
    kind: Any = list[setting.kind] if several else setting.kind  # type: ignore[name-defined]
    default = None if several else Parameter.empty if setting.default is MISSING else setting.default
    text, metavar = setting.help + " Repeatable." * several, setting.metavar or "|".join(setting.choices) or None
    annotation = Annotated[kind, option(text, setting.flag, metavar=metavar)]
    return Parameter(setting.keyword, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def flag_group(
    name: str, settings: list[Setting], build: Callable[[dict[str, Any]], Any]
) -> Callable[[Command], Command]:
    """A decorator that gives a command these settings' flags. It gets what `build` makes of them, as `name`."""
    flags = list(map(_flag, settings))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapped(**given: Any) -> None:
            built = build({flag.name: given.pop(flag.name) for flag in flags})
            command(**given, **{name: built})

        own = (new for old in signature(command).parameters.values() for new in (flags if old.name == name else [old]))
        parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in own]
        wrapped.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
        return wrapped

    return decorate
