"""The expected count of a model that predicts a rate."""

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import gaps_of, stored_cell
from ndt_core.exports.sql.expressions import Sql
from ndt_core.models.exposures import EXPECTED_COUNT
from ndt_core.models.model import Model
from ndt_core.tables.encoding.features import Input


def count_results(model: Model, rate: Sql) -> dict[str, Sql]:
    """Return the rate times the exposure, for a table with proper types, or nothing if the model predicts no rate.

    No other part of the query reads the exposure, so a table without that column needs only this result removed.
    """
    exposure = model.decision_rule.exposure
    if exposure is None:
        return {}
    if exposure.format is not None and exposure.format.formulas:  # The table has no such column.
        return {}
    source = Input(exposure.column, "numeric", format=exposure.format)
    cell = stored_cell(source)
    tests = [cell >= 0]
    gap_codes = gaps_of(source).numbers
    if gap_codes:
        tests.append(cell.is_not_in(gap_codes))
    expected_count = sql.when(sql.all_of(*tests), rate * cell)
    remark = "Only this column reads the exposure. Remove it if the table has none"
    return {EXPECTED_COUNT: sql.remarked(remark, expected_count)}
