"""A table and settings, reduced to the rows, targets and columns that are studied."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Ints, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.models.directions import Directions
from ndt_core.notices import Notice
from ndt_core.preparation.left_out import LeftOut, list_left_out
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.proposals import UseAbsoluteError, remedy_of
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.study.auditing import audit
from ndt_core.study.directing import directions_for, find_twins
from ndt_core.study.formula_directions import DerivedFeatures
from ndt_core.study.preparing import prepare
from ndt_core.study.protocols import PROTOCOLS, Protocol
from ndt_core.study.sampling import sample_notices, sample_size, shares_to_draw
from ndt_core.study.settings import Settings
from ndt_core.study.targets import choose_task
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import Derivation
from ndt_core.tables.encoding.encoder import Cells, cells_of
from ndt_core.tables.encoding.features import Role
from ndt_core.tables.spectra import Wavelengths, find_wavelengths
from ndt_core.tables.table import Table, find_column
from ndt_core.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Problem:
    """All that the repetitions need of a table. Each array and column has an entry for every row that is studied."""

    settings: Settings
    preparation: Preparation  # the steps that have been taken
    task: Task
    metric: str
    directions: Directions
    sample_rows: int  # how many rows one repetition draws
    drawn_shares: tuple[float, ...]  # of each class's rows, if that sample keeps a rare class whole
    notices: tuple[Notice, ...]

    # The columns.
    cells: Cells  # of the features, sorted by name, so that the file's column order cannot matter
    spare: Cells  # the usable columns that no model of the run sees, as they are left out or split the rows
    names: tuple[str, ...]  # of all the table's columns
    left_out: tuple[LeftOut, ...]
    target: str  # as the table spells it
    formats: dict[str, ColumnFormat]  # of the usable columns and of the target
    wavelengths: Wavelengths | None  # the columns that are a spectrum, whether or not it is corrected
    date_parts: dict[str, tuple[Role, ...]]  # for the dates of which a model may read only some parts
    derived: tuple[Derivation, ...]  # what every model computes from the cells before it reads them

    # The rows.
    rows: Ints  # each row's index in the table
    targets: Targets
    weights: Weights  # with a mean of 1
    strata: Ints
    groups: Ints | None  # numbered from 0
    times: Ints | None  # as ranks

    questions: tuple[OpenQuestion, ...] = ()  # that the analyst must answer before it can be run
    filter_tests: tuple[ColumnFormat, ...] = ()  # the parts of the filter, each as a derived column

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes. A regression has none."""
        return self.task.classes

    @property
    def all_cells(self) -> Cells:
        """The cells of the features and of the spare columns."""
        return ChainMap(self.cells, self.spare)  # type: ignore[arg-type]

    @property
    def protocol(self) -> Protocol:
        """The protocol that the settings name."""
        return PROTOCOLS[self.settings.protocol]


def make_problem(
    table: Table,
    settings: Settings,
    sample_rows: int | None = None,
    classes: Sequence[str] = (),
    preparation: Preparation | None = None,
) -> Problem:
    """Take the steps that the settings ask for and the repairs that the table needs, and return what is left.

    The last three arguments are those of a stored run, whose sample size, order of classes and steps are kept.
    """
    if preparation is not None:
        return problem_of(prepare(table, settings, preparation, classes), preparation, settings, sample_rows)
    report = audit(table, settings)
    problem = problem_of(report.prepared, report.preparation, settings, sample_rows)
    return with_directions(replace(problem, questions=report.questions), settings)


def with_directions(problem: Problem, settings: Settings) -> Problem:
    """Return a fresh problem under `settings`, which differ from its own in their directions at most."""
    preparation = problem.preparation
    cells = problem.cells
    formulas = DerivedFeatures.among(cells, problem.formats, problem.all_cells)
    if settings.is_audited:
        preparation = preparation.with_repairs(find_twins(settings, cells, problem.names, problem.derived, formulas))
    directions = directions_for(settings, preparation, cells, problem.names, problem.classes, problem.derived, formulas)
    return replace(problem, settings=settings, preparation=preparation, directions=directions)


