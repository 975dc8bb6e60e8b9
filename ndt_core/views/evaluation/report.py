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
from ndt_core.wording import TitledTable


def group_views(evaluation: Evaluation) -> list[GroupView]:
    """Return a view of the results for each column that they were asked for by."""
    # The groups were scored by the run's metric, even where all the rows together do not define it.
    metric = evaluation.training.metric if evaluation.training else evaluation.metric
    return GroupView.for_each_column(evaluation.subgroups, evaluation.words, metric)


def evaluation_text(evaluation: Evaluation) -> str:
    """Return the whole evaluation as text for a terminal."""
    blocks = [words.headline(evaluation)]
    blocks += [paragraph(text) for text in words.paragraphs(evaluation)]

    listings = [tables.scores_table(evaluation), tables.drift_table(evaluation), tables.calibration_table(evaluation)]
    rules = tables.rules_table(evaluation)
    if rules:
        listings.append(_move_rule_column_last(rules))
    blocks += [table(listing) for listing in listings if listing]

    blocks += groups_text(group_views(evaluation))
    if evaluation.notices:
        blocks.append(f"Notices\n{bulleted(texts_of(evaluation.notices))}")
    return "\n\n".join(blocks)


def evaluation_html(evaluation: Evaluation, model_name: str, file_name: str) -> str:
    """Return the whole evaluation as one page. A report gets passed on, so its notices quote no cell."""
    figures = drift_charts(evaluation)
    calibration = calibration_chart(evaluation)
    if calibration:
        figures.append(calibration)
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
        figures=figures,
        rules=tables.rules_table(evaluation),
        groups=group_views(evaluation),
        no_judgement=NO_JUDGEMENT,
        vega=vega_bundle(),
    )


def _move_rule_column_last(rules: TitledTable) -> TitledTable:
    """Put the rules' own words last, as such long texts would push the numbers off a terminal's screen."""
    others = [title for title in rules.frame.columns if title != "Rule"]
    return replace(rules, frame=rules.frame[[*others, "Rule"]])
