"""A table with its derived columns, for whatever needs their names or their cells before there is a problem."""

from ndt_core.formulas.names import match
from ndt_core.preparation.preparation import Preparation
from ndt_core.study.auditing import mend_cells
from ndt_core.study.preparing import preparation_for
from ndt_core.study.settings import Settings
from ndt_core.tables.table import Table


def formula_preparation(table: Table, settings: Settings) -> Preparation:
    """Return only the formulas and the filter of some settings, with the repairs of the cells that come before them."""
    preparation = preparation_for(Settings("", derive=settings.derive, where=settings.where))
    if not preparation.has_formulas or not settings.is_audited:
        return preparation
    names = table.frame.columns
    use = [name for name in settings.use if match(name, names)]
    mended = mend_cells(table, match(settings.target, names), Preparation(), use)
    return preparation.with_repairs(mended.preparation.repairs)


def with_formulas(table: Table, settings: Settings) -> Table:
    """Return every row of a table, with the derived columns of some settings."""
    if not settings.derive:
        return table
    return formula_preparation(table, settings).mend_table(table)
