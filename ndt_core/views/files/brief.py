"""Two or three printed pages for a committee. They need no server and no script, and hold no rows."""

import shlex
from datetime import date

from markupsafe import Markup

from ndt_core.analysis.request import RULES_FILES
from ndt_core.analysis.result import Result
from ndt_core.decision.candidate import Candidate
from ndt_core.models.drivers import drivers
from ndt_core.notices import texts_of
from ndt_core.study.directing import direction_sentences
from ndt_core.views.evaluation.subgroups import NO_JUDGEMENT, GroupView
from ndt_core.views.models.card import scorecard_html
from ndt_core.views.models.tables import model_table, table_html
from ndt_core.views.templating import render
from ndt_core.views.text import committee
from ndt_core.views.text.command import command
from ndt_core.wording import count, listing

_MOST_RULES, _MOST_DRIVERS, _MOST_NOTICES = 30, 8, 6
_FOR_THE_ANALYST = (
    "agreement",
    "protocol",
    "class weights",
    "advice",
    "earlier release",
    "encoding",
    "spectra",
    "skew",
)


def _model(result: Result, final: Candidate) -> tuple[str, Markup | str]:
    """How to read the model, and the model itself."""
    model = final.model
    if model.description.layout == "card":
        return "", scorecard_html(model, with_remarks=False)
    if found := model_table(final, model.first_view):
        reading = found.reading
        if model.class_views:
            reading = f"This is the part for {model.classes[model.first_view]}; each outcome has its own. {reading}"
        return reading, table_html(found, _MOST_RULES, "The model's own text file has all.")
    text = "Nobody can read this model, or work out a case by hand."
    if (verdict := result.verdict) and result.decision.readable and verdict.readable_cost:
        reading, shown = _model(result, result.decision.readable)
        return f"{text} {committee.alternative(result.decision.readable.model, verdict.readable_cost)} {reading}", shown
    return text, ""


def _data(result: Result, final: Candidate) -> list[str]:
    plan, settings, fitted, edited = (
        result.plan,
        result.plan.settings,
        result.decision.fitted_rows,
        result.decision.edited,
    )
    used = len({feature.column for feature in final.model.form.features})
    learnt = (
        f"learnt from {fitted:,} of them, and was tested on {result.decision.held_out_rows:,} others"
        if final.held_out
        else "learnt from all"
    )
    found = [
        f"The table has {count(plan.rows, 'case')}. The model {learnt}. It was offered "
        f"{count(len(plan.columns), 'column')}, and reads {used:,}."
    ]
    found += [f"The analyst kept these columns from it: {listing(settings.drop, 12)}."] * bool(settings.drop)
    if said := direction_sentences(settings, plan.classes):
        found.append(f"The analyst set these directions, which hold for every possible case. {' '.join(said)}")
    found += [f"The analyst edited the card. {' '.join(edited.edits)}"] if edited and edited.edits else []
    notices = [each for each in result.notices if each.kind not in _FOR_THE_ANALYST]
    notices.sort(key=lambda each: each in result.source.notices and "left out" not in each.text.lower())
    more = [f"The analyst's report has {count(len(notices) - _MOST_NOTICES, 'further note')}."]
    return found + texts_of(notices[:_MOST_NOTICES]) + more * (len(notices) > _MOST_NOTICES)


def brief_html(result: Result) -> str:
    """It is for the edited card if there is one, and else for the model to take."""
    result = result.without_cells()
    final, files = (
        result.decision.in_hand,
        [file for name, file in RULES_FILES.items() if getattr(result.decision.choices, name)],
    )
    model, (reading, shown) = final.model, _model(result, final)
    found = [each for each in drivers(model)[:_MOST_DRIVERS] if each.share >= 0.005]
    by = [word for name in result.decision.choices.by for word in ("--by", name)]
    return render(
        "brief.html",
        target=model.target,
        source=result.source,
        today=date.today().isoformat(),
        headline=committee.headline(result, final),
        decision=committee.decision(result, final),
        reading=reading,
        model=shown,
        drivers=[
            (each.column, each.share, each.share / found[0].share, committee.way_of(each, model)) for each in found
        ],
        drivers_reading=committee.drivers_reading(model),
        errors=committee.errors(result, final),
        chances=committee.at_their_word(final),
        groups=GroupView.for_each_column(final.subgroups, model.words, result.plan.metric),
        no_judgement=NO_JUDGEMENT,
        data=_data(result, final),
        limits=committee.limits(result, final),
        next_month=committee.next_month(result, final),
        check=shlex.join(["tree-or-not", "evaluate", "MODEL.json", "LATER.csv", *by]),
        command=command(result),
        files=files,
        short=model.words.abbreviate,
    )
