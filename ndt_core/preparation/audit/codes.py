"""Finds codes that are labels: numbers such as a merchant's category, and identifiers that many rows share."""

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.likeness import Values, holds_whole_numbers, measure_target
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ReadAsLabels
from ndt_core.tables.kinds import has_measure_name
from ndt_core.tables.table import Column

_MIN_VALUES = 8  # a few cuts can part fewer, whatever their order
_MAX_VALUES = 2_000
_MIN_MEDIAN_SIZE = 10  # a level of fewer rows reaches no model
_MAX_VALUE_SHARE = 0.4
_MAX_NUMBERS_TRIED = 100

_MIN_LIKENESS = 0.05
_MIN_STANDARD_ERRORS = 5
_MIN_ROUGHNESS = 0.6

_ACTION = "its values are read as labels"


def code_repairs(subject: AuditedRows, rows: Ints) -> list[Repair]:
    """Return a repair for each column whose values are better read as labels, judged on `rows`."""
    columns = [column for column in subject.open_columns if not column.is_chosen]
    identifiers = [column for column in columns if column.kind == "identifier"]
    numbers = [column for column in columns if column.kind == "numeric" and _could_be_codes(subject, column)]

    repairs = []
    for column in (*identifiers, *numbers[:_MAX_NUMBERS_TRIED]):
        cells = subject.table.frame[column.name]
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


def _could_be_codes(subject: AuditedRows, column: Column) -> bool:
    """Return whether a numeric column holds whole numbers that nothing marks as amounts."""
    if column.format.unit or column.format.display != "number" or has_measure_name(column.name):
        return False
    return holds_whole_numbers(subject.table.frame[column.name])


def _has_effects_in_no_order(subject: AuditedRows, values: Values) -> bool:
    """Return whether the rows of one value share their target, and those of neighbouring values do not."""
    # An amount often has a heap at one value and a thin tail, between which the target seems to jump.
    values = values.with_at_least(_MIN_MEDIAN_SIZE)
    if len(values) < _MIN_VALUES or values.largest_share > _MAX_VALUE_SHARE:
        return False
    parts = measure_target(subject, values)
    is_clear = parts.likeness.item() >= _MIN_LIKENESS and parts.standard_errors.item() >= _MIN_STANDARD_ERRORS
    return is_clear and parts.roughness.item() >= _MIN_ROUGHNESS
