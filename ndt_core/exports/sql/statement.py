"""Puts a model's query together."""

from ndt_core.exports.sql.inputs import Inputs
from ndt_core.exports.sql.steps import Step, Steps, table_without, with_private_names
from ndt_core.models.model import Model
from ndt_core.sql import case, indented

_ORDER = ("rule", "points", "probability", "event_probability", "low", "high", "prediction")
_IN_ORDER = "ORDER BY ROW_NUMBER() OVER () /* DuckDB would otherwise shuffle a large table */"


def model_sql(model: Model, explain: bool = False) -> str:
    """Every column of the table `data`, any working columns, and last `prediction`.

    Before that come `event_probability` for a model with an event, or `low` and `high` for a regression. `explain`
    adds the `rule` of a model of rules, the `points` of a card, and the `probability` of a predicted class.
    """
    steps, used = Steps(len(model.encoder.inputs)), {feature.column for feature in model.form.features}
    inputs = Inputs(steps, model.encoder, used, model.training.case_twins if model.training else ())
    scores, outputs = model.form.sql(model.words, inputs, explain)
    for name, expression in scores.items():
        steps.define_as(Step.scores, name, case([(f"{inputs.readable} = 1", expression)]))
    listed = "".join(f",\n  {indented(outputs[name])} AS {name}" for name in _ORDER if name in outputs)

    # The results get their names last of all. A subquery would rename one whose name the table has too.
    if len(scores) > 1 or ("rule" in outputs and "model_leaf" not in scores):
        scored = steps.query("data.*", for_one_row=False)
    elif len(outputs) == 1:
        query = _beside_each_row(steps, outputs["prediction"], "prediction", "data")
        return with_private_names(f"{query};\n")
    else:
        # One number decides all, so it is the only working column that the result needs.
        (score,) = scores
        scored = _beside_each_row(steps, score, score, table_without(score))
    return with_private_names(f"SELECT data.*{listed}\nFROM (\n  {indented(scored)}\n) AS data;\n")


def _beside_each_row(steps: Steps, expression: str, name: str, source: str) -> str:
    """Give a query for the table's columns and one more, which a subquery works out for each row."""
    subquery = indented(indented(f"\n{steps.query(expression, for_one_row=True)}"))
    return f"SELECT data.*,\n  ({subquery}\n  ) AS {name}\nFROM {source}\n{_IN_ORDER}"
