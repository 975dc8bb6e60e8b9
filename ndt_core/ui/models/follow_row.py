"""Follow one row through a model."""

import numpy as np
import pandas as pd
import streamlit as st

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.models.words.model_wording import Trace
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.ui.models import choice
from ndt_core.ui.models.model_widgets import pick_class
from ndt_core.ui.models.row_picker import pick_row
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, heading, show_figure, text_table
from ndt_core.views.charts import model_charts
from ndt_core.views.models.tables import no_rules, waterfall_html
from ndt_core.views.trees import diagram
from ndt_core.wording import in_a_row

_MOST_CLASSES_LISTED = 6


def _show_paths(opened: OpenRun, name: str, candidate: Candidate, shown_class: int, trace: Trace) -> None:
    """Draw the model's tree, with the nodes that the row passes lit up."""
    tree = candidate.model.description.trees[shown_class]
    key = f"paths {opened.handle.link} {choice.file_stem(opened, name)} {shown_class}"
    tree_viewer(diagram.boxes(candidate, shown_class), key, lit=diagram.lit_boxes(tree, trace.nodes))


def _total_text(model: Model, trace: Trace) -> str:
    """Return the sum of the values that a row collects, as text."""
    total = sum(value for _, value in trace.steps)
    if trace.in_points:
        return f"{total:g}"
    return model.decision_rule.added_text(total, is_total=True)


def _show_closest_rival(model: Model, row: Columns, scores: Floats, shown_class: int, trace: Trace) -> None:
    """Draw how the row's values add up for the best class but the one shown."""
    rival = model.decision_rule.closest_rival(scores, shown_class)
    rival_trace = model.wording.trace(row, rival)
    if rival_trace is None:
        return
    shown_sum = f"{model.words.class_labels[shown_class]} has {_total_text(model, trace)}"
    rival_sum = f"{model.words.class_labels[rival]} has {_total_text(model, rival_trace)}"
    heading(
        f"The same for its closest rival, {model.words.class_labels[rival]}",
        f"The highest sum wins: {shown_sum}, and {rival_sum}.",
    )
    st.html(waterfall_html(model, rival_trace))


def _show_classes_in_order(model: Model, scores: Floats) -> None:
    """Draw a table of the classes with the highest scores for a row, and their chances."""
    probabilities = model.decision_rule.probabilities(scores)
    best_classes = np.argsort(-scores, kind="stable")[:_MOST_CLASSES_LISTED]
    labels = [model.words.class_labels[index] for index in best_classes]
    chances = [percent(probabilities[index]) for index in best_classes]
    heading("The classes in order", small=True)
    text_table(pd.DataFrame({"Class": labels, "Chance": chances}))


def _show_derived_cells(model: Model, row: Columns) -> None:
    """Say what the model's formulas give for the row."""
    derived = [source.name for source in model.encoder.inputs if source.format and source.format.formulas]
    if derived:
        values = [model.words.cells(name, row, np.arange(1))[0] for name in derived]
        st.caption(escape_markdown(f"By the formulas, {in_a_row(values)}."))


def follow_row_tab(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw a model's prediction for the row that the visitor picks, and how the model came to it."""
    model = candidate.model
    cells = pick_row(opened, candidate)
    if cells is None:
        return
    row = model.encoder.encode(cells, count=1)
    scores = model.form.scores(row)[0]
    _show_derived_cells(model, row)

    # The prediction stands above the box for the class, but its words depend on that box. So its place comes first.
    prediction_area = st.container(key="verdict")
    shown_class = pick_class(opened, candidate, predicted=int(model.decision_rule.choose(scores)))
    trace = model.wording.trace(row, shown_class)
    headline, remark = model.words.worded_rule.prediction_words(model.words.target_label, scores)
    if trace:
        remark += f" {trace.summary}"
    prediction_area.subheader(escape_markdown(headline), anchor=False)
    prediction_area.write(escape_markdown(remark))

    # Why the row gets this prediction.
    if trace is None:
        st.info(f"{no_rules(model)} Pick another model to see why a row gets its prediction.")
    elif trace.nodes:
        _show_paths(opened, name, candidate, shown_class, trace)
    if trace and trace.steps:
        heading("How this row gets its prediction", "Each bar starts where the last one ended.")
        st.html(waterfall_html(model, trace))

    # Why its class beats the others. A trace that is a lead has the rival's values taken off already.
    if len(model.classes) > 2:
        if trace and trace.steps and not trace.is_a_lead:
            _show_closest_rival(model, row, scores, shown_class, trace)
        _show_classes_in_order(model, scores)

    # How far such predictions can be trusted.
    reliability = model_charts.reliability(candidate)
    if reliability:
        with st.container(width=620):
            show_figure(reliability)
