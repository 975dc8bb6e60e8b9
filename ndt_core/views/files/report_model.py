"""One model as a part of the report."""

from markupsafe import Markup

from ndt_core.models.registry import FAMILIES
from ndt_core.models.rules import Rules
from ndt_core.study.result import Result
from ndt_core.views.templating import render
from ndt_core.views.text.model_facts import fitted_on, quality
from ndt_core.views.trees.diagram import boxes, legend, tree_count
from ndt_core.views.trees.drawing import tree_svg


def model_section(result: Result, name: str, heading: str) -> Markup:
    final = result.models[name]
    model, count = final.model, tree_count(final.model)
    drawn = isinstance(model.predictor, Rules)
    drawings = [
        (f"{model.classes[which]} against the rest" if count > 1 else "", Markup(tree_svg(boxes(final, which))))
        for which in range(count if drawn else 0)
    ]
    reading = f"{legend(model) if drawn else ''} {fitted_on(result)} {quality(result, final, name)}"
    title = f"{heading}: {FAMILIES[name].in_a_sentence}"
    return Markup(render("report_model.html", title=title, reading=reading, drawings=drawings))
