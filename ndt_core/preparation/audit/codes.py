"""Finds codes that are labels: numbers such as a merchant's category, and identifiers that many rows share."""

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.likeness import Values, could_be_codes, measure_target
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.preparation.audit.sampling import rank_correlation, shuffle_rows
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ReadAsLabels

_MIN_VALUES = 8  # a few cuts can part fewer, whatever their order
_MAX_VALUES = 2_000
_MIN_MEDIAN_SIZE = 10  # a level of fewer rows reaches no model
_MAX_VALUE_SHARE = 0.4
_MAX_NUMBERS_TRIED = 100

_MIN_LIKENESS = 0.05
_MIN_STANDARD_ERRORS = 5
_MIN_ROUGHNESS = 0.6
_MIN_JUMPS = 2.5  # A rule on an amount makes one jump or two.
# The share of the values' effect that may lie along their order. Among n codes, chance gives about 1 / n.
_MAX_TREND = 0.15
_TREND_BY_CHANCE = 5
_MAX_ROWS = 20_000

_ACTION = "its values are read as labels"


def code_repairs(subject: AuditedRows, rows: Ints) -> list[Repair]:
    """Return a repair for each column whose values are better read as labels, judged on `rows`."""
    frame = subject.table.frame
    groups = subject.prepared.groups
    if groups is not None:
        # Whatever is constant within a group would look like a code, so one row speaks for each group.
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    columns = [column for column in subject.open_columns if not column.is_chosen]
    identifiers = [column for column in columns if column.kind == "identifier"]
    numbers = [column for column in columns if column.kind == "numeric" and could_be_codes(column, frame[column.name])]

    repairs = []
    for column in (*identifiers, *numbers[:_MAX_NUMBERS_TRIED]):
        cells = frame[column.name]
        values = Values.of(cells, rows)
        if not _MIN_VALUES <= len(values) <= _MAX_VALUES or values.median_size < _MIN_MEDIAN_SIZE:
            continue
        if column.kind == "identifier" and not names_persons(column.name, cells):
            template = "$column is named like an identifier but has only $values in $rows"
        elif column.kind == "numeric" and _has_effects_in_no_order(subject, values):
            template = "The $values of $column bear on the target in no order, like codes"
        else:
            continue
        finding = Notice("labels", template, column.name, {"values": len(values), "rows": len(values.rows)})
        repairs.append(Repair((column.name,), finding, _ACTION, (ReadAsLabels(column.name),)))
    return repairs


def _has_effects_in_no_order(subject: AuditedRows, values: Values) -> bool:
    """Return whether the rows of one value share their target, and those of neighbouring values do not."""
    # An amount often has a heap at one value and a thin tail, between which the target seems to jump.
    values = values.with_at_least(_MIN_MEDIAN_SIZE)
    if len(values) < _MIN_VALUES or values.largest_share > _MAX_VALUE_SHARE:
        return False
    parts = measure_target(subject, values)
    is_clear = parts.likeness.item() >= _MIN_LIKENESS and parts.standard_errors.item() >= _MIN_STANDARD_ERRORS
    if not is_clear or parts.roughness.item() < _MIN_ROUGHNESS or parts.n_jumps.item() < _MIN_JUMPS:
        return False

    # Some amounts are rough too, as the widths of plots are, but the target still rises or falls along them.
    rows = shuffle_rows(np.arange(len(values.rows)), _MAX_ROWS)
    target = subject.target.as_numbers(values.rows[rows])
    trend = max(rank_correlation(values.codes[rows], quantity) ** 2 for quantity in target.T)
    return trend <= parts.likeness.item() * max(_MAX_TREND, _TREND_BY_CHANCE / len(values))
