"""The query that can be read, for a table whose columns have their proper types."""

from ndt_core.exports.sql.cleaning.dates import notes_on_dates
from ndt_core.exports.sql.cleaning.table import clean_typed_table
from ndt_core.exports.sql.dialects import STANDARD, SqlDialect
from ndt_core.exports.sql.scoring.actions import action_results
from ndt_core.exports.sql.scoring.counts import count_results
from ndt_core.exports.sql.scoring.reasons import ranked_columns, rule_in_words
from ndt_core.exports.sql.scoring.results import ResultSql
from ndt_core.exports.sql.steps import Steps
from ndt_core.exports.sql.writers import writer_for
from ndt_core.models.model import Model


def typed_sql(model: Model, dialect: SqlDialect = STANDARD) -> str:
    """Return a model's typed query in one dialect.

    It gives every column of the table `data`, the working columns, the results, any action, and the reasons.
    """
    steps = Steps(writer_for(dialect), len(model.encoder.inputs), for_reading=True)
    table = clean_typed_table(steps, model)
    scoring = ResultSql(steps, table, model)
    results = scoring.results(explain=True)
    results |= count_results(model, results["prediction"])

    results |= action_results(model, results)
    if model.description.layout == "leaf_tree":
        results["reason_1"] = rule_in_words(model, results["rule"])
    else:
        results |= ranked_columns(steps, table, scoring.terms, model, results["prediction"])
    return _heading(model, dialect) + steps.writer.write_query(steps.select_with_working_columns(results))


def _heading(model: Model, dialect: SqlDialect) -> str:
    """Return the comment at the top of a typed query."""
    lines = [
        'Scores every row of the table "data", whose columns must have their proper types.',
        "Times are numbers of seconds, and a gap is NULL. The first steps give each level one spelling.",
    ]
    lines += notes_on_dates(model.queried_inputs, is_standard=dialect == STANDARD)
    lines.append(f"It is written for {dialect.label}.")
    if dialect.caveat:
        lines.append(dialect.caveat)
    return "/* " + "\n   ".join(lines) + " */\n"
