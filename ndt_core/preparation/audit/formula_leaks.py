"""Keeps a formula from bringing back a column that was dropped because it gives the target away."""

from ndt_core.notices import Notice
from ndt_core.preparation.audit.gap_pattern import gap_pattern_questions
from ndt_core.preparation.audit.leaks import find_leaks
from ndt_core.preparation.audit.pair_leaks import pair_questions
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.table import find_column


def derived_from_vouched(subject: AuditedRows) -> set[str]:
    """Return the derived columns that are known in time because all that they read is."""
    known = set(subject.as_they_stand)
    derived = set()
    for column in subject.table.columns:
        if not column.format.formulas:
            continue
        parents = column.format.formulas[-1].parents
        if all(known & {parent.name, raw_name(parent.name, parent.format)} for parent in parents):
            known.add(column.name)
            derived.add(column.name)
    return derived


def formula_questions(subject: AuditedRows, names: list[str]) -> list[OpenQuestion]:
    """Return a question for each feature among `names` whose formula reads a leak that is no feature itself."""
    table = subject.table
    ancestors_by_name = {name: find_column(table, name).format.ancestors for name in names}
    unseen = set().union(*ancestors_by_name.values()) - {*subject.features, *subject.as_they_stand}
    candidates = [column.name for column in table.columns if column.name in unseen and column.used]
    leaks = _leaks_among(subject, candidates, beside=names)

    questions = []
    for name, ancestors in ancestors_by_name.items():
        leaks_read = tuple(leak for leak in leaks if leak in ancestors)
        if leaks_read:
            template = (
                "It is worked out from $names, which, alone or with other columns, all but gives the target away."
            )
            questions.append(OpenQuestion((name,), Notice("leak", template, name, names=leaks_read)))
    return questions


def _leaks_among(subject: AuditedRows, candidates: list[str], beside: list[str]) -> list[str]:
    """Return the candidates that the audit would ask about if they were features, beside some that are."""
    if not candidates:
        return []
    telling = {leak.column for leak in find_leaks(subject.table, subject.target, candidates)}
    others = [name for name in (*candidates, *beside) if name not in telling]
    for question in (*gap_pattern_questions(subject.table, subject.target, others), *pair_questions(subject, others)):
        telling.update(question.columns)
    return [name for name in candidates if name in telling]
