"""The model to take, as the Results page shows it."""

import streamlit as st

from ndt_core.ui.models import choice
from ndt_core.ui.paths import page_file
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, heading
from ndt_core.views.models.tables import NO_RULES, model_table, table_html
from ndt_core.views.text.model_facts import class_choices, first_class, fitted_on, model_title, quality

_MOST_ROWS = 9


def model_card(view: OpenRun) -> None:
    choice.follow_address(view, only_changes=True)
    result = view.result
    name, final = result.default_model, result.models[result.default_model]
    heading(f"The model to take: {model_title(name, final)}", f"{fitted_on(result)} {quality(result, final, name)}")
    which = first_class(final.model)
    if listing := model_table(final, which):
        whose = f"This is the part for {final.model.classes[which]}. " if class_choices(final.model) else ""
        st.html(table_html(listing, _MOST_ROWS, "The Trees page has all."))
        st.caption(escape_markdown(f"{whose}{listing.reading}"))
    else:
        st.write(NO_RULES)
    # Without these, the links would open whichever model was looked at last.
    taken = {"run": view.handle.link, "model": name} | (
        {"margin": margin} if (margin := st.query_params.get("margin")) else {}
    )
    with st.container(horizontal=True):
        st.page_link(page_file("trees"), label="Read it", icon=":material/account_tree:", query_params=taken)
        st.page_link(page_file("predict"), label="Put it to work", icon=":material/target:", query_params=taken)
