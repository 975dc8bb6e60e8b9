"""A table and settings, reduced to the rows, labels and columns that are studied."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Ints, Mask
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.study.metrics import METRICS
from ndt_core.study.settings import PROTOCOLS, Protocol, Settings
from ndt_core.tables.audit.findings import group_codes
from ndt_core.tables.encoding import Cells, cells_of
from ndt_core.tables.table import Table
from ndt_core.tables.target import MIN_CLASS_ROWS, Labels, find_column, is_skewed, make_labels


@dataclass(frozen=True, eq=False)
class Problem:
    settings: Settings
    cells: Cells  # by name, so that the file's column order cannot matter
    labels: Ints
    classes: tuple[str, ...]
    rows: Ints  # each row's place in the table
    groups: Ints | None
    times: Ints | None  # ranks
    metric: str
    weighted: bool
    sample_rows: int
    notices: tuple[str, ...]

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.settings.protocol]


def labels_for(table: Table, settings: Settings) -> Labels:
    return make_labels(
        table,
        settings.target,
        positive=settings.positive,
        cuts=settings.cuts,
        drop_classes=settings.drop_classes,
        merge_classes=settings.merge_classes,
    )


def feature_names(table: Table, settings: Settings) -> list[str]:
    named = (settings.target, *settings.drop, settings.group, settings.time)
    excluded = {find_column(table, name).name for name in named if name is not None}
    names = sorted(column.name for column in table.columns if column.used and column.name not in excluded)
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


def _without(keep: Mask, lost: Mask, why: str, labels: Labels, remedy: str, notices: list[str]) -> Mask:
    if not (count := int((keep & lost).sum())):
        return keep
    keep = keep & ~lost
    left = np.bincount(labels.codes[keep], minlength=len(labels.classes))
    if left.min() < MIN_CLASS_ROWS:
        raise InputError(
            f'Without the rows {why}, class "{labels.classes[left.argmin()]}" has {left.min()} rows, and it '
            f"needs {MIN_CLASS_ROWS}. {remedy}"
        )
    notices.append(f"Rows {why} are left out: {count:,} of them.")
    return keep


def make_problem(table: Table, settings: Settings, sample_rows: int | None = None) -> Problem:
    protocol, labels = PROTOCOLS[settings.protocol], labels_for(table, settings)
    names = feature_names(table, settings)
    keep, notices = labels.codes >= 0, list(labels.notices)
    if not protocol.keeps_incomplete_rows:
        gaps = table.frame[names].isna().any(axis=1).to_numpy()
        remedy = "Use the standard protocol, which fills gaps, or leave out the columns with many gaps."
        keep = _without(keep, gaps, "with gaps, which the paper's protocol drops,", labels, remedy, notices)
    groups = times = None
    if settings.time is not None:
        times = _time_ranks(table, settings.time)
        keep = _without(keep, times < 0, f'with no "{settings.time}"', labels, "Choose another time column.", notices)
        notices.append(
            f'Every model is tested on rows later in "{settings.time}" than those it learnt from. The intervals '
            "are only approximate: their correction assumes random splits, and cannot foresee later drift."
        )
    if settings.group is not None:
        groups, about_groups = group_codes(table, settings.group)
        notices += about_groups
        notices.append(
            f'Rows with the same "{settings.group}" stay on one side of each split. The intervals are only '
            "approximate, the more so with few or uneven groups."
        )

    rows = np.flatnonzero(keep)
    codes = labels.codes[rows].astype(np.intp)
    skewed = protocol.adapts_to_skew and is_skewed(np.bincount(codes).tolist())
    metric = settings.metric or ("balanced_accuracy" if skewed else "accuracy")
    weighted = (skewed and metric != "accuracy") or (protocol.adapts_to_skew and metric == "balanced_accuracy")
    if weighted:
        notices.append(
            f"{'The classes are skewed. ' if skewed else ''}Models are scored by {METRICS[metric]}, and each "
            "weights the classes so that they count equally."
        )
    sample_rows = len(rows) if settings.all_rows else min(len(rows), sample_rows or limit("SAMPLE_ROWS") or len(rows))
    if sample_rows < len(rows):
        notices.append(
            f"Each repetition draws a stratified sample of {sample_rows:,} of the {len(rows):,} rows. "
            "Ask for all rows to use every one."
        )
    cells = cells_of(table.frame, names)
    return Problem(
        settings=settings,
        cells=cells if keep.all() else {name: column[rows] for name, column in cells.items()},
        labels=codes,
        classes=labels.classes,
        rows=rows,
        groups=None if groups is None else np.unique(groups[rows], return_inverse=True)[1],
        times=None if times is None else times[rows],
        metric=metric,
        weighted=weighted,
        sample_rows=sample_rows,
        notices=tuple(notices),
    )
