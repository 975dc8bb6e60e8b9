"""A check on a later file as plain text, and as one HTML file that needs no server."""

from dataclasses import replace
from datetime import date

from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.notices import texts_of, without_cells
from ndt_core.views.evaluation import tables, words
from ndt_core.views.evaluation.charts import calibration_chart, drift_charts
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView, groups_text
from ndt_core.views.plain_text import bulleted, paragraph, table
from ndt_core.views.templating import render
from ndt_core.views.vega_bundle import vega_bundle


def group_views(evaluation: Evaluation) -> list[GroupView]:
    metric = evaluation.training.metric if evaluation.training else evaluation.metric
    return GroupView.each(evaluation.subgroups, evaluation.words, metric)


def evaluation_text(evaluation: Evaluation) -> str:
    blocks = [words.headline(evaluation), *map(paragraph, words.paragraphs(evaluation))]
    for make in (tables.scores_table, tables.drift_table, tables.calibration_table, tables.rules_table):
        if listing := make(evaluation):
            frame = listing.frame
            if "Rule" in frame:  # its long texts would push the numbers off the screen
                frame = frame[[*frame.columns[1:], "Rule"]]
            blocks.append(table(replace(listing, frame=frame)))
    blocks += groups_text(group_views(evaluation))
    if evaluation.notices:
        blocks.append(f"Notices\n{bulleted(texts_of(evaluation.notices))}")
    return "\n\n".join(blocks)


def evaluation_html(evaluation: Evaluation, model_name: str, file_name: str) -> str:
    """A report gets passed on, so its notices quote no cell."""
    return render(
        "evaluation.html",
        model_name=model_name,
        file_name=file_name,
        today=date.today().isoformat(),
        headline=words.headline(evaluation),
        paragraphs=words.paragraphs(evaluation, with_cells=False),
        notices=texts_of(without_cells(evaluation.notices)),
        scores=tables.scores_table(evaluation),
        drift=tables.drift_table(evaluation),
        figures=[each for each in (*drift_charts(evaluation), calibration_chart(evaluation)) if each],
        rules=tables.rules_table(evaluation),
        groups=group_views(evaluation),
        no_judgement=NO_JUDGEMENT,
        vega=vega_bundle(),
    )
