"""One HTML file that needs no server and holds no rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from markupsafe import Markup

from ndt_core.analysis.request import RULES_FILES
from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.notices import texts_of
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import contrasted, diagnostics, diagnostics_heading
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import price
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView
from ndt_core.views.models.card import card_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.templating import render
from ndt_core.views.text import listings, own_knowledge
from ndt_core.views.text.command import command
from ndt_core.views.text.model_facts import facts, readable_instead
from ndt_core.views.trees.diagram import boxes, legend
from ndt_core.views.trees.drawing import printable_svg, tree_svg
from ndt_core.views.vega_bundle import vega_bundle
from ndt_core.wording import unquoted_listing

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


def _part(result: Result, final: Candidate, which: int) -> _Part:
    model, part = final.model, _Part()
    if model.class_views:
        part.caption = f"{model.classes[which]} against the rest" if model.description.trees else model.classes[which]
    if model.description.trees:
        printable = printable_svg(root := boxes(final, which))
        part.legend, part.svg, part.prints = legend(model), Markup(printable or tree_svg(root)), bool(printable)
    if model.description.layout == "card":
        part.scorecard = card_html(final, result.board)
    if not part.prints and model.description.layout != "card" and (listing := model_table(final, which)):
        part.reading, part.table = listing.reading, table_html(listing, _MOST_ROWS, "The exported text file has all.")
    return part


def _model_section(result: Result, final: Candidate, heading: str, more: Sequence[str] = ()) -> Markup:
    """The model's drawing, its rules or terms where no drawing can be printed, and any scorecard."""
    parts = [_part(result, final, which) for which in final.model.class_views or [0]]
    said = [
        facts(result, final),
        *more,
        own_knowledge.reversals(final.model),
        "" if final.model.description.is_readable else no_rules(final.model),
    ]
    title = f"{heading}: {final.model.identity.in_a_sentence}" if heading else final.model.identity.title
    return Markup(render("report_model.html", title=title, facts=" ".join(filter(None, said)), parts=parts))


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
        "Classes": "; ".join(f"{name} ({count:,})" for name, count in plan.task.class_counts.items()),
        "Weight": settings.weight or "",
        "Count": settings.count or "",
        "Columns used": unquoted_listing(plan.columns, 60),
        "Protocol": f"{settings.protocol}, with the {settings.engine} engine and seed {settings.seed}",
        "Splits": f"{settings.repeats} draws of 50% training, 25% validation and 25% test, {split}",
        "Seed tree's depth": f"{plan.depth}{'' if settings.depth else ', suggested by cross-validation'}",
        "Margin": f"{100 * result.margin:g} points",
        "Versions": ", ".join(f"{name} {version}" for name, version in source.versions.items()),
    }


def _decision(result: Result) -> dict[str, Any] | None:
    final, goal = result.decision.recommended, result.decision.choices.goal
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
    result = result.without_cells()
    board, verdict, taken = result.board, result.verdict, result.decision.recommended.name
    recommends = verdict is not None and verdict.answer != "no_signal"
    readable, edited, policy, seed = (
        readable_instead(result),
        result.decision.edited,
        result.decision.policy,
        result.decision.best(board.seed_tree),
    )
    return render(
        "report.html",
        name=name,
        today=date.today().isoformat(),
        overview=listings.overview(result),
        verdict=verdict,
        notices=texts_of(result.notices),
        evidence=[price(board, verdict, result.margin), frontier(board, verdict, result.margin)] if verdict else [],
        model=_model_section(result, result.decision.offered[taken], "The model to take") if recommends else "",
        readable=_model_section(result, readable, "The best rules of up to ten questions") if readable else "",
        directions=own_knowledge.directions(result),
        edited=_model_section(result, edited, "", own_knowledge.edit_cost(result)) if edited else "",
        policy=_model_section(result, policy, "") if policy else "",
        sides=own_knowledge.sides(result),
        decision=_decision(result),
        groups=GroupView.for_each_column(
            result.decision.in_hand.subgroups, result.decision.in_hand.model.words, result.plan.metric
        ),
        in_hand=result.decision.in_hand.model.identity.in_a_sentence,
        no_judgement=NO_JUDGEMENT,
        curves=curves(board, result.margin),
        paper=[listings.paper_summary(board), listings.wilcoxon(board)],
        contenders=listings.contenders(board),
        seed_tree=""
        if recommends and taken == board.seed_tree
        else _model_section(
            result, seed, "The starting point", ["It does not obey your directions."] * bool(seed.breaks)
        ),
        leaves=listings.losing_leaves(result),
        diagnostics_heading=diagnostics_heading(board),
        diagnostics=[diagnostics(result, each) for each in contrasted(result)],
        settings=_settings(result),
        command=command(result),
        rules_files={
            file: text for name, file in RULES_FILES.items() if (text := getattr(result.decision.choices, name))
        },
        vega=vega_bundle(),
    )
