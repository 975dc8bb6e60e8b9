"""The Method page: how the analysis works, on one screen."""

import streamlit as st

from ndt_core.ui.paths import asset

_COLUMN_BREAK = "\n---\n"


def show() -> None:
    """Draw the Method page."""
    st.title("How it works", anchor=False)
    halves = asset("method.md").split(_COLUMN_BREAK)
    for column, text in zip(st.columns(2, gap="large"), halves, strict=True):
        column.markdown(text, anchors=False)
