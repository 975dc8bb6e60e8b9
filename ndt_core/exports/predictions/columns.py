"""The columns that scoring adds to a table."""

from typing import Any

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule


def predicted_columns(rule: DecisionRule, scores: Floats) -> dict[str, Any]:
    """`prediction`, then its `probability` and any `event_probability`, or else `low` and `high`. None is rounded."""
    if not isinstance(rule, ClassRule):
        low, high = rule.ranges(scores)
        return {"prediction": rule.predict(scores), "low": low, "high": high}
    chosen, probabilities = rule.choose(scores), rule.probabilities(scores)
    columns = {
        "prediction": np.array(rule.classes, object)[chosen],
        "probability": probabilities[np.arange(len(scores)), chosen],
    }
    return columns if rule.event is None else columns | {"event_probability": probabilities[:, rule.event]}
