"""What `inspect` says of a table."""

from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.tables.audit.findings import audit
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Table
from ndt_core.tables.target import find_column, guess_target, make_labels
from ndt_core.views.text.plain_text import columns, paragraph


def inspection(table: Table, target: str | None) -> dict[str, Any]:
    """A target that a run would refuse is a notice here, so that the rest can still be seen."""
    notices, classes = list(table.notices), {}
    if target is not None:
        target = find_column(table, target).name
    elif target := guess_target(table):
        notices.append(f'No target was named; "{target}" looks like one.')
    if target is not None:
        try:
            labels = make_labels(table, target, check=False)
            classes = labels.counts if len(labels.classes) <= limit("MAX_CLASSES") else {}
            notices += labels.notices
            features = [column.name for column in table.columns if column.used and column.name != target]
            notices += [finding.text for finding in audit(table, make_labels(table, target), features)]
        except InputError as error:
            notices.append(str(error))
    return {
        "rows": len(table.frame),
        "columns": [
            {
                "name": column.name,
                "kind": column.kind,
                "missing": column.missing,
                "reason": column.reason,
                "used": column.used and column.name != target,
            }
            for column in table.columns
        ],
        "target": target,
        "classes": classes,
        "notices": notices,
    }


def inspection_text(table: Table, found: dict[str, Any]) -> str:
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
    blocks = [f"{found['rows']:,} rows, {len(table.columns):,} columns", columns(listed)]
    if found["classes"]:
        blocks.append(
            paragraph("Classes: " + "; ".join(f"{name} ({count:,})" for name, count in found["classes"].items()))
        )
    if found["notices"]:
        blocks.append("\n".join(paragraph(notice, "- ") for notice in found["notices"]))
    return "\n\n".join(blocks)
