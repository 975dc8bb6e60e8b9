"""Runs the audit's detectors in turn, each on the table as the repairs before it have left it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.formulas.names import match
from ndt_core.notices import Notice
from ndt_core.preparation.audit.cells import CELL_DETECTORS
from ndt_core.preparation.audit.codes import code_repairs
from ndt_core.preparation.audit.copies import find_copies
from ndt_core.preparation.audit.counted_target import counted_target_repairs
from ndt_core.preparation.audit.keys import find_key, person_repairs
from ndt_core.preparation.audit.mixed_units import refuse_mixed_target
from ndt_core.preparation.audit.orders import order_repairs
from ndt_core.preparation.audit.questions import open_questions
from ndt_core.preparation.audit.subjects import AuditedRows, AuditedTable
from ndt_core.preparation.audit.timeline import calendar_repairs, find_timeline
from ndt_core.preparation.audit.weights import weight_repairs
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.repair import OpenQuestion, Repair
from ndt_core.study.later_groups import can_split_both_ways, spans_moments
from ndt_core.study.preparing import preparation_for, prepare
from ndt_core.study.settings import Settings
from ndt_core.tables.infinities import table_with_stand_ins
from ndt_core.tables.table import Table, find_column


@dataclass(frozen=True, eq=False)
class AuditReport:
    """The steps that were taken on a table, the rows that they left, and what is still to be asked."""

    preparation: Preparation
    prepared: PreparedRows
    questions: tuple[OpenQuestion, ...] = ()


def audit(table: Table, settings: Settings) -> AuditReport:
    """Return the steps that the settings ask for, with the repairs that the table needs and the open questions."""
    preparation = preparation_for(settings)
    if not settings.is_audited:
        return AuditReport(preparation, prepare(table, settings, preparation))

    # First what needs no target, since it may change how the target is read.
    before_target = mend_cells(table, settings.target, preparation, settings.use)
    target_name = find_column(before_target.table, settings.target).name
    refuse_mixed_target(before_target, target_name)
    preparation = before_target.preparation
    if settings.leaves_task_open:
        preparation = preparation.with_repairs(counted_target_repairs(before_target))
    prepared = prepare(table, settings, preparation)
    # The detectors do arithmetic, which an infinity would spoil.
    finite_table = table_with_stand_ins(prepared.table)
    subject = AuditedRows(finite_table, target_name, preparation, before_target.as_they_stand, prepared)

    def repaired(subject: AuditedRows, repairs: list[Repair]) -> AuditedRows:
        return _with_repairs(table, settings, subject, repairs)

    # Then how much each row counts, and which rows may not be parted. The repeats of a counted row are no copies.
    subject = repaired(subject, weight_repairs(subject))
    copies = None
    if subject.preparation.column_as("count") is None:
        copies = find_copies(subject)
        # Copies would make every column look like a key or a code.
        telling_rows = copies.originals if copies else subject.rows
        subject = _with_split_repairs(table, settings, subject, telling_rows)
        subject = repaired(subject, code_repairs(subject, telling_rows))
    subject = repaired(subject, order_repairs(subject, copies.originals if copies else subject.rows))
    if copies and not settings.split_copies:
        with_copies_together = repaired(subject, copies.as_repairs(subject))
        if _can_be_split(with_copies_together):
            subject = with_copies_together

    # Last the features that no model may read, and those that only the analyst can vouch for.
    subject = repaired(subject, [*person_repairs(subject), *calendar_repairs(subject)])
    return AuditReport(subject.preparation, subject.prepared, tuple(open_questions(subject)))


def unheeded_findings(table: Table, settings: Settings) -> list[Notice]:
    """Return a warning for all that the audit would have repaired or asked, had the settings allowed it to."""
    try:
        report = audit(table, replace(settings, as_is=False, protocol="standard"))
    except InputError:  # The repairs would have left nothing to run.
        return []
    warnings = [question.as_warning() for question in report.questions]
    return warnings + [repair.as_warning() for repair in report.preparation.repairs]


def mend_cells(table: Table, target_name: str | None, preparation: Preparation, use: Iterable[str]) -> AuditedTable:
    """Return the table with its cells mended, but for those of the columns in `use`."""
    if preparation.has_formulas:
        return _mend_before_formulas(table, target_name, preparation, tuple(use))
    target_name = target_name and find_column(table, target_name).name
    as_they_stand = frozenset(find_column(table, name).name for name in use)
    subject = AuditedTable(preparation.mend_table(table), target_name, preparation, as_they_stand)
    for detect in CELL_DETECTORS:
        repairs = detect(subject)
        if repairs:
            preparation = subject.preparation.with_repairs(repairs)
            subject = replace(subject, table=preparation.mend_table(table), preparation=preparation)
    if preparation.column_as("count") is None:
        return subject
    return replace(subject, table=preparation.prepare_table(table).table)


def _mend_before_formulas(
    table: Table, target_name: str | None, preparation: Preparation, use: tuple[str, ...]
) -> AuditedTable:
    """Mend the cells of the file's own columns in all its rows, and only then derive columns and filter the rows."""
    names = table.frame.columns
    raw_use = [name for name in use if match(name, names)]
    mended = mend_cells(table, match(target_name or "", names), preparation.before_formulas(table), raw_use)
    preparation = preparation.with_repairs(mended.preparation.repairs)
    table = preparation.prepare_table(table).table
    as_they_stand = frozenset(find_column(table, name).name for name in use)
    return AuditedTable(table, target_name and find_column(table, target_name).name, preparation, as_they_stand)


