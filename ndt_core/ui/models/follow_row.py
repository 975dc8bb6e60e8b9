"""Follow one row through a model."""

import streamlit as st

from ndt_core.models.rules import Rules
from ndt_core.study.final.refitter import FinalModel
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.ui.models.model_widgets import pick_class
from ndt_core.ui.models.row_picker import pick_row
from ndt_core.ui.models.viewer import tree_viewer
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import draw, escape_markdown
from ndt_core.views.charts import model_charts
from ndt_core.views.trees import diagram


def _percent(chance: float) -> str:
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def follow_row(view: OpenRun, name: str, final: FinalModel) -> None:
    model, rule = final.model, final.model.decision
    assert isinstance(rule, ClassRule)
    row = model.encoder.encode(pick_row(view, model), count=1)
    scores = model.predictor.scores(row)[0]
    label, chances = int(rule.choose(scores)), rule.probabilities(scores)
    with st.container(key="verdict"):
        st.subheader(
            escape_markdown(f"Predicted: {model.classes[label]}, with a probability of {_percent(chances[label])}"),
            anchor=False,
        )
        if isinstance(model.predictor, Rules) and not model.predictor.one_leaf_decides:
            total = model.predictor.sums(row)[0, label if len(model.classes) > 2 else 0]
            st.write(f"The values on this row's paths add up to {diagram.signed(total)}.")
        if chances.argmax() != label:
            st.write(
                escape_markdown(
                    f"{model.classes[chances.argmax()]} is likelier, but the classes count equally, so a rare one "
                    "is called at lower odds."
                )
            )
    if not isinstance(model.predictor, Rules):
        st.info(
            "This model weighs every column at once, so it has no paths to light. Pick a tree to see "
            "why a row gets its class."
        )
    else:
        which = pick_class(final, f"followed class {view.run.job} {label}", label)
        trace = diagram.trace(model, row, which)
        tree_viewer(diagram.boxes(final, which), f"paths {view.run.job} {name} {which} {model.size}", trace.lit)
        if trace.steps:
            draw(model_charts.waterfall(model, which, trace))
    with st.container(width=620):
        draw(model_charts.calibration(final))
