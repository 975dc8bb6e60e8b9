"""Two or three printed pages for a committee. They need no server and no script, and hold no rows."""

from dataclasses import replace
from datetime import date
from typing import NamedTuple

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.decision.score_words import whole_percents
from ndt_core.models.drivers import Driver, drivers
from ndt_core.models.evaluation.subgroups import Breakdown
from ndt_core.models.model import Model
from ndt_core.views.decision.strategy import strategy_table
from ndt_core.views.decision.words import is_worth_acting
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView
from ndt_core.views.models.card_totals import card_strategy_table
from ndt_core.views.models.paper import bare_paper_html
from ndt_core.views.models.tables import model_table, table_html
from ndt_core.views.templating import render
from ndt_core.views.text import committee, how_wrong
from ndt_core.views.text.command import command, evaluate_command, rules_files
from ndt_core.views.text.data_notes import data_notes
from ndt_core.views.text.formulas import whom_it_is_not_for
from ndt_core.views.text.lay_words import quoted_class
from ndt_core.views.text.model_facts import readable_instead
from ndt_core.views.text.policy_rules import policy_rules
from ndt_core.views.text.standing import Standing
from ndt_core.wording import TitledTable

_MAX_RULES = 30
_MAX_DRIVERS = 8


class _ShownModel(NamedTuple):
    reading: str
    html: str


class _DriverBar(NamedTuple):
    column: str
    percent: int
    width: float  # as a share of the longest bar
    way: str


def brief_html(result: Result) -> str:
    """Return the brief on the model in hand: the analyst's own if they have one, and else the model to take."""
    result = result.without_cells()
    candidate = result.decision.in_hand
    policy = result.decision.policy
    repairs = result.plan.preparation.repairs
    model = candidate.model
    standing = Standing(result)
    shown = _show_model(result, candidate, standing)
    tally = standing.tally()
    moving = [driver for driver in drivers(model) if driver.is_noticeable]
    return render(
        "brief.html",
        title=model.words.title or f"Predicting {model.predicted}",
        source=result.source,
        today=date.today().isoformat(),
        repairs=[f"{model.words.relabel(repair.text)} {repair.undoing_hint}" for repair in repairs],
        headline=committee.headline(result, candidate),
        rests_on=committee.rests_on(model, moving),
        has_model=is_worth_acting(result),
        decision=committee.decision_paragraphs(result, candidate, standing),
        reading=shown.reading,
        model=shown.html,
        strategy=_separate_strategy_table(candidate),
        others=standing.table(),
        policy=policy and policy_rules(policy.model),
        changed_sides=standing.changed_sides(),
        drivers=_make_driver_bars(model, moving[:_MAX_DRIVERS]),
        drivers_reading=committee.drivers_reading(model),
        errors=how_wrong.describe_errors(candidate, tally),
        chances=how_wrong.check_stated_chances(candidate),
        groups=_group_views(candidate, result.plan.metric),
        no_judgement=NO_JUDGEMENT,
        data=data_notes(result, candidate),
        limits=[*map(model.words.relabel, whom_it_is_not_for(result)), *committee.limits_of_use(result)],
        next_month=committee.checks_for_next_month(result, candidate, tally),
        check=evaluate_command(result),
        command=command(result),
        files=list(rules_files(result)),
        short=model.words.abbreviate,
    )


def _show_model(result: Result, candidate: Candidate, standing: Standing) -> _ShownModel:
    """Return a model's card or table, and how to read it. For a black box, return those of its best stand-in."""
    model = candidate.model
    if model.description.is_for_paper:
        untitled = replace(model, own_words=replace(model.own_words, title=""))  # The brief has the title already.
        return _ShownModel("", bare_paper_html(untitled, card_strategy_table(candidate)))

    table = model_table(candidate, model.first_view)
    if table:
        reading = table.reading
        if model.class_views:
            label = quoted_class(model, model.first_view)
            reading = f"This is the part for {label}; each outcome has its own. {reading}"
        return _ShownModel(reading, table_html(table, _MAX_RULES, "The model's own text file has all."))

    unreadable = "Nobody can read this model, or work out a case by hand."
    stand_in = readable_instead(result)
    if stand_in is None:
        return _ShownModel(unreadable, "")
    shown = _show_model(result, stand_in, standing)
    return _ShownModel(f"{unreadable} {standing.introduce_stand_in(stand_in)} {shown.reading}", shown.html)


def _separate_strategy_table(candidate: Candidate) -> TitledTable | None:
    """Return any strategy table, unless the model is a card that ends with it. A checklist does not."""
    if card_strategy_table(candidate) and candidate.model.form.name != "checklist":
        return None
    return strategy_table(candidate)


def _make_driver_bars(model: Model, strongest: list[Driver]) -> list[_DriverBar]:
    percents = whole_percents([driver.share for driver in strongest])
    return [
        _DriverBar(
            column=model.words.column_label(driver.column),
            percent=percent,
            width=driver.share / strongest[0].share,
            way=committee.describe_way(driver, model),
        )
        for driver, percent in zip(strongest, percents, strict=True)
    ]


def _group_views(candidate: Candidate, metric: str) -> list[GroupView]:
    """Return the results by group. With a cut-off they go without the groups' scores, which take no account of it."""
    breakdowns = list(candidate.subgroups)
    if candidate.model.decision_rule.cutoff is not None:
        breakdowns = [_without_scores(breakdown) for breakdown in breakdowns]
    return GroupView.for_each_column(breakdowns, candidate.model.words, metric)


def _without_scores(breakdown: Breakdown) -> Breakdown:
    groups = []
    for group in breakdown.groups:
        measures = {name: estimate for name, estimate in group.measures.items() if name != "score"}
        groups.append(replace(group, measures=measures))
    return replace(breakdown, groups=tuple(groups))
