"""One thing that the analyst can set. It is declared once, as a field of the dataclass that holds its value."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Literal, get_args, get_origin

from ndt_core.errors import InputError


@dataclass(frozen=True)
class Setting:
    name: str  # of its field, here and in the store
    keyword: str  # of `analyze` or `read_table`
    flag: str  # of the commands. After a slash comes any flag that says no
    label: str  # in a sentence
    help: str
    kind: type  # of one value
    repeatable: bool
    by_column: bool  # it holds a value, or several, for each of some columns
    default: Any  # `MISSING` if there is none
    needs_new_run: bool
    choices: tuple[str, ...] = ()
    metavar: str | None = None

    def typed(self, value: Any) -> Any:
        """A keyword's value as the field holds it. A number is left as it is, for its own check to refuse."""
        if self.by_column:
            return {name: replace(self, by_column=False).typed(each) for name, each in (value or {}).items()}
        if self.repeatable:
            several = isinstance(value, Iterable) and not isinstance(value, str)
            return () if value is None else tuple(map(self.kind, value if several else [value]))
        if self.kind in (str, bool) and not (value is None and self.default is None):
            return self.kind(value)
        return value.item() if getattr(value, "ndim", None) == 0 else value  # NumPy's scalars cannot be stored


def setting(default: Any, help: str, **more: Any) -> Any:
    """A dataclass's field that is a `Setting`. `more` may give other fields. A `default` of `dict` is by column."""
    metadata = {"setting": {"help": help, **more}}
    return (
        field(default_factory=dict, metadata=metadata) if default is dict else field(default=default, metadata=metadata)
    )


def _one_value(annotation: Any) -> type:
    """The type within `int | None` or `tuple[str, ...]`."""
    if get_origin(annotation) is Literal:
        return str
    return _one_value(get_args(annotation)[0]) if get_args(annotation) else annotation


def settings_of(holder: Any, needs_new_run: bool = False) -> list[Setting]:
    """Those that a dataclass declares."""
    found = []
    for each in (each for each in fields(holder) if "setting" in each.metadata):
        declared, by_column = each.metadata["setting"], get_origin(each.type) is dict
        value, keyword = get_args(each.type)[1] if by_column else each.type, declared.get("keyword", each.name)
        names = {"keyword": keyword, "flag": "--" + keyword.replace("_", "-"), "label": each.name.replace("_", " ")}
        types = {"kind": _one_value(value), "repeatable": get_origin(value) is tuple, "by_column": by_column}
        found.append(
            Setting(each.name, **(names | types | declared), default=each.default, needs_new_run=needs_new_run)
        )
    return found


def values_for(holder: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a dataclass that these keywords set."""
    return {each.name: each.typed(keywords[each.keyword]) for each in settings_of(holder)}


def changed(holder: Any) -> list[tuple[Setting, Any]]:
    """The settings of this dataclass that are not at their defaults, each with its value."""
    values = ((each, getattr(holder, each.name)) for each in settings_of(holder))
    return [(each, value) for each, value in values if value != ({} if each.by_column else each.default)]


def check_choices(holder: Any) -> None:
    for each in settings_of(holder):
        if each.choices and (value := getattr(holder, each.name)) not in (*each.choices, each.default):
            raise InputError(f'There is no {each.label} "{value}". Choose one of: {", ".join(each.choices)}.')


def check_range(what: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"The {what} is {value}. Give a whole number from {low} to {high:,}.")
