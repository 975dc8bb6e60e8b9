"""Gathers the questions about what is known when. Only the analyst can tell a leak from a very good column."""

from dataclasses import replace

from ndt_core.preparation.audit.gap_pattern import gap_pattern_questions
from ndt_core.preparation.audit.leaks import find_leaks, leak_questions
from ndt_core.preparation.audit.pair_leaks import pair_questions
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.spectra import find_wavelengths


def open_questions(subject: AuditedRows) -> list[OpenQuestion]:
    """Return the questions that the analyst has not answered yet, by dropping their columns or by vouching for them."""
    table = subject.table
    target = subject.target
    # A spectrum is measured all at once, and some wavelength or difference of two may well tell the classes apart.
    wavelengths = find_wavelengths(table, subject.features)
    channels = set(wavelengths.names if wavelengths else ())
    names = [name for name in subject.features if name not in channels]

    leaks = []
    for leak in find_leaks(table, target, names):
        # No model reads the calendar date of such a column, which is all that follows a rising target.
        if leak.by_gaps or leak.column not in subject.prepared.date_parts:
            leaks.append(leak)
    # A column that leaks alone would make every pair and pattern that it is in look like a leak.
    leaking = {leak.column for leak in leaks}
    others = [name for name in names if name not in leaking]

    vouched_for = {
        column.name
        for column in table.columns
        if not subject.as_they_stand.isdisjoint((column.name, raw_name(column.name, column.format)))
    }
    questions = leak_questions([leak for leak in leaks if leak.column not in vouched_for], target)
    questions += gap_pattern_questions(table, target, [name for name in others if name not in vouched_for])
    for question in pair_questions(subject, others):
        unanswered = tuple(name for name in question.columns if name not in vouched_for)
        if unanswered:
            questions.append(replace(question, columns=unanswered))
    return questions
