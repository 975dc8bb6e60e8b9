"""One row to explain: from the table, or typed in."""

import math
from datetime import datetime, time
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from ndt_core.decision.candidate import Candidate
from ndt_core.models.model import Model
from ndt_core.models.words.values import day, format_of
from ndt_core.runs.access import Rows
from ndt_core.tables.encoding.encoder import Cells, cells_of
from ndt_core.tables.encoding.features import Input
from ndt_core.ui.runs.open_run import OpenRun
from ndt_core.ui.widgets import escape_markdown, show_rows
from ndt_core.views.charts.probes import fitted_rows
from ndt_core.wording import shorten

_MOST_UNFOLDED, _MOST_TYPED = 32, 200  # columns
_FROM_TABLE, _TYPED = "From the table", "Typed in"


def _starting_value(model: Model, source: Input) -> float | None:
    """One from the middle of what the model was trained on, or else what it puts in for a gap."""
    summaries = (each for each in (model.training.columns if model.training else ()) if each.name == source.name)
    edges = next((each.edges for each in summaries if each.role in ("value", "date")), ())
    fills = [each.fill for each in model.form.features if each.column == source.name and each.role in ("value", "date")]
    corrected = model.encoder.spectra and source.name in model.encoder.spectra.columns
    if corrected or not (edges or fills):
        return None
    middle = median_low(edges or fills)
    return float(math.floor(middle)) if edges and all(each % 1 in (0, 0.5) for each in edges) else middle


def _typed_cell(model: Model, source: Input, key: str) -> Any:
    shown, start = format_of(source.name, model.encoder), _starting_value(model, source)
    unit = "seconds" if shown.display == "duration" else shown.unit
    label = escape_markdown(shorten(source.name, 60) + f" ({unit})" * bool(unit))
    kept = dict[str, Any](key=key, persist_state="session")
    if source.kind == "categorical":
        level = st.selectbox(label, [*source.levels, None], format_func=lambda level: level or "(missing)", **kept)
        return pd.Categorical([level], source.levels)
    # First values are set through the state, as a box that is given one cannot be emptied.
    if source.kind == "date":
        st.session_state.setdefault(key, None if start is None else datetime.fromisoformat(day(start)))
        moment = st.datetime_input(label, None, datetime(1, 1, 1), datetime(9999, 1, 1), **kept)
        return np.array([moment or "NaT"], "datetime64[us]")
    if shown.display == "time_of_day":
        st.session_state.setdefault(key, None if start is None else time(*divmod(int(start // 60) % 1440, 60)))
        clock = st.time_input(label, None, step=60, **kept)
        return np.array([np.nan if clock is None else 3600 * clock.hour + 60 * clock.minute], float)
    st.session_state.setdefault(key, start)
    value = st.number_input(label, value=None, format="%g", placeholder="missing", **kept)
    return np.array([np.nan if value is None else value], float)


def _typed_row(view: OpenRun, model: Model) -> Cells | None:
    """It needs only the model, so the table is not loaded."""
    cells, inputs = {}, model.encoder.inputs
    if len(inputs) > _MOST_TYPED:
        st.info(f"This model reads {len(inputs):,} columns, which is too many to type. Score a file instead.")
        return None
    st.caption("Only the columns that this model reads. Empty a box for a gap.")
    with st.expander(f"All {len(inputs):,} columns") if len(inputs) > _MOST_UNFOLDED else st.container():
        for start in range(0, len(inputs), 4):
            for place, source in zip(
                st.columns(4, vertical_alignment="bottom"), inputs[start : start + 4], strict=False
            ):
                with place:
                    cells[source.name] = _typed_cell(model, source, f"typed {view.handle.link} {source.name}")
    return cells


def _row_number(view: OpenRun, rows: Rows) -> int:
    """The place in the table of the row that is asked for. It starts at one that is held out."""
    first = int(rows.refitter.problem.rows[rows.refitter.fold.split.test[0]]) + 1
    key, last = f"row {view.handle.link}", len(rows.table.frame)
    return st.number_input("Row number", 1, last, first, key=key, persist_state="session", width=160) - 1


def _table_row(rows: Rows, final: Candidate, place: int) -> Cells:
    names, frame = [each.name for each in final.model.encoder.inputs], rows.table.frame.iloc[[place]]
    show_rows(frame[list(dict.fromkeys([final.model.target, *names, *frame.columns]))], rows.table.columns)
    if place in rows.refitter.problem.rows[fitted_rows(rows.refitter, final)]:
        st.caption("The model learnt from this row, so getting it right proves little.")
    else:
        st.caption("The model has not seen this row.")
    return cells_of(frame, names)


def pick_row(view: OpenRun, final: Candidate) -> Cells | None:
    """The cells of one row, or None after saying why there can be none."""
    run = view.run
    if not (run.has_rows and run.shows_rows):
        reason = "are not shared with you" if run.has_rows else "were not imported"
        st.caption(f"This run's rows {reason}, so type one in.")
        return _typed_row(view, final.model)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        source = st.radio("The row", [_FROM_TABLE, _TYPED], horizontal=True, key="row source", persist_state="session")
        rows = view.handle.rows() if source == _FROM_TABLE else None
        place = _row_number(view, rows) if rows else 0
    return _table_row(rows, final, place) if rows else _typed_row(view, final.model)
