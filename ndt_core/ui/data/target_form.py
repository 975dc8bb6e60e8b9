"""Whether the target is predicted as classes or as a number, and all on the Data page that follows from that."""

import heapq
from dataclasses import replace

import numpy as np
import streamlit as st

from ndt_core.numerals import number
from ndt_core.preparation.audit.counted_target import counted_target_repairs
from ndt_core.preparation.preparation import Preparation
from ndt_core.study.auditing import mend_cells
from ndt_core.study.problem import Problem
from ndt_core.study.settings import Settings
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import is_numeric_target, make_labels, needs_cutting
from ndt_core.tables.target.cut_points import cut_points_text, middle_cuts, parse_cut_points
from ndt_core.tables.target.remedies import Regrouping, find_remedies, without_lost_labels
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.poisson import PoissonRegression
from ndt_core.tasks.regression import Regression
from ndt_core.ui.data.binding import Binding, bound, if_among
from ndt_core.ui.data.choices import SheetChoices, TargetChoices
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.views.figure import metric_title
from ndt_core.wording import count, number_label

_TASK_TITLES = {"classification": "Classes", "regression": "A number"}
# The fields of the choices that hold labels, with the titles of their boxes.
_LABEL_FIELDS = {
    "positive": "Set these against the rest",
    "merge_classes": "Merge these into one",
    "drop_classes": "Drop these",
}
_MOST_LABELS_OFFERED = 500
_MOST_CLASSES_DESCRIBED = 8


# The task.


def holds_numbers(table: Table, target: str) -> bool:
    """Return whether the target's cells are numbers, which could be predicted in either way."""
    return table.frame[target].dtype == "float64"


def _automatic_task(table: Table, target: str, metric: str | None, exposure: str | None, is_regrouped: bool) -> str:
    """Return the name of the task that a run has if none is set."""
    if is_regrouped:
        return "classification"
    if metric in PoissonRegression.metrics or exposure is not None:
        return "regression"
    is_measurement = remember("measurement", (table, target), lambda: is_numeric_target(table, target))
    return "regression" if is_measurement else "classification"


def _is_a_count(table: Table, target: str, choices: SheetChoices) -> bool:
    """Return whether a repair has the target predicted as a number, if nothing else settles the task."""
    if choices.as_is or choices.protocol == "paper" or choices.for_target(target).metric:
        return False
    use = tuple(name for name in choices.use if name in table.frame)

    def ask_the_audit() -> bool:
        return bool(counted_target_repairs(mend_cells(table, target, Preparation(), use)))

    return remember("count", (table, target, use), ask_the_audit)


def task_switch(scope: str, table: Table, target: str, sheet_choices: SheetChoices) -> str:
    """Return the name of the task. Only a column of numbers gives a choice."""
    if not holds_numbers(table, target):
        return "classification"

    choices = sheet_choices.for_target(target)
    task: str = choices.task
    if task == "auto":
        is_regrouped = bool(choices.cuts or choices.positive or choices.merge_classes or choices.drop_classes)
        task = _automatic_task(table, target, choices.metric, choices.exposure, is_regrouped)
        if task == "classification" and not is_regrouped and _is_a_count(table, target, sheet_choices):
            task = "regression"
    switch = bound(scope, choices, "task", shown=task).among(list(_TASK_TITLES))
    st.radio("Predict it as", format_func=_TASK_TITLES.__getitem__, horizontal=True, **switch)
    return task


def without_needless_task(table: Table, settings: Settings, choices: SheetChoices) -> Settings:
    """Return the settings with an automatic task if that comes to the same, so that they find the same cached run."""
    automatic = replace(settings, task="auto")
    task = _automatic_task(table, settings.target, settings.metric, settings.exposure, settings.regroups_classes)
    may_be_a_count = task == "classification" and automatic.leaves_task_open and holds_numbers(table, settings.target)
    if may_be_a_count and _is_a_count(table, settings.target, choices):
        task = "regression"
    return automatic if settings.task == task else settings


def pick_metric(scope: str, choices: TargetChoices, settings: Settings) -> str | None:
    """Return the metric that is chosen among those of the task, or `None` for the task's default."""
    if settings.task == "regression":
        metrics = list(PoissonRegression.metrics)
        if settings.exposure is None:
            metrics = list({**Regression.metrics, **PoissonRegression.metrics})
        default_title = metric_title(metrics[0])
    else:
        metrics = list(Classification.metrics)
        default_title = "By the classes' balance"
    binding = bound(scope, choices, "metric", shown=if_among(choices.metric, metrics))
    return st.selectbox(
        "Metric", metrics, index=None, format_func=metric_title, placeholder=default_title, **binding.clearable()
    )


