"""Short forms of a model's very long names, for drawings and charts."""

from collections import Counter
from collections.abc import Callable

from ndt_core.exports.model import Model
from ndt_core.models.words.values import shorten

_LONGEST = 60


def abbreviator(model: Model) -> Callable[[str], str]:
    """A function that shortens each very long column name, level or class in a text. No two become the same."""
    inputs = model.encoder.inputs
    names = {model.target, *model.classes, *(name for each in inputs for name in (each.name, *each.levels))}
    short = {name: shorten(name, _LONGEST) for name in sorted(names, key=len, reverse=True) if len(name) > _LONGEST}
    uses = Counter(short.values())

    def abbreviate(text: str) -> str:
        for name, brief in short.items():
            if uses[brief] == 1:
                text = text.replace(name, brief)
        return text

    return abbreviate


def named_class(model: Model, label: int) -> str:
    """A class as it can stand alone. A bare "No" or "1" beside an answer of "yes" would confuse."""
    name = model.classes[label]
    if len(name) > 5:
        return name
    return f"{model.target}: {name}" if len(model.target) <= 14 else f"class {name}"
