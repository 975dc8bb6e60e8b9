"""One row to explain: from the table, or typed in."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from ndt_core.exports.model import Model
from ndt_core.study.final.probes import typical_row
from ndt_core.tables.encoding.encoder import Cells, cells_of
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_rows


def _typed_cell(source: Input, model: Model, usual_level: object, key: str) -> Any:
    fills = {each.role: each.fill for each in model.predictor.features if each.column == source.name}
    label, kept = escape_markdown(source.name), dict[str, Any](key=key, persist_state="session")
    if source.kind == "categorical":
        first = source.levels.index(str(usual_level)) if usual_level in source.levels else 0
        level = st.selectbox(label, [*source.levels, None], first, lambda level: level or "(missing)", **kept)
        return pd.Categorical([level], source.levels)
    if source.kind == "date":
        usual = np.datetime64(int(fills["date"]), "D").astype("datetime64[s]").item() if "date" in fills else None
        moment = st.datetime_input(label, usual, datetime(1700, 1, 1), datetime(2250, 1, 1), **kept)
        return np.array([moment or "NaT"], "datetime64[us]")
    # Set through the state, as a box that is given a first value cannot be emptied.
    st.session_state.setdefault(key, fills.get("value"))
    value = st.number_input(label, value=None, format="%g", placeholder="missing", **kept)
    return np.array([np.nan if value is None else value], float)


def _typed(view: OpenRun, model: Model) -> Cells:
    st.caption("Only the columns that this model reads. Each starts at its usual value; empty a box for a gap.")
    cells, inputs, refitter = {}, model.encoder.inputs, view.handle.refitter()
    usual = view.cached("typical row", lambda: typical_row(refitter)) if refitter else {}
    with st.expander(f"All {len(inputs):,} columns") if len(inputs) > 32 else st.container():
        places = st.columns(4)
        for index, source in enumerate(inputs):
            with places[index % 4]:
                level = usual.get(source.name, [None])[0]
                cells[source.name] = _typed_cell(source, model, level, f"typed {view.run.job} {source.name}")
    return cells


def pick_row(view: OpenRun, model: Model) -> Cells:
    rows = view.handle.rows()
    if rows is None:
        st.caption("This run's rows are not shared with you, so type one in.")
        return _typed(view, model)
    table, refitter = rows.table, rows.refitter
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if st.radio("The row", ["From the table", "Typed in"], horizontal=True) == "From the table":
            first = int(refitter.problem.rows[refitter.fold.split.test[0]]) + 1
            row = st.number_input("Row number", 1, len(table.frame), first, key=f"row {view.run.job}", width=160) - 1
        else:
            row = None
    if row is None:
        return _typed(view, model)
    names, frame = [each.name for each in model.encoder.inputs], table.frame.iloc[[row]]
    show_rows(frame[list(dict.fromkeys([model.target, *names, *frame.columns]))])
    fitted = row in refitter.problem.rows[refitter.fold.split.train]
    st.caption(
        "The model learnt from this row, so getting it right proves little."
        if fitted
        else "The model has not seen this row."
    )
    return cells_of(frame, names)
