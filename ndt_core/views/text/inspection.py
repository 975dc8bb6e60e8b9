"""What `inspect` says of a table."""

from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import texts_of
from ndt_core.tables.audit.findings import audit, gap_code_notices
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.classes import is_numeric_target, make_labels
from ndt_core.tables.target.guess import guess_target
from ndt_core.tables.target.values import make_values
from ndt_core.views.plain_text import bulleted, columns, paragraph
from ndt_core.wording import count


def inspection(table: Table, target: str | None) -> dict[str, Any]:
    """The table's columns, classes and notices. A target that a run would refuse is only a notice here."""
    notices, classes = texts_of(table.notices), {}
    if target is not None:
        target = find_column(table, target).name
    elif target := guess_target(table):
        notices.append(f'No target was named; "{target}" looks like one.')
    features = [column.name for column in table.columns if column.used and column.name != target]
    findings = gap_code_notices(table, features)  # these need no target
    try:
        if target is not None and is_numeric_target(table, target):
            values = make_values(table, target)
            notices += [f'"{target}" is a measurement, so it is predicted as a number.', *texts_of(values.notices)]
            findings = audit(table, values, features)
        elif target is not None:
            labels = make_labels(table, target, check=False)
            classes = labels.counts if len(labels.classes) <= limit("MAX_CLASSES") else {}
            notices += texts_of(labels.notices)
            findings = audit(table, make_labels(table, target), features)
    except InputError as error:
        notices.append(str(error))
    return {
        "rows": len(table.frame),
        "columns": [_column_entry(column, target) for column in table.columns],
        "target": target,
        "classes": classes,
        "notices": notices + texts_of(findings),
    }


def _column_entry(column: Column, target: str | None) -> dict[str, Any]:
    used = column.used and column.name != target
    return {"name": column.name, "kind": column.kind, "missing": column.missing, "reason": column.reason, "used": used}


def inspection_text(table: Table, found: dict[str, Any]) -> str:
    """What `inspection` found, laid out for a terminal."""
    listed = pd.DataFrame(
        {
            "Column": column.name,
            "Kind": column.kind,
            "Gaps": f"{column.missing:,}",
            "Use": "target" if column.name == found["target"] else "yes" if column.used else "no",
            "": describe(table, column.name) if column.used else column.reason,
        }
        for column in table.columns
    )
    blocks = [f"{count(found['rows'], 'row')}, {count(len(table.columns), 'column')}", columns(listed)]
    if found["classes"]:
        blocks.append(
            paragraph("Classes: " + "; ".join(f"{name} ({rows:,})" for name, rows in found["classes"].items()))
        )
    if found["notices"]:
        blocks.append(bulleted(found["notices"]))
    return "\n\n".join(blocks)
