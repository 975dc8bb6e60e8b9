"""Check the model on screen on a later file."""

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.further_columns import FurtherColumns
from ndt_core.notices import texts_of
from ndt_core.ui.models.groups_tab import show_groups
from ndt_core.ui.models.new_file import ask_for_file, checked_download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, draw, escape_markdown, remember, show_listing
from ndt_core.views.evaluation import tables, words
from ndt_core.views.evaluation.charts import calibration_chart, drift_charts
from ndt_core.views.evaluation.report import evaluation_html, group_views

_LABEL = (
    "A later table with the same column names. With the target's column it gives scores, and without it drift alone. "
    "It is not stored."
)


def evaluate_tab(view: OpenRun, name: str, final: Candidate) -> None:
    if (upload := ask_for_file(_LABEL, "to evaluate")) is None:
        return
    model, title, file_name = final.model, final.model.title, upload.name
    by = view.result.decision.choices.by
    further = FurtherColumns(by, skips_absent=True)
    evaluation = remember(
        "evaluation", (upload.key, model, by), lambda: model.evaluate_file(upload.data, upload.options, further)
    )
    texts = [f"**{escape_markdown(words.headline(evaluation))}**", *map(escape_markdown, words.paragraphs(evaluation))]
    (st.warning if words.needs_attention(evaluation) else st.info)("\n\n".join(texts))
    report_name = upload.download_name(view, name, "evaluation.html")
    checked_download(
        view, "Download the evaluation", report_name, lambda: evaluation_html(evaluation, title, file_name)
    )
    if evaluation.notices:
        with st.expander(f"About the file ({len(evaluation.notices)})", expanded=not evaluation.promised):
            bullets(texts_of(evaluation.notices))
    if scores := tables.scores_table(evaluation):
        show_listing(scores)
    for place, figure in enumerate(drift_charts(evaluation)):
        draw(figure, key=f"drift chart {place}")
    if drift := tables.drift_table(evaluation):
        show_listing(drift)
    if calibration := calibration_chart(evaluation):
        draw(calibration, key="later calibration")
    show_groups(group_views(evaluation), "later")
    if rules := tables.rules_table(evaluation):
        show_listing(rules)