def describe_target(table: Table, problem: Problem) -> str:
    """Return the range of a numeric target, or the classes with their sizes."""
    task = problem.task
    if problem.settings.exposure is not None:
        mean_rate = number(float(np.average(problem.targets, weights=problem.weights)), 3)
        return f"A rate: {mean_rate} {task.predicted(problem.settings.target)} in all, in {count(task.rows, 'row')}."
    if not task.classes:
        return f"A number from {describe(table, problem.settings.target)}, in {count(task.rows, 'row')}."

    sizes = [f"{name} ({n_rows:,})" for name, n_rows in task.class_counts.items()]
    text = f"{len(sizes)} classes: {', '.join(sizes[:_MOST_CLASSES_DESCRIBED])}"
    if len(sizes) > _MOST_CLASSES_DESCRIBED:
        text += "…"
    return text


# The regrouping of its classes.


def regrouping_form(scope: str, table: Table, target: str, choices: TargetChoices, task: str) -> Regrouping:
    """Return the cuts and the changes to the classes. Raises an `InputError` for cut points that are not numbers."""
    if task == "regression":
        # The box stays on the page, since typing in it turns the number into classes.
        _cut_form(scope, table, target, choices, text="")
        return Regrouping()

    cuts: tuple[float, ...] = ()
    if holds_numbers(table, target):
        cuts = _cut_form(scope, table, target, choices, choices.cuts)
    labels = remember("labels", (table, target, cuts), lambda: _labels_on_offer(table, target, cuts))
    if not labels:
        return Regrouping(cuts)

    # Labels that were chosen under other cuts may no longer exist.
    chosen = Regrouping(cuts, choices.drop_classes, choices.merge_classes, choices.positive)
    regrouping = chosen
    if chosen != Regrouping(cuts):
        regrouping = remember("regrouping", (table, target, chosen), lambda: without_lost_labels(table, target, chosen))
    _label_boxes(scope, choices, labels, regrouping)
    return regrouping


def _cut_form(scope: str, table: Table, target: str, choices: TargetChoices, text: str) -> tuple[float, ...]:
    """Show the box for cut points with `text` in it, and return the points that the text gives."""

    def take_text(typed: str) -> None:
        choices.cuts = typed.strip()
        if choices.cuts:
            choices.task = "classification"

    values = table.frame[target].to_numpy()
    middle = remember("middle", (table, target), lambda: middle_cuts(values))
    example = None
    if middle:
        example = f"Such as {number_label(middle[0])}, near the median"
    st.text_input(
        "Cut the numbers into classes at",
        placeholder=example,
        help="Put semicolons between several cut points.",
        **Binding(f"{scope} cuts", text, take_text).as_value(),
    )
    if not text:
        return ()

    cuts = parse_cut_points(text, values)
    if cuts:
        st.caption(escape_markdown(f"Cut at {cut_points_text(cuts)}."))
    return cuts


def _labels_on_offer(table: Table, target: str, cuts: tuple[float, ...]) -> list[str]:
    """Return the target's labels, or the commonest if there are very many. A measurement that is not cut has none."""
    if not cuts and needs_cutting(table, target):
        return []
    counts = make_labels(table, target, cuts=cuts, check=False).counts
    commonest = set(heapq.nlargest(_MOST_LABELS_OFFERED, counts, key=counts.__getitem__))
    return [label for label in counts if label in commonest]


def _label_boxes(scope: str, choices: TargetChoices, labels: list[str], regrouping: Regrouping) -> None:
    """Show a box for each way to regroup labels. One that is dropped cannot also be merged or set against the rest."""
    kept_labels = [label for label in labels if label not in regrouping.drop_classes]
    for place, (field, title) in zip(st.columns(3), _LABEL_FIELDS.items(), strict=True):
        offered = labels if field == "drop_classes" else kept_labels
        shown = getattr(regrouping, field)
        options = list(dict.fromkeys([*offered, *shown]))
        place.multiselect(title, options, placeholder="None", **bound(scope, choices, field, shown=shown).as_default())


def offer_regroupings(table: Table, target: str, choices: TargetChoices, task: str, current: Regrouping) -> None:
    """Show a button for each regrouping that is known to give classes fit to run."""
    if task == "regression":
        return

    def accept(regrouping: Regrouping) -> None:
        choices.task = "classification"
        choices.cuts = cut_points_text(regrouping.cuts)
        choices.drop_classes = regrouping.drop_classes
        choices.merge_classes = regrouping.merge_classes
        choices.positive = regrouping.positive

    remedies = remember("remedies", (table, target, current), lambda: find_remedies(table, target, current))
    with st.container(horizontal=True):
        for index, remedy in enumerate(remedies):
            label = escape_markdown(remedy.label)
            st.button(label, key=f"remedy {index} {label}", on_click=accept, args=(remedy.regrouping,))
