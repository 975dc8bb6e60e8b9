"""Finds the class that the analyst has named as the event. The command's help imports this, so it is light."""

from ndt_core.errors import InputError
from ndt_core.wording import quote, suggest


def _loose_spelling(label: str) -> str:
    """Return what the ways of typing one class have in common."""
    return label.strip().casefold().removesuffix(".0")


def class_named(label: str, classes: tuple[str, ...]) -> str:
    """Return the class that a label means, whatever its letter case, and whether it is written 1 or 1.0."""
    if not classes:
        raise InputError(
            "An event is a class, and this target is a number. Cut the target into classes, or name no event."
        )
    if label in classes:
        return label

    by_loose_spelling = {_loose_spelling(name): name for name in classes}
    match = by_loose_spelling.get(_loose_spelling(label))
    if match is None:
        raise InputError(f"The event {quote(label)} is no class. {suggest(label, classes, 'classes')}")
    return match
