"""The case with which the form is filled in. It is made up from what the model remembers, so that it is nobody's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.exports.calculator.fields import OTHER_CHOICE, Field, expressions_in
from ndt_core.formulas import expressions as ex
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.exposures import exposure_to_read
from ndt_core.models.model import Model
from ndt_core.reading.new_rows import NewRows, read_new_frame

_USUAL_DAY = 19_886  # 12 June 2024, for a date of which the model remembers no day
_NOON = 12 * 3600
_N_TRIES = 500  # to find a case that passes the filter
_SHARE_CHANGED = 0.5  # of the cells, in each try


@dataclass(frozen=True)
class Example:
    """One case: its `cells` by the names of the fields, as the model holds such values, and its row as it is read."""

    cells: dict[str, Any]
    row: NewRows
    is_outside: bool  # of the model's filter


def column_summaries(model: Model) -> dict[str, ColumnSummary]:
    """Return what the model remembers of each column, whether it reads that directly or through a formula."""
    summaries = model.training.columns if model.training else ()
    return {summary.name: summary for summary in (*model.formulas.parent_summaries, *summaries)}


def _usual_number(summary: ColumnSummary | None, otherwise: float) -> float:
    """Return a round number near a column's median."""
    if summary is None or not summary.edges or summary.role not in ("value", "date"):
        return otherwise
    rows_up_to_edge = np.cumsum(summary.counts[:-2])
    median_bin = int(np.searchsorted(rows_up_to_edge, rows_up_to_edge[-1] / 2))
    # An edge of whole numbers lies halfway between two, and a case should have one of those.
    is_whole = all((2 * edge).is_integer() for edge in summary.edges)
    if median_bin == len(summary.edges):
        edge = summary.edges[-1]
        return float(np.ceil(edge)) if is_whole else edge
    edge = summary.edges[median_bin]
    return float(np.floor(edge)) if is_whole else edge


def _usual_level(model: Model, field: Field, summary: ColumnSummary | None) -> str | None:
    sources = {source.name: source for source in (*model.formulas.parents, *model.encoder.inputs)}
    if summary is not None and summary.level_bins:
        commonest = sources[field.name].levels[summary.level_bins.index(0)]
        if commonest in field.labels:
            return commonest
    return next(iter(field.labels), None)


def _cells_to_try(model: Model, field: Field, summary: ColumnSummary | None) -> list[Any]:
    """Return a usual cell for a field, and then others that may pass a filter."""
    parts = expressions_in(model)
    if field.kind in ("choice", "text"):
        usual = next(iter(field.items), None) or _usual_level(model, field, summary)
        included = [part.text for part in parts if isinstance(part, ex.Includes) and part.column == field.name]
        return [usual, *field.labels, *field.items, *included, OTHER_CHOICE]

    is_date = field.kind == "date"
    named = [part.value for part in parts if isinstance(part, ex.Constant) and (part.kind == "date") == is_date]
    for part in parts:
        if isinstance(part, ex.IsAmong) and (part.operand.kind == "date") == is_date:
            named += part.values
    otherwise = {"date": _USUAL_DAY, "time_of_day": _NOON}.get(field.kind, 1)
    values = [_usual_number(summary, otherwise), *(value + step for value in named for step in (0, 1, -1))]
    if is_date:
        return [np.datetime64(int(day), "D").astype("datetime64[s]") for day in values]
    return [float(value) for value in values]


def _read(model: Model, frame: pd.DataFrame) -> NewRows:
    expected = [*model.expected, *exposure_to_read(model.decision_rule)]
    return read_new_frame(frame, expected, optional=model.expected_tests)


def make_example(model: Model, fields: dict[str, Field]) -> Example:
    """Return a usual case. If the model has a filter, cells are changed at random until the case passes it."""
    summaries = column_summaries(model)
    n_tries = _N_TRIES if model.formulas.row_tests else 1
    random = np.random.default_rng(0)
    tried = {}
    n_changed = np.zeros(n_tries, int)
    for name, field in fields.items():
        cells = _cells_to_try(model, field, summaries.get(name))
        places = random.integers(len(cells), size=n_tries) * (random.random(n_tries) < _SHARE_CHANGED)
        places[0] = 0
        n_changed += places > 0
        tried[name] = [cells[place] for place in places]

    rows = _read(model, pd.DataFrame(tried, index=range(n_tries)))
    is_outside = model.formulas.cover(rows).is_outside
    best = int(np.lexsort((n_changed, is_outside))[0])
    chosen = {name: cells[best] for name, cells in tried.items()}
    return Example(chosen, rows.take(np.array([best])), bool(is_outside[best]))
