"""The model to take, as the Results page shows it."""

import streamlit as st

from ndt_core.models.registry import FAMILIES
from ndt_core.models.rules import Rules
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import heading, text_table
from ndt_core.views.text.model_facts import fitted_on, quality
from ndt_core.views.trees import diagram


def model_card(view: OpenRun) -> None:
    result = view.result
    name = result.default_model
    final = result.models[name]
    heading(f"The model to take: {FAMILIES[name].in_a_sentence}", f"{fitted_on(result)} {quality(result, final, name)}")
    if isinstance(final.model.predictor, Rules):
        text_table(diagram.rules(final))
    with st.container(horizontal=True):
        st.page_link(page_file("trees"), label="Read the models", icon=":material/account_tree:")
        st.page_link(page_file("predict"), label="Put it to work", icon=":material/target:")
