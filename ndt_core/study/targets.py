"""Where a study asks whether its target is classes or a number: to read it, to set its task, and to word it."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Ints, Mask, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.audit.extremes import make_audited_values
from ndt_core.preparation.exposure import exposure_proposals
from ndt_core.preparation.prepared import PreparedRows, PreparedTable
from ndt_core.study.events import class_named
from ndt_core.study.protocols import PROTOCOLS
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import is_numeric_target, is_skewed, make_labels, reorder_classes
from ndt_core.tables.target.target import Target
from ndt_core.tables.target.values import make_values
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.exposure import Exposure
from ndt_core.tasks.poisson import POISSON_METRICS, PoissonRegression
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task
from ndt_core.wording import count, quote


def _is_poisson(settings: Settings) -> bool:
    """Return whether the settings make the target a count or a rate, which every contender learns by that loss."""
    return settings.exposure is not None or settings.metric in POISSON_METRICS


def _is_regression(table: Table, settings: Settings) -> bool:
    """Return whether the target is predicted as a number.

    Unless the settings say or imply otherwise, it is so only if it cannot be taken for classes.
    """
    if settings.task != "auto" or settings.regroups_classes:
        return settings.task == Regression.name
    if _is_poisson(settings) or settings.metric in Regression.metrics:
        return True
    return is_numeric_target(table, settings.target)


def read_target(prepared: PreparedTable, settings: Settings, class_order: Sequence[str] = ()) -> Target:
    """Return the target's numbers, or its classes after any regrouping. `class_order` is that of a stored run."""
    if prepared.is_number or _is_regression(prepared.table, settings):
        if _is_poisson(settings):  # A count has a long tail by nature, and the deviance allows for that.
            return make_values(prepared.table, settings.target)
        return make_audited_values(prepared.table, settings.target)
    labels = make_labels(prepared.table, settings.target, **asdict(prepared.regrouping))
    return reorder_classes(labels, class_order)


class TaskChoice(NamedTuple):
    """What is predicted for the rows that are studied, and how it is scored."""

    task: Task
    y: Targets
    metric: str
    notices: tuple[Notice, ...] = ()


def choose_task(prepared: PreparedRows, weights: Weights, settings: Settings) -> TaskChoice:
    """Return the task and the metric for the kept rows, to which the `weights` belong."""
    target = prepared.target
    rows = prepared.kept_rows
    if target.classes:
        _refuse_a_link(settings)
        choice = _choose_classification(target.classes, target.y[rows].astype(np.intp), weights, settings)
    else:
        choice = _choose_regression(prepared, settings)

    task = choice.task
    if choice.metric not in task.metrics:
        raise InputError(
            f'The metric "{choice.metric}" does not suit a {task.name}. Choose one of: {", ".join(task.metrics)}; or '
            "change the task."
        )
    return choice


def _refuse_a_link(settings: Settings) -> None:
    if settings.link != "auto":
        raise InputError(
            f'The link "{settings.link}" is for a number, and {quote(settings.target)} is predicted as classes. Leave '
            "the link out, or if the target holds amounts, set the task to regression."
        )


def _refuse_negative_targets(y: Targets, settings: Settings) -> None:
    """Refuse a target below 0 where the settings ask for a model that multiplies, which could never predict it."""
    n_negative = int(np.sum(y < 0))
    if not n_negative:
        return
    fault = f"The target {quote(settings.target)} is negative in {count(n_negative, 'row')}"
    if settings.exposure is not None:
        raise InputError(f"{fault}, so it counts no events. Correct those cells, or run it without an exposure.")
    if _is_poisson(settings):
        raise InputError(f"{fault}, so it has no Poisson deviance. Correct those cells, or choose another metric.")
    if settings.link == "log":
        raise InputError(
            f'{fault}, which no product of percentages gives. Correct those cells, or use the link "auto".'
        )


def _choose_regression(prepared: PreparedRows, settings: Settings) -> TaskChoice:
    """Return the task for a number, a count or a rate. Each has the first of its metrics unless another is set."""
    y = prepared.target.y[prepared.kept_rows]
    _refuse_negative_targets(y, settings)
    exposure = None
    notices = []
    if settings.exposure is not None:
        column = find_column(prepared.table, settings.exposure)
        exposure = Exposure(column.name, column.format)
    elif settings.is_audited:
        notices = exposure_proposals(prepared)

    task = Regression(len(y), settings.link)
    if _is_poisson(settings):
        task = PoissonRegression(len(y), settings.link, exposure=exposure)
    return TaskChoice(task, y, settings.metric or next(iter(task.metrics)), tuple(notices))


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
        if settings.exposure is not None:
            name = f"rate of {name}"
        return DirectedOutcome(name, event=None, in_the_data="$names", as_predicted=f"the predicted {name}")
    event = event_of(settings, classes)
    name = classes[event]
    return DirectedOutcome(name, event, in_the_data="the share of $names", as_predicted=f"the chance of {name}")
