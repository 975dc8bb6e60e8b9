"""One thing that the analyst can set. It is declared once, as a field of the dataclass that holds its value."""

from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, field, fields, replace
from numbers import Integral
from typing import Any, Literal, get_args, get_origin

from ndt_core.errors import InputError
from ndt_core.wording import unquoted_listing

_MOST_VALUES_NAMED = 6


@dataclass(frozen=True)
class Setting:
    """All that the commands, the keywords and the pages need to know about one setting."""

    name: str  # the name of its field, in the dataclass and in the store
    keyword: str  # its keyword in `analyze` or `read_table`
    flag: str  # its flag in the commands; after a slash comes any flag that says no
    label: str  # what it is called in a sentence
    help: str
    kind: type  # the type of one value
    repeatable: bool  # whether it holds a tuple of values
    by_column: bool  # whether it holds a value, or several, for each of some columns
    default: Any  # `dataclasses.MISSING` if there is none
    needs_new_run: bool
    choices: tuple[str, ...] = ()
    metavar: str | None = None

    def convert(self, value: Any) -> Any:
        """Return a keyword's value in the form in which the field holds it."""
        if not self.by_column:
            return self._convert_entry(value)
        entries = value or {}
        return {column: self._convert_entry(entry) for column, entry in entries.items()}

    def _convert_entry(self, value: Any) -> Any:
        """Return the converted value of the whole setting, or of one column if the setting is by column."""
        if self.repeatable:
            if value is None:
                return ()
            if isinstance(value, Iterable) and not isinstance(value, str):
                return tuple(self.kind(item) for item in value)
            return (self.kind(value),)

        if value is None and self.default is None:
            return None
        if self.kind in (str, bool):
            return self.kind(value)
        # NumPy's scalars cannot be stored.
        if getattr(value, "ndim", None) == 0:
            return value.item()
        # A number is not converted, so that its own check can refuse a wrong one.
        return value


def setting(default: Any, help: str, **more: Any) -> Any:
    """Return a dataclass field that declares a setting.

    `more` gives any attribute of the `Setting` that should not be derived from the field's name and type. A setting
    that is by column takes `dict` as its `default`.
    """
    metadata = {"setting": {"help": help, **more}}
    if default is dict:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def settings_of(holder: Any, needs_new_run: bool = False) -> list[Setting]:
    """Return the settings that a dataclass declares, in the order of its fields."""
    return [
        _setting_from_field(holder_field, needs_new_run)
        for holder_field in fields(holder)
        if "setting" in holder_field.metadata
    ]


def _setting_from_field(holder_field: Field[Any], needs_new_run: bool) -> Setting:
    """Return the setting that one field declares, with the rest derived from the field's name and type."""
    declared = holder_field.metadata["setting"]
    keyword = declared.get("keyword", holder_field.name)

    annotation = holder_field.type
    by_column = get_origin(annotation) is dict
    if by_column:
        annotation = get_args(annotation)[1]  # the type of the dictionary's values

    derived = {
        "keyword": keyword,
        "flag": "--" + keyword.replace("_", "-"),
        "label": holder_field.name.replace("_", " "),
        "kind": _type_of_one_value(annotation),
        "repeatable": get_origin(annotation) is tuple,
        "by_column": by_column,
    }
    attributes = derived | declared
    return Setting(name=holder_field.name, default=holder_field.default, needs_new_run=needs_new_run, **attributes)


def _type_of_one_value(annotation: Any) -> type:
    """Return the type within an annotation: `int` for `int | None`, and `str` for `tuple[str, ...]`."""
    if get_origin(annotation) is Literal:
        return str
    arguments = get_args(annotation)
    if arguments:
        return _type_of_one_value(arguments[0])
    return annotation


def values_for(holder: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values that `keywords` give the settings of a dataclass, by the names of its fields."""
    return {declared.name: declared.convert(keywords[declared.keyword]) for declared in settings_of(holder)}


def changed_settings(holder: Any) -> list[tuple[Setting, Any]]:
    """Return the settings of a dataclass instance that are not at their defaults, each with its value."""
    changes = []
    for declared in settings_of(holder):
        value = getattr(holder, declared.name)
        default = {} if declared.by_column else declared.default
        if value != default:
            changes.append((declared, value))
    return changes


def check_choices(holder: Any) -> None:
    """Raise an `InputError` if a setting of a dataclass instance is neither one of its choices nor its default."""
    for declared in settings_of(holder):
        if not declared.choices:
            continue
        value = getattr(holder, declared.name)
        if value not in (*declared.choices, declared.default):
            raise InputError(f'There is no {declared.label} "{value}". Choose one of: {", ".join(declared.choices)}.')


def check_range(what: str, value: object, low: int, high: int) -> None:
    """Raise an `InputError` unless `value` is a whole number from `low` to `high`. `what` names it in the message."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"The {what} is {value}. Give a whole number from {low} to {high:,}.")


def value_in_words(declared: Setting, value: Any) -> str:
    """Return a setting's value in a few words. A file's content is too long for that, and is only said to be there."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value == () or value == {}:
        return "none"
    if declared.metavar and declared.metavar.startswith("FILE"):
        return getattr(value, "name", "given")
    if declared.by_column:
        one_column = replace(declared, by_column=False)
        return "; ".join(f"{column}: {value_in_words(one_column, entry)}" for column, entry in value.items())
    if declared.repeatable:
        return unquoted_listing([str(item) for item in value], _MOST_VALUES_NAMED)
    return str(value)


def differing_settings(first: Any, second: Any) -> list[Setting]:
    """Return the settings in which two instances of one dataclass differ."""
    return [
        declared for declared in settings_of(first) if getattr(first, declared.name) != getattr(second, declared.name)
    ]


def setting_in_words(declared: Setting, value: Any) -> str:
    """Return a setting with its value, such as "grouped by: customer"."""
    if value is True:
        return declared.label
    return f"{declared.label}: {value_in_words(declared, value)}"
