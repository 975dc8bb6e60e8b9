"""A table and settings, reduced to the rows, targets and columns that are studied."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Ints, Mask, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.models.directions import Directions
from ndt_core.notices import Notice
from ndt_core.study.directing import directions_for
from ndt_core.study.protocols import PROTOCOLS, Protocol
from ndt_core.study.settings import Settings
from ndt_core.tables.audit.groups import group_codes
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Cells, cells_of
from ndt_core.tables.encoding.preprocessing import Spectra
from ndt_core.tables.row_weights import checked_weights, expand_counts
from ndt_core.tables.spectra import Wavelengths, find_wavelengths
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import (
    MIN_CLASS_ROWS,
    Labels,
    is_numeric_target,
    is_skewed,
    make_labels,
    reorder_classes,
)
from ndt_core.tables.target.values import MIN_VALUE_ROWS, NumericTarget, make_values
from ndt_core.tasks.classification import Classification
from ndt_core.tasks.regression import Regression
from ndt_core.tasks.task import Task
from ndt_core.wording import count

Target = Labels | NumericTarget

_BY_TIME = (
    "Every model is tested on rows later in $column than those it learnt from. The intervals come from the spread "
    "between repetitions, which makes them wide, and they cannot foresee later drift."
)
_BY_COUNT = "Each row stands for as many like ones as $column says, which makes $rows."
_BY_WEIGHT = (
    "Each row counts by its weight in $column, in every fit, score, share and count. Unequal weights widen the "
    "intervals: these $rows tell as much as about #worth of equal weight."
)
_LIGHTEST = 1e-9  # of the heaviest weight
_BY_GROUP = (
    "Rows with the same $column stay on one side of each split, and the intervals count whole groups. With few or "
    "uneven groups they are only approximate."
)


@dataclass(frozen=True, eq=False)
class Problem:
    settings: Settings
    task: Task
    cells: Cells  # by name, so that the file's column order cannot matter
    spare: Cells  # the usable columns that no model of the run sees, as they are left out or split the rows
    names: tuple[str, ...]  # of all the table's columns
    target: str  # as the table spells it
    formats: dict[str, ColumnFormat]  # of the usable columns and of the target
    wavelengths: Wavelengths | None  # the columns that are a spectrum, whether or not it is corrected
    spectra: Spectra | None
    targets: Targets
    weights: Weights  # with a mean of 1
    strata: Ints
    rows: Ints  # each row's place in the table
    groups: Ints | None
    times: Ints | None  # ranks
    metric: str
    sample_rows: int
    notices: tuple[Notice, ...]
    directions: Directions

    @property
    def classes(self) -> tuple[str, ...]:
        """A regression has none."""
        return self.task.classes

    @property
    def all_cells(self) -> Cells:
        return ChainMap(self.cells, self.spare)  # type: ignore[arg-type]

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.settings.protocol]


def is_regression(table: Table, settings: Settings) -> bool:
    """Unless the settings say or imply otherwise, only a target that cannot be taken for classes is a number."""
    if settings.task != "auto" or settings.regroups_classes:
        return settings.task == Regression.name
    return settings.metric in Regression.metrics or is_numeric_target(table, settings.target)


def read_target(table: Table, settings: Settings) -> Target:
    """The target's classes after any regrouping, or its numbers."""
    if is_regression(table, settings):
        return make_values(table, settings.target)
    return make_labels(
        table,
        settings.target,
        positive=settings.positive,
        cuts=settings.cuts,
        drop_classes=settings.drop_classes,
        merge_classes=settings.merge_classes,
    )


def feature_names(table: Table, settings: Settings) -> list[str]:
    excluded = {find_column(table, name).name for name in settings.set_aside}
    names = sorted(
        each.name for each in table.columns if each.used and not {each.name, each.format.listed_in} & excluded
    )
    if not names:
        raise InputError(
            "No usable column is left to predict from: the others are identifiers, free text, constant, empty "
            "or left out. Include a column, or set its kind to numeric or categorical."
        )
    return names


def _time_ranks(table: Table, name: str) -> Ints:
    values = table.frame[find_column(table, name).name].to_numpy()
    if values.dtype.kind not in "fM":
        raise InputError(f'"{name}" holds neither dates nor numbers, so it cannot order the rows. Choose another.')
    return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])


def _shortage(target: Target, keep: Mask) -> str:
    """What is too scarce among the kept rows to be split, or nothing."""
    if isinstance(target, NumericTarget):
        values = target.values[keep]
        enough = len(values) >= MIN_VALUE_ROWS and values.min() < values.max()
        return "" if enough else f"the target needs {MIN_VALUE_ROWS} rows that do not all have the same value"
    left = np.bincount(target.codes[keep], minlength=len(target.classes))
    scarce = f'class "{target.classes[left.argmin()]}" has {count(left.min(), "row")}, and it needs {MIN_CLASS_ROWS}'
    return scarce if left.min() < MIN_CLASS_ROWS else ""


def _without(keep: Mask, lost: Mask, why: Notice, target: Target, remedy: str, notices: list[Notice]) -> Mask:
    """The rows to keep once those that are `lost` are left out. `why` words them, and `notices` gets their count."""
    if not (number := int((keep & lost).sum())):
        return keep
    if shortage := _shortage(target, keep & ~lost):
        raise InputError(f"Without the rows {why.text.removesuffix(',')}, {shortage}. {remedy}")
    notices.append(replace(why, template=f"Rows {why.template} are left out: #rows of them.", counts={"rows": number}))
    return keep & ~lost


