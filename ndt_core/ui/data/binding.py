"""Ties widgets to the draft's choices, which are the only lasting record of what was chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

_AS_CHOSEN = object()  # stands for no `shown`, since `None` is a value that a widget can show


class _OnScreen(NamedTuple):
    """What the browser's widget holds."""

    generation: int  # how often the widget has been replaced
    value: Any


@dataclass(frozen=True)
class Binding:
    """A value for a widget to show, and what takes a change. Each method gives the arguments for some widgets.

    A browser sends back all the values that it holds, even of a hidden widget that has missed a change made on the
    server, and that would undo the change. So a widget whose value is changed from outside is replaced by a new one.
    """

    name: str
    value: Any
    on_change: Callable[[Any], None]

    def as_value(self) -> dict[str, Any]:
        """Return the arguments for a checkbox, a slider, or a box to type in."""
        return self._key_and_callback() | {"value": self.value}

    def as_default(self) -> dict[str, Any]:
        """Return the arguments for a multiselect."""
        return self._key_and_callback() | {"default": list(self.value)}

    def among(self, options: Sequence[Any]) -> dict[str, Any]:
        """Return the arguments for a radio or a selectbox."""
        index = options.index(self.value) if self.value in options else None
        return self._key_and_callback() | {"options": options, "index": index}

    def clearable(self) -> dict[str, Any]:
        """Return the arguments for a widget that can be emptied. Streamlit allows that only if it has no default."""
        arguments = self._key_and_callback()
        if self.value is not None:
            st.session_state[arguments["key"]] = self.value
        return arguments

    def _key_and_callback(self) -> dict[str, Any]:
        # A multiselect reports a list, which equals no tuple.
        value = list(self.value) if isinstance(self.value, tuple) else self.value
        slot = f"shown {self.name}"
        on_screen = st.session_state.get(slot, _OnScreen(0, value))
        generation = on_screen.generation
        if on_screen.value != value:
            generation += 1
        st.session_state[slot] = _OnScreen(generation, value)
        key = f"{self.name} {generation}"

        def take_change() -> None:
            new_value = st.session_state[key]
            st.session_state[slot] = st.session_state[slot]._replace(value=new_value)
            self.on_change(new_value)

        return {"key": key, "on_change": take_change}


def bound(scope: str, choices: object, name: str, shown: object = _AS_CHOSEN) -> Binding:
    """Return the binding that edits the field `name` of `choices`.

    It shows the field, or else `shown`, which is for a choice that does not fit the table as it is now.
    """
    if shown is _AS_CHOSEN:
        shown = getattr(choices, name)
    return Binding(f"{scope} {name}", shown, partial(setattr, choices, name))


def if_among(value: str | None, options: Sequence[str]) -> str | None:
    """Return a choice if it is one of the options, and else `None`."""
    return value if value in options else None
