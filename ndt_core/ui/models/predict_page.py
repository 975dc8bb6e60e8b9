"""The Predict page: follow a row, set a goal, see whom a model fails, score or evaluate a file, or export."""

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.ui import links
from ndt_core.ui.models.decide_tab import decide_tab
from ndt_core.ui.models.evaluate_tab import evaluate_tab
from ndt_core.ui.models.export_tab import export_tab
from ndt_core.ui.models.follow_row import follow_row_tab
from ndt_core.ui.models.groups_tab import groups_tab
from ndt_core.ui.models.model_widgets import introduce_model, pick_model
from ndt_core.ui.models.score_tab import score_tab
from ndt_core.ui.runs.open_run import OpenRun, current_run, open_if_finished
from ndt_core.ui.widgets import escape_markdown, friendly_errors


def _show_tabs(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw the page's tabs. Each catches its own errors, so that a bad file in one leaves the others in place."""
    tabs = links.tabs_in_address(opened.target_pages.predict_tabs, key="predict tab")

    # Streamlit forgets a widget that is not drawn, so closed tabs are drawn too, and keep their uploads and boxes.
    if "Decide" in tabs:
        with tabs["Decide"], friendly_errors():
            decide_tab(opened, candidate)
    with tabs["Follow a row"], friendly_errors():
        follow_row_tab(opened, name, candidate)
    with tabs["Groups"], friendly_errors():
        # This tab has nothing to lose, as its one box shows what is stored, and it may have to load the rows.
        if tabs["Groups"].open:
            groups_tab(opened, candidate)
    with tabs["Score a file"], friendly_errors():
        score_tab(opened, name, candidate.model)
    with tabs["Evaluate"], friendly_errors():
        evaluate_tab(opened, name, candidate)
    # The drawings are of the class that "Follow a row" shows, so this tab must be drawn after that one.
    with tabs["Export"]:
        export_tab(opened, name, candidate)


def show() -> None:
    """Draw the Predict page."""
    run = current_run("Predict")
    if run is None:
        return
    st.title(escape_markdown(f"Predict {run.name}"), anchor=False)
    opened = open_if_finished(run)
    if opened is None:
        return

    name = pick_model(opened)
    candidate = None
    with friendly_errors():
        candidate = introduce_model(opened, name, as_promised=True)
    if candidate is not None:
        _show_tabs(opened, name, candidate)
