"""Follow one row through a model."""

import numpy as np
import pandas as pd
import streamlit as st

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
from ndt_core.ui.widgets import draw, escape_markdown, heading, text_table
from ndt_core.views.charts import model_charts
from ndt_core.views.models.tables import no_rules, waterfall_html
from ndt_core.views.trees import diagram

_MOST_CLASSES = 6


def _contest(model: Model, row: Columns, which: int, found: Trace | None) -> None:
    """Why a class won: every class's chance, and the sum of the closest rival."""
    scores, labels = model.form.scores(row)[0], model.classes
    rival, chances = model.decision.closest_rival(scores, which), model.decision.probabilities(scores)
    if found and found.steps and not found.is_a_lead and (other := model.wording.trace(row, rival)):
        sums = [sum(value for _, value in each.steps) for each in (found, other)]
        own, rivals = (f"{each:g}" if found.in_points else model.decision.added_text(each, True) for each in sums)
        reading = f"The highest sum wins: {labels[which]} has {own}, and {labels[rival]} has {rivals}."
        heading(f"The same for its closest rival, {labels[rival]}", reading)
        st.html(waterfall_html(model, other))
    ranked = np.argsort(-scores, kind="stable")[:_MOST_CLASSES]
    heading("The classes in order", small=True)
    text_table(pd.DataFrame({"Class": [labels[each] for each in ranked], "Chance": map(percent, chances[ranked])}))


def follow_row(view: OpenRun, name: str, final: Candidate) -> None:
    model, decision = final.model, final.model.decision
    if (cells := pick_row(view, final)) is None:
        return
    row, answer = model.encoder.encode(cells, count=1), st.container(key="verdict")
    scores = model.form.scores(row)[0]
    which = pick_class(view, final, int(decision.choose(scores)))
    (headline, remark), found = (
        decision.prediction_words(model.target, scores),
        model.wording.trace(row, which),
    )
    answer.subheader(escape_markdown(headline), anchor=False)
    answer.write(escape_markdown(f"{remark} {found.summary if found else ''}"))
    if found is None:
        st.info(f"{no_rules(model)} Pick another model to see why a row gets its prediction.")
    elif found.nodes:
        key = f"paths {view.handle.link} {choice.file_stem(view, name)} {which}"
        tree_viewer(diagram.boxes(final, which), key, diagram.lit_boxes(model.description.trees[which], found.nodes))
    if found and found.steps:
        heading("How this row's values add up", "Each bar starts where the last one ended.")
        st.html(waterfall_html(model, found))
    if len(model.classes) > 2:
        _contest(model, row, which, found)
    if reliability := model_charts.reliability(final):
        with st.container(width=620):
            draw(reliability)
