"""Whether the target is predicted as classes or as a number, and how its classes are regrouped."""

import heapq
from dataclasses import asdict

import streamlit as st

from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import is_numeric_target, make_labels, needs_cutting
from ndt_core.tables.target.cut_points import cut_points_text, middle_cuts, parse_cut_points
from ndt_core.tables.target.remedies import Regrouping, find_remedies, without_lost_labels
from ndt_core.tasks.regression import Regression
from ndt_core.ui.data.binding import Binding, bound
from ndt_core.ui.data.choices import TargetChoices
from ndt_core.ui.widgets import escape_markdown, remember
from ndt_core.wording import number_label

_TASKS = {"classification": "Classes", "regression": "A number"}
_LABEL_FIELDS = {
    "positive": "Set these against the rest",
    "merge_classes": "Merge these into one",
    "drop_classes": "Drop these",
}
_MOST_LABELS = 500


def holds_numbers(table: Table, target: str) -> bool:
    return table.frame[target].dtype == "float64"


def is_measurement(table: Table, target: str) -> bool:
    """Whether the target is predicted as a number unless the analyst says otherwise."""
    return remember("measurement", (table, target), lambda: is_numeric_target(table, target))


def task_switch(scope: str, table: Table, target: str, choices: TargetChoices) -> str:
    """The name of the task. Only a column of numbers gives a choice."""
    if not holds_numbers(table, target):
        return "classification"
    task: str = choices.task
    if task == "auto":
        regrouped = choices.cuts or any(getattr(choices, name) for name in _LABEL_FIELDS)
        as_number = not regrouped and (choices.metric in Regression.metrics or is_measurement(table, target))
        task = "regression" if as_number else "classification"
    switch = bound(scope, choices, "task", shown=task).among(list(_TASKS))
    st.radio("Predict it as", format_func=_TASKS.__getitem__, horizontal=True, **switch)
    return task


def regrouping_form(scope: str, table: Table, target: str, choices: TargetChoices, task: str) -> Regrouping:
    """The cuts and the changes to the classes. Raises an `InputError` for cut points that are not numbers."""
    cuts = _cut_form(scope, table, target, choices, task) if holds_numbers(table, target) else ()
    if task == "regression":
        return Regrouping()
    labels = remember("labels", (table, target, cuts), lambda: _labels_on_offer(table, target, cuts))
    if not labels:
        return Regrouping(cuts)
    now = chosen = Regrouping(cuts, choices.drop_classes, choices.merge_classes, choices.positive)
    if chosen != Regrouping(cuts):
        now = remember("regrouping", (table, target, chosen), lambda: without_lost_labels(table, target, chosen))
    for place, (name, title) in zip(st.columns(3), _LABEL_FIELDS.items(), strict=True):
        left = [label for label in labels if name == "drop_classes" or label not in now.drop_classes]
        shown = getattr(now, name)
        options = list(dict.fromkeys([*left, *shown]))
        place.multiselect(title, options, placeholder="None", **bound(scope, choices, name, shown=shown).as_default())
    return now


def _cut_form(scope: str, table: Table, target: str, choices: TargetChoices, task: str) -> tuple[float, ...]:
    def take(text: str) -> None:
        choices.cuts = text.strip()
        if choices.cuts:
            choices.task = "classification"

    values, text = table.frame[target].to_numpy(), choices.cuts if task == "classification" else ""
    middle = remember("middle", (table, target), lambda: middle_cuts(values))
    st.text_input(
        "Cut the numbers into classes at",
        placeholder=f"Such as {number_label(middle[0])}, near the median" if middle else None,
        help="Put semicolons between several cut points.",
        **Binding(f"{scope} cuts", text, take).as_value(),
    )
    if cuts := parse_cut_points(text, values) if text else ():
        st.caption(escape_markdown(f"Cut at {cut_points_text(cuts)}."))
    return cuts


def _labels_on_offer(table: Table, target: str, cuts: tuple[float, ...]) -> list[str]:
    """The target's labels, or the commonest if there are very many. A measurement that is not cut has none."""
    if not cuts and needs_cutting(table, target):
        return []
    counts = make_labels(table, target, cuts=cuts, check=False).counts
    commonest = set(heapq.nlargest(_MOST_LABELS, counts, key=counts.__getitem__))
    return [label for label in counts if label in commonest]


def offer_remedies(table: Table, target: str, choices: TargetChoices, current: Regrouping) -> None:
    """A button for each regrouping that is known to give classes fit to run."""

    def apply(regrouping: Regrouping) -> None:
        for name, value in (asdict(regrouping) | {"cuts": cut_points_text(regrouping.cuts)}).items():
            setattr(choices, name, value)
        choices.task = "classification"

    remedies = remember("remedies", (table, target, current), lambda: find_remedies(table, target, current))
    with st.container(horizontal=True):
        for place, remedy in enumerate(remedies):
            label = escape_markdown(remedy.label)
            st.button(label, key=f"remedy {place} {label}", on_click=apply, args=(remedy.regrouping,))
