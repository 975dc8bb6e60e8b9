"""The method on one screen."""

import streamlit as st

from ndt_core.ui.paths import asset


def show() -> None:
    st.title("How it works", anchor=False)
    for place, text in zip(st.columns(2, gap="large"), asset("method.md").split("\n---\n"), strict=True):
        place.markdown(text, anchors=False)
