"""A table as its models read it, for the pages that show its rows."""

from dataclasses import replace

from ndt_core.preparation.preparation import Preparation
from ndt_core.preparation.steps import CountRows
from ndt_core.tables.table import Table


def mended_table(table: Table, preparation: Preparation) -> Table:
    """Return the table with every repair of its cells, and with each row still in its place."""
    steps = tuple(step for step in preparation.all_steps if not isinstance(step, CountRows))
    return replace(preparation, steps=steps, repairs=()).prepare_table(table).table
