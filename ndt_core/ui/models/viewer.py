"""A tree's drawing that zooms, pans and folds, and tells Python what was clicked."""

from collections.abc import Collection

import streamlit as st

from ndt_core.ui.paths import asset
from ndt_core.views.trees.diagram import Box
from ndt_core.views.trees.drawing import tree_svg


def tree_viewer(root: Box, key: str, lit: Collection[str] | None = None) -> Box | None:
    """Returns the decision that was clicked, or else the first. With `lit`, none can be clicked."""
    state, decisions = st.session_state.get(key) or {}, [box for box in root.walk() if box.is_decision]
    folded = [name for name in state.get("folded") or () if isinstance(name, str)]
    selected = next((box for box in decisions if box.key == state.get("selected")), next(iter(decisions), None))
    marked = selected.key if selected and lit is None else ""
    svg = tree_svg(root, folded=folded, lit=lit, selected=marked, live=True)  # escaped by its template
    viewer = st.components.v2.component(
        "tree_viewer", html=asset("viewer.html"), css=asset("viewer.css"), js=asset("viewer.js")
    )
    data = {"svg": svg, "folded": folded, "selectable": lit is None}
    viewer(key=key, data=data, on_selected_change=lambda: None, on_folded_change=lambda: None)
    return selected
