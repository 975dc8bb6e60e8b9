"""A tree's drawing that zooms, scrolls and folds, and tells Python what was clicked."""

from collections.abc import Collection

import streamlit as st

from ndt_core.ui.paths import asset
from ndt_core.views.trees.diagram import Box
from ndt_core.views.trees.drawing import live_svg


def tree_viewer(root: Box, key: str, lit: Collection[str] | None = None) -> Box | None:
    """Draw the tree, and return the decision that has just been clicked. With `lit`, none can be clicked."""
    folded = [name for name in (st.session_state.get(key) or {}).get("folded") or () if isinstance(name, str)]
    viewer = st.components.v2.component(
        "tree_viewer", html=asset("viewer.html"), css=asset("viewer.css"), js=asset("viewer.js")
    )
    data = {"svg": live_svg(root, folded, lit), "folded": folded, "selectable": lit is None}  # escaped by its template
    clicked = viewer(key=key, data=data, on_clicked_change=lambda: None, on_folded_change=lambda: None).get("clicked")
    return next((box for box in root.walk() if box.is_decision and box.key == clicked), None)
