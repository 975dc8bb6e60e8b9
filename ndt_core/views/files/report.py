"""One HTML file that needs no server and holds no rows."""

from datetime import date
from functools import cache
from typing import Any

from markupsafe import Markup

from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.result import Result
from ndt_core.study.verdict.verdict import decide
from ndt_core.views.charts import comparison
from ndt_core.views.charts.curves import curves
from ndt_core.views.templating import render
from ndt_core.views.text import listings
from ndt_core.views.text.command import command
from ndt_core.views.trees.diagram import boxes, legend, tree_count
from ndt_core.views.trees.drawing import tree_svg


@cache
def _vega() -> Markup:
    import vl_convert  # slow to import

    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    return Markup(bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))


def _trees(result: Result) -> list[dict[str, Any]]:
    trees, verdict = [], decide(result.board, result.margin)
    more_rules = [verdict.recommended] if verdict and CONTENDERS[verdict.recommended].family == "rules" else []
    for name in ("tree", *more_rules, "sparse_adtree"):
        if shown := result.showcase.models.get(name):
            count = tree_count(shown.model)
            drawings = [
                (
                    f"{shown.model.classes[which]} against the rest" if count > 1 else "",
                    Markup(tree_svg(boxes(shown, which))),
                )
                for which in range(count)
            ]
            reading = f"{legend(shown.model)} {listings.fitted_on(result)} {listings.quality(result, name, shown)}"
            trees.append({"title": CONTENDERS[name].title, "reading": reading, "drawings": drawings})
    return trees


def _settings(result: Result) -> dict[str, str]:
    plan, settings, source = result.plan, result.plan.settings, result.source
    split = (
        f"by group ({settings.group})"
        if settings.group
        else f"by time ({settings.time})"
        if settings.time
        else "stratified"
    )
    return {
        "File": source.file_name,
        "SHA-256 of the file": source.sha256,
        "Target": settings.target,
        "Classes": "; ".join(
            f"{name} ({count:,})" for name, count in zip(plan.classes, plan.class_counts, strict=True)
        ),
        "Columns used": ", ".join(plan.columns[:60])
        + (f" and {len(plan.columns) - 60:,} more" if len(plan.columns) > 60 else ""),
        "Protocol": f"{settings.protocol}, with the {settings.engine} engine and seed {settings.seed}",
        "Splits": f"{settings.repeats} draws of 50% training, 25% validation and 25% test, {split}",
        "Seed tree's depth": f"{plan.depth}{'' if settings.depth else ', suggested by cross-validation'}",
        "Margin": f"{100 * result.margin:g} points",
        "Versions": ", ".join(f"{name} {version}" for name, version in source.versions.items()),
    }


def report_html(result: Result, name: str) -> str:
    board, verdict = result.board, decide(result.board, result.margin)
    rival = verdict.recommended if verdict and verdict.recommended not in ("tree", "majority") else "ndt"
    return render(
        "report.html",
        name=name,
        today=date.today().isoformat(),
        overview=listings.overview(result),
        verdict=verdict,
        notices=result.notices,
        gains=comparison.gains(board, result.margin),
        contenders=listings.contenders(board),
        sizes=comparison.score_by_size(board),
        curves=curves(board, result.margin),
        paper=[listings.paper_summary(board), listings.wilcoxon(board)],
        leaves=listings.losing_leaves(result),
        confusions=[comparison.confusion(board, each) for each in ("tree", rival)],
        trees=_trees(result),
        settings=_settings(result),
        command=command(result),
        vega=_vega(),
    )
