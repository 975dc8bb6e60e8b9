"""Two or three printed pages for a committee. They need no server and no script, and hold no rows."""

from datetime import date
from typing import NamedTuple

from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.models.drivers import drivers
from ndt_core.models.model import Model
from ndt_core.notices import Notice, texts_of
from ndt_core.study.directing import direction_sentences
from ndt_core.tables.names import clean_name
from ndt_core.views.decision.words import is_worth_acting
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView
from ndt_core.views.models.paper import bare_paper_html
from ndt_core.views.models.tables import model_table, table_html
from ndt_core.views.templating import render
from ndt_core.views.text import committee, how_wrong, reliance
from ndt_core.views.text.command import command, evaluate_command, rules_files
from ndt_core.views.text.formulas import formula_sentences, whom_it_is_not_for
from ndt_core.views.text.repairs import left_out_sentences, repairs_with_hints
from ndt_core.wording import count, listing

_MAX_RULES = 30
_MAX_DRIVERS = 8
_MAX_NOTICES = 6
_MAX_COLUMNS_NAMED = 12
_SMALLEST_SHARE = 0.005  # A driver with less would be printed as 0%.

# The kinds of notice that a committee is spared.
_FOR_THE_ANALYST = (
    "agreement",
    "protocol",
    "class weights",
    "advice",
    "earlier release",
    "encoding",
    "spectra",
    "skew",
    "formula",  # These two stand among the choices.
    "filter",
)


class _ShownModel(NamedTuple):
    reading: str
    html: str


class _DriverBar(NamedTuple):
    column: str
    share: float
    width: float  # as a share of the longest bar
    way: str


def brief_html(result: Result) -> str:
    """Return the brief on the edited card if there is one, and else on the model to take."""
    result = result.without_cells()
    candidate = result.decision.in_hand
    model = candidate.model
    shown = _show_model(result, candidate)
    return render(
        "brief.html",
        target=model.predicted,
        source=result.source,
        today=date.today().isoformat(),
        repairs=repairs_with_hints(result.plan.preparation.repairs),
        headline=committee.headline(result, candidate),
        rests_on=reliance.for_a_reader(result),
        has_model=is_worth_acting(result),
        decision=committee.decision_paragraphs(result, candidate),
        reading=shown.reading,
        model=shown.html,
        drivers=_make_driver_bars(model),
        drivers_reading=committee.drivers_reading(model),
        errors=how_wrong.describe_errors(candidate),
        chances=how_wrong.check_stated_chances(candidate),
        groups=GroupView.for_each_column(candidate.subgroups, model.words, result.plan.metric),
        no_judgement=NO_JUDGEMENT,
        data=[_describe_table(result, candidate), *_describe_choices(result), *_choose_notices(result)],
        limits=[*whom_it_is_not_for(result), *committee.limits_of_use(result)],
        next_month=committee.checks_for_next_month(result, candidate),
        check=evaluate_command(result),
        command=command(result),
        files=list(rules_files(result)),
        short=model.words.abbreviate,
    )


def _show_model(result: Result, candidate: Candidate) -> _ShownModel:
    """Return a model's card or table, and how to read it. For a black box, return those of the best short rules."""
    model = candidate.model
    if model.description.is_for_paper:
        return _ShownModel("", bare_paper_html(model))

    table = model_table(candidate, model.first_view)
    if table:
        reading = table.reading
        if model.class_views:
            reading = f"This is the part for {model.classes[model.first_view]}; each outcome has its own. {reading}"
        return _ShownModel(reading, table_html(table, _MAX_RULES, "The model's own text file has all."))

    unreadable = "Nobody can read this model, or work out a case by hand."
    readable = result.decision.readable
    if result.verdict and readable and result.verdict.readable_cost:
        offer = committee.offer_alternative(readable.model, result.verdict.readable_cost)
        alternative = _show_model(result, readable)
        return _ShownModel(f"{unreadable} {offer} {alternative.reading}", alternative.html)
    return _ShownModel(unreadable, "")


def _make_driver_bars(model: Model) -> list[_DriverBar]:
    strongest = [driver for driver in drivers(model)[:_MAX_DRIVERS] if driver.share >= _SMALLEST_SHARE]
    return [
        _DriverBar(
            column=driver.column,
            share=driver.share,
            width=driver.share / strongest[0].share,
            way=committee.describe_way(driver, model),
        )
        for driver in strongest
    ]


def _describe_table(result: Result, candidate: Candidate) -> str:
    """Say how many of the table's rows the model learnt from, and how many of its columns it reads."""
    plan = result.plan
    decision = result.decision
    learnt = "learnt from all"
    if decision.choices.test:
        learnt = f"learnt from all, and was tested on {decision.held_out_in_words}"
    elif candidate.held_out:
        learnt = f"learnt from {decision.fitted_rows:,} of them, and was tested on {decision.held_out_rows:,} others"
    n_read = len({feature.column for feature in candidate.model.form.features})
    return (
        f"The table has {count(plan.rows, 'case')}. The model {learnt}. It was offered "
        f"{count(len(plan.columns), 'column')}, and reads {n_read:,}."
    )


def _describe_choices(result: Result) -> list[str]:
    """Return a text on the columns that are left out or vouched for, and on any directions and edits."""
    settings = result.plan.settings
    texts = formula_sentences(result)
    if settings.drop:
        texts.append(f"The analyst kept these columns from it: {listing(settings.drop, _MAX_COLUMNS_NAMED)}.")
    dropped = {clean_name(name) for name in settings.drop}
    for sentence in left_out_sentences([entry for entry in result.plan.left_out if entry.column not in dropped]):
        texts.append(f"Left out, {sentence}")
    if settings.use:
        texts.append(f"The analyst vouches that these are known in time: {listing(settings.use, _MAX_COLUMNS_NAMED)}.")
    directions = " ".join(direction_sentences(settings, result.plan.classes))
    if directions:
        texts.append(f"The analyst set these directions, which hold for every possible case. {directions}")
    edited = result.decision.edited
    if edited and edited.edits:
        texts.append(f"The analyst edited the card. {' '.join(edited.edits)}")
    return texts


def _choose_notices(result: Result) -> list[str]:
    """Return the texts of the first few notices that concern a committee, and a line that counts the others."""

    def can_wait(notice: Notice) -> bool:
        # How the file was read comes last, unless something was left out of it.
        return notice in result.source.notices and "left out" not in notice.text.lower()

    notices = [notice for notice in result.notices if notice.kind not in _FOR_THE_ANALYST]
    notices.sort(key=can_wait)
    texts = texts_of(notices[:_MAX_NOTICES])
    if len(notices) > _MAX_NOTICES:
        texts.append(f"The analyst's report has {count(len(notices) - _MAX_NOTICES, 'further note')}.")
    return texts
