"""The analyst's report: one HTML file that needs no server and holds no rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from markupsafe import Markup

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.score_words import margin_text
from ndt_core.notices import texts_of
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.steps import KeepCopiesTogether
from ndt_core.views.charts.curves import curves
from ndt_core.views.charts.diagnostics import contrasted_contenders, diagnostics, diagnostics_heading
from ndt_core.views.charts.frontier import frontier
from ndt_core.views.charts.price import price
from ndt_core.views.decision import words
from ndt_core.views.decision.charts import decision_charts
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView
from ndt_core.views.figure import Figure
from ndt_core.views.models.card_statistics import card_statistics_html
from ndt_core.views.models.paper import paper_html
from ndt_core.views.models.tables import model_table, no_rules, table_html
from ndt_core.views.templating import render
from ndt_core.views.text import holdout, listings, own_knowledge, reliance, suggestions
from ndt_core.views.text.checklist import checklist_cost
from ndt_core.views.text.command import command, rules_files
from ndt_core.views.text.model_facts import facts, readable_instead
from ndt_core.views.text.repairs import left_out_sentences, repairs_with_hints
from ndt_core.views.text.scaling import scaled_card_besides
from ndt_core.views.trees.diagram import boxes, legend
from ndt_core.views.trees.drawing import printable_svg, tree_svg
from ndt_core.views.vega_bundle import vega_bundle
from ndt_core.wording import TitledTable, unquoted_listing

_MAX_TABLE_ROWS = 80
_MAX_COLUMNS_NAMED = 60


@dataclass
class _ModelPart:
    """What is shown for one class, or for the whole model where it has no view by class."""

    caption: str = ""
    legend: str = ""
    svg: str = ""
    prints: bool = False  # whether the drawing can be read on paper
    reading: str = ""
    table: str = ""
    scorecard: str = ""
    statistics: str = ""  # of a two-class card


@dataclass(frozen=True)
class _GoalSection:
    """What the model to take does for the analyst's goal."""

    headline: str
    paragraphs: list[str]
    strategy: TitledTable | None
    table: TitledTable
    charts: list[Figure]


def report_html(result: Result, name: str) -> str:
    """Return the report, under the analyst's title or else `name`. It gets passed on, so its notices quote no cell."""
    result = result.without_cells()
    board = result.board
    verdict = result.verdict
    in_hand = result.decision.in_hand

    evidence = []
    if verdict and not verdict.obstacle:
        evidence = [price(board, verdict, result.margin), frontier(board, verdict, result.margin)]

    return render(
        "report.html",
        name=in_hand.model.words.title or name,
        today=date.today().isoformat(),
        # The answer.
        overview=listings.overview(result),
        repairs=repairs_with_hints(result.plan.preparation.repairs),
        left_out=left_out_sentences(result.plan.left_out),
        verdict=verdict,
        rests_on=reliance.for_a_reader(result),
        decision=_goal_section(result),
        directions=own_knowledge.directions(result),
        shape=own_knowledge.shape(result),
        notices=texts_of(result.notices),
        evidence=evidence,
        test_scores=holdout.score_tables(result),
        # The models, and whom they act on.
        models=_model_sections(result),
        suggestions=suggestions.section(result),
        sides=own_knowledge.sides(result),
        in_hand=in_hand.model.identity.in_a_sentence,
        groups=GroupView.for_each_column(in_hand.subgroups, in_hand.model.words, result.plan.metric),
        no_judgement=NO_JUDGEMENT,
        # The paper's method.
        curves=curves(board, result.margin),
        paper=[listings.paper_summary(board), listings.wilcoxon(board)],
        # The details.
        contenders=listings.contenders(board),
        seed_tree=_seed_tree_section(result),
        leaves=listings.losing_leaves(result),
        diagnostics_heading=diagnostics_heading(board),
        diagnostics=[diagnostics(result, contender) for contender in contrasted_contenders(result)],
        settings=_list_settings(result),
        command=command(result),
        rules_files=rules_files(result),
        vega=vega_bundle(),
    )


def _recommends_a_model(result: Result) -> bool:
    return result.verdict is not None and result.verdict.has_model_to_take


def _model_sections(result: Result) -> dict[str, str]:
    """Return the HTML of each model that the report leads with. It is empty for one that the run does not have."""
    decision = result.decision
    sections = {"taken": "", "scaled": "", "checklist": "", "edited": "", "readable": "", "policy": ""}
    if _recommends_a_model(result):
        sections["taken"] = _model_section(result, decision.offered[decision.recommended.name], "The model to take")
    scaled = scaled_card_besides(result)
    if scaled:
        sections["scaled"] = _model_section(result, scaled, "On your scale")
    if decision.checklist:
        sections["checklist"] = _model_section(result, decision.checklist, remarks=checklist_cost(result))
    if decision.edited:
        sections["edited"] = _model_section(result, decision.edited, remarks=own_knowledge.edit_cost(result))
    readable = readable_instead(result)
    if readable:
        sections["readable"] = _model_section(result, readable, "The best short model to read")
    if decision.policy:
        sections["policy"] = _model_section(result, decision.policy)
    return sections


