"""Takes the test rows through a run's stored steps.

They are set above the studied table, and the steps are taken on the two together. So each step treats them as it did
the table's rows, whatever kind of step it is, and groups and times are numbered alike in both. Standing first, they
keep their own row numbers in any message. No model is fitted on what the table's rows become here.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.models.evaluation.target import TargetReading, target_reading
from ndt_core.preparation.cell_steps import FillDown
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.step import Step
from ndt_core.reading.cell_types.as_trained import has_gaps_to_fill
from ndt_core.study.problem import Problem
from ndt_core.tables.encoding.encoder import cells_of
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.target import Target
from ndt_core.tables.target.values import NumericTarget


def target_reading_of(problem: Problem) -> TargetReading:
    """Return how the problem's target became its classes or numbers, so that other rows' can be read alike."""
    settings = problem.settings
    return target_reading(
        problem.formats.get(settings.target),
        problem.classes,
        settings.cuts,
        settings.drop_classes,
        settings.merge_classes,
        settings.positive,
    )


def join_tables(test: Table, table: Table) -> Table:
    """Return the test rows and then the table's. A column that the test rows lack has gaps in them."""
    cells_by_name = {}
    columns = []
    for column in table.columns:
        below = table.frame[column.name]
        above = test.frame.get(column.name)
        if above is None:
            above = below.iloc[:0].reindex(test.frame.index)
        if below.dtype == "category":
            # The table's levels keep their order, and new ones follow.
            new_levels = above.cat.categories.difference(below.cat.categories, sort=False)
            below = below.cat.add_categories(new_levels)
            above = above.cat.set_categories(below.cat.categories, ordered=below.cat.ordered)
        cells = pd.concat([above, below], ignore_index=True)
        cells_by_name[column.name] = cells
        columns.append(replace(column, missing=int(cells.isna().sum())))
    return Table(pd.DataFrame(cells_by_name), tuple(columns))


def prepare_together(test: Table, table: Table, problem: Problem) -> PreparedRows:
    """Return the test rows and then the table's, after the steps that made `problem` of the table."""
    preparation = _steps_for(test, table, problem.preparation)
    prepared = preparation.prepare_table(join_tables(test, table))
    target = _read_target(prepared.table, problem)
    rows = preparation.prepare_rows(prepared, problem.settings.target, target)
    rows.features = list(problem.cells)
    return rows


def _steps_for(test: Table, table: Table, preparation: Preparation) -> Preparation:
    """Return the preparation, but with a column filled down only if new rows like these would have it filled."""

    def is_wanted(step: Step) -> bool:
        if not isinstance(step, FillDown):
            return True
        column = find_column(table, step.column)
        cells = test.frame.get(column.name)
        if cells is None or not cells.isna().any():  # There is nothing to fill, and the table's rows need the step.
            return True
        return has_gaps_to_fill(cells, filled_share=column.missing / len(table.frame))

    return Preparation(tuple(filter(is_wanted, preparation.all_steps)))


def _read_target(joined: Table, problem: Problem) -> Target:
    """Return each row's number, or its class among the problem's. A row that has none is not known."""
    cells = cells_of(joined.frame, [problem.target])[problem.target]
    if not problem.classes:
        return NumericTarget(np.where(np.isfinite(cells), cells, np.nan))
    codes, notices = target_reading_of(problem).classes_of(problem.target, cells)
    return Labels(np.maximum(codes, -1), problem.classes, tuple(notices))
