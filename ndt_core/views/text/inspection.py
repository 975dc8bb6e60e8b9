"""What `inspect` says of a table."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import texts_of
from ndt_core.preparation.audit.likely_target import guess_target
from ndt_core.preparation.left_out import LeftOut, list_left_out
from ndt_core.preparation.repair import OpenQuestion, Repair
from ndt_core.study.auditing import mend_cells
from ndt_core.study.formula_tables import formula_preparation
from ndt_core.study.plan import warnings_for
from ndt_core.study.preparing import preparation_for
from ndt_core.study.problem import make_problem
from ndt_core.study.settings import Settings
from ndt_core.tables.profile import describe
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.classes import is_numeric_target, make_labels
from ndt_core.views.plain_text import bulleted, columns, paragraph
from ndt_core.views.text.repairs import repair_blocks
from ndt_core.wording import count, quote


@dataclass
class Inspection:
    """A table as a run would take it, with what the audit makes of it."""

    table: Table  # after any repairs
    target: str | None
    notices: list[str]
    class_sizes: dict[str, int] = field(default_factory=dict)
    repairs: tuple[Repair, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    questions: tuple[OpenQuestion, ...] = ()

    def as_json(self) -> dict[str, Any]:
        """Return what `inspect --json` prints."""
        why_by_name = self.why_by_name
        return {
            "rows": len(self.table.frame),
            "columns": [_column_entry(column, self.target, why_by_name) for column in self.table.columns],
            "target": self.target,
            "classes": self.class_sizes,
            "repairs": [repair.as_json() for repair in self.repairs],
            "left_out": [asdict(entry) for entry in self.left_out],
            "questions": [question.as_json() for question in self.questions],
            "notices": self.notices,
        }

    @property
    def why_by_name(self) -> dict[str, str]:
        """Why each column that is left out is so."""
        return {entry.column: entry.why for entry in self.left_out}


def inspect_table(
    table: Table,
    target: str | None,
    use: tuple[str, ...] = (),
    as_is: bool = False,
    derive: tuple[str, ...] = (),
    where: str | None = None,
) -> Inspection:
    """Return what a run would make of the table. A target that a run would refuse is only a notice here."""
    notices = texts_of(table.notices)
    # A fault in a formula or in the filter is an error, whatever the target.
    settings = Settings(target or "", use=use, as_is=as_is, derive=derive, where=where)
    prepared = formula_preparation(table, settings).prepare_table(table)
    if target is not None:
        target = find_column(prepared.table, target).name
    else:
        target = guess_target(table)
        if target:
            notices.append(f'No target was named; "{target}" looks like one.')

    settings = replace(settings, target=target or "", use=tuple(find_column(prepared.table, name).name for name in use))
    inspection = Inspection(prepared.table, target, notices)
    if target is not None:
        try:
            _add_audit(inspection, table, settings)
        except InputError as error:
            _add_refused_target(inspection, target, error)
        else:
            return inspection

    # With no target to run, only the cells can be mended.
    inspection.notices += texts_of(prepared.notices)
    preparation = preparation_for(settings)
    if settings.is_audited:
        preparation = mend_cells(table, target, preparation, settings.use).preparation
    inspection.table = preparation.filter_table(table)
    inspection.repairs = preparation.repairs
    inspection.left_out = list_left_out(inspection.table, preparation, target)
    return inspection


def _add_audit(inspection: Inspection, table: Table, settings: Settings) -> None:
    """Fill in all that a run with these settings would repair, ask and say."""
    problem = make_problem(table, settings)
    if not problem.classes:
        inspection.notices.append(f"{quote(problem.target)} is a measurement, so it is predicted as a number.")
    inspection.notices += texts_of([*problem.notices, *warnings_for(table, problem)])
    inspection.class_sizes = problem.task.class_counts
    inspection.repairs = problem.preparation.repairs
    inspection.left_out = problem.left_out
    inspection.questions = problem.questions
    inspection.table = problem.preparation.filter_table(table)


def _add_refused_target(inspection: Inspection, target: str, error: InputError) -> None:
    """Fill in the classes of a target that cannot be run as it stands, and why it cannot."""
    if not is_numeric_target(inspection.table, target):
        labels = make_labels(inspection.table, target, check=False)
        if len(labels.classes) <= limit("MAX_CLASSES"):
            inspection.class_sizes = labels.counts
        inspection.notices += texts_of(labels.notices)
    inspection.notices.append(str(error))


def _column_entry(column: Column, target: str | None, why_by_name: dict[str, str]) -> dict[str, Any]:
    used = column.name not in why_by_name and column.name != target
    reason = why_by_name.get(column.name, "")
    return {"name": column.name, "kind": column.kind, "missing": column.missing, "reason": reason, "used": used}


def inspection_text(inspection: Inspection) -> str:
    """Return an inspection, laid out for a terminal."""
    table = inspection.table
    blocks = [f"{count(len(table.frame), 'row')}, {count(len(table.columns), 'column')}"]
    blocks += repair_blocks(inspection.repairs)
    for question in inspection.questions:
        blocks.append(f"{paragraph(f'A run will ask: {question.text}')}\n{question.answering_hint}")

    why_by_name = inspection.why_by_name
    lines = [_column_line(table, column, inspection.target, why_by_name) for column in table.columns]
    blocks.append(columns(pd.DataFrame(lines)))
    if inspection.class_sizes:
        class_sizes = "; ".join(f"{name} ({n_rows:,})" for name, n_rows in inspection.class_sizes.items())
        blocks.append(paragraph(f"Classes: {class_sizes}"))
    if inspection.notices:
        blocks.append(bulleted(inspection.notices))
    return "\n\n".join(blocks)


def _column_line(table: Table, column: Column, target: str | None, why_by_name: dict[str, str]) -> dict[str, str]:
    """Return the cells that describe one column, by their headings."""
    if column.name in why_by_name or not column.used:
        use = "no"
        about = why_by_name.get(column.name, column.reason)
    else:
        use = "yes"
        about = describe(table, column.name)
    if column.name == target:
        use = "target"
    return {"Column": column.name, "Kind": column.kind, "Gaps": f"{column.missing:,}", "Use": use, "": about}
