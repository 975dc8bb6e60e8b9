"""Check the model on screen on a later file."""

from functools import partial

import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.models.evaluation.further_columns import FurtherColumns
from ndt_core.notices import texts_of
from ndt_core.ui.models.groups_tab import show_groups
from ndt_core.ui.models.new_file import ask_for_file, checked_download
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import bullets, escape_markdown, remember, show_figure, show_listing
from ndt_core.views.evaluation import tables, words
from ndt_core.views.evaluation.charts import calibration_chart, drift_charts
from ndt_core.views.evaluation.report import evaluation_html, group_views

_UPLOAD_LABEL = (
    "A later table with the same column names. With the target's column it gives scores, and without it drift alone. "
    "It is not stored."
)


def _show_summary(evaluation: Evaluation) -> None:
    paragraphs = [f"**{escape_markdown(words.headline(evaluation))}**"]
    paragraphs.extend(escape_markdown(paragraph) for paragraph in words.paragraphs(evaluation))
    summary = "\n\n".join(paragraphs)
    if words.needs_attention(evaluation):
        st.warning(summary)
    else:
        st.info(summary)


def _show_evidence(evaluation: Evaluation) -> None:
    """Draw those of the notices, scores, drift, calibration, groups and rules that an evaluation has."""
    if evaluation.notices:
        with st.expander(f"About the file ({len(evaluation.notices)})", expanded=not evaluation.promised):
            bullets(texts_of(evaluation.notices))

    scores = tables.scores_table(evaluation)
    if scores:
        show_listing(scores)

    for index, figure in enumerate(drift_charts(evaluation)):
        show_figure(figure, key=f"drift chart {index}")
    drift = tables.drift_table(evaluation)
    if drift:
        show_listing(drift)

    calibration = calibration_chart(evaluation)
    if calibration:
        show_figure(calibration, key="later calibration")

    show_groups(group_views(evaluation), "later")

    rules = tables.rules_table(evaluation)
    if rules:
        show_listing(rules)


def evaluate_tab(opened: OpenRun, name: str, candidate: Candidate) -> None:
    """Draw a box for a later file and, once there is one, how the model does on it."""
    upload = ask_for_file(_UPLOAD_LABEL, "to evaluate")
    if upload is None:
        return
    model = candidate.model
    by = opened.result.decision.choices.by
    further_columns = FurtherColumns(by, skips_absent=True)
    evaluation = remember(
        "evaluation", (upload.key, model, by), lambda: model.evaluate_file(upload.data, upload.options, further_columns)
    )

    _show_summary(evaluation)
    # The download outlives this rerun, so it is given the file's name alone, and not the upload with its bytes.
    write_report = partial(evaluation_html, evaluation, model.title, upload.name)
    report_name = upload.download_name(opened, name, "evaluation.html")
    checked_download(opened, "Download the evaluation", report_name, write_report)
    _show_evidence(evaluation)
