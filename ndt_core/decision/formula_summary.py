"""Gathers what a run's models must remember of its formulas and its filter."""

from functools import partial

import pandas as pd

from ndt_core.formulas import expressions as ex
from ndt_core.formulas.computing import expression_of
from ndt_core.formulas.names import match
from ndt_core.models.evaluation.column_summary import ColumnSummary, summarise_column
from ndt_core.models.evaluation.formula_summary import FormulaSummary
from ndt_core.models.forms.form import Form
from ndt_core.preparation.audit.persons import names_persons
from ndt_core.preparation.steps import OrderByTime
from ndt_core.study.fold import Fold
from ndt_core.study.problem import Problem
from ndt_core.tables.column_format import ColumnFormat, Parent
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL, are_public
from ndt_core.tables.encoding.encoder import fit_encoder
from ndt_core.tables.encoding.features import Input, Role

# Later rows have later dates, so of a date only the weekday is watched.
_WATCHED_ROLES: dict[str, Role] = {"numeric": "value", "categorical": "set", "date": "weekday"}


def summarise_formulas(form: Form, fold: Fold) -> FormulaSummary:
    """Return the summary for a form that has learnt from the fold's training rows."""
    problem = fold.problem
    target_format = problem.formats[problem.settings.target]
    outcome_columns = {problem.target, *target_format.ancestors} - problem.cells.keys()
    row_tests = []
    outcome_tests = []
    for test in problem.filter_tests:
        if test.ancestors & outcome_columns:
            outcome_tests.append(test)
        elif not _picks_a_period(test, problem):
            row_tests.append(test)

    watched = []
    for parent in _parents_alone(form, problem):
        summarised = fold.data.shared(("parent", parent.name), partial(_summarise_parent, parent, fold))
        if summarised:
            watched.append(summarised)
    return FormulaSummary(
        derived=fold.data.shared("derived columns", partial(_derived_to_remember, problem)),
        where=(problem.settings.where or "").strip(),
        row_tests=tuple(row_tests),
        outcome_tests=tuple(outcome_tests),
        parents=tuple(source for source, _ in watched),
        parent_summaries=tuple(summary for _, summary in watched),
    )


def _derived_to_remember(problem: Problem) -> tuple[ColumnFormat, ...]:
    """Return the run's derived columns. One that names a rare level is kept only if the rows count by it."""
    counted_by = {problem.preparation.column_as("weight"), problem.preparation.column_as("count")}
    remembered = []
    for name, derived in problem.formats.items():
        names_rare_level = any(_names_rare_level(parent, problem) for parent in derived.raw_parents)
        if derived.formulas and (name in counted_by or not names_rare_level):
            remembered.append(derived)
    return tuple(remembered)


def _names_rare_level(parent: Parent, problem: Problem) -> bool:
    if not parent.levels:
        return False
    cells = problem.all_cells.get(parent.name)
    if cells is None:  # It is an identifier, or free text.
        return True
    return bool(cells.categories[~are_public(cells, problem.groups)].isin(parent.levels).any())


def _parents_alone(form: Form, problem: Problem) -> list[Parent]:
    """Return the columns of the file that a form reads through formulas, and not by themselves."""
    read = dict.fromkeys(feature.column for feature in form.features)
    parents: dict[str, Parent] = {}
    for name in read:
        parents |= {parent.name: parent for parent in problem.formats[name].raw_parents}
    return [parent for name, parent in parents.items() if name not in read]


def _summarise_parent(parent: Parent, fold: Fold) -> tuple[Input, ColumnSummary] | None:
    """Return a parent with its public levels, and its summary. One that names people or rows gets none."""
    problem = fold.problem
    cells = problem.all_cells.get(parent.name)
    if cells is None or (isinstance(cells, pd.Categorical) and names_persons(parent.name, pd.Series(cells))):
        return None
    rows = fold.split.train
    encoder = fit_encoder(
        {parent.name: cells}, rows, problem.formats, (), FEWEST_ROWS_OF_A_LEVEL, groups=problem.groups
    )
    (source,) = encoder.inputs
    # A repair may have made labels of the numbers that the formula reads.
    if source.kind != parent.kind:
        return None
    columns = encoder.encode({parent.name: cells}, rows)
    return source, summarise_column(columns, parent.name, _WATCHED_ROLES[source.kind], fold.data.train.sample_weight)


def _picks_a_period(test: ColumnFormat, problem: Problem) -> bool:
    """Return whether a test only says from when to when, in the column by which the rows are ordered in time."""
    time = match(problem.preparation.column_as("time") or "", problem.names)
    if time is None:
        return False
    time_format = problem.formats.get(time, ColumnFormat())
    of_the_time = {time, *time_format.ancestors}
    for step in problem.preparation.all_steps:
        if isinstance(step, OrderByTime):
            of_the_time.update(step.columns)
    if not {parent.name for parent in test.raw_parents} <= of_the_time:
        return False

    # A month or a weekday comes round again, so a test on that alone says whom the model is for.
    counting_on = {time}
    for part in _parts_of(time_format):
        if isinstance(part, ex.JoinedDate):
            counting_on.update(ex.columns_in(part.year))
    asks_about_cycle = any(isinstance(part, ex.PartOfDate) and part.part != "year" for part in _parts_of(test))
    return bool(test.ancestors & counting_on) and not asks_about_cycle


def _parts_of(derived: ColumnFormat) -> list[ex.Expression]:
    return [part for formula in derived.formulas for part in ex.walk(expression_of(formula))]
