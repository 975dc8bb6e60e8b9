"""Finds the amounts that come in several currencies or units, which the reader has kept in a column beside them."""

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.cell_steps import MOST_COLUMNS_APART, UseUnitColumn
from ndt_core.preparation.repair import Repair
from ndt_core.tables.table import Column, find_column
from ndt_core.tables.units import noun_for
from ndt_core.wording import listing, quote


def mixed_unit_repairs(subject: AuditedTable) -> list[Repair]:
    """Return the repairs that give each such amount its currency or unit as a feature."""
    open_names = {column.name for column in subject.open_columns}
    amount_names = {column.name for column in subject.open_columns if column.kind == "numeric"}
    unit_columns = []
    for column in subject.table.columns:
        if column.format.part == "unit" and column.format.part_of in amount_names and column.name in open_names:
            unit_columns.append(column)

    if len(unit_columns) > MOST_COLUMNS_APART:
        return [_repair_of_many(unit_columns)]
    return [_repair_of_one(column) for column in unit_columns]


def refuse_mixed_target(subject: AuditedTable, target_name: str) -> None:
    """Raise an `InputError` if the target is in several currencies or units, unless the analyst has vouched for it."""
    target = find_column(subject.table, target_name)
    for parent in target.format.raw_parents:
        refuse_mixed_target(subject, parent.name)
    units = target.format.units
    for column in subject.table.columns:
        is_its_unit = column.format.part == "unit" and column.format.part_of == target.name
        if is_its_unit and subject.table.frame[column.name].nunique() == 1:  # A filter has left only one.
            return
    if target.kind == "numeric" and units and target.name not in subject.as_they_stand:
        raise InputError(
            f"The target {quote(target.name)} mixes {listing(units)}, so its numbers are not on one scale. Convert "
            f"them to one {noun_for(units)}, or add --use {quote(target.name)} to predict them as they stand."
        )


def _repair_of_one(unit_column: Column) -> Repair:
    amount = unit_column.format.part_of
    units = unit_column.format.units
    noun = noun_for(units)
    kind = "currencies" if noun == "currency" else "units"
    finding = Notice(kind, "$column mixes $names", amount, names=units)
    action = f"the amount and its {noun} are two columns"
    return Repair((amount,), finding, action, (UseUnitColumn(unit_column.name),))


def _repair_of_many(unit_columns: list[Column]) -> Repair:
    amounts = tuple(column.format.part_of for column in unit_columns)
    are_currencies = all(noun_for(column.format.units) == "currency" for column in unit_columns)
    kind = "currencies" if are_currencies else "units"
    finding = Notice(kind, f"$names each mix several {kind}", names=amounts)
    steps = tuple(UseUnitColumn(column.name) for column in unit_columns)
    return Repair(amounts, finding, "a second column beside each amount says which it is in", steps)
