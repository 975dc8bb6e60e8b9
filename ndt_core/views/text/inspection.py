"""What `inspect` says of a table."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import texts_of
from ndt_core.preparation.audit.extremes import make_audited_values
from ndt_core.preparation.audit.findings import audit, gap_code_notices
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.classes import is_numeric_target, make_labels
from ndt_core.tables.target.guess import guess_target
from ndt_core.tables.target.target import Target
from ndt_core.views.plain_text import bulleted, columns, paragraph
from ndt_core.wording import count


@dataclass
class _TargetReport:
    """What reading the target has shown so far."""

    notices: list[str] = field(default_factory=list)
    class_sizes: dict[str, int] = field(default_factory=dict)


def inspection(table: Table, target: str | None) -> dict[str, Any]:
    """Return the table's columns, classes and notices. A target that a run would refuse is only a notice here."""
    report = _TargetReport()
    if target is not None:
        target = find_column(table, target).name
    else:
        target = guess_target(table)
        if target:
            report.notices.append(f'No target was named; "{target}" looks like one.')

    features = [column.name for column in table.columns if column.used and column.name != target]
    # Gap codes are the only warnings that need no target.
    warnings = gap_code_notices(table, features)
    if target is not None:
        try:
            warnings = audit(table, _read_target(table, target, report), features)
        except InputError as error:
            report.notices.append(str(error))

    return {
        "rows": len(table.frame),
        "columns": [_column_entry(column, target) for column in table.columns],
        "target": target,
        "classes": report.class_sizes,
        "notices": [*texts_of(table.notices), *report.notices, *texts_of(warnings)],
    }


def _read_target(table: Table, name: str, report: _TargetReport) -> Target:
    """Return the target as a run would read it. `report` gets its classes and notices, even if it is then refused."""
    if is_numeric_target(table, name):
        values = make_audited_values(table, name)
        report.notices.append(f'"{name}" is a measurement, so it is predicted as a number.')
        report.notices += texts_of(values.notices)
        return values

    unchecked = make_labels(table, name, check=False)
    if len(unchecked.classes) <= limit("MAX_CLASSES"):
        report.class_sizes = unchecked.counts
    report.notices += texts_of(unchecked.notices)
    return make_labels(table, name)


def _column_entry(column: Column, target: str | None) -> dict[str, Any]:
    used = column.used and column.name != target
    return {"name": column.name, "kind": column.kind, "missing": column.missing, "reason": column.reason, "used": used}


def inspection_text(table: Table, inspected: dict[str, Any]) -> str:
    """Return the result of `inspection`, laid out for a terminal."""
    size = f"{count(inspected['rows'], 'row')}, {count(len(table.columns), 'column')}"
    lines = [_column_line(table, column, inspected["target"]) for column in table.columns]
    blocks = [size, columns(pd.DataFrame(lines))]
    if inspected["classes"]:
        class_sizes = "; ".join(f"{name} ({n_rows:,})" for name, n_rows in inspected["classes"].items())
        blocks.append(paragraph(f"Classes: {class_sizes}"))
    if inspected["notices"]:
        blocks.append(bulleted(inspected["notices"]))
    return "\n\n".join(blocks)


def _column_line(table: Table, column: Column, target: str | None) -> dict[str, str]:
    """Return the cells that describe one column, by their headings."""
    if column.used:
        use = "yes"
        about = describe(table, column.name)
    else:
        use = "no"
        about = column.reason
    if column.name == target:
        use = "target"
    return {"Column": column.name, "Kind": column.kind, "Gaps": f"{column.missing:,}", "Use": use, "": about}
