"""One HTML file that needs no server and holds no rows."""

from datetime import date
from typing import Any

from ndt_core.models.registry import NDT, SEED_TREE
from ndt_core.study.privacy import without_rows
from ndt_core.study.result import Result
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import diagnostics, diagnostics_heading
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import price
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts
from ndt_core.views.files.report_model import model_section
from ndt_core.views.files.vega_bundle import vega_bundle
from ndt_core.views.templating import render
from ndt_core.views.text import listings
from ndt_core.views.text.command import command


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
        "Classes": "; ".join(f"{name} ({count:,})" for name, count in plan.class_counts.items()),
        "Columns used": ", ".join(plan.columns[:60])
        + (f" and {len(plan.columns) - 60:,} more" if len(plan.columns) > 60 else ""),
        "Protocol": f"{settings.protocol}, with the {settings.engine} engine and seed {settings.seed}",
        "Splits": f"{settings.repeats} draws of 50% training, 25% validation and 25% test, {split}",
        "Seed tree's depth": f"{plan.depth}{'' if settings.depth else ', suggested by cross-validation'}",
        "Margin": f"{100 * result.margin:g} points",
        "Versions": ", ".join(f"{name} {version}" for name, version in source.versions.items()),
    }


def _decision(result: Result) -> dict[str, Any] | None:
    final, goal = result.models[result.default_model], result.final.choices.goal
    if goal is None or final.consequences is None:
        return None
    return {
        "headline": words.headline(result, final, goal),
        "paragraphs": words.paragraphs(result, final, goal),
        "table": words.consequences_table(final.consequences),
        "charts": decision_charts(final.consequences, goal),
    }


def report_html(result: Result, name: str) -> str:
    """A report gets passed on, so its notices quote no cell, whoever asks for it."""
    result = without_rows(result)
    board, verdict, taken = result.board, result.verdict, result.default_model
    recommends = verdict is not None and verdict.answer != "no_signal"
    return render(
        "report.html",
        name=name,
        today=date.today().isoformat(),
        overview=listings.overview(result),
        verdict=verdict,
        notices=result.notices,
        evidence=[price(board, verdict, result.margin), frontier(board, verdict, result.margin)] if verdict else [],
        model=model_section(result, taken, "The model to take") if recommends else "",
        decision=_decision(result),
        curves=curves(board, result.margin),
        paper=[listings.paper_summary(board), listings.wilcoxon(board)],
        contenders=listings.contenders(board),
        seed_tree="" if recommends and taken == SEED_TREE else model_section(result, SEED_TREE, "The starting point"),
        leaves=listings.losing_leaves(result),
        diagnostics_heading=diagnostics_heading(board),
        diagnostics=[diagnostics(board, each) for each in (SEED_TREE, NDT if taken == SEED_TREE else taken)],
        settings=_settings(result),
        command=command(result),
        vega=vega_bundle(),
    )
