"""Puts a model's query together."""

from ndt_core.exports.sql.inputs import Inputs
from ndt_core.exports.sql.steps import Step, Steps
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

    if len(scores) > 1 or ("rule" in outputs and "model_leaf" not in scores):
        return f"SELECT *\nFROM (\n  {indented(steps.query(f'data.*{listed}', for_one_row=False))}\n) AS data;\n"
    # One number decides all, so a subquery for each row can keep the working columns out of the result.
    name, selected = ("prediction", outputs["prediction"]) if len(outputs) == 1 else (min(scores), min(scores))
    subquery = indented(indented(f"\n{steps.query(selected, for_one_row=True)}"))
    query = f"SELECT data.*,\n  ({subquery}\n  ) AS {name}\nFROM data\n{_IN_ORDER}"
    return f"{query};\n" if len(outputs) == 1 else f"SELECT data.*{listed}\nFROM (\n  {indented(query)}\n) AS data;\n"
