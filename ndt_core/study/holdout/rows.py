"""The rows of a test file that judge the final models, or the reason why they cannot."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.models.evaluation.evaluation import HARMLESS_UNKNOWN_SHARE
from ndt_core.models.evaluation.target import UNKNOWN_LABELS
from ndt_core.notices import Notice
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.study.holdout.faults import refuse_broken_columns
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.holdout.joining import prepare_together
from ndt_core.study.holdout.overlap import find_seen_rows
from ndt_core.study.holdout.reading import HoldoutTable, needed_columns
from ndt_core.study.problem import Problem, problem_of
from ndt_core.tables.table import Table
from ndt_core.wording import count, listing, quote

_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class Holdout:
    """A test file's rows, prepared as those of the table that is studied were."""

    file: HoldoutFile
    problem: Problem  # of these rows alone, with the study's task and metric. Its `rows` are places in the file
    absent: frozenset[str]  # the table's columns that the file lacks, and that no fitted model needs
    notices: tuple[str, ...]  # They quote no cell.

    def require(self, columns: Iterable[str]) -> None:
        """Refuse the file if it lacks any of these columns."""
        _refuse_absent(self.file, self.absent.intersection(columns))


def _refuse_absent(file: HoldoutFile, names: Iterable[str]) -> None:
    absent = sorted(names)
    if absent:
        raise file.refusal(f"It lacks {listing(absent)}. Add or rename the missing columns.")


def prepare_holdout(test: HoldoutTable, table: Table, problem: Problem) -> Holdout:
    """Take the test rows through the steps that made `problem` of `table`. Refuse them if they can judge nothing."""
    absent = frozenset(table.frame.columns) - frozenset(test.table.frame.columns)
    _refuse_absent(test.file, absent.intersection(needed_columns(table, problem)))
    try:
        tested, notices = _usable_rows(test.table, table, problem)
    except InputError as error:
        raise test.file.refusal(error) from error
    texts = (*test.file.notices, *(notice.without_cells().text for notice in notices))
    return Holdout(test.file, tested, absent, texts)


def check_holdout(test: HoldoutTable, table: Table, problem: Problem) -> Holdout:
    """Prepare test rows that the analyst has just given, and refuse them too if a column is plainly broken."""
    holdout = prepare_holdout(test, table, problem)
    try:
        refuse_broken_columns(problem, holdout.problem)
    except InputError as error:
        raise test.file.refusal(error) from error
    return holdout


def _usable_rows(test: Table, table: Table, problem: Problem) -> tuple[Problem, list[Notice]]:
    """Return the problem of the test rows that can judge a model, and notices of those that cannot."""
    rows = prepare_together(test, table, problem)
    is_test = rows.source_rows < len(test.frame)
    test_rows = np.flatnonzero(rows.is_kept & is_test)
    studied_rows = np.flatnonzero(rows.is_kept & ~is_test)

    notices = _unknown_label_notices(rows, test_rows, problem)
    n_lost = len(test.frame) - len(np.unique(rows.source_rows[test_rows]))
    n_lost -= sum(notice.counts["rows"] for notice in notices)
    if n_lost > 0:
        template = "Rows with no $column, or that the run's settings leave out, are not tested: #rows of them."
        notices.append(Notice("test rows", template, problem.target, counts={"rows": n_lost}))
    _refuse_too_few(rows, test_rows, problem, n_in_file=len(test.frame))

    is_seen, about_seen_rows = find_seen_rows(rows, test_rows, studied_rows, problem)
    test_rows = test_rows[~is_seen]
    _refuse_too_few(rows, test_rows, problem, n_in_file=len(test.frame))
    notices += about_seen_rows
    notices += _absent_class_notices(rows.target.y[test_rows], problem.classes)
    return _problem_of_rows(rows, test_rows, problem), notices


def _unknown_label_notices(rows: PreparedRows, test_rows: Ints, problem: Problem) -> list[Notice]:
    """Return the notice of rows whose class the table lacks, or refuse them if they are more than a very few.

    No model can get such a row right, so to leave many out would flatter every score.
    """
    notices = [notice for notice in rows.target.notices if notice.kind == UNKNOWN_LABELS]
    for notice in notices:
        _, class_sizes = np.unique(rows.target.y[test_rows], return_counts=True)
        if not len(test_rows) or notice.counts["rows"] > HARMLESS_UNKNOWN_SHARE * class_sizes.min():
            raise InputError(
                f"{quote(problem.target)} is {listing(notice.quoted, last='or')} in "
                f"{count(notice.counts['rows'], 'row')} of it, and never in the table, so no model can predict that. "
                "Spell the classes as the table does, add such rows to the table, or remove them from the test file."
            )
    return notices


def _refuse_too_few(rows: PreparedRows, test_rows: Ints, problem: Problem, n_in_file: int) -> None:
    """Refuse test rows that are too few to give a score, or that all have the same target."""
    if len(test_rows) < _FEWEST_ROWS:
        usable = f"It has only {count(len(test_rows), 'row')}"
        if len(test_rows) < n_in_file:
            usable = (
                f"Of its {count(n_in_file, 'row')}, those that have a {quote(problem.target)} and are not left out "
                f"come to {len(test_rows)}"
            )
        raise InputError(
            f"{usable}, and a score needs {_FEWEST_ROWS}. Give more rows with their outcome, or run without a test "
            "file. To score rows whose outcome is not known, use `predict`."
        )
    targets = rows.target.y[test_rows]
    if targets.min() == targets.max():
        kind = "one class" if problem.classes else "one value"
        raise InputError(
            f"It has only {kind} of {quote(problem.target)}, so there is nothing to tell apart. Add rows with others."
        )


def _absent_class_notices(targets: np.ndarray, classes: tuple[str, ...]) -> list[Notice]:
    absent = tuple(name for code, name in enumerate(classes) if code not in targets)
    if not absent:
        return []
    template = "No row is of the class $names[or], so the scores say nothing of how well that is found."
    return [Notice("test rows", template, names=absent)]


def _problem_of_rows(rows: PreparedRows, test_rows: Ints, problem: Problem) -> Problem:
    """Return the problem of these prepared rows alone, which is scored as the studied `problem` is."""
    is_kept = np.zeros(len(rows.is_kept), bool)
    is_kept[test_rows] = True
    weights = rows.weights
    if weights is not None:
        weights = weights / weights[test_rows].mean()
    tested_rows = replace(rows, is_kept=is_kept, weights=weights)
    # Nothing is fitted on these rows, so no direction is worked out from them, whether it was given or is a step's.
    tested = problem_of(tested_rows, Preparation(), problem.settings.without_directions, sample_rows=len(test_rows))
    return replace(tested, task=problem.task, metric=problem.metric)
