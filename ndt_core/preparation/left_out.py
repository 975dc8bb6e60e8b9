"""Names every column that is no feature, with why."""

from dataclasses import dataclass

import pandas as pd

from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.steps import ColumnRole
from ndt_core.tables.disclosure import are_public
from ndt_core.tables.encoding.derived import raw_name
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.table import Column, Table, find_column

_ONLY_RARE_LEVELS = "Each of its levels has fewer than ten rows, and no model may name so rare a level."
_WHY_BY_ROLE = {
    "group": "Its groups stay on one side of each split.",
    "time": "It orders the rows in time.",
    "weight": "It says how much each row matters.",
    "count": "It says how many rows each stands for.",
    "exposure": "It is the exposure: the models predict the target per unit of it.",
}


@dataclass(frozen=True)
class LeftOut:
    """A column that no model reads."""

    column: str
    why: str  # a sentence that quotes no cell


def list_left_out(table: Table, preparation: Preparation, target_name: str | None) -> tuple[LeftOut, ...]:
    """Return the columns of a prepared table that are neither the target nor a feature, in the table's order."""
    # The analyst's own steps come last, so that their reason is the one that stays.
    why_by_name = preparation.withheld(table)
    for repair in preparation.repairs:
        for step in repair.steps:
            why_by_name |= dict.fromkeys(step.set_aside, repair.finding.text + ".")
    for step in preparation.steps:
        why = _WHY_BY_ROLE[step.role] if isinstance(step, ColumnRole) else "It was dropped from this run."
        why_by_name |= {find_column(table, name).name: why for name in step.set_aside}

    left_out = []
    for column in table.columns:
        source = raw_name(column.name, column.format)
        if target_name in (column.name, source):
            continue
        reason = why_by_name.get(column.name) or why_by_name.get(source)
        if reason or not column.used:
            left_out.append(LeftOut(column.name, reason or column.reason))
        elif _has_only_rare_levels(column, table.frame[column.name]):
            left_out.append(LeftOut(column.name, _ONLY_RARE_LEVELS))
    return tuple(left_out)


def _has_only_rare_levels(column: Column, cells: pd.Series) -> bool:
    """Return whether a feature can tell a model nothing, as it has no gaps and none of its levels may be named."""
    if column.kind != "categorical" or column.missing or are_public(cells.array).any():
        return False
    return not Input(column.name, "categorical", tuple(cells.cat.categories)).is_yes_or_no