def _task(
    target: Target, rows: Ints, weights: Weights, settings: Settings, notices: list[Notice]
) -> tuple[Task, Targets, str]:
    """The task, each row's target, and the metric."""
    if isinstance(target, NumericTarget):
        return Regression(len(rows)), target.values[rows], settings.metric or "r2"
    codes, adapts = target.codes[rows].astype(np.intp), PROTOCOLS[settings.protocol].adapts_to_skew
    counts = tuple(np.bincount(codes).tolist())
    skewed = adapts and is_skewed(np.bincount(codes, weights).tolist())
    metric = settings.metric or ("balanced_accuracy" if skewed else "accuracy")
    weighted = (skewed and metric != "accuracy") or (adapts and metric == "balanced_accuracy")
    if weighted and metric in Classification.metrics:
        words = "The classes are skewed. " * skewed + f"Models are scored by {Classification.metrics[metric].title}"
        notices.append(Notice("class weights", f"{words}, and each weights the classes so that they count equally."))
    return Classification(target.classes, counts, weighted), codes, metric


def _spectra(channels: Wavelengths | None, settings: Settings, notices: list[Notice]) -> Spectra | None:
    if settings.spectra is None:
        if channels:
            words = (
                "$columns look like the wavelengths of a spectrum. Rules often do much "
                "better once each spectrum is corrected, by SNV or by its first derivative."
            )
            notices.append(Notice("spectra", words, None, {"columns": len(channels.names)}))
        return None
    if channels is None:
        raise InputError(
            "No columns look like wavelengths, so there are no spectra to correct. Name those columns by their "
            "wavelengths in order, such as 1100, 1102 and so on, or leave the spectra as they are."
        )
    return Spectra(settings.spectra, channels.names, channels.positions)


def make_problem(
    table: Table, settings: Settings, sample_rows: int | None = None, classes: Sequence[str] = ()
) -> Problem:
    """`classes` are those of a stored run, whose order is kept."""
    table, places = expand_counts(table, settings.count)
    target, names = read_target(table, settings), feature_names(table, settings)
    if classes and not isinstance(target, NumericTarget):
        target = reorder_classes(target, classes)
    keep = ~np.isnan(target.values) if isinstance(target, NumericTarget) else target.codes >= 0
    notices = list(target.notices)
    if not PROTOCOLS[settings.protocol].keeps_incomplete_rows:
        gaps = table.frame[names].isna().any(axis=1).to_numpy()
        remedy = "Use the standard protocol, which keeps them, or leave out the columns with many gaps."
        why = Notice("rows left out", "with gaps, which the paper's protocol drops,")
        keep = _without(keep, gaps, why, target, remedy, notices)
    groups = times = weights = None
    if settings.count is not None:
        notices.append(Notice("row weights", _BY_COUNT, settings.count, {"rows": len(places)}))
    if settings.weight is not None:
        weights = checked_weights(table.frame[find_column(table, settings.weight).name].to_numpy(), settings.weight)
        why = Notice("rows left out", "whose weight in $column is zero", settings.weight)
        keep = _without(keep, weights == 0, why, target, "Choose another weight column.", notices)
    if settings.time is not None:
        times = _time_ranks(table, settings.time)
        why = Notice("rows left out", "with no $column", settings.time)
        keep = _without(keep, times < 0, why, target, "Choose another time column.", notices)
        notices.append(Notice("split", _BY_TIME, settings.time))
    if settings.group is not None:
        groups, about_groups = group_codes(table, settings.group)
        notices += [*about_groups, Notice("split", _BY_GROUP, settings.group)]

    rows = np.flatnonzero(keep)
    if weights is not None:
        weights = (weights[rows] / weights[rows].max()).clip(_LIGHTEST)
        weights /= weights.mean()
        worth = round(len(rows) / np.mean(weights**2))  # Kish's effective size
        notices.append(Notice("row weights", _BY_WEIGHT, settings.weight, {"rows": len(rows), "worth": worth}))
    task, targets, metric = _task(target, rows, weights, settings, notices)
    if metric == "d2_absolute_error":  # the advice about heavy tails has been taken
        taken = "Models are scored by the absolute-error score, which extreme values sway less than R²."
        notices = [Notice("metric", taken) if notice.remedy == "metric" else notice for notice in notices]
    if metric not in task.metrics:
        raise InputError(
            f'The metric "{metric}" does not suit a {task.name}. Choose one of: {", ".join(task.metrics)}; or change '
            "the task."
        )
    sample_rows = len(rows) if settings.all_rows else min(len(rows), sample_rows or limit("SAMPLE_ROWS") or len(rows))
    if sample_rows < len(rows):
        words = "Each repetition draws a stratified sample of #drawn of the $rows. Ask for all rows to use every one."
        notices.append(Notice("sample", words, None, {"drawn": sample_rows, "rows": len(rows)}))
    cells, wavelengths = cells_of(table.frame, names), find_wavelengths(table, names)
    spectra = _spectra(wavelengths, settings, notices)
    own_name = find_column(table, settings.target).name
    formats = {column.name: column.format for column in table.columns if column.used and column.name != own_name}
    spare = cells_of(table.frame, sorted(formats.keys() - cells.keys()))
    return Problem(
        settings=settings,
        task=task,
        cells=cells if keep.all() else {name: column[rows] for name, column in cells.items()},
        spare={name: column[rows] for name, column in spare.items()},
        names=tuple(column.name for column in table.columns),
        target=own_name,
        formats=formats | {settings.target: find_column(table, settings.target).format},
        wavelengths=wavelengths,
        spectra=spectra,
        targets=targets,
        strata=task.strata(targets),
        weights=weights,
        rows=places[rows],
        groups=None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
        times=None if times is None else times[rows],
        metric=metric,
        sample_rows=sample_rows,
        notices=tuple(notices),
        directions=directions_for(table, settings, cells, task.classes, spectra),
    )
