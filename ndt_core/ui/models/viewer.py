"""A tree's drawing that zooms, scrolls and folds, and tells Python what was clicked.

`st.graphviz_chart` has no zoom and no clicks, so the drawing is an SVG inside a component, which `viewer.js` drives.
"""

from collections.abc import Collection

import streamlit as st

from ndt_core.ui.paths import asset
from ndt_core.views.trees.diagram import Box
from ndt_core.views.trees.drawing import live_svg


def _folded_boxes(key: str) -> list[str]:
    """Return the keys of the boxes that are folded in one viewer. They come from the browser, so only texts count."""
    state = st.session_state.get(key) or {}
    reported = state.get("folded") or ()
    return [box_key for box_key in reported if isinstance(box_key, str)]


def tree_viewer(root: Box, key: str, lit: Collection[str] | None = None) -> Box | None:
    """Draw a tree, and return the decision that has just been clicked.

    `lit` holds the keys of the boxes on one row's paths. With it, no decision can be clicked.
    """
    folded = _folded_boxes(key)
    viewer = st.components.v2.component(
        "tree_viewer", html=asset("viewer.html"), css=asset("viewer.css"), js=asset("viewer.js")
    )
    # The script puts the SVG into the page as it is. The SVG's template has escaped the analyst's text.
    data = {"svg": live_svg(root, folded, lit), "folded": folded, "selectable": lit is None}
    # The callbacks do nothing. They declare the two values that the script may report.
    reports = viewer(key=key, data=data, on_clicked_change=lambda: None, on_folded_change=lambda: None)

    clicked_key = reports.get("clicked")
    for box in root.walk():
        if box.is_decision and box.key == clicked_key:
            return box
    return None