def _seed_tree_section(result: Result) -> str:
    """Return the HTML of the seed tree, unless it has been shown as the model to take."""
    name = result.board.seed_tree
    if _recommends_a_model(result) and result.decision.recommended.name == name:
        return ""
    seed_tree = result.decision.best(name)
    remarks = []
    if seed_tree.breaks:
        remarks.append("It does not obey your directions.")
    return _model_section(result, seed_tree, "The starting point", remarks)


def _model_section(result: Result, candidate: Candidate, heading: str = "", remarks: Sequence[str] = ()) -> Markup:
    """Return the HTML of one model, under a few sentences on how it was made."""
    model = candidate.model
    title = model.identity.title
    if heading:
        title = f"{heading}: {model.identity.in_a_sentence}"

    sentences = [facts(result, candidate), *remarks, own_knowledge.reversals(model)]
    if not model.description.is_readable:
        sentences.append(no_rules(model))

    parts = [_model_part(result, candidate, which) for which in model.class_views or [0]]
    return Markup(render("report_model.html", title=title, facts=" ".join(filter(None, sentences)), parts=parts))


def _model_part(result: Result, candidate: Candidate, which: int) -> _ModelPart:
    """Return the drawing or the card for the class at place `which`, and a table where neither can be printed."""
    model = candidate.model
    part = _ModelPart()
    if model.class_views:
        part.caption = model.classes[which]
        if model.description.trees:
            part.caption += " against the rest"

    if model.description.trees:
        root = boxes(candidate, which)
        printable = printable_svg(root)
        part.legend = legend(model)
        part.svg = Markup(printable or tree_svg(root))
        part.prints = bool(printable)

    if model.description.is_for_paper:
        part.scorecard = paper_html(candidate, result.board)
        part.statistics = card_statistics_html(result, candidate)
    elif not part.prints:
        listing = model_table(candidate, which)
        if listing:
            part.reading = listing.reading
            part.table = table_html(listing, _MAX_TABLE_ROWS, "The exported text file has all.")
    return part


def _goal_section(result: Result) -> _GoalSection | None:
    candidate = result.decision.recommended
    goal = result.decision.choices.goal
    if goal is None or candidate.consequences is None or not words.is_worth_acting(result):
        return None
    return _GoalSection(
        headline=words.headline(result, candidate, goal),
        paragraphs=words.paragraphs(result, candidate, goal),
        strategy=strategy_table(candidate),
        table=words.consequences_table(candidate.consequences),
        charts=decision_charts(candidate.consequences, goal),
    )


def _list_settings(result: Result) -> dict[str, str]:
    """Return how the run was made, item by item. The report leaves out an item that is empty."""
    plan = result.plan
    settings = plan.settings
    source = result.source
    split = _describe_split(plan.preparation)
    depth = str(plan.depth)
    if not settings.depth:
        depth += ", suggested by cross-validation"
    return {
        "File": source.file_name,
        "SHA-256 of the file": source.sha256,
        **holdout.file_facts(result),
        "Target": settings.target,
        "Classes": "; ".join(f"{label} ({n_rows:,})" for label, n_rows in plan.task.class_counts.items()),
        "Weight": plan.preparation.column_as("weight") or "",
        "Count": plan.preparation.column_as("count") or "",
        "Exposure": plan.preparation.column_as("exposure") or "",
        "Columns used": unquoted_listing(plan.columns, _MAX_COLUMNS_NAMED),
        "Protocol": f"{settings.protocol}, with the {settings.engine} engine and seed {settings.seed}",
        "Splits": f"{len(result.study.records)} draws of 50% training, 25% validation and 25% test, {split}",
        "Seed tree's depth": depth,
        "Margin": margin_text(result.plan.metric, result.margin),
        "Versions": ", ".join(f"{package} {version}" for package, version in source.versions.items()),
    }


def _describe_split(preparation: Preparation) -> str:
    ways = []
    for role in ("group", "time"):
        column = preparation.column_as(role)
        if column:
            ways.append(f"by {role} ({column})")
    if KeepCopiesTogether() in preparation.all_steps:
        ways.append("with copies kept together")
    return " and ".join(ways) or "stratified"
