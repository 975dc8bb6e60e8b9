"""One model as a part of the report."""

from dataclasses import dataclass

from markupsafe import Markup

from ndt_core.models.registry import FAMILIES
from ndt_core.models.rules import Rules
from ndt_core.study.final.refitter import FinalModel
from ndt_core.study.result import Result
from ndt_core.views.models.scorecard import has_scorecard, scorecard, scorecard_html
from ndt_core.views.models.tables import NO_RULES, model_table, table_html
from ndt_core.views.templating import render
from ndt_core.views.text.model_facts import class_choices, fitted_on, quality
from ndt_core.views.trees.diagram import boxes, legend, tree_count
from ndt_core.views.trees.drawing import printable_svg, tree_svg

_MOST_ROWS = 80


@dataclass
class _Part:
    """What is shown for one class, or for the whole model where it has no view by class."""

    caption: str = ""
    legend: str = ""
    svg: str = ""
    prints: bool = False  # whether the drawing can be read on paper
    reading: str = ""
    table: str = ""
    scorecard: str = ""


def _part(final: FinalModel, which: int) -> _Part:
    model, part = final.model, _Part()
    if class_choices(model):
        part.caption = f"{model.classes[which]} against the rest" if tree_count(model) else model.classes[which]
    if isinstance(model.predictor, Rules):
        printable = printable_svg(root := boxes(final, which))
        part.legend, part.svg, part.prints = legend(model), Markup(printable or tree_svg(root)), bool(printable)
    if has_scorecard(model):
        part.scorecard = scorecard_html(scorecard(final, which))
    if not part.prints and (listing := model_table(final, which)):
        part.reading, part.table = listing.reading, table_html(listing, _MOST_ROWS, "The exported text file has all.")
    return part


def model_section(result: Result, name: str, heading: str) -> Markup:
    """The model's drawing, its rules or terms where no drawing can be printed, and any scorecard."""
    final = result.models[name]
    parts = [_part(final, which) for which in class_choices(final.model) or [0]]
    facts = [fitted_on(result), quality(result, final, name), "" if parts[0].svg or parts[0].table else NO_RULES]
    title = f"{heading}: {FAMILIES[name].in_a_sentence}"
    return Markup(render("report_model.html", title=title, facts=" ".join(facts), parts=parts))
