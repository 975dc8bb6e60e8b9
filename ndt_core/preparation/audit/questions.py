"""Gathers the questions about what is known when. Only the analyst can tell a leak from a very good column."""

from dataclasses import replace

import numpy as np

from ndt_core.preparation.audit.formula_leaks import derived_from_vouched, formula_questions
from ndt_core.preparation.audit.gap_pattern import gap_pattern_questions
from ndt_core.preparation.audit.leaks import find_leaks, leak_questions
from ndt_core.preparation.audit.pair_leaks import pair_questions
from ndt_core.preparation.audit.sampling import numeric_cells, rank_correlation
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.spectra import find_wavelengths
from ndt_core.tables.table import Table, find_column

_MIN_CORRELATION_OF_STEPS = 0.8


def open_questions(subject: AuditedRows) -> list[OpenQuestion]:
    """Return the questions that the analyst has not answered yet, by dropping their columns or by vouching for them."""
    table = subject.table
    target = subject.target
    # A spectrum is measured all at once, and some wavelength or difference of two may well tell the classes apart.
    wavelengths = find_wavelengths(table, subject.features)
    channels = set(wavelengths.names if wavelengths else ())
    names = [name for name in subject.features if name not in channels]

    leaks = find_leaks(table, target, names)
    # A column that tells so much alone would make every pair and pattern that it is in look like a leak.
    telling = {leak.column for leak in leaks}
    others = [name for name in names if name not in telling]
    leaks = [leak for leak in leaks if leak.by_gaps or not _merely_shares_a_trend(subject, leak.column)]

    vouched_for = {
        column.name
        for column in table.columns
        if not subject.as_they_stand.isdisjoint((column.name, raw_name(column.name, column.format)))
    }
    vouched_for |= derived_from_vouched(subject)
    questions = leak_questions([leak for leak in leaks if leak.column not in vouched_for], target)
    questions += gap_pattern_questions(table, target, [name for name in others if name not in vouched_for])
    questions += formula_questions(subject, [name for name in others if name not in vouched_for])
    for question in pair_questions(subject, others):
        unanswered = tuple(name for name in question.columns if name not in vouched_for)
        if unanswered:
            questions.append(replace(question, columns=unanswered))
    return [_about_whole_cells(question, table) for question in questions]


def _about_whole_cells(question: OpenQuestion, table: Table) -> OpenQuestion:
    """Return a question by the names that the file has, where it is about the gap code or the currency of a cell."""
    names = [find_column(table, name).format.part_of or name for name in question.columns]
    return replace(question, columns=tuple(dict.fromkeys(names)))


def _merely_shares_a_trend(subject: AuditedRows, name: str) -> bool:
    """Return whether a column follows a numeric target only in that both move with the time.

    Any two series that grow do that. One that restates the target follows its steps from row to row as well.
    """
    time_ranks = subject.prepared.time_ranks
    cells = subject.table.frame[name]
    if time_ranks is None or subject.target.classes or cells.dtype == "category":
        return False
    rows = subject.rows[np.argsort(time_ranks[subject.rows], kind="stable")]
    with np.errstate(invalid="ignore", over="ignore"):
        correlation = rank_correlation(np.diff(numeric_cells(cells, rows)), np.diff(subject.target.y[rows]))
    return abs(correlation) < _MIN_CORRELATION_OF_STEPS
