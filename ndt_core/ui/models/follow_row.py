"""Follow one row through a model."""

import streamlit as st

from ndt_core.models.rules import Rules
from ndt_core.study.final.refitter import FinalModel
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.ui.models import choice
from ndt_core.ui.models.model_widgets import pick_class
from ndt_core.ui.models.row_picker import pick_row
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown, heading
from ndt_core.views.charts import model_charts
from ndt_core.views.models.tables import NO_RULES
from ndt_core.views.models.trace import prediction_words, trace, waterfall_html
from ndt_core.views.trees import diagram


def follow_row(view: OpenRun, name: str, final: FinalModel) -> None:
    model, decision = final.model, final.model.decision
    if (cells := pick_row(view, final)) is None:
        return
    row, answer = model.encoder.encode(cells, count=1), st.container(key="verdict")
    predicted = int(decision.choose(model.predictor.scores(row)[0])) if isinstance(decision, ClassRule) else 0
    which = pick_class(view, final, predicted)
    (headline, remark), found = prediction_words(model, row), trace(model, row, which)
    answer.subheader(escape_markdown(headline), anchor=False)
    answer.write(escape_markdown(f"{remark} {found.summary if found else ''}"))
    if found is None:
        st.info(f"{NO_RULES} Pick a tree or the linear model to see why a row gets its prediction.")
    elif isinstance(model.predictor, Rules):
        key = f"paths {view.handle.link} {choice.file_stem(view, name)} {which}"
        tree_viewer(diagram.boxes(final, which), key, found.lit)
    if found and found.steps:
        heading("How this row's values add up", "Each bar starts where the last one ended.")
        st.html(waterfall_html(model, found))
    if reliability := model_charts.reliability(final):
        with st.container(width=620):
            draw(reliability)
