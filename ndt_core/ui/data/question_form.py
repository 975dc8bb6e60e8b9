"""The target, the depth and the other settings, with the audit's repairs and questions."""

from dataclasses import asdict, replace

import streamlit as st

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.preparation.audit.likely_target import guess_target
from ndt_core.runs.jobs.cost import check_size
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table
from ndt_core.tables.target.remedies import Regrouping
from ndt_core.ui import services
from ndt_core.ui.data import audit_form, target_form
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.checks import check, direct
from ndt_core.ui.data.choices import SheetChoices, TargetChoices
from ndt_core.ui.data.directions_form import directions_form
from ndt_core.ui.data.formula_form import formula_form
from ndt_core.ui.data.settings_form import more_settings, spectra_form
from ndt_core.ui.data.shape_form import shape_form
from ndt_core.ui.widgets import escape_markdown, remember, show_error


def question_form(scope: str, file_table: Table, choices: SheetChoices) -> Problem | None:
    """Return the problem to launch. While the choices cannot be run, show the reason and return `None`."""
    formulas = formula_form(scope, file_table, choices)
    if formulas is None:
        return None
    table = formulas.table
    left, right = st.columns(2, gap="large")
    with left:
        target = _pick_target(scope, table, choices)
        if target is None:
            _ask_for_target(table)
            return None
        target_choices = choices.for_target(target)
        target_scope = f"{scope} {target}"
        description_place = st.container()
        task = target_form.task_switch(target_scope, table, target, choices)

    # The parts of the form are laid out first, since they are filled in another order than they are read.
    depth_place = right.container()
    spectra_place = right.container()
    audit_place = st.container()
    regrouping_fold = st.expander(_regrouping_title(table, target))
    directions_fold = st.expander("Directions")
    shape_fold = st.expander("The shape of the card")
    more_fold = st.expander("More settings")

    # These parts cannot fail.
    settings = Settings(target, task=task, drop=_dropped_columns(table, choices, target))
    settings = replace(settings, derive=formulas.derive, where=formulas.where)
    with more_fold:
        settings = more_settings(scope, table, choices, settings)
    with spectra_place:
        settings = replace(settings, spectra=spectra_form(scope, table, choices, settings))

    # Each of the others needs settings that can be run so far.
    regrouping: Regrouping | None = None
    try:
        with regrouping_fold:
            regrouping = target_form.regrouping_form(target_scope, table, target, target_choices, task)
        settings = target_form.without_needless_task(table, replace(settings, **asdict(regrouping)), choices)
        with st.spinner(_checking_words()):
            checked = check(file_table, settings)

        with directions_fold:
            settings = directions_form(target_scope, checked.problem, target_choices)
        with shape_fold:
            settings = shape_form(target_scope, checked.problem, settings, target_choices)
        checked = direct(checked, settings)

        description_place.caption(escape_markdown(target_form.describe_target(table, checked.problem)))
        with depth_place:
            depth = _depth_slider(target_scope, target_choices, checked.suggested_depth)
        with audit_place:
            audit_form.show_repairs(checked.problem.preparation.repairs, choices, target)
            audit_form.show_questions(checked.problem.questions, choices, target)
            audit_form.show_what_stands(checked.problem, choices)
        audit_form.show_notices(checked, choices, target)
        problem = replace(checked.problem, settings=replace(settings, depth=depth))
        check_size(problem)
    except InputError as error:
        show_error(error)
        if regrouping is not None:
            target_form.offer_regroupings(table, target, target_choices, task, regrouping)
        return None
    return problem


def _pick_target(scope: str, table: Table, choices: SheetChoices) -> str | None:
    """Return the target that is picked, or else one that is guessed."""
    names = table.frame.columns.tolist()
    target = choices.target
    if target not in names:
        target = remember("target", table, lambda: guess_target(table))
        if target in choices.dropped:
            target = None
    # A guess stays put when the columns are edited.
    choices.target = choices.target or target

    def take_target(picked: str | None) -> None:
        choices.target = picked
        choices.undrop(picked)

    binding = Binding(f"{scope} target", target, take_target)
    return st.selectbox("Target: the column to predict", **binding.among(names))


def _ask_for_target(table: Table) -> None:
    if len(table.frame) < 2:
        st.info("A table of one row has nothing to learn from. Choose a file with more.")
    else:
        st.info("Pick the column to predict.")


def _regrouping_title(table: Table, target: str) -> str:
    if target_form.holds_numbers(table, target):
        return "Cut or regroup the target"
    return "Regroup the classes"


def _dropped_columns(table: Table, choices: SheetChoices, target: str) -> tuple[str, ...]:
    """Return the columns of the table that are left out, in its order."""
    dropped = set(choices.dropped) - {target}
    return tuple(name for name in table.frame.columns if name in dropped)


def _checking_words() -> str:
    """Return the words beside the spinner. While the queue's worker compiles, the checks here must compile too."""
    hold_up = services.queue().hold_up
    if hold_up and not hold_up.is_fault:
        return f"Checking the table… {hold_up.text}"
    return "Checking the table…"


def _depth_slider(scope: str, choices: TargetChoices, suggested: int) -> int:
    """Return the depth of the seed tree. It follows the suggestion until the slider is moved."""
    max_depth = limit("MAX_DEPTH")
    binding = bound(scope, choices, "depth", shown=min(choices.depth or suggested, max_depth))
    depth = st.slider(
        "Depth of the seed tree",
        min_value=1,
        max_value=max(max_depth, 2),  # a slider needs two different ends
        help="The most questions that one rule may ask.",
        **binding.as_value(),
    )
    st.caption(f"Cross-validation suggests {suggested}.")
    return depth