def check_answered(problem: Problem) -> None:
    """Refuse to run a problem while a question about it is open."""
    if not problem.questions:
        return
    lines = ["Nothing was run, as the answer would be wrong if a column is filled in only after the outcome."]
    lines += [f"{question.text}\n{question.answering_hint}" for question in problem.questions]
    raise InputError("\n\n".join(lines))


def problem_of(
    prepared: PreparedRows, preparation: Preparation, settings: Settings, sample_rows: int | None
) -> Problem:
    """Return the problem for the rows that the steps have kept."""
    table = prepared.table
    rows = prepared.kept_rows
    weights = _take(prepared.weights, rows)
    choice = choose_task(prepared, weights, settings)

    groups = _take(prepared.groups, rows)
    if groups is not None:
        _, groups = np.unique(groups, return_inverse=True)

    target_column = find_column(table, settings.target)
    formats = {column.name: column.format for column in table.columns if column.used and column is not target_column}
    cells = _kept_cells(prepared, prepared.features)
    spare = _kept_cells(prepared, sorted(formats.keys() - cells.keys()))
    formulas = DerivedFeatures.among(cells, formats, {**cells, **spare})
    wavelengths = find_wavelengths(table, prepared.features)
    derived = tuple(prepared.derived)
    names = tuple(column.name for column in table.columns)

    strata = choice.task.strata(choice.y)
    sample_rows = sample_size(len(rows), settings, sample_rows)
    drawn_shares = shares_to_draw(sample_rows, choice.task)
    notices = _with_advice_taken([*prepared.notices, *choice.notices], choice.metric)
    notices += sample_notices(sample_rows, choice.task, drawn_shares)
    if wavelengths and settings.spectra is None:
        notices.append(_spectra_notice(wavelengths))

    return Problem(
        settings=settings,
        preparation=preparation,
        task=choice.task,
        metric=choice.metric,
        directions=directions_for(settings, preparation, cells, names, choice.task.classes, derived, formulas),
        sample_rows=sample_rows,
        drawn_shares=drawn_shares,
        notices=tuple(notices),
        cells=cells,
        spare=spare,
        names=names,
        left_out=list_left_out(table, preparation, target_column.name),
        target=target_column.name,
        formats=formats | {settings.target: target_column.format},
        wavelengths=wavelengths,
        date_parts=prepared.date_parts,
        derived=derived,
        rows=prepared.source_rows[rows],
        targets=choice.y,
        weights=weights,
        strata=strata,
        groups=groups,
        times=_take(prepared.time_ranks, rows),
        filter_tests=prepared.filter_tests,
    )


def _take(values: np.ndarray | None, rows: Ints) -> np.ndarray | None:
    return None if values is None else values[rows]


def _kept_cells(prepared: PreparedRows, names: list[str]) -> Cells:
    """Return the kept rows of some columns. If all rows are kept, nothing is copied."""
    cells = cells_of(prepared.table.frame, names)
    if prepared.is_kept.all():
        return cells
    rows = prepared.kept_rows
    return {name: column[rows] for name, column in cells.items()}


def _with_advice_taken(notices: list[Notice], metric: str) -> list[Notice]:
    """Return the notices. If the metric is the one that a warning proposes, a notice of that takes its place."""
    advice = UseAbsoluteError()
    if metric != advice.flags["metric"]:
        return notices
    taken = Notice("metric", "Models are scored by the absolute-error score, which extreme values sway less than R².")
    return [taken if remedy_of(notice) == advice else notice for notice in notices]


def _spectra_notice(wavelengths: Wavelengths) -> Notice:
    template = (
        "$columns look like the wavelengths of a spectrum. Rules often do much better once each spectrum is "
        "corrected, by SNV or by its first derivative."
    )
    return Notice("spectra", template, counts={"columns": len(wavelengths.names)})
