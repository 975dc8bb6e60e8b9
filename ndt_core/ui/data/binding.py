"""Ties widgets to the draft's choices, which are the only lasting record of what was chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st


@dataclass(frozen=True)
class Binding:
    """A value for a widget to show, and what takes a change. Each method gives the arguments for some widgets.

    A browser sends back all the values that it holds, even of a hidden widget that has missed a change made on the
    server, and that would undo the change. So a widget whose value is changed from outside is replaced by a new one.
    """

    name: str
    value: Any
    on_change: Callable[[Any], None]

    def _arguments(self) -> dict[str, Any]:
        slot, value = f"shown {self.name}", list(self.value) if isinstance(self.value, tuple) else self.value
        number, shown = st.session_state.get(slot, (0, value))
        number += shown != value
        st.session_state[slot], key = (number, value), f"{self.name} {number}"

        def changed() -> None:
            st.session_state[slot] = (st.session_state[slot][0], st.session_state[key])
            self.on_change(st.session_state[key])

        return {"key": key, "on_change": changed}

    def as_value(self) -> dict[str, Any]:
        """For a checkbox, a slider, or a box to type in."""
        return self._arguments() | {"value": self.value}

    def as_default(self) -> dict[str, Any]:
        """For a multiselect."""
        return self._arguments() | {"default": list(self.value)}

    def among(self, options: Sequence[Any]) -> dict[str, Any]:
        """For a radio or a selectbox."""
        index = options.index(self.value) if self.value in options else None
        return self._arguments() | {"options": options, "index": index}

    def clearable(self) -> dict[str, Any]:
        """For a widget that can be emptied. Streamlit allows that only if it is given no default."""
        arguments = self._arguments()
        if self.value is not None:
            st.session_state[arguments["key"]] = self.value
        return arguments


def bound(scope: str, choices: object, name: str, **instead: object) -> Binding:
    """Edits one field of `choices`. It shows the field, or `shown=` where that does not fit the table as it is now."""
    return Binding(
        f"{scope} {name}", instead.get("shown", getattr(choices, name)), lambda new: setattr(choices, name, new)
    )
