"""Ties widgets to the draft's choices, which are the only lasting record of what was chosen."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def showing(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and hands any change to `on_change`."""
    value = list(value) if isinstance(value, tuple) else value
    if key not in st.session_state or st.session_state[key] != value:  # setting it anew would undo half-typed text
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}


def bound(scope: str, choices: object, name: str, **instead: object) -> dict[str, Any]:
    """A widget's arguments, so that it edits one field of `choices`.

    It shows the field's value, or `shown=` where that value does not apply to the table as it is now.
    """
    value = instead.get("shown", getattr(choices, name))
    return showing(f"{scope} {name}", value, lambda new: setattr(choices, name, new))
