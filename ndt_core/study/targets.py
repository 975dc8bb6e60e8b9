"""Where a study asks whether its target is classes or a number: to read it, to set its task, and to word it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Ints, Mask, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.audit.extremes import make_audited_values
from ndt_core.preparation.prepared import PreparedTable
from ndt_core.study.events import class_named
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import is_numeric_target, is_skewed, make_labels, reorder_classes
from ndt_core.tables.target.target import Target
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task


def _is_regression(table: Table, settings: Settings) -> bool:
    """Return whether the target is predicted as a number.

    Unless the settings say or imply otherwise, it is so only if it cannot be taken for classes.
    """
    if settings.task != "auto" or settings.regroups_classes:
        return settings.task == Regression.name
    return settings.metric in Regression.metrics or is_numeric_target(table, settings.target)


def read_target(prepared: PreparedTable, settings: Settings, class_order: Sequence[str] = ()) -> Target:
    """Return the target's numbers, or its classes after any regrouping. `class_order` is that of a stored run."""
    if prepared.is_number or _is_regression(prepared.table, settings):
        return make_audited_values(prepared.table, settings.target)
    labels = make_labels(prepared.table, settings.target, **asdict(prepared.regrouping))
    return reorder_classes(labels, class_order)


class TaskChoice(NamedTuple):
    """What is predicted for the rows that are studied, and how it is scored."""

    task: Task
    y: Targets
    metric: str
    notices: tuple[Notice, ...] = ()


def choose_task(target: Target, rows: Ints, weights: Weights, settings: Settings) -> TaskChoice:
    """Return the task and the metric for the target's `rows`, to which the `weights` belong."""
    if target.classes:
        choice = _choose_classification(target.classes, target.y[rows].astype(np.intp), weights, settings)
    else:
        choice = TaskChoice(Regression(len(rows)), target.y[rows], settings.metric or "r2")

    task = choice.task
    if choice.metric not in task.metrics:
        raise InputError(
            f'The metric "{choice.metric}" does not suit a {task.name}. Choose one of: {", ".join(task.metrics)}; or '
            "change the task."
        )
    return choice


def _choose_classification(classes: tuple[str, ...], y: Ints, weights: Weights, settings: Settings) -> TaskChoice:
    """Return the task for classes. Where the protocol allows it, skewed classes are made to count equally."""
    adapts_to_skew = PROTOCOLS[settings.protocol].adapts_to_skew
    treats_as_skewed = adapts_to_skew and is_skewed(np.bincount(y, weights).tolist())
    if treats_as_skewed:
        metric = settings.metric or "balanced_accuracy"
        is_weighted = metric != "accuracy"
    else:
        metric = settings.metric or "accuracy"
        is_weighted = adapts_to_skew and metric == "balanced_accuracy"

    notices = []
    if is_weighted and metric in Classification.metrics:
        title = Classification.metrics[metric].title
        template = f"Models are scored by {title}, and each weights the classes so that they count equally."
        if treats_as_skewed:
            template = f"The classes are skewed. {template}"
        notices.append(Notice("class weights", template))
    class_sizes = tuple(np.bincount(y).tolist())
    return TaskChoice(Classification(classes, class_sizes, is_weighted), y, metric, tuple(notices))


def event_of(settings: Settings, classes: tuple[str, ...]) -> int:
    """Return the index of the class that the directions are for: of two, the second. For a number it is 0."""
    if settings.towards is not None:
        return classes.index(class_named(settings.towards, classes))
    if len(classes) > 2:
        raise InputError(
            "With more than two classes a direction needs an event: the class whose probability may only go one way. "
            "Name one."
        )
    return len(classes) // 2


class DirectedOutcome(NamedTuple):
    """What rises or falls with a column that has a direction: the chance of an event, or the number itself."""

    name: str  # of the event, or of the target
    event: int | None  # the index of its class
    in_the_data: str  # a template for it, in which `$names` stands for its name
    as_predicted: str

    @property
    def event_name(self) -> str | None:
        """The event's label, if there is an event."""
        return None if self.event is None else self.name

    def of_rows(self, y: Targets) -> Targets | Mask:
        """Return whether each row had the event, or each row's number."""
        if self.event is None:
            return y
        return y == self.event


def directed_outcome(settings: Settings, classes: tuple[str, ...]) -> DirectedOutcome:
    """Return what the directions in the settings are about."""
    if not classes:
        name = settings.target
        return DirectedOutcome(name, event=None, in_the_data="$names", as_predicted=f"the predicted {name}")
    event = event_of(settings, classes)
    name = classes[event]
    return DirectedOutcome(name, event, in_the_data="the share of $names", as_predicted=f"the chance of {name}")
