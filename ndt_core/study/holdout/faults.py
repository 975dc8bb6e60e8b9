"""Refuses test rows with a column that is plainly broken, by the tests for which `predict` refuses a batch.

There is no model yet to say which columns matter, so every feature is looked at, and a target that is a number too.
"""

import numpy as np

from ndt_core.errors import InputError
from ndt_core.models.evaluation.batch_faults import BatchFaults
from ndt_core.models.evaluation.column_summary import ColumnSummary, summarise_column
from ndt_core.models.evaluation.other_scale import find_other_scale, mark_wild_values
from ndt_core.models.evaluation.periods import are_further_periods
from ndt_core.numerals import number, percent
from ndt_core.study.problem import Problem
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells, fit_encoder
from ndt_core.tables.encoding.features import GAP, OTHER, Role
from ndt_core.tables.table import match_name
from ndt_core.wording import quote

_MOST_ROWS_SUMMARISED = 50_000
_FACTOR_DIGITS = 2
_IF_REAL = "If that is real, use the column as it stands (--use), or the table as it is (--as-is)."
_ROLE_OF_KIND: dict[str, Role] = {"categorical": "set", "date": "date", "numeric": "value"}


def refuse_broken_columns(problem: Problem, tested: Problem) -> None:
    """Refuse the `tested` rows if a column is on another scale, blank or respelt, unless the analyst vouches for it."""
    if problem.settings.as_is:
        return
    studied_cells = _checked_cells(problem)
    test_cells = _checked_cells(tested)
    rows = np.random.default_rng(0).permutation(len(problem.targets))[:_MOST_ROWS_SUMMARISED]
    encoder = fit_encoder(studied_cells, rows, problem.formats, fewest=FEWEST_ROWS_OF_A_LEVEL)
    studied_columns = encoder.encode(studied_cells, rows)
    test_columns = encoder.encode(test_cells)

    summaries = {}
    for source in encoder.inputs:
        summaries[source.name] = summarise_column(studied_columns, source.name, _ROLE_OF_KIND[source.kind])
    faults = BatchFaults(summaries, test_columns)

    vouched_for = {match_name(name, problem.names) for name in problem.settings.use}
    for name, summary in summaries.items():
        if name in vouched_for:
            continue
        fault = _describe_gaps(summary, test_columns, faults)
        if not fault and summary.role == "set":
            fault = _describe_levels(summary, test_columns, test_cells, faults)
        if not fault and summary.role == "value":
            fault = _describe_scale(summary, test_columns, faults)
        if fault:
            raise InputError(f"{quote(name)} {fault} {_IF_REAL}")


def _checked_cells(problem: Problem) -> Cells:
    if problem.classes:
        return problem.cells
    return {**problem.cells, problem.target: problem.targets}


def _describe_gaps(summary: ColumnSummary, columns: Columns, faults: BatchFaults) -> str:
    """Return the words for a column that has lost its cells, or none if it has not."""
    cells = columns.arrays[summary.name]
    is_gap = (cells == GAP) if summary.role == "set" else np.isnan(cells)
    if not faults.is_blank(summary.name, int(is_gap.sum())):
        return ""
    return (
        f"is missing or cannot be read in {percent(is_gap.mean())} of its rows, against "
        f"{percent(summary.gaps.share)} of the table's. Check how the file was exported."
    )


def _describe_levels(summary: ColumnSummary, columns: Columns, cells: Cells, faults: BatchFaults) -> str:
    """Return the words for a column whose levels seem to be spelt otherwise, or none if they do not."""
    name = summary.name
    is_new = columns.arrays[name] == OTHER
    if not faults.is_respelt(name, int(is_new.sum())):
        return ""
    new_levels = cells[name][is_new].unique().tolist()
    if are_further_periods(new_levels, columns.inputs[name].levels):
        return ""
    return (
        f"has a level that the table lacks, or has too seldom to learn, in {percent(is_new.mean())} of its rows, such "
        f"as {quote(new_levels[0])}. Spell its levels as the table does."
    )


def _describe_scale(summary: ColumnSummary, columns: Columns, faults: BatchFaults) -> str:
    """Return the words for numbers that are plainly in another unit, or none if they are not."""
    name = summary.name
    column_format = columns.inputs[name].format
    if column_format is not None and column_format.units:  # Each cell names its own unit.
        return ""
    values = columns.arrays[name]
    scale = find_other_scale(values, summary, faults.is_small)
    if scale and scale.is_plain:
        times = number(max(scale.factor, 1 / scale.factor), _FACTOR_DIGITS)
        side = "larger" if scale.factor > 1 else "smaller"
        return f"is about {times} times {side} in it than in the table. Convert it to the table's unit."

    is_wild = mark_wild_values(values, summary)
    if not faults.is_wild(name, int(is_wild.sum())):
        return ""
    return (
        f"has values of quite another size than any of the table's in {percent(is_wild.mean())} of its rows. Give "
        "them the table's unit, and leave a cell empty where it holds a code for a gap."
    )
