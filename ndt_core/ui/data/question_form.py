"""The target, the depth and the other settings, with the audit's warnings."""

from dataclasses import asdict, replace

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.runs.jobs.cost import check_size
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.tables.gap_codes import suspected_gaps
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Table
from ndt_core.tables.target.guess import guess_target
from ndt_core.tables.target.remedies import Regrouping
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.ui import services
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.checks import Checked, check, with_directions
from ndt_core.ui.data.choices import SheetChoices, TargetChoices
from ndt_core.ui.data.directions_form import directions_form
from ndt_core.ui.data.reading_form import offer_gap_codes
from ndt_core.ui.data.settings_form import more_settings, spectra_form
from ndt_core.ui.data.target_form import holds_numbers, is_measurement, offer_remedies, regrouping_form, task_switch
from ndt_core.ui.remedies import remedy_for
from ndt_core.ui.widgets import escape_markdown, remember, show_error
from ndt_core.wording import count


def _checking_words() -> str:
    """While the queue's worker compiles, the checks here must compile too."""
    hold_up = services.queue().hold_up
    return f"Checking the table… {hold_up.text}" if hold_up and not hold_up.is_fault else "Checking the table…"


def question_form(scope: str, table: Table, choices: SheetChoices) -> Problem | None:
    """The problem to launch, or None, with the reason on the page, while the choices cannot be run."""
    left, right = st.columns(2, gap="large")
    with left:
        if (target := _pick_target(scope, table, choices)) is None:
            one_row = "A table of one row has nothing to learn from. Choose a file with more."
            st.info(one_row if len(table.frame) < 2 else "Pick the column to predict.")
            return None
        question, target_scope = choices.for_target(target), f"{scope} {target}"
        about_target = st.container()
        task = task_switch(target_scope, table, target, question)
    depth_place, spectra_place = right.container(), right.container()
    title = "Cut or regroup the target" if holds_numbers(table, target) else "Regroup the classes"
    regrouping_fold, directions_fold = st.expander(title), st.expander("Directions")
    more_fold = st.expander("More settings")

    dropped = set(choices.dropped) - {target}
    settings = Settings(target, task=task, drop=tuple(name for name in table.frame.columns if name in dropped))
    with more_fold:
        settings = more_settings(scope, table, choices, settings)
    with spectra_place:
        settings = replace(settings, spectra=spectra_form(scope, table, choices, settings))
    suspects = [each for each in remember("gaps", table, lambda: suspected_gaps(table)) if each.column not in dropped]
    with st.container():
        offer_gap_codes(choices.reading, suspects)

    regrouping: Regrouping | None = None
    try:
        with regrouping_fold:
            regrouping = regrouping_form(target_scope, table, target, question, task)
        settings = _without_needless_task(table, replace(settings, **asdict(regrouping)))
        with st.spinner(_checking_words()):
            checked = check(table, settings)
        with directions_fold:
            settings = directions_form(target_scope, checked.problem, question)
        checked = with_directions(table, checked, settings)
        about_target.caption(escape_markdown(_describe_target(table, checked.problem)))
        with depth_place:
            depth = _depth_slider(target_scope, question, checked.suggested_depth)
        _show_warnings(checked, choices, question)
        problem = replace(checked.problem, settings=replace(settings, depth=depth))
        check_size(problem)
    except InputError as error:
        show_error(error)
        if regrouping is not None and task == Classification.name:
            offer_remedies(table, target, question, regrouping)
        return None
    return problem


def _pick_target(scope: str, table: Table, choices: SheetChoices) -> str | None:
    names = table.frame.columns.tolist()
    target = choices.target if choices.target in names else remember("target", table, lambda: guess_target(table))
    target = None if target in choices.dropped and target != choices.target else target
    choices.target = choices.target or target  # a guess stays put when the columns are edited

    def pick(name: str | None) -> None:
        choices.target, choices.dropped = name, tuple(each for each in choices.dropped if each != name)

    return st.selectbox("Target: the column to predict", **Binding(f"{scope} target", target, pick).among(names))


def _without_needless_task(table: Table, settings: Settings) -> Settings:
    """The settings with an automatic task where that comes to the same, so that they find the same cached run."""
    as_number = settings.metric in Regression.metrics or is_measurement(table, settings.target)
    automatic = Regression.name if as_number and not settings.regroups_classes else Classification.name
    return replace(settings, task="auto") if settings.task == automatic else settings


def _describe_target(table: Table, problem: Problem) -> str:
    if not (task := problem.task).classes:
        return f"A number from {describe(table, problem.settings.target)}, in {count(task.rows, 'row')}."
    sizes = [f"{name} ({size:,})" for name, size in task.class_counts.items()]
    return f"{len(sizes)} classes: {', '.join(sizes[:8])}{'…' if len(sizes) > 8 else ''}"


def _depth_slider(scope: str, question: TargetChoices, suggested: int) -> int:
    """The depth follows the suggestion until the slider is moved."""
    deepest = limit("MAX_DEPTH")
    depth = st.slider(
        "Depth of the seed tree",
        1,
        max(deepest, 2),
        help="The most questions that one rule may ask.",
        **bound(scope, question, "depth", shown=min(question.depth or suggested, deepest)).as_value(),
    )
    st.caption(f"Cross-validation suggests {suggested}.")
    return depth


def _show_warnings(checked: Checked, choices: SheetChoices, question: TargetChoices) -> None:
    """Each with the button that mends it, if there is one. Gap codes have had their own place."""
    for place, notice in enumerate((*checked.warnings, *checked.problem.notices)):
        if notice.kind == "gap codes":
            continue
        if notice.remedy or notice in checked.warnings:
            st.warning(escape_markdown(notice.text), icon=":material/warning:")
        else:
            st.info(escape_markdown(notice.text), icon=":material/info:")
        if remedy := remedy_for(notice):
            change = {
                "drop": (choices, "dropped", (*choices.dropped, *remedy.value)),
                "metric": (question, "metric", remedy.value),
            }.get(remedy.setting, (choices, remedy.setting, remedy.value))
            st.button(escape_markdown(remedy.label), f"mend {place} {notice.column}", on_click=setattr, args=change)
