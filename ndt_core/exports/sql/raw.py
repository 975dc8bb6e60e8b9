"""The query for a raw table, whose columns may be text."""

from ndt_core.exports.sql.cleaning.table import clean_raw_table
from ndt_core.exports.sql.dialects import STANDARD
from ndt_core.exports.sql.scoring.actions import action_results
from ndt_core.exports.sql.scoring.results import ResultSql
from ndt_core.exports.sql.steps import Steps
from ndt_core.exports.sql.writers import writer_for
from ndt_core.models.model import Model


def raw_sql(model: Model, explain: bool = False) -> str:
    """Return a model's raw query, which is always in the standard dialect.

    It gives every column of the table `data`, any working columns, any `action`, and then those of `ResultSql.results`.
    """
    steps = Steps(writer_for(STANDARD), len(model.encoder.inputs), for_reading=False)
    table = clean_raw_table(steps, model)
    results = ResultSql(steps, table, model).results(explain)
    results = action_results(model, results) | results
    # Where one number decides all, the result is spared the many working columns that led to it.
    if len(steps.scores) == 1:
        return steps.writer.write_query(steps.select_row_by_row(results))
    return steps.writer.write_query(steps.select_with_working_columns(results))
