"""Each column's kind, gaps and distribution, with a way to change its kind or leave it out."""

from dataclasses import dataclass, field
from typing import get_args

import pandas as pd
import streamlit as st

from ndt_core.tables.profile import describe, distribution
from ndt_core.tables.read_options import Kind
from ndt_core.tables.table import Table
from ndt_core.ui.widgets import remember


@dataclass
class Edits:
    kinds: dict[str, Kind] = field(default_factory=dict)
    dropped: set[str] = field(default_factory=set)
    count: int = 0


def _take(edits: Edits, table: Table, key: str) -> None:
    for place, changes in st.session_state[key]["edited_rows"].items():
        column = table.columns[int(place)]
        if changes.get("Kind"):
            edits.kinds[column.name] = changes["Kind"]
        if changes.get("Use") is False:
            edits.dropped.add(column.name)
        elif changes.get("Use"):
            edits.dropped.discard(column.name)
            if not column.used:
                stored_as = table.frame[column.name].dtype.kind
                edits.kinds[column.name] = (
                    "numeric" if stored_as == "f" else "date" if stored_as == "M" else "categorical"
                )
    edits.count += 1  # a new key, so that the grid starts again from the table as it now is


def _profile(table: Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Column": column.name,
            "Kind": column.kind,
            "Gaps": column.missing,
            "Distribution": distribution(table, column.name),
            "Values": describe(table, column.name) if column.used else f"Left out. {column.reason}",
        }
        for column in table.columns
    )


def column_editor(scope: str, table: Table, edits: Edits) -> None:
    frame, key = remember("profile", table, lambda: _profile(table)).copy(), f"{scope} editor {edits.count}"
    frame.insert(0, "Use", [column.used and column.name not in edits.dropped for column in table.columns])
    st.data_editor(
        frame,
        key=key,
        on_change=_take,
        args=(edits, table, key),
        hide_index=True,
        height=min(38 + 35 * len(frame), 318),
        disabled=["Column", "Gaps", "Distribution", "Values"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=50),
            "Kind": st.column_config.SelectboxColumn(options=get_args(Kind), required=True, width=110),
            "Gaps": st.column_config.NumberColumn(format="localized", width=60),
            "Distribution": st.column_config.BarChartColumn(y_min=0, color="blue", width=120),
            "Values": st.column_config.TextColumn(width="large"),
        },
    )
    st.caption("Untick a column to leave it out. Double-click a kind to change it.")
