"""Follow one row through a model, see whom it fails, score a file, check the model on a later file, or export it."""

import streamlit as st

from ndt_core.ui import links
from ndt_core.ui.models.decide_tab import decide_tab
from ndt_core.ui.models.evaluate_tab import evaluate_tab
from ndt_core.ui.models.export_tab import export_buttons
from ndt_core.ui.models.follow_row import follow_row
from ndt_core.ui.models.groups_tab import groups_tab
from ndt_core.ui.models.model_widgets import chosen_model, pick_model
from ndt_core.ui.models.score_tab import score_tab
from ndt_core.ui.runs import open_run
from ndt_core.ui.widgets import escape_markdown, friendly_errors


def show() -> None:
    if (run := open_run.current_run("Predict")) is None:
        return
    st.title(escape_markdown(f"Predict {run.name}"), anchor=False)
    if (view := open_run.finished(run)) is None:
        return
    name = pick_model(view)
    final = None
    with friendly_errors():
        final = chosen_model(view, name, as_promised=True)
    if final is None:
        return
    titles = ["Follow a row", *["Decide"] * bool(final.model.classes), "Groups", "Score a file", "Evaluate", "Export"]
    explain, *decide, groups, score, evaluate, export = links.tabs_in_address(titles, "predict tab")
    for tab in decide:  # a regression has no event to act on
        with tab, friendly_errors():
            decide_tab(view, final)
    with explain, friendly_errors():
        follow_row(view, name, final)
    with groups, friendly_errors():
        if groups.open:
            groups_tab(view, final)
    with score, friendly_errors():
        score_tab(view, name, final.model)
    with evaluate, friendly_errors():
        evaluate_tab(view, name, final)
    with export:
        export_buttons(view, name, final)