def _with_repairs(table: Table, settings: Settings, subject: AuditedRows, repairs: list[Repair]) -> AuditedRows:
    """Return the rows as they are after these further repairs."""
    if not repairs:
        return subject
    preparation = subject.preparation.with_repairs(repairs)
    try:
        prepared = prepare(table, settings, preparation)
    except InputError as error:
        reasons = " ".join(f"{repair.text} {repair.undoing_hint}" for repair in repairs)
        raise InputError(f"{error} That follows from a repair. {reasons}") from error
    return replace(subject, table=table_with_stand_ins(prepared.table), preparation=preparation, prepared=prepared)


def _can_be_split(subject: AuditedRows) -> bool:
    """Return whether enough is left to test on, if the rows are split both by group and by time."""
    times = subject.prepared.time_ranks
    groups = subject.prepared.groups
    if times is None or groups is None:
        return True
    rows = subject.rows
    return can_split_both_ways(times[rows], groups[rows], subject.target.y[rows])


def _with_split_repairs(table: Table, settings: Settings, subject: AuditedRows, rows: Ints) -> AuditedRows:
    """Return the rows split by a key and by a time, as far as either is found and the analyst has not chosen it."""
    key = find_key(subject, rows) if subject.prepared.groups is None else None
    timeline = find_timeline(subject, rows) if subject.prepared.time_ranks is None else None
    if key and timeline and key.column in timeline.step.columns:
        key = None
    by_key = [key.as_repair()] if key else []
    keyed = _with_repairs(table, settings, subject, by_key)
    if timeline is None and keyed.prepared.time_ranks is None and keyed.prepared.groups is not None:
        # Groups that differ much from each other may hide a drift that they all share.
        timeline = find_timeline(keyed, rows, keyed.prepared.groups)
    by_time = [timeline.as_repair(subject)] if timeline else []

    both = _with_repairs(table, settings, keyed, by_time)
    times = both.prepared.time_ranks
    groups = both.prepared.groups
    if key and times is not None and groups is not None and not spans_moments(times[rows], groups[rows]):
        # The key is one more name for the moment, as a day's number is. Later rows then have new keys anyway.
        return _with_repairs(table, settings, subject, by_time)
    if _can_be_split(both):
        return both

    # Too little would be left to test on. The analyst's own split stays, or else the tie that says more of the target.
    if key is None or timeline is None:
        return subject
    if timeline.likeness > key.target_likeness:
        return _with_repairs(table, settings, subject, by_time)
    return keyed
