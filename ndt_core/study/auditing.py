"""Runs the audit's detectors in turn, each on the table as the repairs before it have left it."""

from dataclasses import dataclass

from ndt_core.preparation.audit.cells import CELL_DETECTORS
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.repair import OpenQuestion
from ndt_core.study.preparing import preparation_for
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table, find_column


@dataclass(frozen=True, eq=False)
class AuditReport:
    """The steps to take on a table, and what is left to ask."""

    preparation: Preparation
    questions: tuple[OpenQuestion, ...] = ()


def audit(table: Table, settings: Settings) -> AuditReport:
    """Return the steps that the settings ask for, with the repairs that the table needs."""
    preparation = preparation_for(settings)
    if not settings.is_audited:
        return AuditReport(preparation)
    target_name = find_column(table, settings.target).name
    as_they_stand = frozenset(find_column(table, name).name for name in settings.use)
    for detect in CELL_DETECTORS:
        subject = AuditedTable(preparation.prepare_table(table).table, target_name, preparation, as_they_stand)
        preparation = preparation.with_repairs(detect(subject))
    return AuditReport(preparation)
